// Package compile turns JavaScript and TypeScript source into code that a VM can run, and remembers the result by
// content.
package compile

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

// Format is the module system that a source is written for.
type Format byte

// The formats.
const (
	// Detect is CommonJS if the source parses as that, and otherwise an ES module.
	Detect Format = iota
	ESModule
	CommonJS
	// Library is one of the runtime's own files: strict CommonJS that is also given the host's functions.
	Library
)

// Language is the syntax of a source.
type Language byte

// The languages.
const (
	JavaScript Language = iota
	TypeScript
	// Either is for source with no file name to tell by.
	Either
)

// Source is what to compile.
type Source struct {
	Name     string
	Text     []byte
	Format   Format
	Language Language
	// Fleeting keeps the result off the disk.
	Fleeting bool
}

// Unit is compiled source. Running a script of format CommonJS or Library gives the function that wraps it.
type Unit struct {
	Code engine.Code
	*Origin
}

// Compiler compiles for one VM.
type Compiler struct {
	VM    *engine.VM
	Cache *Cache
}

const (
	commonJSPrefix = "(function (exports, require, module, __filename, __dirname) {"
	libraryPrefix  = "(function (exports, require, module, host) {"
	// notWorthCaching is the size below which compiling costs no more than hashing and loading.
	notWorthCaching = 128
)

// Compile returns a syntax error as an [*engine.Error] with its place.
func (c *Compiler) Compile(source Source) (Unit, error) {
	source.Text = clean(source.Text)
	if len(source.Text) < notWorthCaching && source.Language != TypeScript {
		return c.translate(source)
	}
	key := keyOf(source)
	if saved, ok := c.Cache.get(key, !source.Fleeting); ok {
		code, err := c.VM.Load(saved.bytecode)
		return Unit{code, newOrigin(source, saved)}, err
	}
	unit, err := c.translate(source)
	if err != nil {
		return unit, err
	}
	saved := unit.record
	if saved.bytecode, err = c.VM.Bytecode(unit.Code); err != nil {
		return unit, err
	}
	c.Cache.put(key, saved, !source.Fleeting)
	return unit, nil
}

// clean reads a file as Node does, without moving anything that follows its first line.
func clean(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if bytes.HasPrefix(text, []byte("#!")) {
		text = append([]byte("//"), text[2:]...)
	}
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	return text
}

// translate gives JavaScript straight to the engine, and to esbuild only what the engine can't or mustn't read.
func (c *Compiler) translate(source Source) (Unit, error) {
	if source.Language == JavaScript || (source.Language == Either && !hasTypeArguments(source.Text)) {
		unit, err := c.parse(source, record{})
		mistake, failed := errors.AsType[*engine.ParseError](err)
		if !failed || mistake.TooDeep() || source.Format == Library {
			return unit, unit.explain(err)
		}
	}
	lowered, err := lower(source)
	if err != nil {
		return Unit{}, err
	}
	unit, err := c.parse(source, lowered)
	return unit, unit.explain(err)
}

// parse compiles the source, or what it was lowered to, in the first format that fits.
func (c *Compiler) parse(source Source, lowered record) (Unit, error) {
	unit := Unit{Origin: newOrigin(source, lowered)}
	var err error
	if source.Format != ESModule {
		prefix, goal := commonJSPrefix, engine.Script
		if unit.format = CommonJS; source.Format == Library {
			prefix, goal, unit.format = libraryPrefix, engine.Library, Library
		}
		wrapped := append(append([]byte(prefix), unit.javaScript()...), "\n})"...)
		if unit.Code, err = c.VM.Compile(source.Name, wrapped, goal); err == nil || source.Format != Detect {
			return unit, err
		}
	}
	unit.format, unit.usesMeta = ESModule, bytes.Contains(source.Text, []byte(".meta"))
	unit.Code, err = c.VM.Compile(source.Name, unit.javaScript(), engine.ESModule)
	return unit, err
}

func (o *Origin) explain(err error) error {
	mistake, ok := errors.AsType[*engine.ParseError](err)
	if !ok {
		return err
	}
	line, column := o.Locate(mistake.Line, mistake.Column)
	if mistake.TooDeep() {
		return tooDeep(o.name, line, column)
	}
	return syntaxError(mistake.Message, o.name, line, column)
}

func syntaxError(message, name string, line, column int) *engine.Error {
	return &engine.Error{Kind: engine.SyntaxError, Message: message, Place: fmt.Sprintf("%s:%d:%d", name, line, column)}
}

func tooDeep(name string, line, column int) error {
	err := syntaxError("The source is nested too deeply", name, line, column)
	err.Kind = engine.RangeError
	return err
}
