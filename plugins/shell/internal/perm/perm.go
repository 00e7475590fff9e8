// Package perm reads and writes file modes as chmod and ls spell them.
package perm

import (
	"io/fs"
	"strconv"
	"strings"
)

// Bits are the twelve bits of a mode as Unix numbers them.
type Bits uint32

// The bits above the permissions.
const (
	Sticky Bits = 0o1000 << iota
	SetGID
	SetUID
)

var special = [...]struct {
	bit  Bits
	mode fs.FileMode
}{{SetUID, fs.ModeSetuid}, {SetGID, fs.ModeSetgid}, {Sticky, fs.ModeSticky}}

// Of returns the bits of a mode.
func Of(mode fs.FileMode) Bits {
	bits := Bits(mode.Perm())
	for _, s := range special {
		if mode&s.mode != 0 {
			bits |= s.bit
		}
	}
	return bits
}

// Mode is the inverse of Of.
func (b Bits) Mode() fs.FileMode {
	mode := fs.FileMode(b).Perm()
	for _, s := range special {
		if b&s.bit != 0 {
			mode |= s.mode
		}
	}
	return mode
}

// String spells the bits as in "rwxr-xr-t".
func (b Bits) String() string {
	text := []byte(b.Mode().Perm().String()[1:])
	for i, s := range special {
		if execute := &text[3*i+2]; b&s.bit != 0 && *execute == 'x' {
			*execute = "sst"[i]
		} else if b&s.bit != 0 {
			*execute = "SST"[i]
		}
	}
	return string(text)
}

// Letter returns the letter by which find knows a type of file.
func Letter(mode fs.FileMode) byte {
	switch {
	case mode.IsDir():
		return 'd'
	case mode&fs.ModeSymlink != 0:
		return 'l'
	case mode&fs.ModeNamedPipe != 0:
		return 'p'
	case mode&fs.ModeSocket != 0:
		return 's'
	case mode&fs.ModeCharDevice != 0:
		return 'c'
	case mode&fs.ModeDevice != 0:
		return 'b'
	}
	return 'f'
}

// Long spells a mode as ls -l does.
func Long(mode fs.FileMode) string {
	if mode.IsRegular() {
		return "-" + Of(mode).String()
	}
	return string(Letter(mode)) + Of(mode).String()
}

// Change is a parsed mode such as "644" or "u+x,go-w".
type Change []clause

type clause struct {
	// who is zero when the clause names nobody, which leaves the choice to the umask.
	who      Bits
	operator byte
	letters  string
	octal    Bits
}

// Parse reads an octal or symbolic mode.
func Parse(text string) (change Change, ok bool) {
	if octal, err := strconv.ParseUint(text, 8, 12); err == nil {
		return Change{{who: 0o7777, operator: '=', octal: Bits(octal)}}, true
	}
	for part := range strings.SplitSeq(text, ",") {
		actions := strings.TrimLeft(part, "ugoa")
		var who Bits
		for _, letter := range part[:len(part)-len(actions)] {
			who |= [...]Bits{0o4700, 0o2070, 0o1007, 0o7777}[strings.IndexRune("ugoa", letter)]
		}
		for first := true; first || actions != ""; first = false {
			if actions == "" || !strings.Contains("+-=", actions[:1]) {
				return nil, false
			}
			if octal, err := strconv.ParseUint(actions[1:], 8, 12); err == nil && who == 0 {
				change = append(change, clause{who: 0o7777, operator: actions[0], octal: Bits(octal)})
				break
			}
			rest := strings.TrimLeft(actions[1:], "rwxXst")
			if len(rest) == len(actions)-1 && rest != "" && strings.Contains("ugo", rest[:1]) {
				rest = rest[1:]
			}
			change = append(change, clause{who: who, operator: actions[0], letters: actions[1 : len(actions)-len(rest)]})
			actions = rest
		}
	}
	return change, true
}

// Apply returns the bits after the change.
func (c Change) Apply(bits Bits, isDir bool, umask fs.FileMode) Bits {
	for _, cl := range c {
		value := cl.octal
		for _, letter := range cl.letters {
			value |= meaning(letter, bits, isDir)
		}
		reach, cleared := cl.who, cl.who
		if cl.who == 0 {
			reach, cleared = 0o7777&^Bits(umask), 0o7777
		}
		switch value &= reach; cl.operator {
		case '+':
			bits |= value
		case '-':
			bits &^= value
		default:
			bits = bits&^cleared | value
		}
	}
	return bits
}

func meaning(letter rune, bits Bits, isDir bool) Bits {
	switch letter {
	case 'r':
		return 0o444
	case 'w':
		return 0o222
	case 's':
		return SetUID | SetGID
	case 't':
		return Sticky
	case 'u', 'g', 'o':
		return bits >> (3 * strings.IndexRune("ogu", letter)) & 7 * 0o111
	}
	if letter == 'x' || isDir || bits&0o111 != 0 {
		return 0o111
	}
	return 0
}

// Kind names a type of file.
func Kind(mode fs.FileMode, size int64) string {
	switch Letter(mode) {
	case 'd':
		return "directory"
	case 'l':
		return "symbolic link"
	case 'p':
		return "fifo"
	case 's':
		return "socket"
	case 'c':
		return "character special file"
	case 'b':
		return "block special file"
	}
	if size == 0 {
		return "regular empty file"
	}
	return "regular file"
}
