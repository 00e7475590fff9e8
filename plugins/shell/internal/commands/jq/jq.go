// Package jq is the jq command, as of jq 1.7.
package jq

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/filter"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
)

// Commands returns jq.
func Commands() []command.Command {
	return []command.Command{{
		Name: "jq", Summary: "query and transform JSON", Usage: "[OPTION]... FILTER [FILE]...", FailureStatus: 2,
		Run: run,
	}}
}

// The statuses that are jq's own.
const (
	statusFalse    = 1
	statusBadFile  = 2
	statusCompile  = 3
	statusNoResult = 4
	statusError    = 5
)

type job struct {
	options
	call    *command.Call
	input   input
	encoder value.Encoder
	// status is what the last input leads to, and resultStatus what -e makes of the last result.
	status, resultStatus int
}

func run(ctx context.Context, call *command.Call) error {
	j := &job{call: call, resultStatus: statusNoResult}
	if err := j.parse(ctx, call); err != nil {
		return err
	}
	if len(j.files) == 0 {
		j.files = []string{"-"}
	}
	j.input = input{ctx: ctx, call: call, files: j.files, raw: j.rawInput}
	defer j.input.close()
	j.encoder = value.Encoder{Style: j.style, To: call.Stdout}
	next := j.inputs(ctx)
	program, err := filter.Compile(ctx, j.program, j.host(next))
	if err != nil {
		return j.reportCompileError(err)
	}
	defer program.Release()
	if j.noInput {
		next = once(func() (any, error) { return nil, nil })
	}
	for err == nil {
		var v any
		if v, err = next(); err == nil {
			err = j.report(ctx, program.Run(v, j.write))
		}
	}
	return j.finish(err)
}

func (j *job) finish(err error) error {
	switch _, malformed := errors.AsType[value.SyntaxError](err); {
	case malformed:
		j.call.Warnf("parse error: %s", err)
		return command.Exit(statusError)
	case err != io.EOF:
		return err
	case j.input.failed:
		return command.Exit(statusBadFile)
	case j.exitStatus && j.status == 0:
		return command.Exit(j.resultStatus)
	}
	return command.Exit(j.status)
}

func once(get func() (any, error)) func() (any, error) {
	used := false
	return func() (any, error) {
		if used {
			return nil, io.EOF
		}
		used = true
		return get()
	}
}

// inputs returns the source of the inputs that the flags ask for.
func (j *job) inputs(ctx context.Context) func() (any, error) {
	next := j.input.next
	if j.stream && !j.rawInput {
		next = events(ctx, next)
	}
	switch {
	case j.slurp && j.rawInput:
		return once(j.input.text)
	case j.slurp:
		return once(func() (any, error) { return slurp(next) })
	}
	return next
}

// events turns each input into the events of tostream.
func events(ctx context.Context, next func() (any, error)) func() (any, error) {
	var pending []any
	return func() (any, error) {
		if len(pending) == 0 {
			v, err := next()
			if err != nil {
				return nil, err
			}
			toStream, _ := filter.Compile(ctx, "tostream", filter.Host{}) // A built-in compiles.
			defer toStream.Release()
			keep := func(event any, _ *value.Array) error { pending = append(pending, event); return nil }
			if err := toStream.Run(v, keep); err != nil {
				return nil, err
			}
		}
		event := pending[0]
		pending = pending[1:]
		return event, nil
	}
}

func (j *job) host(next func() (any, error)) filter.Host {
	variables := map[string]any{"ARGS": value.ObjectOf("positional", value.NewArray(j.positional), "named", &j.named)}
	for _, name := range j.named.Keys() {
		variables[name] = j.named.Get(name)
	}
	return filter.Host{
		Variables: variables, Environ: j.call.Environ,
		Zone: func() *time.Location { return dates.Zone(j.call) },
		Input: func() (any, error) {
			v, err := next()
			if malformed, ok := errors.AsType[value.SyntaxError](err); ok {
				err = &filter.Raised{Value: string(malformed)}
			}
			return v, err
		},
		Functions: map[string]filter.Function{
			"debug/0": func(in any, _ []any) (any, error) {
				return in, j.toStderr(value.ArrayOf[any]("DEBUG:", in), "\n")
			},
			"stderr/0": func(in any, _ []any) (any, error) { return in, j.toStderr(in, "") },
			"halt/0":   func(any, []any) (any, error) { return nil, command.Exit(0) },
			"input_filename/0": func(any, []any) (any, error) {
				if j.input.name == "" {
					return nil, nil
				}
				return j.input.name, nil
			},
			"input_line_number/0": func(any, []any) (any, error) { return float64(j.input.line()), nil },
			"halt_error/1":        j.haltWithError,
		},
	}
}

func (j *job) haltWithError(in any, args []any) (any, error) {
	status, ok := value.Float(args[0])
	if !ok {
		return nil, filter.Errorf("halt_error/1: number required")
	}
	if text, ok := in.(string); ok {
		_ = j.toStderr(text, "")
	} else if in != nil {
		_ = j.toStderr(in, "\n")
	}
	return nil, command.Exit(int(status) & 0xff)
}

func (j *job) toStderr(v any, end string) (err error) {
	text, isText := v.(string)
	if !isText {
		text, err = value.Style{}.Format(v)
	}
	j.call.Tellf("%s%s", text, end)
	return err
}

func (j *job) write(result any, _ *value.Array) (err error) {
	out := j.call.Stdout
	j.resultStatus = 0
	if !value.IsTrue(result) {
		j.resultStatus = statusFalse
	}
	if text, ok := result.(string); ok && j.rawOutput && !j.style.ASCII {
		if j.terminator == "\x00" && strings.Contains(text, "\x00") {
			return filter.Errorf("Cannot dump a string containing NUL with --raw-output0 option")
		}
		out.WriteString(text)
	} else {
		if j.sequence {
			out.WriteByte('\x1e')
		}
		if err := j.encoder.Encode(result); err != nil {
			return err
		}
	}
	_, err = out.WriteString(j.terminator)
	if j.unbuffered {
		return out.Flush()
	}
	return err
}

// report deals with how the run for one input ended. It returns the errors that end the command.
func (j *job) report(ctx context.Context, err error) error {
	j.status = 0
	if err == nil {
		return nil
	}
	if _, halted := errors.AsType[command.Exit](err); halted || j.call.Stopped(ctx) != nil {
		return err
	}
	note := ""
	if raised, ok := errors.AsType[*filter.Raised](err); ok && value.KindOf(raised.Value) != value.StringKind {
		note = " (not a string)"
	}
	j.call.Warnf("error (at %s)%s: %s", j.input.position(), note, err)
	j.status = statusError
	return nil
}

func (j *job) reportCompileError(err error) error {
	fault, ok := errors.AsType[*filter.CompileError](err)
	if !ok {
		return err
	}
	before := j.program[:min(fault.Offset, len(strings.TrimRight(j.program, " \n")))]
	line, _, _ := strings.Cut(j.program[strings.LastIndexByte(before, '\n')+1:], "\n")
	j.call.Warnf("error: %s at <top-level>, line %d:\n%s", fault.Message, strings.Count(before, "\n")+1, line)
	j.call.Warnf("1 compile error")
	return command.Exit(statusCompile)
}
