package awk

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
)

// settings mirrors the special variables, in the form that their users need.
type settings struct {
	recordSeparator, outputSeparator, outputTerminator string
	splitter                                           splitter
	convertFormat, outputFormat                        *format
	ignoreCase                                         bool

	records, fileRecords, terminator *cell
}

func (m *machine) initialize(operands []string) {
	m.globals = make(map[string]*cell, 32)
	m.patterns, m.formats = map[string]*pattern{}, map[string]*format{}
	m.records, m.fileRecords, m.terminator = m.global("NR"), m.global("FNR"), m.global("RT")
	m.stdout = &output{Writer: m.shell.Stdout}
	m.random.Seed(0, 0)
	for _, preset := range [...]string{"CONVFMT=%.6g", "OFMT=%.6g", "RS=\n", "FS= ", "OFS= ", "ORS=\n", "SUBSEP=\x1c"} {
		name, text, _ := strings.Cut(preset, "=")
		c := m.global(name)
		target{changed: m.watcher(&syntax.Node{Kind: syntax.Variable, Text: name})}.put(c, ofText(text))
	}
	arguments := &array{}
	for i, argument := range append([]string{m.shell.Name}, operands...) {
		arguments.at(key{index: i}).value = ofInput(argument)
	}
	m.global("ARGV").array, m.global("ARGC").value = arguments, ofInt(arguments.count)
}

// populate gives a special variable its first value, when the program first names it.
func (m *machine) populate(name string, c *cell) {
	switch name {
	case "NR", "FNR", "RSTART", "ARGIND", "IGNORECASE":
		c.value = ofInt(0)
	case "RLENGTH":
		c.value = ofInt(-1)
	case "FPAT":
		c.value = ofText("[^[:space:]]+")
	case "PROCINFO":
		c.array = &array{}
	case "ENVIRON":
		c.array = &array{}
		for _, pair := range m.shell.Environ() {
			name, text, _ := strings.Cut(pair, "=")
			c.array.at(textKey(name)).value = ofInput(text)
		}
	}
}

// watcher returns what must happen when a special variable changes, and nil for any other node.
func (m *machine) watcher(n *syntax.Node) func(*cell) {
	if n.Kind != syntax.Variable || m.local(n) >= 0 {
		return nil
	}
	switch n.Text {
	case "NF":
		return func(c *cell) { m.setFieldCount(toInt(c.toNumber())) }
	case "FS":
		return func(c *cell) { m.useSplitter(m.separatedBy(m.toText(c.value))) }
	case "FPAT":
		return func(c *cell) { m.useSplitter(splitter{pattern: m.dynamicPattern(m.toText(c.value)), content: true}) }
	case "FIELDWIDTHS":
		return func(c *cell) { m.useSplitter(m.fixedWidths(m.toText(c.value))) }
	case "RS":
		return func(c *cell) { m.fieldCount(); m.recordSeparator = m.toText(c.value) }
	case "OFS":
		return func(c *cell) { m.recordText(); m.outputSeparator = m.toText(c.value) }
	case "ORS":
		return func(c *cell) { m.outputTerminator = m.toText(c.value) }
	case "CONVFMT":
		return func(c *cell) { m.convertFormat = m.format(c.text) }
	case "OFMT":
		return func(c *cell) { m.outputFormat = m.format(c.text) }
	case "IGNORECASE":
		return func(c *cell) { m.fieldCount(); m.ignoreCase = c.isTrue() }
	}
	return nil
}
