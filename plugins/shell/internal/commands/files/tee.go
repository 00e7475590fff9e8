package files

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var tee = command.Command{
	Name: "tee", Summary: "copy standard input to files and to standard output", Usage: "[OPTION]... [FILE]...",
	Run: runTee,
}

func runTee(ctx context.Context, call *command.Call) error {
	mode := os.O_TRUNC
	flags := call.Flags()
	flags.On("-a --append", "add to the files rather than replace them", func() { mode = os.O_APPEND })
	flags.Accept("-i --ignore-interrupts", "no effect: there is no terminal to interrupt from")
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	fail := func(name string, err error) { call.Failf("%s: %s", quote.IfNeeded(name), command.Reason(err)) }
	outputs := make([]command.File, len(names))
	for i, name := range names {
		file, err := call.OpenFile(name, os.O_WRONLY|os.O_CREATE|mode, 0o666)
		if err != nil {
			fail(name, err)
			continue
		}
		defer file.Close()
		outputs[i] = file
	}
	return call.EachInput(ctx, nil, func(in *command.Input) error {
		return lines.EachChunk(in, func(chunk []byte) error {
			_, stdoutErr := call.Streams.Stdout.Write(chunk)
			for i, file := range outputs {
				if file == nil {
					continue
				}
				if _, err := file.Write(chunk); errors.Is(err, syscall.EPIPE) {
					return err
				} else if err != nil {
					fail(names[i], err)
					outputs[i] = nil
				}
			}
			return stdoutErr
		})
	})
}
