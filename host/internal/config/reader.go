package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// reader walks a config's blocks against schemas, and gathers mistakes rather than stopping at one.
type reader struct {
	config    *Config
	name      string
	functions *hcl.EvalContext
	secrets   []string
	places    places
	mistakes  Diagnostics
	// namesOnly is set inside what is switched off, where values are not even evaluated.
	namesOnly bool
}

// schema says what each name in a block is.
type schema map[string]field

// field has exactly one of attribute, nested and block.
type field struct {
	attribute func(attribute)
	nested    schema
	block     func(block)
	labelled  bool
	// repeats allows several blocks with one label.
	repeats bool
}

type attribute struct {
	*hcl.Attribute
	path []string
}

type block struct {
	body hcl.Body
	at   hcl.Range
	path []string
}

func (b block) label() string { return b.path[len(b.path)-1] }

func nested(s schema) field { return field{nested: s} }

func labelled(read func(block)) field { return field{block: read, labelled: true} }

func below(path []string, names ...string) []string { return slices.Concat(path, names) }

func (r *reader) checkNames(b block, s schema) {
	r.namesOnly = true
	defer func() { r.namesOnly = false }()
	r.read(b, s)
}

func (r *reader) read(b block, s schema) {
	var wanted hcl.BodySchema
	for name, f := range s {
		switch {
		case f.attribute != nil:
			wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
		case f.labelled:
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"name"}})
		default:
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: name})
		}
	}
	content, rest, diagnostics := b.body.PartialContent(&wanted)
	r.adopt(diagnostics, b.path)
	r.reportStrangers(b, rest, s)

	for _, name := range slices.Sorted(maps.Keys(content.Attributes)) {
		a := attribute{content.Attributes[name], below(b.path, name)}
		r.places[placeKey(a.path)] = a.NameRange
		if !r.namesOnly {
			s[name].attribute(a)
		}
	}
	for _, found := range content.Blocks {
		r.readBlock(found, b.path, s[found.Type])
	}
}

func (r *reader) readBlock(found *hcl.Block, parent []string, f field) {
	b := block{found.Body, found.DefRange, below(below(parent, found.Type), found.Labels...)}
	for n := 2; f.repeats && r.wrote(b); n++ {
		b.path = below(parent, fmt.Sprintf("%s[%d]", found.Type, n), b.label())
	}
	if first, again := r.places[placeKey(b.path)]; again {
		detail := "Merge the two."
		if first.Filename != "" {
			detail = fmt.Sprintf("The first is on line %d.", first.Start.Line)
		}
		r.reportIn(b, "Duplicate block "+strings.Join(b.path[len(parent):], " "), detail)
		return
	}
	r.places[placeKey(b.path)] = b.at
	if f.nested != nil {
		r.read(b, f.nested)
	} else if !r.namesOnly {
		f.block(b)
	}
}

// reportStrangers reports the names in a block that its schema lacks, or has in the other form.
func (r *reader) reportStrangers(b block, rest hcl.Body, s schema) {
	report := func(name string, at hcl.Range, isBlock bool) {
		path := below(b.path, name)
		switch f, known := s[name]; {
		case !known:
			r.report(at, path, fmt.Sprintf("Unknown setting %q", name), hint(name, s))
		case isBlock && f.attribute != nil:
			r.report(at, path, fmt.Sprintf("%q is not a block", name), fmt.Sprintf("Write it as %s = ...", name))
		case !isBlock && f.attribute == nil:
			r.report(at, path, fmt.Sprintf("%q is a block", name), `Write it without the "=".`)
		}
	}
	if native, ok := b.body.(*hclsyntax.Body); ok {
		for name, a := range native.Attributes {
			report(name, a.NameRange, false)
		}
		for _, child := range native.Blocks {
			report(child.Type, child.TypeRange, true)
		}
		return
	}
	attributes, diagnostics := rest.JustAttributes()
	r.adopt(diagnostics, b.path)
	for name, a := range attributes {
		report(name, a.NameRange, false)
	}
}

// hint also looks one block further in, since a setting is often written a level too high.
func hint(name string, s schema) string {
	names := slices.Collect(maps.Keys(s))
	home := map[string]string{}
	for outer, f := range s {
		for inner := range f.nested {
			if _, taken := s[inner]; !taken {
				home[inner] = shorter(home[inner], outer)
			}
		}
	}
	if nearest, ok := suggest.Nearest(name, slices.AppendSeq(names, maps.Keys(home))); ok && home[nearest] != "" {
		return fmt.Sprintf("Did you mean %q, inside a %s block?", nearest, home[nearest])
	}
	return suggest.Hint(name, names)
}

// shorter prefers limits to background_limits.
func shorter(a, b string) string {
	if a == "" || len(b) < len(a) {
		return b
	}
	return a
}

func (r *reader) report(at hcl.Range, path []string, summary, detail string) {
	r.mistakes = append(r.mistakes, diagnose(at, path, summary, detail))
}

func (r *reader) reportIn(b block, summary, detail string) { r.report(b.at, b.path, summary, detail) }

func (r *reader) reportOn(backend *Backend, setting, summary, detail string) {
	r.mistakes = append(r.mistakes, backend.Diagnose([]string{setting}, summary, detail))
}

// require reports a block that lacks a setting.
func (r *reader) require(b block, name, detail string) {
	if !r.wrote(b, name) {
		r.reportIn(b, "Missing "+name, detail)
	}
}

func (r *reader) wrote(b block, setting ...string) bool {
	_, written := r.places[placeKey(below(b.path, setting...))]
	return written
}

func (r *reader) reject(a attribute, detail string) {
	r.report(a.Expr.Range(), a.path, "Invalid "+a.Name, detail)
}

// adopt takes over HCL's own diagnostics, and reports whether there were any.
func (r *reader) adopt(diagnostics hcl.Diagnostics, path []string) bool {
	for _, d := range diagnostics {
		at := hcl.Range{Filename: r.name}
		if d.Subject != nil {
			at = *d.Subject
		}
		r.report(at, path, d.Summary, strings.Join(strings.Fields(d.Detail), " "))
	}
	return len(diagnostics) > 0
}

func sentence(err error) string {
	text := err.Error()
	first, size := utf8.DecodeRuneInString(text)
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") {
		text += "."
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
