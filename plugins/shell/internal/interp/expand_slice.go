package interp

import (
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// slice applies ${name:offset:length}.
func (sh *shell) slice(p *syntax.Parameter, v *value) {
	if v.all != 0 && v.variable != nil && !v.variable.IsArray() && v.set {
		*v = value{text: v.list[0], set: true}
	}
	if !v.set && (v.all == 0 || v.ref.Name != "") {
		return
	}
	offset, length, limited := sh.evaluate(sh.expandAs(asArithmetic, p.Arg)), int64(noLimit), p.Arg2 != nil
	if limited {
		length = sh.evaluate(sh.expandAs(asArithmetic, p.Arg2))
	}
	var inRange bool
	if v.all == 0 {
		v.text, inRange = sh.substring(v.text, offset, length)
	} else {
		v.list = sh.elementsFrom(v, offset)
		inRange = length >= 0 || len(v.list) == 0
		v.list = v.list[:min(max(length, 0), int64(len(v.list)))]
	}
	if !inRange {
		sh.abortf("%s: substring expression < 0", p.Arg2.Raw)
	}
}

func (sh *shell) elementsFrom(v *value, offset int64) []string {
	list, end := v.list, v.variable.End()
	if !v.variable.Is(vars.Indexed) {
		end = int64(len(list)) + 1
	}
	if offset < 0 {
		offset += end
	}
	switch {
	case offset < 0 || offset > end:
		return nil
	case v.variable.Is(vars.Indexed):
		return v.variable.List.From(offset)
	case v.variable == nil && offset == 0:
		return append([]string{sh.name}, list...)
	}
	return list[max(offset-1, 0):]
}

func (sh *shell) substring(text string, offset, length int64) (_ string, inRange bool) {
	rest := characters{text: text}
	if offset < 0 || length < 0 {
		rest = sh.characters(text)
		count := int64(rest.count())
		if offset < 0 {
			offset += count
		}
		if offset < 0 || offset > count {
			return "", true
		}
		if length < 0 {
			length += count - offset
		}
	} else if size := int64(len(text)); !chars.IsASCII(text[:min(min(offset, size)+min(length, size), size)]) {
		rest.wide = !sh.bytesLocale()
	}
	rest.cut(offset)
	return rest.cut(max(length, 0)), length >= 0
}

// characters is text as the locale divides it.
type characters struct {
	text string
	wide bool
}

func (sh *shell) characters(text string) characters {
	return characters{text, !chars.IsASCII(text) && !sh.bytesLocale()}
}

func (c characters) count() int {
	if c.wide {
		return utf8.RuneCountInString(c.text)
	}
	return len(c.text)
}

// cut removes and returns the first n.
func (c *characters) cut(n int64) (head string) {
	end := int(min(n, int64(len(c.text))))
	if c.wide {
		for end = 0; n > 0 && end < len(c.text); n-- {
			_, size := utf8.DecodeRuneInString(c.text[end:])
			end += size
		}
	}
	head, c.text = c.text[:end], c.text[end:]
	return head
}
