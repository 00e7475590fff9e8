package utf8cut

import (
	"testing"
	"unicode/utf8"
)

func TestEveryCutLeavesTextAndLosesAtMostOneCharacter(t *testing.T) {
	const text = "aé€😀z"
	for at := range len(text) + 1 {
		head, tail := TrimEnd(text[:at]), TrimStart(text[at:])
		lost := text[len(head) : len(text)-len(tail)]
		whole := utf8.ValidString(text[:at])
		if !utf8.ValidString(head) || !utf8.ValidString(tail) || whole && lost != "" || utf8.RuneCountInString(lost) > 1 {
			t.Errorf("a cut at %d leaves %q and %q", at, head, tail)
		}
	}
}

func TestBytesThatAreNoTextStay(t *testing.T) {
	for _, text := range []string{"\xff", "\x80\x80\x80\x80\x80"} {
		if TrimEnd(text) != text || TrimStart(text) != text {
			t.Errorf("%q became %q and %q", text, TrimEnd(text), TrimStart(text))
		}
	}
}
