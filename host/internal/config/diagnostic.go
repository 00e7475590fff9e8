package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Diagnostic is one mistake in a config.
type Diagnostic struct {
	// File, Line and Column are zero for a config that was given as Go values.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Setting is the way to the setting at fault, such as "backend.js.limits.timeout".
	Setting string `json:"setting,omitempty"`
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
}

func (d Diagnostic) String() string {
	place := cmp.Or(d.Setting, "config")
	if d.File != "" {
		place = d.File
		if d.Line > 0 {
			place = fmt.Sprintf("%s:%d:%d", d.File, d.Line, d.Column)
		}
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %s. %s", place, strings.TrimSuffix(d.Summary, "."), d.Detail))
}

// Diagnostics is an error that holds every mistake found, one to a line.
type Diagnostics []Diagnostic

func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

// Sort puts the mistakes in the order of the file.
func (ds Diagnostics) Sort() {
	slices.SortStableFunc(ds, func(a, b Diagnostic) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
}

func diagnose(at hcl.Range, path []string, summary, detail string) Diagnostic {
	d := Diagnostic{Setting: strings.Join(path, "."), Summary: summary, Detail: detail}
	if at.Filename != "" {
		d.File, d.Line, d.Column = at.Filename, at.Start.Line, at.Start.Column
	}
	return d
}

func placeKey(path []string) string { return strings.Join(path, "\x00") }

// Wrote reports whether the operator wrote the setting, such as ("limits", "cpu"), rather than leaving its default.
func (b *Backend) Wrote(path ...string) bool {
	_, ok := b.places[placeKey(b.path(path))]
	return ok
}

// Diagnose places a mistake at a setting of the block or, if that was not written, at the nearest thing around it.
func (b *Backend) Diagnose(setting []string, summary, detail string) Diagnostic {
	path := b.path(setting)
	for around := path; len(around) > 0; around = around[:len(around)-1] {
		if at, ok := b.places[placeKey(around)]; ok {
			return diagnose(at, path, summary, detail)
		}
	}
	return diagnose(hcl.Range{}, path, summary, detail)
}

func (b *Backend) path(setting []string) []string {
	return append([]string{"backend", b.ID}, setting...)
}
