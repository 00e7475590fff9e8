package diff

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// patching is a file with some of its hunks applied.
type patching struct {
	*patcher
	lines []string
	// done is how many of the lines are dealt with, in result. grown is how many more lines the result has.
	done, grown int
	result      []string
	// offset is how far from its stated place the last hunk was found.
	offset   int
	rejected []hunk
	inexact  bool
}

// contextOf returns how many unchanged lines start and end a hunk.
func contextOf(h *hunk) (before, after int) {
	for before < len(h.edits) && h.edits[before].mark == ' ' {
		before++
	}
	for after < len(h.edits)-before && h.edits[len(h.edits)-1-after].mark == ' ' {
		after++
	}
	return before, after
}

// locate returns the nearest place where the hunk fits, not minding fuzz lines of context at each end. A hunk that
// has less context at one end than at the other was cut short by that end of the file, and fits only there.
func (p *patching) locate(h *hunk, fuzz int) (at int, ok bool) {
	want, guess := h.side(0), h.start[0]+p.offset
	before, after := contextOf(h)
	if len(want) == 0 {
		return min(max(guess, p.done), len(p.lines)), true
	}
	skipFirst, skipLast := fuzz+before-max(before, after), fuzz+after-max(before, after)
	lowest, highest := p.done, len(p.lines)-len(want)+max(skipLast, 0)
	if skipFirst < 0 && h.start[0] == 0 {
		highest = min(highest, 0)
	}
	if skipLast < 0 {
		lowest = max(lowest, highest)
	}
	skipFirst = max(skipFirst, 0)
	want = want[skipFirst : len(want)-max(skipLast, 0)]
	guess = max(min(guess, highest), lowest)
	for distance := 0; (guess+distance <= highest || guess-distance >= lowest) && p.ctx.Err() == nil; distance++ {
		for _, at := range [2]int{guess + distance, guess - distance} {
			if lowest <= at && at <= highest && slices.EqualFunc(want, p.lines[at+skipFirst:][:len(want)], p.sameLine) {
				return at, true
			}
		}
	}
	return 0, false
}

func (p *patcher) sameLine(a, b string) bool {
	like := likeness{ignoreSpaceAmount: true}
	return a == b || p.ignoreSpace && bytes.Equal(like.appendKey(nil, a), like.appendKey(nil, b))
}

// place tries more and more fuzz. For the first hunk it also tries the reverse, and reports if that fits sooner.
func (p *patching) place(h *hunk, first bool) (at, fuzz int, ok, backwards bool) {
	before, after := contextOf(h)
	for fuzz = range min(p.maxFuzz, max(before, after)) + 1 {
		if at, ok = p.locate(h, fuzz); ok {
			return at, fuzz, true, false
		}
		if first && !p.force {
			if _, backwards = p.locate(new(h.reversed()), fuzz); backwards {
				break
			}
		}
	}
	return 0, 0, false, backwards
}

func (p *patching) apply(h *hunk, number int) {
	at, fuzz, ok, _ := p.place(h, false)
	if !ok {
		p.reject(h, number)
		return
	}
	if p.offset = at - h.start[0]; fuzz > 0 || p.offset != 0 {
		p.inexact = true
		var how string
		if fuzz > 0 {
			how = fmt.Sprint(" with fuzz ", fuzz)
		}
		if p.offset != 0 {
			how += " (offset " + counted(p.offset, "line") + ")"
		}
		p.say("Hunk #%d succeeded at %d%s.\n", number, at+1+p.grown, how)
	}
	p.splice(h, at)
}

// splice makes the edits of a hunk. Context is taken from the file, where it may differ by fuzz or in white space.
func (p *patching) splice(h *hunk, at int) {
	for _, e := range h.edits {
		if e.mark != ' ' {
			p.copyUpTo(at)
		}
		switch e.mark {
		case '+':
			p.result, p.grown = append(p.result, e.text), p.grown+1
		case '-':
			p.done, p.grown, at = at+1, p.grown-1, at+1
		default:
			at++
		}
	}
}

func (p *patching) copyUpTo(end int) {
	if end = min(end, len(p.lines)); end > p.done {
		p.result, p.done = append(p.result, p.lines[p.done:end]...), end
	}
}

func (p *patching) reject(h *hunk, number int) {
	var why string
	if want := h.side(0); len(want) > 0 && len(p.lines) > 0 &&
		strings.HasSuffix(want[0], "\r\n") != strings.HasSuffix(p.lines[0], "\r\n") {
		why = " (different line endings)"
	}
	p.say("Hunk #%d FAILED at %d%s.\n", number, h.start[0]+1+p.grown, why)
	moved := *h
	moved.start = [2]int{h.start[0] + p.grown, h.start[1] + p.grown}
	p.rejected, p.inexact = append(p.rejected, moved), true
}

// text returns the result. Only its last line may lack a newline.
func (p *patching) text() string {
	p.copyUpTo(len(p.lines))
	var text strings.Builder
	for i, line := range p.result {
		text.WriteString(line)
		if i < len(p.result)-1 && !strings.HasSuffix(line, "\n") {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
