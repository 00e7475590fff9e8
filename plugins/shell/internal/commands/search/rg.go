package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"syscall"
	"unicode"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var rg = command.Command{
	Name: "rg", Summary: "search a tree for a pattern, skipping what is hidden, binary or ignored by git",
	Usage: "[OPTION]... PATTERN [PATH]...", FailureStatus: 2, Run: runRg,
}

type rgOptions struct {
	query
	picker
	smartCase, dotAll    bool
	listFiles, listTypes bool
	passThrough          bool
	unrestricted         int
}

func (r *rgOptions) declare(call *command.Call, flags *command.Flags) {
	caseRule := func(ignore, smart bool) func() { return func() { r.options.IgnoreCase, r.smartCase = ignore, smart } }
	colour := func(on bool) {
		if r.palette = (palette{}); on {
			r.palette = palette{name: "\x1b[0m\x1b[35m", number: "\x1b[0m\x1b[32m", match: "\x1b[0m\x1b[1m\x1b[31m", reset: "\x1b[0m"}
		}
	}
	flags.On("-i --ignore-case", "ignore case", caseRule(true, false))
	flags.On("-s --case-sensitive", "don't ignore case", caseRule(false, false))
	flags.On("-S --smart-case", "ignore case unless the pattern has a capital", caseRule(false, true))
	flags.Accept("-P --pcre2", "allow look-around and back-references")
	flags.Bool(&r.spansLines, "-U --multiline", "let a match span lines")
	flags.Bool(&r.dotAll, "--multiline-dotall", "with -U, let . match a newline")
	r.query.declare(flags)
	flags.On("--files-without-match", "print only the names of files that don't match", func() { r.report = reportIfUnmatched })
	flags.On("--count-matches", "print only how many matches there are", func() { r.report = reportMatchCount })
	flags.Bool(&r.passThrough, "--passthru --passthrough", "print every line")
	flags.Func("-r --replace=TEXT", "print TEXT for each match, where $1 is a group", func(text string) error {
		r.replacement = &text
		return nil
	})
	flags.On("-N --no-line-number", "undo -n", func() { r.numbers = false })
	flags.On("-I --no-filename", "never put the file's name before a line", func() { r.named, r.unnamed = false, true })
	flags.On("--column", "put its line and column before each match", func() { r.numbers, r.columns = true, true })
	flags.On("--vimgrep", "print a line for each match", func() { r.numbers, r.columns, r.linePerMatch, r.named = true, true, true, true })
	flags.Bool(&r.heading, "--heading", "print each file's name once, above its lines")
	flags.On("--no-heading", "undo --heading", func() { r.heading = false })
	flags.On("-p --pretty", "the same as --color=always --heading -n", func() {
		r.heading, r.numbers = true, true
		colour(true)
	})
	flags.Func("--color=WHEN", "colour the output: always, never or auto", func(when string) error {
		when, err := call.Choose("--color", when, "always", "ansi", "auto", "never")
		colour(when == "always" || when == "ansi")
		return err
	})
	flags.Func("--context-separator=TEXT", "put TEXT between runs of lines (default --)", func(text string) error {
		r.groupSeparator = text + "\n"
		return nil
	})
	flags.On("--no-context-separator", "put nothing there", func() { r.groupSeparator = "" })
	flags.Bool(&r.json, "--json", "print a JSON message for each file and line")
	flags.Bool(&r.trim, "--trim", "drop the blanks that start each line")
	flags.Int(&r.maxColumns, "-M --max-columns=N", "leave out lines longer than N bytes")
	flags.Bool(&r.nullAfter, "-0 --null", "put a NUL after each file name")
	flags.On("--null-data", "lines end in NUL, not newline", func() { r.delimiter = 0 })
	flags.Bool(&r.noMessages, "--no-messages", "don't report files that can't be read")
	flags.On("--binary", "say when a binary file matches", func() { r.binary = binaryMention })
	flags.On("-u --unrestricted", "once: --no-ignore; twice: --hidden too; thrice: --binary", func() { r.unrestricted++ })
	flags.Bool(&r.listFiles, "--files", "list the files that would be searched")
	flags.Bool(&r.listTypes, "--type-list", "list the types of file")
	flags.Func("--sort=path|none", "files are always searched in the order of their paths", func(key string) error {
		_, err := call.Choose("--sort", key, "path", "none")
		return err
	})
	flags.Accept("--sort-files", "the same as --sort=path")
	flags.Accept("-j --threads=N", "no effect")
	flags.Accept("--no-config", "read no configuration file")
	r.picker.declare(flags)
}

func runRg(ctx context.Context, call *command.Call) error {
	r := &rgOptions{query: query{ripgrep: true, binary: binarySkip, options: regex.Options{Syntax: regex.Perl}}}
	flags := call.Flags()
	r.declare(call, flags)
	help := false
	flags.Bool(&help, "-h", "the same as --help")
	paths, err := flags.Parse()
	switch {
	case err != nil:
		return err
	case help:
		return flags.Help()
	case r.listTypes:
		r.printTypes(call)
		return nil
	case !r.listFiles:
		if paths, err = r.takePatterns(ctx, call, paths); err != nil {
			return err
		}
	}
	if err := r.prepare(ctx, call); err != nil {
		return err
	}
	r.applyImplications(len(paths))
	return r.search(ctx, call, func(ctx context.Context, c *crew) error {
		if len(paths) == 0 && (r.listFiles || !isPiped(call)) {
			return r.addTree(ctx, c, ".", "./")
		}
		if len(paths) == 0 {
			paths = []string{"-"}
		}
		for _, path := range paths {
			if path == "-" {
				c.add(target{path: path, label: "<stdin>", showName: r.named})
			} else if err := r.addTree(ctx, c, path, ""); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *rgOptions) applyImplications(paths int) {
	r.noIgnore, r.hidden = r.noIgnore || r.unrestricted > 0, r.hidden || r.unrestricted > 1
	if r.unrestricted > 2 && r.binary == binarySkip {
		r.binary = binaryMention
	}
	if r.smartCase {
		r.options.IgnoreCase = !hasCapital(r.pattern)
	}
	if r.options.Multiline = r.spansLines; r.spansLines && r.dotAll && r.options.Syntax == regex.Perl {
		r.pattern = "(?s)" + strings.ReplaceAll(r.pattern, "\n", "\n(?s)")
	}
	if r.report == reportCount && r.onlyMatching {
		r.report = reportMatchCount
	}
	if r.passThrough {
		r.before, r.after, r.groupSeparator = math.MaxInt, math.MaxInt, ""
	}
	r.numbers = r.numbers || r.json
	r.named = r.named || paths > 1 && !r.unnamed
}

// hasCapital looks for a capital letter that is not part of an escape such as \W.
func hasCapital(pattern string) bool {
	escaped := false
	for _, r := range pattern {
		if !escaped && unicode.IsUpper(r) {
			return true
		}
		escaped = !escaped && r == '\\'
	}
	return false
}

// isPiped reports whether standard input is a file or a pipe that is meant to be searched.
func isPiped(call *command.Call) bool {
	file, ok := call.Streams.Stdin.(command.File)
	if outer, can := file.(interface{ Unfed() bool }); !ok || can && outer.Unfed() {
		return false
	}
	info, err := file.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeNamedPipe != 0)
}

func (r *rgOptions) addTree(ctx context.Context, c *crew, root, implied string) error {
	tree := r.enter(c.files, root)
	walker := walk.Walker{System: c.call, Follow: r.follow}
	walker.Enter = func(e *walk.Entry) (bool, error) {
		if e.Depth > 0 && !tree.picks(e) {
			return false, nil
		}
		t := target{
			path: e.Path, label: strings.TrimPrefix(e.Path, implied),
			showName: r.named || e.Depth > 0 && !r.unnamed, found: e.Depth > 0,
		}
		switch {
		case e.IsDir():
			return e.Depth < r.maxDepth, nil
		case !r.listFiles:
			c.add(t)
		default:
			c.matched.Store(true)
			if c.own.label = t.label; !r.quiet {
				c.own.printName('\n')
				c.own.out.relieve()
			}
		}
		return false, nil
	}
	walker.Fail = func(e *walk.Entry, err error) {
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			err = fmt.Errorf("%s (os error %d)", command.Reason(err), errno)
		}
		c.add(target{label: strings.TrimPrefix(e.Path, implied), found: true, problem: err})
	}
	return walker.Walk(ctx, root)
}
