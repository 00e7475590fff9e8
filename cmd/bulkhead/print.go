package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// say prints one line of our own on standard error.
func say(message string) { fmt.Fprintln(os.Stderr, "bulkhead: "+plain(message)) }

func sayLines(message string) {
	for line := range strings.Lines(message) {
		say(strings.TrimSuffix(line, "\n"))
	}
}

// plain makes control characters visible, since a message may quote a guest or a plugin.
func plain(text string) string {
	var visible strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			visible.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			visible.WriteRune(r)
		}
	}
	return visible.String()
}

func printJSON(value any) error {
	clearMeter()
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// table prints rows in aligned columns.
type table struct{ *tabwriter.Writer }

func newTable() table { return table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = plain(cell)
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

// field is a row of a name and its value, unless that is empty.
func (t table) field(name, value string) {
	if value != "" {
		t.row(name, value)
	}
}

func (t table) fields(prefix string, values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		t.field(prefix+name, values[name])
	}
}

// printList prints a JSON array, or a table with a row for each item under the header's words.
func printList[T any](items []T, asJSON bool, header string, row func(T) []string) error {
	if asJSON {
		return printJSON(append([]T{}, items...))
	}
	t := newTable()
	t.row(strings.Fields(header)...)
	for _, item := range items {
		t.row(row(item)...)
	}
	return t.Flush()
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(time.DateTime)
}

const unknown = "unknown"

func yesNo(flag *bool) string {
	switch {
	case flag == nil:
		return unknown
	case *flag:
		return "yes"
	default:
		return "no"
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
