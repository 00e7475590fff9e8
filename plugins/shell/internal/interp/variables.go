package interp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// maxReferences is how long a chain of namerefs may be.
const maxReferences = 8

type readOnlyError string

func (e readOnlyError) Error() string { return string(e) + ": readonly variable" }

type badSubscript string

func (e badSubscript) Error() string { return string(e) + ": bad array subscript" }

// variable returns what a reference names, for reading only. It may return nil.
func (sh *shell) variable(ref vars.Ref) *vars.Variable {
	v := sh.vars.Get(ref.Name)
	if ref.Global {
		v = v.Within(0)
	}
	if v.Is(vars.Computed) {
		return sh.computed(ref.Name, v)
	}
	return v
}

func (sh *shell) edit(ref vars.Ref) *vars.Variable {
	if ref.Global {
		return sh.vars.EditIn(ref.Name, 0)
	}
	return sh.vars.Edit(ref.Name)
}

// target returns the text that a chain of namerefs ends in, such as "x" or "a[1]". A circular chain gives "".
func (sh *shell) target(name string) (text string, global bool) {
	text = name
	for range maxReferences {
		v := sh.vars.Get(text)
		if !v.Is(vars.Reference) || v.Text == "" {
			return text, false
		}
		if text = v.Text; text == name && v.Scope > 0 {
			sh.errorf("warning: %s: circular name reference", name)
			return name, true
		}
	}
	sh.errorf("warning: %s: circular name reference", name)
	return "", false
}

// follow returns where a name leads through any namerefs, and the variable there.
func (sh *shell) follow(name string) (vars.Ref, *vars.Variable) {
	ref, v := vars.Ref{Name: name}, sh.vars.Get(name)
	if !v.Is(vars.Reference | vars.Computed) {
		return ref, v
	}
	ref.Name, ref.Global = sh.target(name)
	if array, subscript, ok := splitSubscript(ref.Name); ok {
		sh.descend()
		var err error
		if ref, err = sh.elementOfText(array, subscript); err != nil {
			sh.errorf("%v", err)
			ref = vars.Ref{}
		}
		sh.depth--
	}
	return ref, sh.variable(ref)
}

// get returns what $name gives.
func (sh *shell) get(name string) (value string, set bool) {
	ref, v := sh.follow(name)
	return v.At(ref)
}

func (sh *shell) text(name string) string {
	value, _ := sh.get(name)
	return value
}

// exported returns the value that programs get for a variable.
func (sh *shell) exported(name string, v *vars.Variable) (string, bool) {
	if v.Is(vars.Computed) && v.Is(vars.Exported) && strings.HasSuffix(name, "OPTS") {
		return sh.optionList(name == "SHELLOPTS"), true
	}
	return v.Export()
}

// bytesLocale reports whether every byte is a character.
func (sh *shell) bytesLocale() bool {
	for _, name := range [...]string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := sh.text(name); locale != "" {
			return locale == "C" || locale == "POSIX"
		}
	}
	return false
}

func (sh *shell) quoter() escape.Quoter { return escape.Quoter{Bytes: sh.bytesLocale()} }

// splitSubscript reads name[subscript].
func splitSubscript(text string) (name, subscript string, ok bool) {
	n := syntax.NameLength(text)
	if n == 0 || len(text) < n+3 || text[n] != '[' || text[len(text)-1] != ']' {
		return "", "", false
	}
	end := syntax.Closer(text[n:])
	return text[:n], text[n+1 : len(text)-1], end < 0 || n+end == len(text)-1
}

// isAssignable reports whether text is a name or name[subscript].
func isAssignable(text string) bool {
	_, _, ok := splitSubscript(text)
	return ok || syntax.IsName(text)
}

// element returns a reference to name[subscript], where the subscript has been expanded.
func (sh *shell) element(name, subscript string) (vars.Ref, error) {
	ref, v := sh.follow(name)
	if ref.Element {
		return ref, fmt.Errorf("`%s': not a valid identifier", sh.vars.Get(name).Text)
	}
	ref.Element = true
	if v.Is(vars.Associative) {
		if ref.Key = subscript; subscript == "" {
			return ref, badSubscript(name + "[]")
		}
		return ref, nil
	}
	if subscript == "@" || subscript == "*" {
		return ref, badSubscript(name + "[" + subscript + "]")
	}
	if ref.Index = sh.evaluate(subscript); ref.Index < 0 {
		if ref.Index += v.End(); ref.Index < 0 || !v.IsArray() {
			ref.Index = -1
			return ref, badSubscript(name + "[" + subscript + "]")
		}
	}
	return ref, nil
}

// elementOfText is element for a subscript that was found in a value, and has yet to be expanded.
func (sh *shell) elementOfText(name, subscript string) (vars.Ref, error) {
	if strings.ContainsAny(subscript, "$`'\"\\") {
		if word, err := syntax.ParseSubscript(subscript); err == nil {
			return sh.elementOfWord(name, word)
		}
	}
	return sh.element(name, subscript)
}

// elementOfWord is element for a subscript that has yet to be expanded.
func (sh *shell) elementOfWord(name string, subscript *syntax.Word) (vars.Ref, error) {
	if strings.HasPrefix(subscript.Raw, "'") {
		if _, v := sh.follow(name); !v.Is(vars.Associative) {
			return sh.element(name, subscript.Raw) // Single quotes are a mistake in arithmetic.
		}
	}
	return sh.element(name, sh.expandString(subscript))
}

// refOfText reads a name or name[subscript].
func (sh *shell) refOfText(text string) (vars.Ref, error) {
	if name, subscript, ok := splitSubscript(text); ok {
		return sh.elementOfText(name, subscript)
	}
	if !syntax.IsName(text) {
		return vars.Ref{}, fmt.Errorf("`%s': not a valid identifier", text)
	}
	ref, _ := sh.follow(text)
	return ref, nil
}

// valueOfText returns the value of a parameter that is named in a value, such as "1", "x" or "a[@]".
func (sh *shell) valueOfText(text string) (string, bool) {
	parameter := syntax.ParseParameter(text)
	if parameter == nil {
		return "", false
	}
	v := sh.lookup(parameter)
	return v.text, v.set
}

var errCircular = errors.New("cannot assign through a circular name reference")

// assign stores a value, as the variable's attributes have it.
func (sh *shell) assign(ref vars.Ref, value string, appends bool) error {
	if ref.Name == "" {
		return errCircular
	}
	v := sh.edit(ref)
	switch {
	case v.Is(vars.ReadOnly):
		return readOnlyError(ref.Name)
	case v.Is(vars.Computed):
		sh.setComputed(ref, value)
		return nil
	case v.Is(vars.Reference) && !isAssignable(value):
		return fmt.Errorf("`%s': not a valid identifier", value)
	case appends && !ref.Element && v.Attributes&^(vars.Exported|vars.Temporary) == 0:
		v.Append(value)
	case appends || v.Is(vars.Integer|vars.Lower|vars.Upper|vars.Capitalized):
		previous, _ := v.At(ref)
		v.Set(ref, sh.assignedValue(v, previous, value, appends))
	default:
		v.Set(ref, value)
	}
	if sh.option(optAllexport) && !ref.Element {
		v.Attributes |= vars.Exported
	}
	sh.noteChange(ref.Name)
	return nil
}

// noteChange does what setting or unsetting some variables brings about.
func (sh *shell) noteChange(name string) {
	switch name {
	case "OPTIND":
		sh.optionOffset = 0
	case "PATH":
		sh.hashed = shared[hashedPath]{}
	case "GLOBIGNORE":
		if value, set := sh.get(name); value != "" || !set {
			sh.setOption(optDotglob, set)
		}
	case "POSIXLY_CORRECT":
		_, set := sh.get(name)
		sh.setOption(optPosix, set)
	}
}

// assignedValue returns what a variable with v's attributes holds after an assignment.
func (sh *shell) assignedValue(v *vars.Variable, previous, value string, appends bool) string {
	if v.Is(vars.Integer) {
		n := sh.evaluate(value)
		if appends {
			n += sh.evaluate(previous)
		}
		return strconv.FormatInt(n, 10)
	}
	if appends {
		value = previous + value
	}
	switch {
	case v.Is(vars.Lower):
		return sh.mapCase(value, unicode.ToLower, true, nil)
	case v.Is(vars.Upper):
		return sh.mapCase(value, unicode.ToUpper, true, nil)
	case v.Is(vars.Capitalized):
		return sh.mapCase(sh.mapCase(value, unicode.ToLower, true, nil), unicode.ToUpper, false, nil)
	}
	return value
}

// set assigns to a name, and reports any failure.
func (sh *shell) set(name, value string) bool {
	ref, _ := sh.follow(name)
	return sh.succeeded("", sh.assign(ref, value, false))
}

// setText is set for a name or name[subscript] that a builtin was given.
func (sh *shell) setText(builtin, text, value string) bool {
	ref, err := sh.refOfText(text)
	if err != nil {
		return sh.succeeded(builtin, err)
	}
	return sh.succeeded("", sh.assign(ref, value, false))
}

// succeeded reports any error, after the name of the builtin that met it.
func (sh *shell) succeeded(builtin string, err error) bool {
	if err != nil && builtin != "" {
		sh.errorf("%s: %v", builtin, err)
	} else if err != nil {
		sh.errorf("%v", err)
	}
	return err == nil
}

// setLoopVariable is set, but points a nameref at each word in turn.
func (sh *shell) setLoopVariable(name, value string) bool {
	return sh.succeeded("", sh.assign(vars.Ref{Name: name}, value, false))
}
