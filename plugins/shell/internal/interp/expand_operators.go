package interp

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/pattern"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// operate applies a parameter's operator to its value.
func (sh *shell) operate(p *syntax.Parameter, v *value) {
	switch p.Op {
	case "names":
	case ":":
		sh.slice(p, v)
	case "@A", "@K", "@k", "@a":
		sh.describe(p.Op[1], v)
	default:
		if v.set {
			v.each(sh.operation(p))
		}
	}
}

func (v *value) each(change func(string) string) {
	if v.all == 0 {
		v.text = change(v.text)
		return
	}
	changed := make([]string, len(v.list))
	for i, element := range v.list {
		changed[i] = change(element)
	}
	v.list = changed
}

// operation returns what an operator does to one string.
func (sh *shell) operation(p *syntax.Parameter) func(string) string {
	doubled := len(p.Op) == 2
	switch p.Op[0] {
	case '#':
		prefix := sh.expandPattern(p.Arg, false)
		return func(text string) string { return text[max(prefix.Prefix(text, doubled), 0):] }
	case '%':
		suffix := sh.expandPattern(p.Arg, false)
		return func(text string) string { return text[:len(text)-max(suffix.Suffix(text, doubled), 0)] }
	case '/':
		return sh.replacer(p)
	case '@':
		return sh.transformation(p)
	}
	var only *pattern.Pattern
	if p.Arg.Raw != "" {
		only = sh.expandPattern(p.Arg, false)
	}
	change := [...]func(rune) rune{unicode.ToUpper, unicode.ToLower, toggleCase}[strings.IndexByte("^,~", p.Op[0])]
	return func(text string) string { return sh.mapCase(text, change, doubled, only) }
}

func toggleCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// mapCase changes the first character or all of them, where they match only if that is not nil.
func (sh *shell) mapCase(text string, change func(rune) rune, all bool, only *pattern.Pattern) string {
	out, rest := make([]byte, 0, len(text)), sh.characters(text)
	for more := true; more && rest.text != ""; more = all {
		char := rest.cut(1)
		if r, _ := utf8.DecodeRuneInString(char); r != utf8.RuneError && (only == nil || only.Match(char)) {
			out = utf8.AppendRune(out, change(r))
		} else {
			out = append(out, char...)
		}
	}
	return string(out) + rest.text
}

func (sh *shell) transformation(p *syntax.Parameter) func(string) string {
	switch op := p.Op[1]; op {
	case 'Q':
		return sh.quoter().Always
	case 'P':
		return sh.expandPrompt
	case 'E':
		return func(text string) string {
			decoded, _ := escape.ANSIC.Append(nil, text)
			return beforeNUL(string(decoded))
		}
	case 'L':
		return func(text string) string { return sh.mapCase(text, unicode.ToLower, true, nil) }
	case 'U', 'u':
		return func(text string) string { return sh.mapCase(text, unicode.ToUpper, op == 'U', nil) }
	}
	sh.fatalf("${%s%s}: bad substitution", displayName(p), p.Op)
	return nil
}

func beforeNUL(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

// describe applies @a, @A, @K or @k.
func (sh *shell) describe(op byte, v *value) {
	var letters string
	if v.variable != nil {
		letters = v.variable.Attributes.String()
	}
	whole := v.all != 0 && v.variable.IsArray()
	switch {
	case op == 'a' && whole && !v.variable.Assigned:
		v.list = []string{letters}
	case op == 'a':
		v.each(func(string) string { return letters })
	case op == 'A' && whole:
		v.list = strings.SplitN(sh.declaration(v.ref.Name, v.variable), " ", 3)
	case op == 'A' && v.variable != nil:
		text := v.ref.Name
		if letters != "" {
			text = "declare -" + letters + " " + text
		}
		if value, set := v.variable.At(v.ref); set {
			text += "=" + sh.quoter().Always(value)
		} else if letters == "" {
			text = ""
		}
		*v = value{text: text}
	case op == 'A' && v.all != 0 && v.set:
		v.each(sh.quoter().Always)
		v.list = append([]string{"set", "--"}, v.list...)
	case op == 'A':
		v.text = ""
	case whole:
		v.list = sh.pairs(v.variable, op == 'K')
	case v.set:
		v.each(sh.quoter().Always)
	}
}

// pairs lists an array's keys and values in turn, either as they are or quoted into one string.
func (sh *shell) pairs(array *vars.Variable, quoted bool) (list []string) {
	values := array.Values()
	for i, key := range array.Keys() {
		if quoted {
			list = append(list, sh.quoteKey(key), sh.quoter().Double(values[i]))
		} else {
			list = append(list, key, values[i])
		}
	}
	if !quoted || list == nil {
		return list
	}
	if array.Is(vars.Associative) {
		list = append(list, "")
	}
	return []string{strings.Join(list, " ")}
}

func (sh *shell) replacer(p *syntax.Parameter) func(string) string {
	source, op := sh.expandAs(asPattern, p.Arg), p.Op
	if op == "/" && p.Arg.Raw != "" && p.Arg.Raw[0] == '$' && source != "" && (source[0] == '#' || source[0] == '%') {
		source, op = source[1:], "/"+source[:1]
	}
	// The match goes between the pieces.
	pieces := []string{""}
	if p.Arg2 != nil && sh.option(optPatsubReplacement) {
		pieces = splitReplacement(sh.expandAs(asReplacement, p.Arg2))
	} else if p.Arg2 != nil {
		pieces[0] = sh.expandString(p.Arg2)
	}
	// Only now, since a substitution in the replacement may borrow the same compiled pattern.
	search := sh.compile(source, sh.option(optExtglob), sh.option(optNocasematch))
	return func(text string) string {
		switch op {
		case "/#":
			if n := search.Prefix(text, true); n >= 0 {
				return strings.Join(pieces, text[:n]) + text[n:]
			}
		case "/%":
			if n := search.Suffix(text, true); n >= 0 {
				return text[:len(text)-n] + strings.Join(pieces, text[len(text)-n:])
			}
		default:
			if source != "" {
				return sh.replace(text, search, pieces, op == "//")
			}
		}
		return text
	}
}

func (sh *shell) replace(text string, search *pattern.Pattern, pieces []string, all bool) string {
	var out strings.Builder
	for more := true; more; more = all && text != "" {
		sh.poll()
		start, end := search.Find(text)
		if start < 0 {
			break
		}
		out.WriteString(text[:start])
		out.WriteString(strings.Join(pieces, text[start:end]))
		if text = text[end:]; start == end {
			_, size := utf8.DecodeRuneInString(text)
			out.WriteString(text[:size])
			text = text[size:]
		}
	}
	if out.Len() == 0 {
		return text
	}
	out.WriteString(text)
	return out.String()
}

// splitReplacement cuts text at each & that has no backslash.
func splitReplacement(text string) (pieces []string) {
	var piece []byte
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '&':
			pieces, piece = append(pieces, string(piece)), piece[:0]
			continue
		case text[i] == '\\' && i+1 < len(text) && (text[i+1] == '&' || text[i+1] == '\\'):
			i++
		}
		piece = append(piece, text[i])
	}
	return append(pieces, string(piece))
}
