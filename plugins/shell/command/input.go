package command

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Input is a file that the user named, or standard input. Reading it fails once the context has ended or Stdout has
// failed, so a loop that reads it need check neither. Before a read that may wait, it flushes Stdout.
type Input struct {
	// Name is the operand, which is "-" for standard input.
	Name string

	ctx    context.Context
	call   *Call
	source io.Reader
	opened File
	onDisk bool
}

// RegularFile is what an [Input] on a disk can do besides reading.
type RegularFile interface {
	File
	io.ReaderAt
	io.Seeker
}

// Open opens an operand for reading. "-" is standard input.
func (c *Call) Open(ctx context.Context, name string) (*Input, error) {
	in := &Input{Name: name, ctx: ctx, call: c, source: c.Stdin}
	if name != "-" {
		file, err := c.OpenFile(name, os.O_RDONLY, 0)
		if err != nil {
			return nil, err
		}
		in.source, in.opened = file, file
	}
	_, in.onDisk = in.source.(RegularFile)
	return in, nil
}

func (in *Input) Read(p []byte) (n int, err error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	if in.onDisk {
		err = in.call.OutputErr()
	} else {
		err = in.call.Stdout.Flush()
	}
	if err != nil {
		return 0, err
	}
	return in.source.Read(p)
}

// Seekable reports whether the input is on a disk, without the system call that Regular makes.
func (in *Input) Seekable() bool { return in.onDisk }

// ReadAt implements [io.ReaderAt] for an input that is a regular file.
func (in *Input) ReadAt(p []byte, offset int64) (int, error) {
	if err := in.call.Stopped(in.ctx); err != nil {
		return 0, err
	}
	if !in.onDisk {
		return 0, &fs.PathError{Op: "read", Path: in.Name, Err: syscall.ESPIPE}
	}
	return in.source.(RegularFile).ReadAt(p, offset)
}

// Regular returns the file behind the input and its description, or nils if it is not a regular file.
func (in *Input) Regular() (RegularFile, *confined.Info) {
	if file, ok := in.source.(RegularFile); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, info
		}
	}
	return nil, nil
}

// Skip passes over n bytes, or as many as there are, and returns how many that was.
func (in *Input) Skip(n int64) (int64, error) {
	if n == 0 {
		return 0, nil
	}
	file, info := in.Regular()
	if file == nil {
		return io.Copy(io.Discard, io.LimitReader(in, n))
	}
	at, err := file.Seek(0, io.SeekCurrent)
	if n = min(n, max(info.Size()-at, 0)); err == nil {
		_, err = file.Seek(n, io.SeekCurrent)
	}
	return n, err
}

// Unread gives back the last n bytes that were read, if the input can seek, so that the next command to read the same
// standard input starts there.
func (in *Input) Unread(n int) {
	if file, ok := in.source.(RegularFile); ok && in.opened == nil {
		_, _ = file.Seek(-int64(n), io.SeekCurrent) // What can't seek keeps its place, as a pipe does.
	}
}

// Close closes the file, but leaves standard input open.
func (in *Input) Close() {
	if in.opened != nil {
		_ = in.opened.Close() // Nothing was written.
	}
}

// EachInput calls use for each operand, or for standard input if there is none. A file that can't be opened or read
// is reported as "name: Reason" and fails the command, which goes on to the next. Any other error is returned.
func (c *Call) EachInput(ctx context.Context, names []string, use func(in *Input) error) error {
	return c.EachInputOr(ctx, names, use, func(name string, err *fs.PathError) {
		c.Failf("%s: %s", quote.IfNeeded(name), Reason(err))
	})
}

// EachInputOr is EachInput for a command with its own words for a failure, whose Op is "open" or "read".
func (c *Call) EachInputOr(
	ctx context.Context, names []string, use func(in *Input) error, report func(name string, err *fs.PathError),
) error {
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		in, err := c.Open(ctx, name)
		if err != nil {
			report(name, &fs.PathError{Op: "open", Path: name, Err: err})
			continue
		}
		err = use(in)
		in.Close()
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Op == "read" {
			report(name, pathErr)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ReadInput returns all of an operand.
func (c *Call) ReadInput(ctx context.Context, name string) ([]byte, error) {
	in, err := c.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(in)
}

// OutputErr returns the error that an earlier write to Stdout met, if any.
func (c *Call) OutputErr() error {
	_, err := c.Stdout.Write(nil)
	return err
}

// Stopped returns an error once the context has ended or Stdout has failed. A loop that reads no [Input] checks it.
func (c *Call) Stopped(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return c.OutputErr()
}

// Getenv returns an exported variable, or "" if there is none.
func (c *Call) Getenv(name string) string {
	value, _ := c.LookupEnv(name)
	return value
}

// UTF8 reports whether a character may be several bytes. It may unless the locale is set to C or POSIX.
func (c *Call) UTF8() bool {
	for _, name := range [...]string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := c.Getenv(name); locale != "" {
			return locale != "C" && locale != "POSIX"
		}
	}
	return true
}
