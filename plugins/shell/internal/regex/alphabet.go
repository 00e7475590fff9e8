package regex

import "unicode/utf8"

// alphabet gives one column of the table to all the characters that a program can't tell apart.
type alphabet struct {
	// ascii leads bytes beyond ASCII to column 0, which is never filled in.
	ascii                 [256]uint8
	asciiColumns, columns int

	sets  []*charSet
	chars map[rune]bool
	wide  map[wideClass]int
	// recent is a cache in front of wide.
	recent *[1024]struct{ char, column int32 }
}

// wideClass tells characters beyond ASCII apart: by themselves if the pattern names them, else by the sets they are in.
type wideClass struct {
	char rune
	sets string
}

const edgeColumn = 1

func (a *alphabet) build(prog *program) {
	splits := map[[2]uint64]bool{{1 << '\n', 0}: true}
	if prog.asserts {
		word := charSet{classes: []func(rune) bool{isWord}}
		word.seal(false)
		splits[word.ascii] = true
	}
	a.chars = map[rune]bool{}
	seenSets := map[*charSet]bool{}
	for _, in := range prog.insts {
		switch {
		case in.op == opSet && !seenSets[in.node.set]:
			seenSets[in.node.set], splits[in.node.set.ascii] = true, true
			a.sets = append(a.sets, in.node.set)
		case in.op == opChar:
			a.chars[in.node.char] = true
			for r := otherCase(in.node.char); in.node.fold && r != in.node.char; r = otherCase(r) {
				a.chars[r] = true
			}
		}
	}
	var classes [utf8.RuneSelf]int
	for split := range splits {
		var renamed [2 * utf8.RuneSelf]int
		count := 0
		for c := range classes {
			name := &renamed[2*classes[c]+int(split[c/64]>>(c%64)&1)]
			if *name == 0 {
				count++
				*name = count
			}
			classes[c] = *name - 1
		}
	}
	var columnOf [utf8.RuneSelf]uint8
	a.columns = edgeColumn + 1
	for c, class := range classes {
		column := &columnOf[class]
		if a.chars[rune(c)] {
			column = new(uint8)
		}
		if *column == 0 {
			*column = uint8(a.columns)
			a.columns++
		}
		a.ascii[c] = *column
	}
	a.asciiColumns = a.columns
}

func (a *alphabet) column(r rune) int {
	switch {
	case r == edge:
		return edgeColumn
	case r < utf8.RuneSelf:
		return int(a.ascii[r])
	case a.recent == nil:
		a.recent, a.wide = new([1024]struct{ char, column int32 }), map[wideClass]int{}
	}
	cached := &a.recent[r%1024]
	if cached.char != r {
		class := wideClass{char: r}
		if !a.chars[r] {
			membership := append(make([]byte, 0, 32), byte(kindOf(r)))
			for _, set := range a.sets {
				if membership = append(membership, 0); set.has(r) {
					membership[len(membership)-1] = 1
				}
			}
			class = wideClass{sets: string(membership)}
		}
		if a.wide[class] == 0 {
			a.wide[class] = a.columns
			a.columns++
		}
		cached.char, cached.column = r, int32(a.wide[class])
	}
	return int(cached.column)
}
