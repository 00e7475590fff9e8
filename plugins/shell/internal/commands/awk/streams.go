package awk

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

// maxStreams bounds the files and commands that a program holds open.
const maxStreams = 8192

type output struct {
	*bufio.Writer
	// immediate is set where each print must be seen at once.
	immediate bool
	serial    int
	close     func() int
}

// streams are the files and commands that the program has opened, by name.
type streams struct {
	stdout  *output
	outputs map[string]*output
	inputs  map[string]*source
	opened  int
}

func (m *machine) admit(name string) string {
	if name == "" {
		m.fatalf("expression for redirection has null string value")
	}
	m.opened++
	if len(m.outputs)+len(m.inputs) >= maxStreams {
		m.fatalf("cannot open `%s': more than %d files and commands are open", name, maxStreams)
	}
	if m.outputs == nil {
		m.outputs, m.inputs = map[string]*output{}, map[string]*source{}
	}
	return strings.Clone(name)
}

func (m *machine) input(name, redirection string) (s *source, err error) {
	if s = m.inputs[name]; s != nil {
		return s, nil
	}
	name = m.admit(name)
	if redirection == "|" {
		reader, writer := io.Pipe()
		wait := m.start(name, command.Streams{Stdout: writer}, writer)
		s = newSource(reader, func() int { _ = reader.CloseWithError(syscall.EPIPE); return wait() })
	} else if s, err = m.openSource(name); err != nil {
		return nil, err
	}
	m.inputs[name] = s
	return s, nil
}

func (m *machine) output(name, redirection string) *output {
	out := m.outputs[name]
	if out != nil {
		return out
	}
	switch name = m.admit(name); {
	case redirection == "|":
		reader, writer := io.Pipe()
		wait := m.start(name, command.Streams{Stdin: reader}, reader)
		out = &output{Writer: bufio.NewWriterSize(lenient{writer}, 32<<10)}
		out.close = func() int { _ = writer.Close(); return wait() }
	case name == "/dev/stdout", name == "-", name == "/dev/fd/1":
		return m.stdout
	case name == "/dev/stderr":
		out = &output{Writer: bufio.NewWriter(m.shell.Stderr), immediate: true, close: func() int { return 0 }}
	default:
		mode := os.O_TRUNC
		if redirection == ">>" {
			mode = os.O_APPEND
		}
		file, err := m.shell.OpenFile(name, os.O_WRONLY|os.O_CREATE|mode, 0o666)
		if err != nil {
			m.fatalf("cannot redirect to `%s': %s", name, command.Reason(err))
		}
		out = &output{Writer: bufio.NewWriterSize(file, 16<<10), close: func() int {
			return -toInt(truth(file.Close() != nil))
		}}
	}
	out.serial, m.outputs[name] = m.opened, out
	return out
}

// lenient drops what a command does not stay to read, as the buffer of a real pipe would.
type lenient struct{ io.Writer }

func (w lenient) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

// start runs a command line in the background, and closes its end of a pipe when it ends.
func (m *machine) start(line string, streams command.Streams, end io.Closer) (wait func() int) {
	m.flushAll()
	child, status := m.child(line, streams), make(chan int, 1)
	go func() {
		code := m.runChild(child)
		_ = end.Close()
		status <- code
	}()
	return func() int { return <-status }
}

func (m *machine) system(line string) int {
	m.flushAll()
	return m.runChild(m.child(line, command.Streams{}))
}

func (m *machine) child(line string, streams command.Streams) command.Child {
	child := command.Child{Argv: []string{"sh", "-c", line}, Streams: streams}
	if environ := m.globals["ENVIRON"]; environ != nil {
		child.Env = []string{}
		for _, e := range environ.array.entries() {
			child.Env = append(child.Env, e.asValue().text+"="+m.toText(e.value))
		}
	}
	return child
}

func (m *machine) runChild(child command.Child) int {
	status, err := m.shell.Run(m.ctx, child)
	if err != nil {
		fmt.Fprintf(m.shell.Stderr, "%s: sh: %s\n", m.shell.Name, command.Reason(err))
	}
	return status
}

func (m *machine) flushAll() {
	check(m.shell.Stdout.Flush())
	for _, out := range m.outputs {
		check(out.Flush())
	}
}

func (m *machine) closeStream(name string) int {
	status := -1
	if s := m.inputs[name]; s != nil {
		delete(m.inputs, name)
		status = s.close()
	}
	if out := m.outputs[name]; out != nil {
		check(m.shell.Stdout.Flush())
		check(out.Flush())
		delete(m.outputs, name)
		status = out.close()
	}
	return status
}

// release closes all that the program left open, the newest output first.
func (m *machine) release() (err error) {
	for _, s := range m.inputs {
		s.close()
	}
	if m.current != nil {
		m.current.close()
	}
	if m.stdin != nil {
		m.stdin.Release()
	}
	for _, out := range slices.SortedFunc(maps.Values(m.outputs), func(a, b *output) int { return b.serial - a.serial }) {
		err = cmp.Or(err, out.Flush())
		out.close()
	}
	for _, p := range m.patterns {
		p.release()
	}
	return err
}

// edit collects what is printed for a file that is being changed in place. A program that fails changes nothing.
type edit struct {
	name    string
	content bytes.Buffer
}

func (m *machine) startEdit(name string) {
	m.edit = &edit{name: name}
	m.stdout = &output{Writer: bufio.NewWriter(&m.edit.content)}
}

func (m *machine) finishEdit() {
	if m.edit != nil {
		check(m.stdout.Flush())
		check(replace.Output(m.shell, m.edit.name, func(file io.Writer) error { return lines.Copy(file, &m.edit.content) }))
		m.edit, m.stdout = nil, &output{Writer: m.shell.Stdout}
	}
}
