package engine

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	lib "modernc.org/libquickjs"
)

// The engine's own conversions go a byte at a time and treat bad text unlike Node, so strings are read and built here.
const (
	stringHeader = unsafe.Sizeof(lib.TJSString{})
	wideFlag     = 1 << 31
	// countOffset is how far before a value its count of references lies.
	countOffset = 4
	// MaxString is the length of the longest string.
	MaxString = lib.MJS_STRING_LEN_MAX
)

// Text is the content of a string, in the engine's memory. Only one of its fields is set.
type Text struct {
	Latin1 []byte
	Wide   []uint16
}

// Text returns a string's content, valid while the value is. Anything but a string is empty.
func (vm *VM) Text(v Value) Text {
	if !v.isString() {
		return Text{}
	}
	if v.raw.Ftag == lib.EJS_TAG_STRING_ROPE {
		// A rope that has another holder, as this one has, keeps its flattened form.
		v = Value{lib.XJS_ToString(vm.tls, vm.ctx, v.raw)}
		vm.Free(v)
	}
	word := *at[uint32](v.pointer())
	if word&wideFlag != 0 {
		return Text{Wide: sliceAt[uint16](v.pointer()+stringHeader, int(word&^wideFlag))}
	}
	return Text{Latin1: sliceAt[byte](v.pointer()+stringHeader, int(word))}
}

// UTF8 encodes the text, with U+FFFD for a lone surrogate. ASCII is returned in place, and must not be changed.
func (t Text) UTF8() []byte {
	if t.Wide == nil {
		return latin1ToUTF8(t.Latin1)
	}
	out := make([]byte, 0, len(t.Wide)+len(t.Wide)/8)
	for i := 0; i < len(t.Wide); i++ {
		r := rune(t.Wide[i])
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
			continue
		}
		if utf16.IsSurrogate(r) && i+1 < len(t.Wide) {
			if pair := utf16.DecodeRune(r, rune(t.Wide[i+1])); pair != utf8.RuneError {
				r = pair
				i++
			}
		}
		out = utf8.AppendRune(out, r)
	}
	return out
}

func latin1ToUTF8(text []byte) []byte {
	ascii := asciiPrefix(text)
	if ascii == len(text) {
		return text
	}
	out := append(make([]byte, 0, len(text)+len(text)/8+1), text[:ascii]...)
	for _, c := range text[ascii:] {
		out = utf8.AppendRune(out, rune(c))
	}
	return out
}

func asciiPrefix(text []byte) int {
	i := 0
	for i+8 <= len(text) && binary.LittleEndian.Uint64(text[i:])&0x8080808080808080 == 0 {
		i += 8
	}
	for i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// String returns a copy of a string as UTF-8, and "" for anything else.
func (vm *VM) String(v Value) string { return string(vm.Text(v).UTF8()) }

// NewLatin1 returns a string of n characters below U+0100, and its content for the caller to fill.
func (vm *VM) NewLatin1(n int) (Value, []byte) {
	v := vm.allocString(n+1, uint32(n))
	content := sliceAt[byte](v.pointer()+stringHeader, n+1)
	content[n] = 0
	return v, content[:n]
}

// NewWide returns a string of n UTF-16 code units, and its content for the caller to fill.
func (vm *VM) NewWide(n int) (Value, []uint16) {
	if n == 0 {
		return vm.newString(""), nil
	}
	v := vm.allocString(2*n, uint32(n)|wideFlag)
	return v, sliceAt[uint16](v.pointer()+stringHeader, n)
}

func (vm *VM) allocString(size int, lengthWord uint32) Value {
	if size > 2*MaxString || (lengthWord&wideFlag == 0 && size > MaxString+1) {
		vm.Abort(ErrOutOfMemory)
	}
	address := lib.Xjs_malloc_rt(vm.tls, vm.rt, lib.Tsize_t(int(stringHeader)+size))
	*at[int32](address - countOffset) = 1
	*at[[3]uint32](address) = [3]uint32{lengthWord}
	return tagged(lib.EJS_TAG_STRING, uint64(address))
}

func (vm *VM) newString(text string) Value {
	return vm.DecodeUTF8(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// DecodeUTF8 returns a string with U+FFFD for each bad sequence, as the Encoding Standard asks.
func (vm *VM) DecodeUTF8(text []byte) Value {
	if asciiPrefix(text) == len(text) {
		v, content := vm.NewLatin1(len(text))
		copy(content, text)
		return v
	}
	length, highest := 0, rune(0)
	for rest := text; len(rest) > 0; {
		ascii := asciiPrefix(rest)
		length, rest = length+ascii, rest[ascii:]
		for len(rest) > 0 && rest[0] >= utf8.RuneSelf {
			r, size := decodeRune(rest)
			length, highest, rest = length+utf16.RuneLen(r), max(highest, r), rest[size:]
		}
	}
	if highest <= 0xff {
		v, content := vm.NewLatin1(length)
		fill(content, text)
		return v
	}
	v, content := vm.NewWide(length)
	fill(content, text)
	return v
}

func fill[Unit byte | uint16](content []Unit, text []byte) {
	for i, n := 0, 0; i < len(text); n++ {
		if text[i] < utf8.RuneSelf {
			content[n] = Unit(text[i])
			i++
			continue
		}
		r, size := decodeRune(text[i:])
		if i += size; r > 0xffff {
			var high rune
			high, r = utf16.EncodeRune(r)
			content[n] = Unit(high)
			n++
		}
		content[n] = Unit(r)
	}
}

// decodeRune is utf8.DecodeRune, except that a sequence which is cut short counts as one error.
func decodeRune(text []byte) (r rune, size int) {
	if r, size = utf8.DecodeRune(text); r != utf8.RuneError || size > 1 {
		return r, size
	}
	for size < len(text) && !utf8.FullRune(text[:size+1]) {
		size++
	}
	return r, size
}
