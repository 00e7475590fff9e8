package native

import (
	"bytes"
	"strconv"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

// collator orders numbers itself, because collate.Numeric misplaces zero: it puts 1.0.5 after 1.1.0.
type collator struct {
	*collate.Collator
	numeric bool
}

// withLengths puts the length of each run of digits before it, and before that the length's own.
func withLengths(text []byte) []byte {
	const digits = "0123456789"
	out := make([]byte, 0, 2*len(text))
	for start := bytes.IndexAny(text, digits); start >= 0; start = bytes.IndexAny(text, digits) {
		rest := bytes.TrimLeft(text[start:], digits)
		number := bytes.TrimLeft(text[start:len(text)-len(rest)], "0")
		length := strconv.Itoa(len(number))
		out = append(append(out, text[:start]...), digits[len(length)-1])
		out, text = append(append(out, length...), number...), rest
	}
	return append(out, text...)
}

// newCollator takes a locale, whether digits sort as numbers, and Intl.Collator's sensitivity.
func (h *Host) newCollator(a engine.Args) (any, error) {
	var options []collate.Option
	switch a.String(2) {
	case "base":
		options = append(options, collate.Loose)
	case "accent":
		options = append(options, collate.IgnoreCase)
	}
	locale, _ := language.Make(a.String(0)).SetTypeForKey("kn", "") // Removing a key can't fail.
	return h.keep(&collator{Collator: collate.New(locale, options...), numeric: a.Bool(1)}), nil
}

func (h *Host) collate(a engine.Args) (any, error) {
	c, ok := h.handles[a.Int(0)].(*collator)
	if !ok {
		return nil, errStaleHandle
	}
	if c.numeric {
		return c.Compare(withLengths(a.Bytes(1)), withLengths(a.Bytes(2))), nil
	}
	return c.Compare(a.Bytes(1), a.Bytes(2)), nil
}
