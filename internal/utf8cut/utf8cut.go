// Package utf8cut mends text that has been cut in the middle of a character, so that it is still text.
package utf8cut

import "unicode/utf8"

// TrimEnd drops the first bytes of a character whose rest is missing.
func TrimEnd[T string | []byte](text T) T {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRuneInString(string(text[i:])) {
				return text[:i]
			}
			break
		}
	}
	return text
}

// TrimStart drops the last bytes of a character whose start is missing.
func TrimStart[T string | []byte](text T) T {
	for i := range min(len(text), utf8.UTFMax) {
		if utf8.RuneStart(text[i]) {
			return text[i:]
		}
	}
	return text
}
