// Package command is the one interface between the virtual shell and its commands. The shell's own commands are
// written on it, and so are those that a plugin author adds.
package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"
)

// Command is one program of the shell.
type Command struct {
	Name string
	// Summary says what the command does, in a phrase such as "count lines, words and bytes".
	Summary string
	// Usage is what follows the name in --help, such as "[OPTION]... [FILE]...".
	Usage string
	// FailureStatus is the exit status after an error. Zero means 1.
	FailureStatus int
	// Run does the work. An [Exit] sets the status in silence; any other error is reported as [Call.Fail] would.
	// Run must return soon after ctx ends, so a loop that neither reads nor writes has to check it.
	Run func(ctx context.Context, call *Call) error
}

// Exit is the error that ends a command with the given status and no message.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// StatusBrokenPipe is the status of a command whose reader has gone, as if by SIGPIPE.
const StatusBrokenPipe = 141

// Streams are a command's standard streams. Once the command's context ends, reading or writing them fails. A write
// to a pipe with no reader fails with [syscall.EPIPE]. A stream that is redirected to a file is a [File].
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Call is one run of a command.
type Call struct {
	System
	// Name is the command's name, and Args the words after it.
	Name string
	Args []string

	Stdin io.Reader
	// Stdout is flushed before a report and when the command ends.
	Stdout *bufio.Writer
	Stderr io.Writer
	// Streams are the same three without the buffer, to pass on or inspect. Flush Stdout before writing to them.
	Streams Streams

	command *Command
	status  int
}

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// Invoke runs the command and returns its exit status.
func (c *Command) Invoke(ctx context.Context, system System, args []string, streams Streams) int {
	stdout := buffers.Get().(*bufio.Writer)
	stdout.Reset(streams.Stdout)
	call := &Call{
		System: system, Name: c.Name, Args: args,
		Stdin: streams.Stdin, Stdout: stdout, Stderr: streams.Stderr, Streams: streams, command: c,
	}
	err := c.Run(ctx, call)
	flushErr := stdout.Flush()

	var exit Exit
	switch {
	case errors.Is(err, syscall.EPIPE), errors.Is(flushErr, syscall.EPIPE):
		call.status = StatusBrokenPipe
	case ctx.Err() != nil:
		call.status = call.failureStatus()
	case flushErr != nil:
		call.Fail(fmt.Errorf("write error: %s", Reason(flushErr)))
	case errors.As(err, &exit):
		call.status = int(exit)
	case err != nil:
		call.Fail(err)
	}
	stdout.Reset(nil)
	buffers.Put(stdout)
	return call.status
}

// Tellf writes to standard error, after all that has been written to Stdout.
func (c *Call) Tellf(format string, args ...any) {
	_ = c.Stdout.Flush() // The error is sticky, and Invoke reports it.
	fmt.Fprintf(c.Stderr, format, args...)
}

// Warnf writes the line "name: message" to standard error.
func (c *Call) Warnf(format string, args ...any) {
	c.Tellf("%s: %s\n", c.Name, fmt.Sprintf(format, args...))
}

// Failf is Warnf, and also makes the command fail when it has done the rest of its work.
func (c *Call) Failf(format string, args ...any) {
	c.Warnf(format, args...)
	c.status = c.failureStatus()
}

// Fail is Failf for an error, worded by [Message].
func (c *Call) Fail(err error) { c.Failf("%s", Message(err)) }

func (c *Call) failureStatus() int { return max(c.command.FailureStatus, 1) }

// Failed reports whether a failure has been reported.
func (c *Call) Failed() bool { return c.status != 0 }
