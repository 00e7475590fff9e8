package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// report is what is printed for a file.
type report uint8

const (
	reportLines report = iota
	reportCount
	reportMatchCount
	reportIfMatched
	reportIfUnmatched
	reportNothing
)

// binaryPolicy says what to do with a file that holds a NUL.
type binaryPolicy uint8

const (
	binaryMention binaryPolicy = iota
	binaryAsText
	binarySkip
)

// palette holds the escape sequences that go around each part of the output.
type palette struct{ name, number, separator, match, reset string }

// query is what grep and rg have in common: what to look for, and how to print it.
type query struct {
	patterns, patternFiles []string
	pattern                string
	options                regex.Options
	invert                 bool
	limit                  int
	delimiter              byte
	binary                 binaryPolicy
	// spansLines lets a match run over several lines, for which each file is read whole.
	spansLines bool

	report                       report
	listFiles, passThrough       bool
	quiet, noMessages            bool
	before, after, around        int
	groupSeparator               string
	named, unnamed, nullAfter    bool
	numbers, offsets, columns    bool
	onlyMatching, linePerMatch   bool
	heading, trim, aligned, json bool
	maxColumns                   int
	replacement                  *string
	palette
	// ripgrep chooses rg's habits where the two differ.
	ripgrep bool
}

func (q *query) declare(flags *command.Flags) {
	q.limit, q.delimiter, q.groupSeparator, q.before, q.after = math.MaxInt, '\n', "--\n", -1, -1
	flags.Strings(&q.patterns, "-e --regexp=PATTERN", "look for PATTERN; may be repeated")
	flags.Strings(&q.patternFiles, "-f --file=FILE", "look for the pattern on each line of FILE")
	flags.On("-F --fixed-strings", "patterns are plain text", func() { q.options.Syntax = regex.Fixed })
	flags.Bool(&q.options.Word, "-w --word-regexp", "match only whole words")
	flags.Bool(&q.options.Whole, "-x --line-regexp", "match only whole lines")
	flags.Bool(&q.invert, "-v --invert-match", "select the lines that don't match")
	flags.Func("-m --max-count=N", "stop a file after N selected lines", func(value string) (err error) {
		if q.limit, err = strconv.Atoi(value); err != nil {
			return errors.New("invalid max count")
		}
		if q.limit < 0 {
			q.limit = math.MaxInt
		}
		return nil
	})
	flags.Bool(&q.numbers, "-n --line-number", "put its number before each line")
	flags.Bool(&q.offsets, "-b --byte-offset", "put its offset before each line")
	flags.On("-H --with-filename", "put the file's name before each line", func() { q.named, q.unnamed = true, false })
	flags.Bool(&q.onlyMatching, "-o --only-matching", "print only the parts that match")
	flags.Bool(&q.quiet, "-q --quiet --silent", "print nothing, and stop at the first match")
	flags.On("-l --files-with-matches", "print only the names of files that match", func() { q.report = reportIfMatched })
	flags.On("-c --count", "print only how many lines are selected", func() { q.report = max(q.report, reportCount) })
	flags.On("-a --text", "search binary files as text", func() { q.binary = binaryAsText })
	flags.Func("-A --after-context=N", "print N lines after each match", contextLength(&q.after))
	flags.Func("-B --before-context=N", "print N lines before each match", contextLength(&q.before))
	q.around = -1
	flags.Func("-C --context=N", "print N lines before and after", contextLength(&q.around))
	flags.Accept("--line-buffered", "pass on output as it comes")
}

func contextLength(p *int) func(string) error {
	return func(value string) (err error) {
		if *p, err = strconv.Atoi(value); err != nil || *p < 0 {
			return fmt.Errorf("%s: invalid context length argument", value)
		}
		return nil
	}
}

// takePatterns settles the pattern, which is the first operand unless a flag gave any, and returns the others.
func (q *query) takePatterns(ctx context.Context, call *command.Call, operands []string) ([]string, error) {
	if len(q.patterns)+len(q.patternFiles) == 0 {
		if len(operands) == 0 {
			return nil, call.UsageErrorf("no pattern was given")
		}
		q.patterns, operands = operands[:1], operands[1:]
	}
	for _, name := range q.patternFiles {
		content, err := call.ReadInput(ctx, name)
		if err != nil {
			return nil, err
		}
		if len(content) > 0 {
			q.patterns = append(q.patterns, strings.TrimSuffix(string(content), "\n"))
		}
	}
	q.pattern = strings.Join(q.patterns, "\n")
	if len(q.patterns) == 0 {
		if !q.invert && q.report != reportIfUnmatched {
			return nil, command.Exit(1)
		}
		q.invert, q.options.Word, q.options.Whole = !q.invert, false, false // Nothing is the opposite of "".
	}
	q.options.List, q.options.Lines = true, q.delimiter == '\n' && !q.spansLines
	return operands, nil
}

// settle resolves the flags that depend on each other.
func (q *query) settle() {
	if q.quiet {
		q.report = reportNothing
	}
	if q.before < 0 {
		q.before = q.around
	}
	if q.after < 0 {
		q.after = q.around
	}
	if context := max(q.before, q.after); context < 0 || context == 0 && q.ripgrep || q.report != reportLines {
		q.groupSeparator, q.before, q.after = "", 0, 0
	}
	q.before, q.after = max(q.before, 0), max(q.after, 0)
}
