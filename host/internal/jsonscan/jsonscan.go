// Package jsonscan tells the strings of a JSON text from its structure, for checks that decoding would hide or be too late
// for.
package jsonscan

import (
	"bytes"
	"iter"
)

// Parts yields, over and over, what lies outside the strings and the string that follows, with its quotes. The last part may
// have no string. The text need not be valid.
func Parts(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(structure, literal []byte) bool) {
		for len(text) > 0 {
			start := bytes.IndexByte(text, '"')
			if start < 0 {
				start = len(text)
			}
			end := start + 1
			for ; end < len(text) && text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
			if end = min(end+1, len(text)); !yield(text[:start], text[start:end]) {
				return
			}
			text = text[end:]
		}
	}
}
