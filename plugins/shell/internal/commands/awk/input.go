package awk

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"syscall"
	"unsafe"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

// source is a stream of records.
type source struct {
	*lines.Reader
	// copied is a copy of the start of what is buffered. Records are cut from it, which saves a copy for each.
	copied string
	close  func() int
}

// take consumes a record and the terminator after it.
func (m *machine) take(s *source, length, terminator int) string {
	end := length + terminator
	if len(s.copied) < end {
		s.copied = string(s.Buffered())
	}
	text := s.copied[:length]
	m.terminator.value = ofText(s.copied[length:end])
	s.copied = s.copied[end:]
	s.Discard(end)
	return text
}

func (m *machine) read(s *source) (string, bool) {
	if len(m.recordSeparator) != 1 {
		return m.readByPattern(s)
	}
	for searched := 0; ; {
		buffered := s.Buffered()
		if i := bytes.IndexByte(buffered[searched:], m.recordSeparator[0]); i >= 0 {
			return m.take(s, searched+i, 1), true
		}
		searched = len(buffered)
		if !s.Fill() {
			return m.rest(s, searched)
		}
	}
}

func (m *machine) rest(s *source, length int) (string, bool) {
	if len(s.Buffered()) == 0 || s.Err() != nil {
		return "", false
	}
	return m.take(s, length, len(s.Buffered())-length), true
}

func (m *machine) readByPattern(s *source) (string, bool) {
	separator, paragraphs := m.recordSeparator, m.recordSeparator == ""
	if paragraphs {
		for separator = "\n\n+"; s.More() && s.Buffered()[0] == '\n'; {
			m.take(s, 0, 1)
		}
	}
	p := m.dynamicPattern(separator)
	for ended := false; ; {
		buffered := unsafe.String(unsafe.SliceData(s.Buffered()), len(s.Buffered()))
		// A match that reaches the end of the buffer may go on beyond it.
		if start, end := p.findSeparator(buffered, 0); start >= 0 && (end < len(buffered) || ended) {
			return m.take(s, start, end-start), true
		}
		if ended && paragraphs {
			return m.rest(s, len(strings.TrimSuffix(buffered, "\n")))
		} else if ended {
			return m.rest(s, len(buffered))
		}
		// A long record is searched again only when it has doubled.
		for ended = !s.Fill(); !ended && len(buffered) > 1<<16 && len(s.Buffered()) < 2*len(buffered); {
			ended = !s.Fill()
		}
	}
}

func (m *machine) openSource(name string) (*source, error) {
	if name == "-" || name == "/dev/stdin" {
		if m.stdin == nil {
			in, _ := m.shell.Open(m.ctx, "-") // Standard input is always open.
			m.stdin = &source{Reader: lines.NewReader(in, '\n'), close: func() int { return 0 }}
		}
		return m.stdin, nil
	}
	in, err := m.shell.Open(m.ctx, name)
	if err != nil {
		return nil, err
	}
	return newSource(in, func() int { in.Close(); return 0 }), nil
}

func newSource(from io.Reader, finish func() int) *source {
	reader := lines.NewReader(from, '\n')
	return &source{Reader: reader, close: func() int { reader.Release(); return finish() }}
}

// mainInput is the walk through the files of ARGV.
type mainInput struct {
	current, stdin     *source
	position           int
	started, skipFile  bool
	beginFile, endFile action
	edit               *edit
}

func (m *machine) nextRecord() (string, bool) {
	for m.current != nil || m.openNext() {
		if !m.skipFile {
			if text, ok := m.read(m.current); ok {
				count(m.records)
				count(m.fileRecords)
				return text, true
			}
		}
		finished := m.current
		err := finished.Err()
		m.current, m.skipFile = nil, false
		finished.close()
		if errors.Is(err, syscall.EISDIR) {
			m.shell.Warnf("warning: command line argument `%s' is a directory: skipped", m.global("FILENAME").text)
			continue
		}
		check(err)
		m.runFileBlock(m.endFile)
		m.finishEdit()
	}
	return "", false
}

func count(c *cell) {
	if c.kind != numeric {
		c.value = ofNumber(c.toNumber())
	}
	c.number++
}

func (m *machine) runFileBlock(block action) flow {
	f := block()
	if f == exited {
		panic(escape(f))
	}
	return f
}

func (m *machine) openNext() bool {
	for name := m.nextName(); name != ""; name = m.nextName() {
		m.checkStopped()
		m.started = true
		m.global("FILENAME").value, m.fileRecords.value, m.global("ERRNO").value = ofText(name), ofInt(0), ofText("")
		s, err := m.openSource(name)
		m.current = s
		if err != nil {
			m.global("ERRNO").value = ofText(command.Reason(err))
		} else if m.inPlace && s != m.stdin {
			m.startEdit(name)
		}
		m.skipFile = m.runFileBlock(m.beginFile) == nextFile
		if err == nil {
			return true
		} else if !m.skipFile {
			m.fatalf("cannot open file `%s' for reading: %s", name, command.Reason(err))
		}
	}
	return false
}

// nextName carries out the assignments before the next file of ARGV and returns its name, or "".
func (m *machine) nextName() string {
	arguments := m.global("ARGV").array
	for m.position+1 < toInt(m.global("ARGC").toNumber()) {
		m.checkStopped()
		m.position++
		if e := arguments.find(key{index: m.position}); e != nil {
			if name := m.toText(e.value); name != "" && !m.assign(name) {
				m.global("ARGIND").value = ofInt(m.position)
				return name
			}
		}
	}
	if !m.started {
		return "-"
	}
	return ""
}

func (m *machine) getline(n *syntax.Node) func() float64 {
	store := m.setRecord
	if n.Args[0] != nil {
		t := m.target(n.Args[0])
		store = func(text string) { t.put(t.open(), ofInput(text)) }
	}
	if n.Text == "" {
		return func() float64 {
			text, ok := m.nextRecord()
			if ok {
				store(text)
			}
			return truth(ok)
		}
	}
	name := m.text(n.Args[1])
	return func() float64 {
		s, err := m.input(name(), n.Text)
		if err == nil {
			if text, ok := m.read(s); ok {
				store(text)
				return 1
			} else if err = s.Err(); err == nil {
				return 0
			}
		}
		m.global("ERRNO").value = ofText(command.Reason(err))
		return -1
	}
}
