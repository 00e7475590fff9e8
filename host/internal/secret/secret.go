// Package secret keeps the values that a config read with env() and file() out of the text that the host shows.
package secret

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Placeholder stands where a secret would.
const Placeholder = "(secret)"

// shortest is the length below which a secret is masked only as a whole word, since it would be part of too many.
const shortest = 4

// Masker hides a fixed set of secrets. A nil Masker has none.
type Masker struct {
	long  *strings.Replacer
	short *regexp.Regexp
}

// NewMasker also hides each line of a secret, and the forms that it takes when quoted.
func NewMasker(secrets []string) *Masker {
	var forms []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		encoded, _ := json.Marshal(secret)
		forms = append(forms, secret, quoted[1:len(quoted)-1], string(encoded[1:len(encoded)-1]))
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= shortest {
				forms = append(forms, line)
			}
		}
	}
	// Longest first, so that a secret that begins with another is hidden whole.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })

	var pairs, words []string
	for _, form := range forms {
		switch {
		case len(form) >= shortest:
			pairs = append(pairs, form, Placeholder)
		case strings.TrimSpace(form) != "":
			words = append(words, regexp.QuoteMeta(strings.ToValidUTF8(form, "\uFFFD")))
		}
	}
	if len(pairs)+len(words) == 0 {
		return nil
	}
	masker := &Masker{long: strings.NewReplacer(pairs...)}
	if len(words) > 0 {
		masker.short = regexp.MustCompile(`(^|\W)(?:` + strings.Join(words, "|") + `)($|\W)`)
	}
	return masker
}

// Mask returns text without the secrets.
func (m *Masker) Mask(text string) string {
	if m == nil {
		return text
	}
	text = m.long.Replace(text)
	if m.short != nil {
		text = m.short.ReplaceAllString(text, "${1}"+Placeholder+"${2}")
	}
	return text
}

// MaskAll returns a masked copy of the texts.
func (m *Masker) MaskAll(texts []string) (masked []string) {
	for _, text := range texts {
		masked = append(masked, m.Mask(text))
	}
	return masked
}

// MaskMap returns a copy of the map with its keys and values masked.
func (m *Masker) MaskMap(texts map[string]string) map[string]string {
	if m == nil || len(texts) == 0 {
		return texts
	}
	masked := make(map[string]string, len(texts))
	for key, text := range texts {
		masked[m.Mask(key)] = m.Mask(text)
	}
	return masked
}
