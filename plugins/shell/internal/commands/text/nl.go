package text

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

var nl = command.Command{Name: "nl", Summary: "number lines", Usage: filesUsage, Run: runNl}

const maxNumberWidth = 1 << 16

// The sections of a page. The line that starts one is the section mark, repeated one time more than its number.
const (
	footer = iota
	body
	header
)

type numberer struct {
	call                    *command.Call
	styles                  [3]string
	patterns                [3]*regex.Regexp
	mark, format, separator string
	width, blankRun         int
	first, step             int64
	keepsCounting           bool

	section, blanks int
	next            int64
}

func runNl(ctx context.Context, call *command.Call) error {
	n := &numberer{
		call: call, styles: [3]string{"n", "t", "n"}, mark: `\:`, format: "rn", separator: "\t",
		width: 6, blankRun: 1, first: 1, step: 1, section: body,
	}
	signed := func(p *int64, what string) func(string) error {
		return func(value string) (err error) {
			if *p, err = strconv.ParseInt(value, 10, 64); err != nil {
				return fmt.Errorf("invalid %s: %s", what, quote.Curly(value))
			}
			return nil
		}
	}
	flags := call.Flags()
	flags.String(&n.styles[body], "-b --body-numbering=STYLE", "number a: all lines, t: not empty, n: none, pREGEX")
	flags.String(&n.mark, "-d --section-delimiter=TEXT", `the mark that starts a section (default \:)`)
	flags.String(&n.styles[footer], "-f --footer-numbering=STYLE", "the style for footers")
	flags.String(&n.styles[header], "-h --header-numbering=STYLE", "the style for headers")
	flags.Func("-i --line-increment=N", "count in steps of N", signed(&n.step, "line number increment"))
	flags.Int(&n.blankRun, "-l --join-blank-lines=N", "count N empty lines as one")
	flags.String(&n.format, "-n --number-format=FORMAT", "ln: at the left, rn: at the right, rz: with zeros")
	flags.Bool(&n.keepsCounting, "-p --no-renumber", "don't start again at each section")
	flags.String(&n.separator, "-s --number-separator=TEXT", "put TEXT after each number (default tab)")
	flags.Func("-v --starting-line-number=N", "start at N", signed(&n.first, "starting line number"))
	flags.Int(&n.width, "-w --number-width=N", "give numbers N columns (default 6)")
	names, err := flags.Parse()
	switch {
	case err != nil:
		return err
	case n.format != "ln" && n.format != "rn" && n.format != "rz":
		return call.UsageErrorf("invalid line numbering format: %s", quote.Curly(n.format))
	case n.width < 1 || n.width > maxNumberWidth:
		return fmt.Errorf("invalid line number field width: ‘%d’: Numerical result out of range", n.width)
	}
	for section, style := range n.styles {
		if pattern, ok := strings.CutPrefix(style, "p"); ok {
			if n.patterns[section], err = regex.Compile(ctx, pattern, regex.Options{}); err != nil {
				return err
			}
		} else if style != "a" && style != "t" && style != "n" {
			return call.UsageErrorf("invalid %s numbering style: %s",
				[...]string{"footer", "body", "header"}[section], quote.Curly(style))
		}
	}
	n.next = n.first
	if len(n.mark) == 1 {
		n.mark += ":"
	}
	return eachLine(ctx, call, names, '\n', n.print)
}

func (n *numberer) print(line []byte, _ bool) error {
	out := n.call.Stdout
	if marks := len(line) / max(len(n.mark), 1); 1 <= marks && marks <= 3 &&
		string(line) == strings.Repeat(n.mark, marks) {
		n.section = marks - 1
		if !n.keepsCounting {
			n.next = n.first
		}
		return out.WriteByte('\n')
	}
	numbered := n.styles[n.section] == "t" && len(line) > 0
	if re := n.patterns[n.section]; re != nil {
		numbered = re.Match(line)
		if re.Err() != nil {
			return re.Err()
		}
	} else if n.styles[n.section] == "a" {
		if n.blanks++; len(line) > 0 || n.blanks >= n.blankRun {
			numbered, n.blanks = true, 0
		}
	}
	if numbered {
		n.printNumber()
	} else {
		chars.Repeat(out, ' ', n.width+len(n.separator))
	}
	writeLine(out, line, '\n')
	return nil
}

func (n *numberer) printNumber() {
	out, number := n.call.Stdout, strconv.FormatInt(n.next, 10)
	n.next += n.step
	switch n.format {
	case "rz":
		number = padNumber(number, n.width)
	case "rn":
		chars.Repeat(out, ' ', n.width-len(number))
	}
	out.WriteString(number)
	if n.format == "ln" {
		chars.Repeat(out, ' ', n.width-len(number))
	}
	out.WriteString(n.separator)
}
