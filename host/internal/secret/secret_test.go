package secret

import "testing"

func TestMask(t *testing.T) {
	masker := NewMasker([]string{"token", "token-and-more", "line one\nline two", `say "this"`, "42", ""})
	for text, want := range map[string]string{
		"a token-and-more b":   "a (secret) b",
		"xtokenx":              "x(secret)x",
		"only line two":        "only (secret)",
		`"line one\nline two"`: `"(secret)"`,
		`"say \"this\""`:       `"(secret)"`,
		"pin 42, not 1420":     "pin (secret), not 1420",
		"nothing here":         "nothing here",
	} {
		if got := masker.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}
