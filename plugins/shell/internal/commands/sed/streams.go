package sed

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

// input is a run of files that are read as one.
type input struct {
	names  []string
	file   *command.Input
	reader *lines.Reader
	// name is that of the file that the current line came from.
	name string
	line int
}

func (e *editor) cannotRead(name string, err error) {
	e.call.Warnf("can't read %s: %s", name, command.Reason(err))
	e.status = statusBadInput
}

func (e *editor) closeInput() {
	if in := &e.input; in.file != nil {
		in.file.Unread(len(in.reader.Buffered()))
		in.file.Close()
		in.file = nil
	}
}

func (e *editor) openNext() bool {
	in := &e.input
	for e.closeInput(); len(in.names) > 0; {
		name := in.names[0]
		in.names = in.names[1:]
		file, err := e.call.Open(e.ctx, name)
		if err != nil {
			e.cannotRead(name, err)
			continue
		}
		in.file = file
		in.reader.Reset(file)
		if e.unbuffered && name == "-" {
			in.reader.Reset(byteByByte{file})
		}
		return true
	}
	return false
}

type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:1]) }

// hasMore reports whether a line follows, in this file or a later one.
func (e *editor) hasMore() bool {
	for in := &e.input; e.err == nil && (in.file != nil || e.openNext()); e.closeInput() {
		if in.reader.More() {
			return true
		}
		if err := in.reader.Err(); errors.Is(err, syscall.EISDIR) {
			e.call.Warnf("read error on %s: Is a directory", in.file.Name)
			e.status = statusFileError
		} else {
			e.err = err
		}
	}
	return false
}

// readLine appends the next line to the pattern space.
func (e *editor) readLine() bool {
	if !e.hasMore() {
		return false
	}
	line, ok := e.input.reader.Next()
	if !ok {
		e.err = e.input.reader.Err()
		return false
	}
	e.pattern.text, e.pattern.unterminated = append(e.pattern.text, line...), !e.input.reader.Terminated()
	e.input.name, e.input.line, e.replaced = e.input.file.Name, e.input.line+1, false
	return true
}

// sink is an output. It owes a delimiter after a last line that had none, in case more is written.
type sink struct {
	*bufio.Writer
	owes bool
	file io.Closer
}

func (e *editor) settle(s *sink) *bufio.Writer {
	if s.owes {
		s.WriteByte(e.delimiter)
		s.owes = false
	}
	return s.Writer
}

func (e *editor) write(s *sink, text []byte, unterminated bool) {
	_, err := e.settle(s).Write(text)
	s.owes = unterminated
	if !unterminated {
		err = s.WriteByte(e.delimiter)
	}
	if err != nil {
		e.err = err
	}
}

// writeFile is write for the w commands, whose output an r command or another stream may be waiting for.
func (e *editor) writeFile(name string, text []byte, unterminated bool) {
	s := e.written[name]
	e.write(s, text, unterminated)
	if name == "/dev/stderr" {
		e.err = cmp.Or(e.err, s.Flush())
	}
}

func (e *editor) create(name string) error {
	switch {
	case e.written[name] != nil:
	case name == "/dev/stdout":
		e.written[name] = e.out
	default:
		file, err := e.call.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
		if err != nil {
			return fileError(fmt.Sprintf("couldn't open file %s: %s", name, command.Reason(err)))
		}
		e.written[name] = &sink{Writer: bufio.NewWriter(file), file: file}
	}
	return nil
}

func (e *editor) flushFiles() (err error) {
	for _, s := range e.written {
		if s.file != nil {
			err = cmp.Or(err, s.Flush())
		}
	}
	return err
}

func (e *editor) close() error {
	err := e.flushFiles()
	for _, s := range e.written {
		if s.file != nil {
			err = cmp.Or(err, s.file.Close())
		}
	}
	for _, r := range e.read {
		if r.file != nil {
			r.reader.Release()
			r.file.Close()
		}
	}
	e.closeInput()
	e.input.reader.Release()
	return err
}

// copyFile is the r command. A file that can't be read counts as empty.
func (e *editor) copyFile(name string) {
	e.err = cmp.Or(e.err, e.flushFiles())
	e.err = cmp.Or(e.err, e.call.EachInputOr(e.ctx, []string{name}, func(in *command.Input) error {
		return lines.Copy(e.settle(e.out), in)
	}, func(string, *fs.PathError) {}))
}

// nextLineOf is the R command. It returns the line with its delimiter, or nothing.
func (e *editor) nextLineOf(name string) string {
	r, opened := e.read[name]
	if !opened {
		if file, err := e.call.Open(e.ctx, name); err == nil {
			r = input{file: file, reader: lines.NewReader(file, e.delimiter)}
		}
		e.read[name] = r
	}
	if r.file == nil {
		return ""
	}
	line, ok := r.reader.Next()
	if ok && r.reader.Terminated() {
		return string(line) + string(e.delimiter)
	}
	return string(line)
}
