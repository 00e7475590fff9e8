package jq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

// input reads the values of one file after another.
type input struct {
	ctx   context.Context
	call  *command.Call
	files []string
	raw   bool

	name    string
	file    *command.Input
	decoder *value.Decoder
	lines   *lines.Reader
	count   int
	failed  bool
}

func (in *input) next() (any, error) {
	for in.file != nil || in.open() {
		v, err := in.read()
		if err == nil {
			return v, nil
		}
		in.close()
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			in.call.Warnf("error: %s: %s", in.name, command.Reason(err))
			in.failed = true
		} else if err != io.EOF {
			in.files = nil
			return nil, err
		}
	}
	return nil, io.EOF
}

func (in *input) read() (any, error) {
	if !in.raw {
		return in.decoder.Next()
	}
	line, ok := in.lines.Next()
	if !ok && in.lines.Err() == nil {
		return nil, io.EOF
	} else if in.lines.Terminated() {
		in.count++
	}
	return value.Repair(string(line)), in.lines.Err()
}

// text returns all that is left, as one string.
func (in *input) text() (any, error) {
	for all := []byte(nil); ; {
		line, err := in.next()
		if err == io.EOF {
			return string(all), nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, line.(string)...)
		if in.lines.Terminated() {
			all = append(all, '\n')
		}
	}
}

func (in *input) open() bool {
	for len(in.files) > 0 {
		name := in.files[0]
		file, err := in.call.Open(in.ctx, name)
		in.files = in.files[1:]
		if err != nil {
			in.call.Warnf("error: Could not open file %s: %s", name, command.Reason(err))
			in.failed = true
			continue
		}
		in.name, in.file, in.count = name, file, 0
		if name == "-" {
			in.name = "<stdin>"
		}
		if in.raw {
			in.lines = lines.NewReader(file, '\n')
		} else {
			in.decoder = value.NewDecoder(file)
		}
		return true
	}
	return false
}

func (in *input) close() {
	if in.file != nil {
		in.file.Close()
		in.file = nil
	}
	if in.lines != nil {
		in.lines.Release()
	}
}

func (in *input) line() int {
	if in.decoder != nil {
		return in.decoder.Line()
	}
	return in.count
}

// position says where the last value came from.
func (in *input) position() string {
	if in.name == "" {
		return "<unknown>"
	}
	return fmt.Sprintf("%s:%d", in.name, in.line())
}
