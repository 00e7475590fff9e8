package text

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/order"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

// keyEdge is one end of a key. Both numbers count from 1, and zero stands for the end of the line or field.
type keyEdge struct {
	field, offset int
	skipBlanks    bool
}

type sortKey struct {
	start, end keyEdge
	// kinds holds the letters that choose how to compare, of which there may be one.
	kinds                                string
	dictionary, printable, fold, reverse bool
	modified                             bool
}

// modify applies letters such as "nr", and returns what follows them. The letter b applies to the given edges.
func (k *sortKey) modify(letters string, edges ...*keyEdge) (rest string) {
	for ; letters != ""; letters, k.modified = letters[1:], true {
		switch letter := letters[:1]; letter {
		case "b":
			for _, edge := range edges {
				edge.skipBlanks = true
			}
		case "d":
			k.dictionary = true
		case "f":
			k.fold = true
		case "i":
			k.printable = true
		case "r":
			k.reverse = true
		case "g", "h", "M", "n", "R", "V":
			k.kinds = strings.ReplaceAll(k.kinds, letter, "") + letter
		default:
			return letters
		}
	}
	return ""
}

// ordering compares lines by a key of bytes that it makes for each, and then by the lines themselves.
type ordering struct {
	keys      []sortKey
	separator int
	// byLine and reverse say whether and how lines with equal keys are compared.
	byLine, reverse bool

	seed     maphash.Seed
	filtered []byte
}

func (o *ordering) addKey(spec string) error {
	var key sortKey
	rest, problem := spec, ""
	number := func() int {
		after := strings.TrimLeft(rest, "0123456789")
		n, err := strconv.ParseInt(rest[:len(rest)-len(after)], 10, 32) // It saturates.
		rest = after
		if err != nil && n == 0 {
			problem = "invalid number"
		}
		return int(n)
	}
	for _, edge := range []*keyEdge{&key.start, &key.end} {
		if edge.field = number(); edge.field == 0 && problem == "" {
			problem = "field number is zero"
		}
		var more bool
		if rest, more = strings.CutPrefix(rest, "."); more {
			if edge.offset = number(); edge.offset == 0 && edge == &key.start {
				problem = "character offset is zero"
			}
		}
		if rest, more = strings.CutPrefix(key.modify(rest, edge), ","); !more {
			break
		}
	}
	if problem == "" && rest != "" {
		problem = "stray character in field spec"
	}
	if problem != "" {
		return fmt.Errorf("%s: invalid field specification %s", problem, quote.Curly(spec))
	}
	o.keys = append(o.keys, key)
	return nil
}

// settle gives the options that were set for all keys to those that have none of their own.
func (o *ordering) settle(global sortKey, stable bool) error {
	o.reverse, o.seed = global.reverse, maphash.MakeSeed()
	if plain := (sortKey{reverse: global.reverse, modified: global.modified}); len(o.keys) == 0 && global != plain {
		o.keys = []sortKey{{}}
	}
	o.byLine = !stable || len(o.keys) == 0
	for i, key := range o.keys {
		if !key.modified {
			inherited := global
			inherited.start.field, inherited.start.offset = key.start.field, key.start.offset
			inherited.end.field, inherited.end.offset = key.end.field, key.end.offset
			o.keys[i] = inherited
		}
		if kinds := o.keys[i].kinds; len(kinds) > 1 {
			return fmt.Errorf("options '-%s' are incompatible", kinds)
		}
	}
	return nil
}

// fieldEnd returns where the field that starts at the given place ends.
func (o *ordering) fieldEnd(line []byte, at int) int {
	if o.separator == blankSeparated {
		return skipField(line, at)
	}
	if i := bytes.IndexByte(line[at:], byte(o.separator)); i >= 0 {
		return at + i
	}
	return len(line)
}

func (o *ordering) skipFields(line []byte, at, count int) int {
	for ; count > 0 && at < len(line); count-- {
		if at = o.fieldEnd(line, at); o.separator != blankSeparated && at < len(line) {
			at++
		}
	}
	return at
}

func (o *ordering) part(line []byte, key *sortKey) []byte {
	field := o.skipFields(line, 0, key.start.field-1)
	start, end := field, len(line)
	if key.start.skipBlanks {
		start = skipBlanks(line, start)
	}
	start = min(start+max(key.start.offset-1, 0), end)
	if key.end.field > 0 {
		if key.end.field >= key.start.field {
			field = o.skipFields(line, field, key.end.field-key.start.field)
		} else {
			field = o.skipFields(line, 0, key.end.field-1)
		}
		switch {
		case key.end.offset == 0:
			end = o.fieldEnd(line, field)
		case key.end.skipBlanks:
			end = min(skipBlanks(line, field)+key.end.offset, end)
		default:
			end = min(field+key.end.offset, end)
		}
	}
	return line[start:max(start, end)]
}

func (o *ordering) filter(text []byte, key *sortKey) []byte {
	o.filtered = o.filtered[:0]
	for _, c := range text {
		if key.dictionary && !chars.IsLetter(c) && !chars.IsDigit(c) && !chars.IsBlank(c) ||
			key.printable && !chars.IsPrint(c) {
			continue
		}
		if key.fold {
			c = chars.Upper(c)
		}
		o.filtered = append(o.filtered, c)
	}
	return o.filtered
}

func (o *ordering) appendKey(encoded, line []byte) []byte {
	for i := range o.keys {
		key, start := &o.keys[i], len(encoded)
		text := o.part(line, key)
		if key.dictionary || key.printable || key.fold {
			text = o.filter(text, key)
		}
		switch key.kinds {
		case "":
			encoded = order.Text(encoded, text)
		case "n", "h":
			encoded = order.Number(encoded, text, key.kinds == "h")
		case "g":
			encoded = order.Float(encoded, text)
		case "M":
			encoded = order.Month(encoded, text)
		case "V":
			encoded = order.Version(encoded, text)
		default:
			encoded = order.Text(binary.BigEndian.AppendUint64(encoded, maphash.Bytes(o.seed, text)), text)
		}
		if key.reverse {
			order.Invert(encoded[start:])
		}
	}
	return encoded
}

type keyedLine struct{ key, line []byte }

func (o *ordering) load(k *keyedLine, line []byte) {
	k.key, k.line = o.appendKey(k.key[:0], line), append(k.line[:0], line...)
}

func (o *ordering) compare(a, b *keyedLine) int {
	if byKey := bytes.Compare(a.key, b.key); byKey != 0 || !o.byLine {
		return byKey
	}
	if o.reverse {
		a, b = b, a
	}
	return bytes.Compare(a.line, b.line)
}
