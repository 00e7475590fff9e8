package jq

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

type options struct {
	program string
	files   []string
	// named and positional are the arguments of the filter.
	named      value.Object
	positional []any

	noInput, rawInput, slurp, stream, sequence bool
	rawOutput, exitStatus, unbuffered          bool
	terminator                                 string
	style                                      value.Style
}

func (o *options) parse(ctx context.Context, call *command.Call) error {
	var fromFile, monochrome, compact bool
	var positional func(string) (any, error)
	o.terminator, o.style.Indent = "\n", "  "
	flags := call.Flags()
	flags.IsOperand = func(word string) bool { return word[1] != '-' && word[1]|0x20-'a' >= 26 }
	flags.Bool(&o.noInput, "-n --null-input", "run once, with null as the input")
	flags.Bool(&o.rawInput, "-R --raw-input", "read each line as a string")
	flags.Bool(&o.slurp, "-s --slurp", "read all the inputs into one array, or with -R one string")
	flags.Bool(&o.stream, "--stream", "read each input as [path, leaf] events")
	flags.Bool(&o.sequence, "--seq", "start each output with the record separator")
	flags.Bool(&compact, "-c --compact-output", "write each result on one line")
	flags.Bool(&o.rawOutput, "-r --raw-output", "write strings without quotes")
	flags.On("-j --join-output", "-r, and write nothing after each result", func() {
		o.rawOutput, o.terminator = true, ""
	})
	flags.On("--raw-output0", "-r, and write NUL after each result", func() { o.rawOutput, o.terminator = true, "\x00" })
	flags.Bool(&o.style.ASCII, "-a --ascii-output", "escape all that is not ASCII")
	flags.Bool(&o.style.SortKeys, "-S --sort-keys", "write keys in sorted order")
	flags.Bool(&o.style.Color, "-C --color-output", "write in color")
	flags.Bool(&monochrome, "-M --monochrome-output", "write without color")
	flags.On("--tab", "indent with tabs", func() { o.style.Indent, compact = "\t", false })
	flags.Func("--indent=N", "indent by N spaces, up to 7", func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 || n > 7 {
			return errors.New("--indent takes a number between 0 and 7")
		}
		o.style.Indent, compact = strings.Repeat(" ", n), false
		return nil
	})
	flags.Bool(&o.unbuffered, "--unbuffered", "flush after each result")
	flags.Bool(&o.exitStatus, "-e --exit-status", "exit with 1 if the last result is false or null, 4 if there is none")
	flags.Bool(&fromFile, "-f --from-file", "the first operand names a file that holds the filter")
	flags.On("--args", "the operands are strings for $ARGS.positional", func() { positional = asText })
	flags.On("--jsonargs", "the operands are JSON for $ARGS.positional", func() { positional = asJSON("--jsonargs") })
	flags.Func("-V --version", "show the version", func(string) error {
		fmt.Fprintln(call.Stdout, "jq-1.7.1")
		return command.Exit(0)
	})
	flags.Func("-h", "show this text", func(string) error { return flags.Help() })
	flags.Notes = "--arg NAME TEXT, --argjson NAME JSON, --rawfile NAME FILE and --slurpfile NAME FILE each set $NAME."

	words, err := o.takeVariables(ctx, call)
	if err == nil {
		o.files, err = flags.ParseArgs(words)
	}
	o.program = "."
	if len(o.files) > 0 {
		o.program, o.files = o.files[0], o.files[1:]
	}
	if compact {
		o.style.Indent = ""
	}
	o.style.Color = o.style.Color && !monochrome
	if err == nil && fromFile {
		var source []byte
		source, err = readFile(ctx, call, o.program)
		o.program = strings.TrimPrefix(string(source), "\uFEFF")
	}
	if err == nil && positional != nil {
		err = o.takePositional(words, positional)
	}
	return err
}

// takePositional moves the operands that follow --args or --jsonargs out of the files.
func (o *options) takePositional(words []string, convert func(string) (any, error)) error {
	start := slices.IndexFunc(words, func(word string) bool { return word == "--args" || word == "--jsonargs" })
	files := 0
	for _, word := range words[:max(start, 0)] {
		if files < len(o.files) && word == o.files[files] {
			files++
		}
	}
	for _, word := range o.files[files:] {
		v, err := convert(word)
		if err != nil {
			return err
		}
		o.positional = append(o.positional, v)
	}
	o.files = o.files[:files]
	return nil
}

// takeVariables handles the flags that take two values, and returns the other words.
func (o *options) takeVariables(ctx context.Context, call *command.Call) (rest []string, err error) {
	for args := call.Args; len(args) > 0; args = args[1:] {
		convert := asText
		switch args[0] {
		case "--arg":
		case "--argjson":
			convert = asJSON(args[0])
		case "--rawfile":
			convert = func(name string) (any, error) {
				content, err := readFile(ctx, call, name)
				return value.Repair(string(content)), err
			}
		case "--slurpfile":
			convert = func(name string) (any, error) { return slurpFile(ctx, call, name) }
		case "--":
			return append(rest, args...), nil
		default:
			rest = append(rest, args[0])
			continue
		}
		if len(args) < 3 {
			return nil, call.UsageErrorf("%s takes two parameters (e.g. %[1]s varname value)", args[0])
		}
		v, err := convert(args[2])
		if err != nil {
			return nil, err
		}
		o.named.Put(args[1], v)
		args = args[2:]
	}
	return rest, nil
}

func asText(word string) (any, error) { return value.Repair(word), nil }

func asJSON(flag string) func(string) (any, error) {
	return func(word string) (any, error) {
		v, err := value.Parse(word)
		if err != nil {
			return nil, fmt.Errorf("invalid JSON text passed to %s", flag)
		}
		return v, nil
	}
}

func readFile(ctx context.Context, call *command.Call, name string) ([]byte, error) {
	content, err := call.ReadInput(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("Could not open %s: %s", name, command.Reason(err)) //nolint:staticcheck // jq's wording.
	}
	return content, nil
}

func slurpFile(ctx context.Context, call *command.Call, name string) (any, error) {
	content, err := readFile(ctx, call, name)
	if err != nil {
		return nil, err
	}
	all, err := slurp(value.NewDecoder(bytes.NewReader(content)).Next)
	if err != nil {
		return nil, fmt.Errorf("bad JSON in --slurpfile %s: %w", name, err)
	}
	return all, nil
}

func slurp(next func() (any, error)) (any, error) {
	for all := []any(nil); ; {
		v, err := next()
		if err == io.EOF {
			return value.NewArray(all), nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
}
