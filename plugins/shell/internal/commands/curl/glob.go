package curl

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// glob is a URL that stands for several: its text, with a choice between each piece and the next.
type glob struct {
	pieces  []string
	choices []choice
}

// choice is a list in braces or a range in brackets.
type choice struct {
	count int
	at    func(i int) string
}

func parseGlob(pattern string, off bool) (glob, *failure) {
	var g glob
	var piece []byte
	for i := 0; i < len(pattern); i++ {
		c := pattern[i]
		if !off && c == '\\' && i+1 < len(pattern) && strings.IndexByte("{}[]", pattern[i+1]) >= 0 {
			i++
			piece = append(piece, pattern[i])
			continue
		}
		kind := strings.IndexByte("{[", c)
		if off || kind < 0 {
			piece = append(piece, c)
			continue
		}
		inner, _, closed := strings.Cut(pattern[i+1:], "}]"[kind:kind+1])
		next := parseChoice(c, inner)
		if _, notAddress := netip.ParseAddr(inner); c == '[' && closed && (inner == "" || notAddress == nil) {
			piece = append(piece, c)
			continue
		} else if !closed || next.count <= 0 {
			return g, failf(statusURL, "%s in URL position %d: to send it as it is, use -g",
				[...]string{"unmatched brace", "bad range"}[kind], i+1)
		}
		g.pieces, g.choices, piece = append(g.pieces, string(piece)), append(g.choices, next), nil
		i += len(inner) + 1
	}
	g.pieces = append(g.pieces, string(piece))
	return g, nil
}

// parseChoice returns a choice of nothing if the text is malformed.
func parseChoice(opening byte, text string) choice {
	if opening == '{' {
		if items := strings.Split(text, ","); text != "" && !strings.Contains(text, "{") {
			return choice{len(items), func(i int) string { return items[i] }}
		}
		return choice{}
	}
	bounds, stepText, _ := strings.Cut(text, ":")
	low, high, _ := strings.Cut(bounds, "-")
	step, err := strconv.Atoi(cmp.Or(stepText, "1"))
	if err != nil || step < 1 {
		return choice{}
	}
	if len(low) == 1 && len(high) == 1 && chars.IsLetter(low[0]) && chars.IsLetter(high[0]) && low <= high {
		return choice{int(high[0]-low[0])/step + 1, func(i int) string { return string(rune(int(low[0]) + i*step)) }}
	}
	first, firstErr := strconv.Atoi(low)
	last, lastErr := strconv.Atoi(high)
	if firstErr != nil || lastErr != nil || first > last {
		return choice{}
	}
	return choice{(last-first)/step + 1, func(i int) string { return fmt.Sprintf("%0*d", len(low), first+i*step) }}
}

// all yields each URL, and what was chosen for it.
func (g glob) all(yield func(url string, chosen []string) bool) {
	positions := make([]int, len(g.choices))
	for turning := 0; turning >= 0; {
		var url strings.Builder
		var chosen []string
		for i, c := range g.choices {
			chosen = append(chosen, c.at(positions[i]))
			url.WriteString(g.pieces[i] + chosen[i])
		}
		if !yield(url.String()+g.pieces[len(g.choices)], chosen) {
			return
		}
		for turning = len(positions) - 1; turning >= 0; turning-- {
			if positions[turning] = (positions[turning] + 1) % g.choices[turning].count; positions[turning] > 0 {
				break
			}
		}
	}
}

// fillIn puts what was chosen in the place of #1, #2 and so on.
func fillIn(name string, chosen []string) string {
	var pairs []string
	for i := len(chosen); i > 0; i-- {
		pairs = append(pairs, "#"+strconv.Itoa(i), chosen[i-1])
	}
	return strings.NewReplacer(pairs...).Replace(name)
}
