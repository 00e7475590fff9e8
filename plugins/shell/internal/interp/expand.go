package interp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// expandWords gives the fields of words, after every expansion, splitting and globbing.
func (sh *shell) expandWords(words []*syntax.Word) []string {
	fields, _ := sh.expandArguments(words)
	return fields
}

// expandArguments is expandWords, and also returns the compound values of a builtin such as declare.
func (sh *shell) expandArguments(words []*syntax.Word) (fields []string, arrays map[int][]arrayItem) {
	if len(words) == 0 {
		return nil, nil
	}
	fields = make([]string, 0, len(words))
	for _, word := range words {
		switch {
		case word.Plain:
			fields = append(fields, word.Text)
		case word.Array != nil:
			if arrays == nil {
				arrays = map[int][]arrayItem{}
			}
			associative := slices.ContainsFunc(fields, func(field string) bool {
				return strings.HasPrefix(field, "-") && strings.Contains(field, "A")
			})
			arrays[len(fields)] = sh.expandArray(word.Array, associative)
			fields = append(fields, sh.expandString(word))
		case word.Braces != nil && sh.option(optBraceexpand):
			fields = sh.appendBraces(fields, word)
		case word.Element:
			fields = append(fields, sh.expandAs(asArithmetic, word))
		case word.Assignment:
			fields = append(fields, sh.expandString(word))
		default:
			fields = sh.appendFields(fields, word)
		}
	}
	return fields, arrays
}

func (sh *shell) appendBraces(fields []string, word *syntax.Word) []string {
	sources, err := word.ExpandBraces()
	if err != nil {
		sh.abortf("%v", err)
	}
	fields = slices.Grow(fields, len(sources))
	for _, source := range sources {
		if sh.poll(); source != "" && !strings.ContainsAny(source, "$`'\"\\~*?[(") {
			fields = append(fields, source)
			continue
		}
		made, err := syntax.ParseWord(source)
		switch {
		case err != nil:
			sh.abortf("%v", err)
		case word.Assignment && len(sources) == 1:
			fields = append(fields, sh.expandString(word))
		default:
			fields = sh.appendFields(fields, made)
		}
	}
	return fields
}

func (sh *shell) appendFields(fields []string, word *syntax.Word) []string {
	if parameter, quoted := loneParameter(word); quoted {
		if value, ok := sh.quickValue(parameter); ok {
			return append(fields, value)
		}
	}
	b := sh.newBuilder(asFields)
	b.fields = fields
	b.parts(word.Parts, false, false)
	b.endField()
	fields = b.fields
	b.release()
	return fields
}

// expandString gives a word as one string, with no splitting or globbing.
func (sh *shell) expandString(word *syntax.Word) string { return sh.expandAs(asString, word) }

func (sh *shell) expandAs(form form, word *syntax.Word) string {
	if word.Plain && (form == asString || form == asArithmetic) {
		return word.Text
	}
	if form == asString && len(word.Parts) == 1 {
		switch part := word.Parts[0].(type) {
		case *syntax.Arithmetic:
			return sh.expandArithmetic(part)
		case *syntax.CommandSubstitution:
			return sh.substitute(part.Body)
		}
		if parameter, _ := loneParameter(word); parameter != nil {
			if value, ok := sh.quickValue(parameter); ok {
				return value
			}
			if cutsOnly(parameter) {
				return sh.cutValue(parameter)
			}
		}
	}
	b := sh.newBuilder(form)
	b.parts(word.Parts, false, false)
	text := string(b.text)
	b.release()
	return text
}

// loneParameter returns the parameter of a word that is just $name or "$name", or nil.
func loneParameter(word *syntax.Word) (parameter *syntax.Parameter, quoted bool) {
	if len(word.Parts) != 1 {
		return nil, false
	}
	part := word.Parts[0]
	if inner, ok := part.(*syntax.DoubleQuoted); ok && len(inner.Parts) == 1 {
		part, quoted = inner.Parts[0], true
	}
	parameter, _ = part.(*syntax.Parameter)
	return parameter, quoted && parameter != nil
}

// parts adds parts of a word. In the operand of ${name:-...}, literal text is split as the result of an expansion is.
func (b *builder) parts(parts []syntax.Part, quoted, operand bool) {
	sh := b.sh
	sh.descend()
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Literal:
			b.literal(part, quoted, operand)
		case *syntax.DoubleQuoted:
			outer := b.emptyList
			b.emptyList = false
			if b.parts(part.Parts, true, false); !b.emptyList {
				b.start()
			}
			b.emptyList = outer
		case *syntax.Parameter:
			b.parameter(part, quoted)
		case *syntax.Arithmetic:
			b.add(sh.expandArithmetic(part), quoted)
		case *syntax.CommandSubstitution:
			b.add(sh.substitute(part.Body), quoted)
		case *syntax.Backquoted:
			b.add(sh.capture(func(child *shell) { child.runBackquoted(part.Source) }), quoted)
		case *syntax.ProcessSubstitution:
			b.add(sh.substituteProcess(part), true)
		case *syntax.Tilde:
			b.start()
			b.add(sh.tilde(part.User), true)
		case *syntax.Invalid:
			sh.abortf("%s", part.Message)
		}
	}
	sh.depth--
}

func (sh *shell) expandArithmetic(part *syntax.Arithmetic) string {
	sh.descend()
	value := sh.evaluate(sh.expandAs(asArithmetic, part.Expression))
	sh.depth--
	return strconv.FormatInt(value, 10)
}

func (sh *shell) tilde(user string) string {
	var dir string
	var ok bool
	switch user {
	case "":
		if dir, ok = sh.get("HOME"); !ok {
			return sdk.HomeDir
		}
	case "+":
		dir, ok = sh.get("PWD")
	case "-":
		dir, ok = sh.get("OLDPWD")
	case identity.User:
		return sdk.HomeDir
	case "root":
		return "/root"
	default:
		if i, valid := sh.stackIndex(user); valid {
			return sh.directories()[i]
		}
	}
	if !ok {
		return "~" + user
	}
	return dir
}
