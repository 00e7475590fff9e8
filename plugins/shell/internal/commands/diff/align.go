package diff

import (
	"context"
	"math"
	"math/bits"
)

// change replaces lines of the first text with lines of the second. Either run may be empty.
type change struct {
	start, end [2]int
	// ignorable is set if the change is only worth showing beside another.
	ignorable bool
}

// align finds few changes that turn one sequence into the other. Lines are numbered by content, below kinds.
func align(ctx context.Context, texts [2][]int32, kinds int) ([]change, error) {
	var changed [2][]bool
	var origins [2][]int
	a := &aligner{ctx: ctx}
	for side, text := range texts {
		// A line that the other text lacks is changed for certain, and leaving it out makes the search much shorter.
		elsewhere := make([]bool, kinds)
		for _, line := range texts[1-side] {
			elsewhere[line] = true
		}
		changed[side] = make([]bool, len(text)+1)
		for i, line := range text {
			changed[side][i] = !elsewhere[line]
			if elsewhere[line] {
				a.texts[side], origins[side] = append(a.texts[side], line), append(origins[side], i)
			}
		}
	}
	total := len(a.texts[0]) + len(a.texts[1])
	a.forward, a.backward = make([]int32, total+3), make([]int32, total+3)
	a.patience = max(1024, 1<<(bits.Len(uint(total))/2))
	for todo := []box{{0, 0, len(a.texts[0]), len(a.texts[1])}}; len(todo) > 0; {
		b := a.shrink(todo[len(todo)-1])
		todo = todo[:len(todo)-1]
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if b.left < b.right && b.top < b.bottom {
			x, y := a.middle(b)
			todo = append(todo, box{x, y, b.right, b.bottom}, box{b.left, b.top, x, y})
			continue
		}
		for side, run := range [2][]int{origins[0][b.left:b.right], origins[1][b.top:b.bottom]} {
			for _, i := range run {
				changed[side][i] = true
			}
		}
	}
	slide(texts[0], changed[0], changed[1])
	slide(texts[1], changed[1], changed[0])
	return collect(changed), nil
}

// box is a part of the grid that has the first text along its top and the second down its side.
type box struct{ left, top, right, bottom int }

// aligner is Myers's algorithm in linear space.
type aligner struct {
	ctx   context.Context
	texts [2][]int32
	// forward and backward hold how far along each diagonal the searches from two corners have come.
	forward, backward []int32
	// patience is the count of edits at which a search settles for the best point so far.
	patience int
}

func (a *aligner) shrink(b box) box {
	for b.left < b.right && b.top < b.bottom && a.texts[0][b.left] == a.texts[1][b.top] {
		b.left, b.top = b.left+1, b.top+1
	}
	for b.left < b.right && b.top < b.bottom && a.texts[0][b.right-1] == a.texts[1][b.bottom-1] {
		b.right, b.bottom = b.right-1, b.bottom-1
	}
	return b
}

// front is the diagonals that a search has reached, every second one from low to high.
type front struct{ low, high int }

// widen adds a diagonal at each end, or takes one off where the box ends. Beyond each new one it puts a value that loses.
func (f *front) widen(reach []int32, lowest, highest int, loser int32) {
	if f.low--; f.low < lowest {
		f.low += 2
	} else {
		reach[f.low-1] = loser
	}
	if f.high++; f.high > highest {
		f.high -= 2
	} else {
		reach[f.high+1] = loser
	}
}

// middle returns a point on a shortest path across the box. The diagonal of (x, y) is x-y+shift.
func (a *aligner) middle(b box) (x, y int) {
	first, second, shift := a.texts[0], a.texts[1], len(a.texts[1])+1
	lowest, highest := b.left-b.bottom+shift, b.right-b.top+shift
	start, finish := b.left-b.top+shift, b.right-b.bottom+shift
	ahead, behind := front{start, start}, front{finish, finish}
	a.forward[ahead.low], a.backward[behind.low] = int32(b.left), int32(b.right)
	odd := (ahead.low-behind.low)&1 != 0
	for range a.patience {
		ahead.widen(a.forward, lowest, highest, -1)
		for d := ahead.high; d >= ahead.low; d -= 2 {
			x = int(max(a.forward[d-1]+1, a.forward[d+1]))
			for y = x - d + shift; x < b.right && y < b.bottom && first[x] == second[y]; {
				x, y = x+1, y+1
			}
			a.forward[d] = int32(x)
			if odd && behind.low <= d && d <= behind.high && int(a.backward[d]) <= x {
				return x, y
			}
		}
		behind.widen(a.backward, lowest, highest, math.MaxInt32)
		for d := behind.high; d >= behind.low; d -= 2 {
			x = int(min(a.backward[d-1], a.backward[d+1]-1))
			for y = x - d + shift; x > b.left && y > b.top && first[x-1] == second[y-1]; {
				x, y = x-1, y-1
			}
			a.backward[d] = int32(x)
			if !odd && ahead.low <= d && d <= ahead.high && x <= int(a.forward[d]) {
				return x, y
			}
		}
	}
	x, y = b.left+1, b.top
	for d := ahead.low; d <= ahead.high; d += 2 {
		farX := int(a.forward[d])
		if farY := farX - d + shift; farX <= b.right && farY <= b.bottom && farX+farY > x+y &&
			farX+farY < b.right+b.bottom {
			x, y = farX, farY
		}
	}
	return x, y
}

// slide moves each run of changed lines over equal neighbours, which changes nothing but how it reads: so that runs
// join where they can, and then to lie opposite a change of the other text, or else as late as possible.
func slide(text []int32, changed, other []bool) {
	// partners lists the unchanged lines of the other text, which pair off with those of this one.
	partners := []int{-1}
	for i, isChanged := range other {
		if !isChanged {
			partners = append(partners, i)
		}
	}
	for end, kept := 0, 0; end < len(text); {
		if !changed[end] {
			end, kept = end+1, kept+1
			continue
		}
		start := end
		grow := func() {
			for start > 0 && changed[start-1] {
				start--
			}
			for changed[end] {
				end++
			}
		}
		move := func(by int) {
			if by < 0 {
				changed[start-1], changed[end-1] = true, false
			} else {
				changed[start], changed[end] = false, true
			}
			start, end, kept = start+by, end+by, kept+by
		}
		opposite := func() bool { return partners[kept+1]-partners[kept] > 1 }
		best := -1
		grow()
		for length := 0; length != end-start; {
			for length = end - start; start > 0 && text[start-1] == text[end-1]; grow() {
				move(-1)
			}
			for best = -1; ; grow() {
				if opposite() {
					best = end
				}
				if end == len(text) || text[start] != text[end] {
					break
				}
				move(1)
			}
		}
		for best >= 0 && end > best {
			move(-1)
		}
	}
}

// collect turns marks into changes. Each list of marks ends with one more, which is false.
func collect(changed [2][]bool) (changes []change) {
	for at := [2]int{}; at[0] < len(changed[0]); at[0], at[1] = at[0]+1, at[1]+1 {
		start := at
		for side := range at {
			for changed[side][at[side]] {
				at[side]++
			}
		}
		if at != start {
			changes = append(changes, change{start: start, end: at})
		}
	}
	return changes
}
