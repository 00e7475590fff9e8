package text

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

var tr = command.Command{
	Name: "tr", Summary: "translate, squeeze or delete bytes", Usage: "[OPTION]... SET1 [SET2]", Run: runTr,
}

const maxSetLength = 1 << 20

type translator struct {
	complement, deletes, squeezes, truncate bool

	to [256]byte
	// kept is 1 for a byte that is not deleted, so that deleting takes no branch.
	kept     [256]uint8
	squeezed [256]bool
	last     int
}

func runTr(ctx context.Context, call *command.Call) error {
	t := &translator{last: -1}
	flags := call.Flags()
	flags.StopAtOperand = true
	flags.Bool(&t.complement, "-c -C --complement", "use the bytes that are not in SET1")
	flags.Bool(&t.deletes, "-d --delete", "delete the bytes of SET1")
	flags.Bool(&t.squeezes, "-s --squeeze-repeats", "print one for each run of a byte of the last set")
	flags.Bool(&t.truncate, "-t --truncate-set1", "cut SET1 to the length of SET2")
	flags.Notes = `A set holds bytes, escapes such as \n and \012, ranges such as a-z, classes such as [:alpha:], and` +
		"\nrepeats: [x*N] is N times x, and [x*] as many as make SET2 as long as SET1."
	sets, err := flags.ParseOperands(1, 2)
	switch {
	case err != nil:
		return err
	case len(sets) == 1 && !t.deletes && !t.squeezes:
		return call.UsageErrorf("missing operand after %s\nTwo strings must be given when translating.",
			quote.Curly(sets[0]))
	case len(sets) == 1 && t.deletes && t.squeezes:
		return call.CheckOperands(sets, 2, 2)
	case len(sets) == 2 && t.deletes && !t.squeezes:
		return call.UsageErrorf("extra operand %s\nOnly one string may be given when deleting without squeezing repeats.",
			quote.Curly(sets[1]))
	}
	if err := t.prepare(sets); err != nil {
		return err
	}
	return call.EachInput(ctx, nil, func(in *command.Input) error {
		return lines.EachChunk(in, func(chunk []byte) error {
			_, err := call.Stdout.Write(t.apply(chunk))
			return err
		})
	})
}

func (t *translator) prepare(sets []string) error {
	from, err := expandSet(sets[0], 0)
	if err != nil {
		return err
	}
	var others []byte
	for c := range 256 {
		t.to[c], t.kept[c] = byte(c), 1
		if t.complement && bytes.IndexByte(from, byte(c)) < 0 {
			others = append(others, byte(c))
		}
	}
	if t.complement {
		from = others
	}
	last := from
	if len(sets) == 2 {
		if last, err = expandSet(sets[1], len(from)); err != nil {
			return err
		}
	}
	for i, c := range from {
		switch {
		case t.deletes:
			t.kept[c] = 0
		case t.truncate && i >= len(last):
		case len(last) == 0:
			return errors.New("when not truncating set1, string2 must be non-empty")
		default:
			t.to[c] = last[min(i, len(last)-1)]
		}
	}
	for _, c := range last {
		t.squeezed[c] = t.squeezes
	}
	return nil
}

func (t *translator) apply(chunk []byte) []byte {
	n := 0
	for _, c := range chunk {
		chunk[n] = t.to[c]
		n += int(t.kept[c])
	}
	if !t.squeezes {
		return chunk[:n]
	}
	kept, last := chunk[:0], t.last
	for _, c := range chunk[:n] {
		if int(c) != last || !t.squeezed[c] {
			kept, last = append(kept, c), int(c)
		}
	}
	t.last = last
	return kept
}

// expandSet lists the bytes of a set. [x*] fills it up to the given length.
func expandSet(text string, length int) (set []byte, err error) {
	fillAt, filler := -1, byte(0)
	for text != "" && len(set) <= maxSetLength {
		if members, rest, err := namedMembers(text); err != nil {
			return nil, err
		} else if members != nil {
			set, text = append(set, members...), rest
			continue
		}
		if c, count, rest, ok := repeatedMember(text); ok {
			if count == 0 {
				fillAt, filler = len(set), c
			}
			set, text = append(set, bytes.Repeat([]byte{c}, count)...), rest
			continue
		}
		low, rest := setMember(text)
		high := low
		if len(rest) > 1 && rest[0] == '-' {
			if high, rest = setMember(rest[1:]); high < low {
				return nil, fmt.Errorf("range-endpoints of '%s' are in reverse collating sequence order",
					text[:len(text)-len(rest)])
			}
		}
		for c := int(low); c <= int(high); c++ {
			set = append(set, byte(c))
		}
		text = rest
	}
	if text != "" {
		return nil, errors.New("too many characters in set")
	}
	if fillAt >= 0 && len(set) < length {
		set = slices.Insert(set, fillAt, bytes.Repeat([]byte{filler}, length-len(set))...)
	}
	return set, nil
}

func setMember(text string) (byte, string) {
	if text[0] != '\\' || len(text) == 1 {
		return text[0], text[1:]
	}
	if c, size := chars.Unescape(text[1:]); size > 0 {
		return c, text[1+size:]
	}
	return text[1], text[2:]
}

// namedMembers reads [:class:] or [=x=].
func namedMembers(text string) (members []byte, rest string, err error) {
	if len(text) >= 5 && strings.HasPrefix(text, "[=") && text[3:5] == "=]" {
		return []byte{text[2]}, text[5:], nil
	}
	if !strings.HasPrefix(text, "[:") {
		return nil, "", nil
	}
	name, rest, closed := strings.Cut(text[2:], ":]")
	if !closed {
		return nil, "", nil
	}
	class := regex.Class(name)
	if class == nil {
		return nil, "", fmt.Errorf("invalid character class %s", quote.Curly(name))
	}
	for r := range rune(utf8.RuneSelf) {
		if class(r) {
			members = append(members, byte(r))
		}
	}
	return members, rest, nil
}

// repeatedMember reads [x*N].
func repeatedMember(text string) (c byte, count int, rest string, ok bool) {
	if len(text) < 4 || text[0] != '[' {
		return 0, 0, "", false
	}
	c, rest = setMember(text[1:])
	if rest, ok = strings.CutPrefix(rest, "*"); !ok {
		return 0, 0, "", false
	}
	digits, rest, closed := strings.Cut(rest, "]")
	n, err := strconv.ParseUint(cmp.Or(digits, "0"), 0, 64)
	return c, int(min(n, maxSetLength)), rest, closed && err == nil
}
