package diff

import (
	"context"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// likeness says which differences between lines don't count.
type likeness struct {
	ignoreCase, ignoreAllSpace, ignoreSpaceAmount, ignoreTrailingSpace bool
}

// appendKey appends what counts of a line.
func (l likeness) appendKey(key []byte, line string) []byte {
	if l.ignoreAllSpace || l.ignoreSpaceAmount || l.ignoreTrailingSpace {
		line = strings.TrimRight(line, " \t\n\v\f\r")
	}
	for i := range len(line) {
		c := line[i]
		switch space := chars.IsSpace(c); {
		case space && (l.ignoreAllSpace || l.ignoreSpaceAmount && i > 0 && chars.IsSpace(line[i-1])):
			continue
		case space && l.ignoreSpaceAmount:
			c = ' '
		case l.ignoreCase:
			c = chars.Upper(c)
		}
		key = append(key, c)
	}
	return key
}

// splitLines keeps each line's newline, so that a last line without one differs from a line with it.
func splitLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// changesBetween compares two lists of lines. Changes may slide up to horizon lines into the equal start and end.
func changesBetween(ctx context.Context, texts [2][]string, like likeness, horizon int) ([]change, error) {
	head, tail, shorter := 0, 0, min(len(texts[0]), len(texts[1]))
	for head < shorter && texts[0][head] == texts[1][head] {
		head++
	}
	head = max(head-horizon, 0)
	for tail < shorter-head && texts[0][len(texts[0])-1-tail] == texts[1][len(texts[1])-1-tail] {
		tail++
	}
	tail = max(tail-horizon, 0)
	numbers := make(map[string]int32, shorter-head-tail)
	var numbered [2][]int32
	var key []byte
	for side, text := range texts {
		numbered[side] = make([]int32, len(text)-head-tail)
		for i, line := range text[head : len(text)-tail] {
			if like != (likeness{}) {
				key = like.appendKey(key[:0], line)
				line = string(key)
			}
			number, known := numbers[line]
			if !known {
				number = int32(len(numbers))
				numbers[line] = number
			}
			numbered[side][i] = number
		}
	}
	changes, err := align(ctx, numbered, len(numbers))
	for i, c := range changes {
		changes[i] = change{
			start: [2]int{c.start[0] + head, c.start[1] + head}, end: [2]int{c.end[0] + head, c.end[1] + head},
		}
	}
	return changes, err
}
