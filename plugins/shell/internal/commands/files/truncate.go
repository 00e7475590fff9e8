package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
)

var truncate = command.Command{Name: "truncate", Summary: "set the length of files", Usage: filesUsage, Run: runTruncate}

func runTruncate(_ context.Context, call *command.Call) error {
	var spec, reference string
	create := os.O_CREATE
	flags := call.Flags()
	flags.On("-c --no-create", "create no file", func() { create = 0 })
	flags.String(&reference, "-r --reference=FILE", "start from the length of FILE")
	flags.String(&spec, "-s --size=SIZE", "the length, such as 10K")
	flags.Notes = "SIZE may start with + (add), - (take off), < (at most), > (at least), / (round down) or % (round up)."
	names, err := flags.Parse()
	switch {
	case err != nil:
		return err
	case spec == "" && reference == "":
		return call.UsageErrorf("you must specify either ‘--size’ or ‘--reference’")
	case len(names) == 0:
		return call.UsageErrorf("missing file operand")
	case spec == "":
		spec = "+0"
	}
	resize, err := parseResize(spec)
	if err != nil {
		return err
	}
	if reference != "" {
		info, err := call.Stat(reference)
		if err != nil {
			return cannot("stat", reference, err)
		}
		length := resize(info.Size())
		resize = func(int64) int64 { return length }
	}
	return forEach(call, names, func(name string) error {
		file, err := call.OpenFile(name, os.O_WRONLY|create, 0o666)
		if create == 0 && errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return cannotOpen(name, "writing", err)
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return cannot("fstat", name, err)
		}
		length := resize(info.Size())
		if err := setLength(file, length); err != nil {
			return fmt.Errorf("failed to truncate %s at %d bytes: %s", quote.Always(name), length, command.Reason(err))
		}
		return nil
	})
}

func setLength(file command.File, length int64) error {
	if regular, ok := file.(interface{ Truncate(int64) error }); ok {
		return regular.Truncate(length)
	}
	return syscall.EINVAL
}

func parseResize(spec string) (func(length int64) int64, error) {
	digits := strings.TrimLeft(spec, "+-<>/%")
	operator := spec[:len(spec)-len(digits)]
	n, ok := size.Parse(digits)
	switch {
	case !ok || len(operator) > 1 || n == math.MaxInt64:
		return nil, fmt.Errorf("Invalid number: %s", quote.Curly(spec)) //nolint:staticcheck // GNU's wording.
	case n == 0 && (operator == "/" || operator == "%"):
		return nil, errors.New("division by zero")
	}
	return func(length int64) int64 {
		switch operator {
		case "+":
			return length + min(n, math.MaxInt64-length)
		case "-":
			return max(length-n, 0)
		case "<":
			return min(length, n)
		case ">":
			return max(length, n)
		case "/":
			return length / n * n
		case "%":
			return size.Times(size.Units(length, n), n)
		}
		return n
	}, nil
}
