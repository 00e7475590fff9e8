package awk

import (
	"fmt"
	"math"
	"strings"
)

// maxFields bounds how far past its last field a record can be assigned to.
const maxFields = 1 << 24

// record is $0 and its fields. It is split only as far as the program looks, and joined only when it is read.
type record struct {
	line string
	// spans are the fields found so far, and resume is where to look for more, or -1.
	spans  []span
	resume int
	// fields takes over from spans once a field has been assigned to. The line is stale until it is next read.
	fields        []value
	edited, stale bool
}

func (m *machine) setRecord(text string) {
	m.line, m.spans, m.resume, m.edited, m.stale = text, m.spans[:0], 0, false, false
}

func (m *machine) recordText() string {
	if m.stale {
		m.join()
	}
	return m.line
}

func (m *machine) join() {
	size := len(m.fields) * len(m.outputSeparator)
	for i := range m.fields {
		size += len(m.fields[i].text)
	}
	m.checkSize(size)
	var line strings.Builder
	line.Grow(size + 16)
	for i, field := range m.fields {
		if i > 0 {
			line.WriteString(m.outputSeparator)
		}
		line.WriteString(m.toText(field))
	}
	m.line, m.stale = line.String(), false
}

func (m *machine) field(i int) value {
	switch {
	case i == 0:
		return ofInput(m.recordText())
	case m.edited:
		if i <= len(m.fields) {
			return m.fields[i-1]
		}
		return ofInput("")
	case i > len(m.spans):
		m.splitRecord(i)
		if i > len(m.spans) {
			return ofInput("")
		}
	}
	return ofInput(m.spans[i-1].of(m.line))
}

func (m *machine) splitRecord(wanted int) {
	if m.resume < 0 {
		return
	}
	s := &m.splitter
	if m.recordSeparator == "" && len(s.separator) == 1 && s.separator != " " { // A newline splits a paragraph too.
		s = &splitter{pattern: m.dynamicPattern(fmt.Sprintf(`[\%03o\n]`, s.separator[0]))}
	}
	m.spans, m.resume = m.split(s, m.line, m.resume, m.spans, wanted)
}

func (m *machine) fieldCount() int {
	if m.edited {
		return len(m.fields)
	}
	m.splitRecord(math.MaxInt)
	return len(m.spans)
}

// useSplitter changes how the next record is split.
func (m *machine) useSplitter(s splitter) {
	m.fieldCount()
	m.splitter = s
}

func (m *machine) setFieldCount(count int) {
	if count < 0 || count > max(maxFields, m.fieldCount()) {
		m.fatalf("NF set to %d, which is out of range", count)
	}
	if !m.edited {
		m.fields = m.fields[:0]
		for _, s := range m.spans {
			m.fields = append(m.fields, ofInput(s.of(m.line)))
		}
	}
	for len(m.fields) < count {
		m.fields = append(m.fields, ofInput(""))
	}
	m.fields, m.edited, m.stale = m.fields[:count], true, true
}

func (m *machine) setField(i int, v value) {
	if i == 0 {
		m.setRecord(m.toText(v))
		return
	}
	m.setFieldCount(max(i, m.fieldCount()))
	m.fields[i-1] = v
}
