package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bulkhead-run/bulkhead/host/internal/secret"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
)

const (
	maxFileSize = 4 * units.MiB
	// maxNesting and maxMarks keep HCL's recursive parsers off the end of the stack.
	maxNesting, maxMarks = 200, 50_000
)

// Source is the text of a config.
type Source struct {
	// Name is what diagnostics call it. Without one the text was made from Go values: diagnostics give no line, and
	// strings are not templates.
	Name string
	// Dir is where relative paths start.
	Dir  string
	Text []byte
}

// ReadFile reads a config from a file.
func ReadFile(path string) (Source, Diagnostics) {
	text, err := readLimited(path)
	if err != nil {
		return Source{}, Diagnostics{{File: path, Summary: "Can't read the config", Detail: sentence(err)}}
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Source{}, Diagnostics{{File: path, Summary: "Can't find the config's folder", Detail: sentence(err)}}
	}
	return Source{Name: path, Dir: dir, Text: text}, nil
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %s", units.FormatSize(maxFileSize))
	}
	return text, err
}

// plainText gives the same text whichever editor saved it.
func plainText(saved []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

// Parse reads a config in HCL's native or JSON syntax. With diagnostics it still returns all that it could read, so
// that the plugins of the sound backends can be asked about their own settings.
func Parse(source Source, builtins []*Plugin) (*Config, Diagnostics) {
	config := &Config{Dir: source.Dir, Storage: defaultStorage(), Server: defaultServer(), Capacities: map[string]int{}, Tokens: map[string]*Token{}}
	r := &reader{config: config, name: source.Name, places: places{}}
	if source.Name != "" {
		r.functions = &hcl.EvalContext{Functions: r.newFunctions()}
	}
	if body := r.parse(source.Text); body != nil {
		r.readRoot(body, builtins)
	}
	config.Secrets = secret.NewMasker(r.secrets)
	for i := range r.mistakes {
		d := &r.mistakes[i]
		d.Summary, d.Detail = config.Secrets.Mask(d.Summary), config.Secrets.Mask(d.Detail)
	}
	r.mistakes.Sort()
	return config, r.mistakes
}

func (r *reader) parse(saved []byte) hcl.Body {
	text, err := plainText(saved)
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n")) // HCL would take a whole file for its first comment.
	if err == nil {
		err = cmp.Or(checkNesting(text), checkNumbers(text))
	}
	if err != nil {
		r.report(hcl.Range{Filename: r.name}, nil, "Can't read the config", sentence(err))
		return nil
	}
	var file *hcl.File
	var diagnostics hcl.Diagnostics
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		file, diagnostics = hcljson.Parse(text, r.name)
	} else {
		file, diagnostics = hclsyntax.ParseConfig(text, r.name, hcl.InitialPos)
	}
	if r.adopt(nameInvisible(diagnostics, text), nil) {
		return nil
	}
	return file.Body
}

// nameInvisible rewords the syntax errors that are at a character which an editor does not show.
func nameInvisible(diagnostics hcl.Diagnostics, text []byte) hcl.Diagnostics {
	for _, d := range diagnostics {
		if d.Subject == nil {
			continue
		}
		c, size := utf8.DecodeRune(text[min(d.Subject.Start.Byte, len(text)):])
		if size > 0 && c != '\n' && c != '\t' && !strconv.IsPrint(c) {
			d.Summary = fmt.Sprintf("Invisible character %U", c)
			d.Detail = "It may have come with text that was pasted. Remove it, or type a plain space in its place."
		}
	}
	return slices.CompactFunc(diagnostics, func(a, b *hcl.Diagnostic) bool { return a.Error() == b.Error() })
}

// checkNesting goes by bytes, which serves both syntaxes. Operators nest too, and a bracket in a string can hide the depth
// of the real ones, so it also counts all that could add a level.
func checkNesting(text []byte) error {
	depth, marks := 0, bytes.Count(text, []byte("=="))
	for _, c := range text {
		switch c {
		case '(', '[', '{':
			depth, marks = depth+1, marks+1
		case ')', ']', '}':
			depth = max(0, depth-1)
		case '!', '?', '-', '+', '*', '/', '%', '&', '|', '<', '>':
			marks++
		}
		if depth > maxNesting {
			return fmt.Errorf("it nests more than %d deep", maxNesting)
		}
	}
	if marks > maxMarks {
		return fmt.Errorf("it has more than %d brackets and operator signs; read long texts with file()", maxMarks)
	}
	return nil
}

// checkNumbers refuses an exponent so large that HCL would take hours to write the number's digits.
func checkNumbers(text []byte) error {
	hugeExponent := regexp.MustCompile(`[eE][-+]?[0-9]{4}`)
	if !hugeExponent.Match(text) {
		return nil // Lexing is slow, and is needed only to tell a number from a hash.
	}
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos) // The parser reports its mistakes.
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenNumberLit && hugeExponent.Match(token.Bytes) {
			return fmt.Errorf("the number on line %d has an exponent of more than three digits", token.Range.Start.Line)
		}
	}
	return nil
}
