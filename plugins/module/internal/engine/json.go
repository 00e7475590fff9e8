package engine

import (
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	lib "modernc.org/libquickjs"
)

// maxJSONDepth is also what ends the walk of a cycle.
const maxJSONDepth = 100

// jsonWriter writes plain data straight from the engine's memory, many times faster than the engine does.
type jsonWriter struct {
	vm     *VM
	indent string
	out    []byte
	// The prototypes of plain objects and arrays.
	objects, arrays uintptr
	keys            map[lib.TJSAtom][]byte
}

// PlainJSON is JSON.stringify for a value made only of plain objects, dense arrays, strings, finite numbers, booleans
// and null. It runs no JavaScript, and gives up on anything else.
func (vm *VM) PlainJSON(v Value, indent string) (text []byte, ok bool) {
	prototypes := sliceAt[Value](at[lib.TJSContext](vm.ctx).Fclass_proto, lib.EJS_CLASS_INIT_COUNT)
	w := jsonWriter{
		vm: vm, indent: indent, keys: map[lib.TJSAtom][]byte{},
		objects: prototypes[lib.EJS_CLASS_OBJECT].pointer(), arrays: prototypes[lib.EJS_CLASS_ARRAY].pointer(),
	}
	if hasToJSON(w.objects) || hasToJSON(w.arrays) || prototypeOf(w.arrays) != w.objects || !w.value(v, 0) {
		return nil, false
	}
	return w.out, true
}

func hasToJSON(object uintptr) bool {
	for _, p := range properties(object) {
		if p.key == lib.EJS_ATOM_toJSON {
			return true
		}
	}
	return false
}

func (w *jsonWriter) value(v Value, depth int) bool {
	switch n := v.Float(); {
	case v.isString():
		w.out = appendQuoted(w.out, w.vm.Text(v))
	case v.raw.Ftag == lib.EJS_TAG_BOOL:
		w.out = strconv.AppendBool(w.out, int32(v.raw.Fu.Fuint641) != 0)
	case v.raw.Ftag == lib.EJS_TAG_NULL:
		w.out = append(w.out, "null"...)
	case n == 0:
		w.out = append(w.out, '0')
	case math.Abs(n) >= 1e-6 && math.Abs(n) < 1e21: // The rest are written with an exponent.
		w.out = strconv.AppendFloat(w.out, n, 'f', -1, 64)
	case depth >= maxJSONDepth || !v.isObject() || hasToJSON(v.pointer()):
		return false
	case v.class() == lib.EJS_CLASS_OBJECT && prototypeOf(v.pointer()) == w.objects:
		return w.object(v.pointer(), depth)
	case v.class() == lib.EJS_CLASS_ARRAY && prototypeOf(v.pointer()) == w.arrays:
		return w.array(v.pointer(), depth)
	default:
		return false
	}
	return true
}

// separate starts an item, or the bracket that closes its container.
func (w *jsonWriter) separate(comma bool, depth int) {
	// One object may be reached by very many paths.
	if w.vm.Poll(); uintptr(len(w.out)) > w.vm.heap.room() {
		w.vm.Abort(ErrOutOfMemory)
	}
	if comma {
		w.out = append(w.out, ',')
	}
	if w.indent != "" {
		w.out = append(w.out, '\n')
		for range depth {
			w.out = append(w.out, w.indent...)
		}
	}
}

func (w *jsonWriter) close(bracket byte, count, depth int) bool {
	if count > 0 {
		w.separate(false, depth)
	}
	w.out = append(w.out, bracket)
	return true
}

func (w *jsonWriter) array(array uintptr, depth int) bool {
	// An array with holes holds its items as properties, and none here.
	items := elements(array)
	if length := propertyValues(array)[0]; float64(len(items)) != length.Float() {
		return false
	}
	w.out = append(w.out, '[')
	for i, item := range items {
		if w.separate(i > 0, depth+1); !w.value(item, depth+1) {
			return false
		}
	}
	return w.close(']', len(items), depth)
}

func (w *jsonWriter) object(object uintptr, depth int) bool {
	w.out = append(w.out, '{')
	values, count := propertyValues(object), 0
	for i, p := range properties(object) {
		if p.key == 0 || !p.enumerable() {
			continue
		}
		key := w.key(p.key)
		if key == nil || !p.plain() {
			return false
		}
		if values[i].raw.Ftag == lib.EJS_TAG_UNDEFINED {
			continue
		}
		w.separate(count > 0, depth+1)
		w.out, count = append(w.out, key...), count+1
		if !w.value(values[i], depth+1) {
			return false
		}
	}
	return w.close('}', count, depth)
}

// key returns nil for a symbol, and for what may be an index, since those are written first and in order.
func (w *jsonWriter) key(atom lib.TJSAtom) []byte {
	key, known := w.keys[atom]
	if known {
		return key
	}
	name := Value{lib.XJS_AtomToValue(w.vm.tls, w.vm.ctx, atom)}
	if key = append(appendQuoted(nil, w.vm.Text(name)), ':'); w.indent != "" {
		key = append(key, ' ')
	}
	if !name.isString() || (key[1] >= '0' && key[1] <= '9') {
		key = nil
	}
	w.vm.Free(name)
	if len(w.keys) < 1024 {
		w.keys[atom] = key
	}
	return key
}

func appendQuoted(out []byte, text Text) []byte {
	return append(appendEscaped(appendEscaped(append(out, '"'), text.Latin1), text.Wide), '"')
}

func appendEscaped[Unit byte | uint16](out []byte, text []Unit) []byte {
	const hex = "0123456789abcdef"
	for i := 0; i < len(text); i++ {
		r := rune(text[i])
		if utf16.IsSurrogate(r) && i+1 < len(text) {
			if pair := utf16.DecodeRune(r, rune(text[i+1])); pair != utf8.RuneError {
				r = pair
				i++
			}
		}
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r >= '\b' && r <= '\r' && r != '\v':
			out = append(out, '\\', "btnvfr"[r-'\b'])
		case r < ' ' || utf16.IsSurrogate(r):
			out = append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// HasLongNumber reports whether JSON may hold a number that a double can't, which spares most of it a closer look.
func HasLongNumber(input []byte) bool {
	digits := 0
	for i, c := range input {
		if c < '0' || c > '9' {
			digits = 0
			continue
		}
		if digits++; digits >= 16 || (digits == 3 && i >= 3 && (input[i-3]|0x20 == 'e' || input[i-3] == '+')) {
			return true
		}
	}
	return false
}
