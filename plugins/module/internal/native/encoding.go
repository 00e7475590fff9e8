package native

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

func (h *Host) encodingFunctions() map[string]engine.Func {
	return map[string]engine.Func{
		"decode":     func(a engine.Args) (any, error) { return h.decode(a.Bytes(0), a.String(1)) },
		"encode":     func(a engine.Args) (any, error) { return h.encode(h.vm.Text(a.Value(0)), a.String(1)), nil },
		"utf8Length": func(a engine.Args) (any, error) { return len(a.Bytes(0)), nil },
		"isUtf8":     func(a engine.Args) (any, error) { return utf8.Valid(a.Bytes(0)), nil },
		"compare":    func(a engine.Args) (any, error) { return bytes.Compare(a.Bytes(0), a.Bytes(1)), nil },
		"indexOf":    func(a engine.Args) (any, error) { return bytes.Index(a.Bytes(0), a.Bytes(1)), nil },
		"lastIndexOf": func(a engine.Args) (any, error) {
			return bytes.LastIndex(a.Bytes(0), a.Bytes(1)), nil
		},
	}
}

// decode makes a string of bytes, in one of Buffer's encodings.
func (h *Host) decode(data []byte, encoding string) (any, error) {
	length, fill := len(data), func(out []byte) { copy(out, data) }
	switch encoding {
	case "hex":
		length, fill = hex.EncodedLen(len(data)), func(out []byte) { hex.Encode(out, data) }
	case "base64", "base64url":
		alphabet := base64.StdEncoding
		if encoding == "base64url" {
			alphabet = base64.RawURLEncoding
		}
		length, fill = alphabet.EncodedLen(len(data)), func(out []byte) { alphabet.Encode(out, data) }
	case "ascii":
		fill = func(out []byte) {
			for i, c := range data {
				out[i] = c & 0x7f
			}
		}
	}
	if length > engine.MaxString {
		return nil, engine.Coded(engine.PlainError, "ERR_STRING_TOO_LONG",
			fmt.Sprintf("Cannot create a string longer than %#x characters", engine.MaxString))
	}
	switch encoding {
	case "utf8":
		return h.vm.DecodeUTF8(data), nil
	case "utf16le":
		text, units := h.vm.NewWide(len(data) / 2)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
		return text, nil
	default:
		text, out := h.vm.NewLatin1(length)
		fill(out)
		return text, nil
	}
}

// encode returns a string's bytes in one of Buffer's encodings, as an ArrayBuffer or a slice to copy into one.
func (h *Host) encode(text engine.Text, encoding string) any {
	switch encoding {
	case "utf8":
		return text.UTF8()
	case "utf16le":
		buffer, out := h.vm.NewBuffer(2 * (len(text.Latin1) + len(text.Wide)))
		for i, c := range text.Latin1 {
			out[2*i], out[2*i+1] = c, 0
		}
		for i, unit := range text.Wide {
			binary.LittleEndian.PutUint16(out[2*i:], unit)
		}
		return buffer
	}
	narrow := text.Latin1
	if text.Wide != nil {
		narrow = make([]byte, len(text.Wide))
		for i, unit := range text.Wide {
			narrow[i] = byte(unit)
		}
	}
	switch encoding {
	case "hex":
		return h.decodeInto(len(narrow)/2, func(out []byte) int {
			n, _ := hex.Decode(out, narrow) // Node keeps what comes before a mistake.
			return n
		})
	case "base64", "base64url":
		return h.decodeBase64(narrow)
	default:
		return narrow
	}
}

// decodeInto returns an ArrayBuffer of the bytes that fill writes, which are most often all that it has room for.
func (h *Host) decodeInto(room int, fill func(out []byte) int) engine.Value {
	buffer, out := h.vm.NewBuffer(room)
	n := fill(out)
	if n == room {
		return buffer
	}
	shorter := h.vm.From(out[:n])
	h.vm.Free(buffer)
	return shorter
}

// decodeBase64 is as lenient as Node: it takes either alphabet, skips anything else, and stops at padding.
func (h *Host) decodeBase64(text []byte) engine.Value {
	text, _, _ = bytes.Cut(text, []byte("="))
	return h.decodeInto(base64.RawStdEncoding.DecodedLen(len(text)), func(out []byte) int {
		if n, err := base64.RawStdEncoding.Decode(out, text); err == nil {
			return n
		}
		kept := make([]byte, 0, len(text))
		for _, c := range text {
			switch {
			case c == '-':
				kept = append(kept, '+')
			case c == '_':
				kept = append(kept, '/')
			case c|0x20 >= 'a' && c|0x20 <= 'z', c >= '0' && c <= '9', c == '+', c == '/':
				kept = append(kept, c)
			}
		}
		if len(kept)%4 == 1 {
			kept = kept[:len(kept)-1]
		}
		n, _ := base64.RawStdEncoding.Decode(out, kept)
		return n
	})
}
