package text

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
)

var sort = command.Command{Name: "sort", Summary: "sort lines", Usage: filesUsage, FailureStatus: 2, Run: runSort}

// sortMemory is how much sort holds before it moves sorted runs to a temporary file.
const sortMemory = 96 << 20

type sortOptions struct {
	ordering
	global         sortKey
	merge          bool
	check          string
	output, list   string
	temporary      string
	memory         int64
	delimiter      *byte
	stable, unique bool
}

func (o *sortOptions) declare(call *command.Call, flags *command.Flags) {
	for _, f := range [...]struct{ spec, help string }{
		{"-b --ignore-leading-blanks", "skip blanks at the start of each key"},
		{"-d --dictionary-order", "compare only letters, digits and blanks"},
		{"-f --ignore-case", "ignore case"},
		{"-g --general-numeric-sort", "compare floating-point numbers"},
		{"-h --human-numeric-sort", "compare sizes such as 2K and 1G"},
		{"-i --ignore-nonprinting", "compare only printable characters"},
		{"-M --month-sort", "compare names of months"},
		{"-n --numeric-sort", "compare decimal numbers"},
		{"-R --random-sort", "shuffle, keeping equal keys together"},
		{"-r --reverse", "put the greatest first"},
		{"-V --version-sort", "compare version numbers within text"},
	} {
		flags.On(f.spec, f.help, func() { o.global.modify(f.spec[1:2], &o.global.start, &o.global.end) })
	}
	flags.Func("--sort=KIND", "general-numeric, human-numeric, month, numeric, random or version",
		func(kind string) error {
			kind, err := call.Choose("--sort", kind, "general-numeric", "human-numeric", "month", "numeric", "random",
				"version")
			if err == nil {
				o.global.modify(string("ghMnRV"[strings.IndexByte("ghmnrv", kind[0])]))
			}
			return err
		})
	flags.On("-c", "only check that the input is sorted", func() { o.check = "diagnose-first" })
	flags.On("-C", "the same as -c, in silence", func() { o.check = "quiet" })
	flags.Func("--check[=HOW]", "-c, or with quiet, -C", func(how string) (err error) {
		o.check, err = call.Choose("--check", cmp.Or(how, "diagnose-first"), "quiet", "silent", "diagnose-first")
		return err
	})
	flags.Func("-k --key=START[,END]", "compare this part; each is FIELD[.BYTE][bdfghiMnRrV]", o.addKey)
	flags.Bool(&o.merge, "-m --merge", "merge files that are sorted already")
	flags.String(&o.output, "-o --output=FILE", "write to FILE, which may be an input")
	flags.Bool(&o.stable, "-s --stable", "keep lines with equal keys in their order")
	flags.Func("-S --buffer-size=SIZE", "hold less in memory", func(value string) error {
		n, ok := size.Parse(value + "K")
		if !ok {
			n, ok = size.Parse(value)
		}
		if ok {
			o.memory = min(max(n, 64<<10), sortMemory)
		} else if !strings.HasSuffix(value, "%") {
			return fmt.Errorf("invalid -S argument %s", quote.Always(value))
		}
		return nil
	})
	flags.Func("-t --field-separator=BYTE", "what parts the fields (default: the start of blanks)",
		func(value string) (err error) {
			o.separator, err = parseSeparator(value)
			return err
		})
	flags.String(&o.temporary, "-T --temporary-directory=DIR", "keep what memory can't hold in DIR")
	flags.Bool(&o.unique, "-u --unique", "print only the first of lines with equal keys")
	flags.String(&o.list, "--files0-from=FILE", "read NUL-terminated file names from FILE")
	flags.Accept("--parallel=N", "use at most N threads")
	o.delimiter = declareZero(flags)
}

func runSort(ctx context.Context, call *command.Call) error {
	o := &sortOptions{memory: sortMemory, ordering: ordering{separator: blankSeparated}}
	flags := call.Flags()
	o.declare(call, flags)
	names, err := flags.Parse()
	if err == nil {
		names, err = namesFrom(ctx, call, o.list, names)
	}
	if err == nil {
		err = o.settle(o.global, o.stable || o.unique)
	}
	if err != nil {
		return err
	}
	if len(names) == 0 {
		names = []string{"-"}
	}
	if o.check != "" {
		return o.checkSorted(ctx, call, names)
	}
	err = o.sortFiles(ctx, call, names)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		problem := pathErr.Op + " failed"
		if pathErr.Op == "open" && pathErr.Path != o.output {
			problem = "cannot read"
		}
		if pathErr.Op != "write" {
			return fmt.Errorf("%s: %s: %s", problem, quote.IfNeeded(pathErr.Path), command.Reason(err))
		}
	}
	return err
}

func (o *sortOptions) sortFiles(ctx context.Context, call *command.Call, names []string) error {
	if o.merge {
		readers, closeAll, err := openLines(ctx, call, names, *o.delimiter)
		defer closeAll()
		if err != nil {
			return err
		}
		return replace.Buffered(call, o.output, func(out *bufio.Writer) error { return o.mergeRuns(ctx, readers, out) })
	}
	s := &sorter{sortOptions: o, ctx: ctx, call: call}
	defer s.close()
	for _, name := range names {
		in, err := call.Open(ctx, name)
		if err == nil {
			err = s.read(in)
			in.Close()
		}
		if err != nil {
			return err
		}
	}
	return replace.Buffered(call, o.output, s.finish)
}

func (o *sortOptions) checkSorted(ctx context.Context, call *command.Call, names []string) error {
	if len(names) > 1 {
		return fmt.Errorf("extra operand %s not allowed with -c", quote.Always(names[1]))
	}
	var previous, current keyedLine
	number := 0
	return call.EachInput(ctx, names, func(in *command.Input) error {
		return lines.Each(in, *o.delimiter, func(line []byte, _ bool) error {
			previous, current = current, previous
			o.load(&current, line)
			if number++; number == 1 {
				return nil
			}
			if order := o.compare(&previous, &current); order < 0 || order == 0 && !o.unique {
				return nil
			}
			if o.check == "diagnose-first" {
				call.Warnf("%s:%d: disorder: %s", in.Name, number, line)
			}
			return command.Exit(1)
		})
	})
}
