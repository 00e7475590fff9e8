// Package patch writes changes to files in the format that git apply takes.
package patch

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxText is the size above which a file is sent whole, as a binary one is, and never held in memory.
const maxText = 8 << 20

// File is one side of a change: a regular file, or a link whose content is its target.
type File struct {
	Mode fs.FileMode
	Size int64
	// Read hands the content to use, and may be called more than once.
	Read func(use func(io.Reader) error) error
}

func (f *File) gitMode() string {
	switch {
	case f.Mode&fs.ModeSymlink != 0:
		return "120000"
	case f.Mode&0o100 != 0:
		return "100755"
	default:
		return "100644"
	}
}

// Write adds the change of one path. Before is nil for a file that was added, and after for one that was deleted.
// It writes nothing for a change of permissions that git does not track.
func Write(to *bufio.Writer, name string, before, after *File) error {
	if before != nil && after != nil && before.Mode.Type() != after.Mode.Type() {
		if err := Write(to, name, before, nil); err != nil {
			return err
		}
		before = nil
	}
	old, err := inspect(before, "a/"+name)
	if err != nil {
		return err
	}
	changed, err := inspect(after, "b/"+name)
	if err != nil {
		return err
	}

	var modes, sameMode string
	switch {
	case before == nil:
		modes = "new file mode " + after.gitMode() + "\n"
	case after == nil:
		modes = "deleted file mode " + before.gitMode() + "\n"
	case before.gitMode() != after.gitMode():
		modes = "old mode " + before.gitMode() + "\nnew mode " + after.gitMode() + "\n"
	case old.id == changed.id:
		return nil
	default:
		sameMode = " " + after.gitMode()
	}
	fmt.Fprintf(to, "diff --git %s %s\n%s", quote("a/"+name), quote("b/"+name), modes)
	if old.id == changed.id {
		return nil
	}
	fmt.Fprintf(to, "index %x..%x%s\n", old.id, changed.id, sameMode)
	if !old.binary && !changed.binary {
		hunks, err := udiff.ToUnified(old.label, changed.label, old.text, udiff.Lines(old.text, changed.text), udiff.DefaultContextLines)
		to.WriteString(hunks)
		return err
	}
	to.WriteString("GIT binary patch\n")
	if err := writeLiteral(to, after); err != nil {
		return err
	}
	return writeLiteral(to, before) // For git apply --reverse.
}

// side is what a patch says of one File.
type side struct {
	label  string
	id     [sha1.Size]byte
	binary bool
	text   string
}

func inspect(f *File, name string) (side, error) {
	if f == nil {
		return side{label: "/dev/null"}, nil
	}
	s := side{label: quote(name), binary: f.Size > maxText}
	if s.label == name && strings.Contains(name, " ") {
		s.label += "\t" // So that it is clear where the name ends.
	}
	hasher := sha1.New()
	fmt.Fprintf(hasher, "blob %d\x00", f.Size)
	var text bytes.Buffer
	to := io.MultiWriter(hasher, &text)
	if s.binary {
		to = hasher
	}
	err := f.copyTo(to)
	s.id, s.text = [sha1.Size]byte(hasher.Sum(nil)), text.String()
	s.binary = s.binary || strings.ContainsRune(s.text, 0)
	return s, err
}

func (f *File) copyTo(to io.Writer) error {
	return f.Read(func(content io.Reader) error {
		n, err := io.Copy(to, io.LimitReader(content, f.Size+1))
		if err == nil && n != f.Size {
			return errors.New("it changed while it was read; try again when no exec is writing it")
		}
		return err
	})
}

func writeLiteral(to *bufio.Writer, f *File) error {
	lines := &base85Lines{to: to}
	compressed := zlib.NewWriter(lines)
	if f == nil {
		to.WriteString("literal 0\n")
	} else {
		fmt.Fprintf(to, "literal %d\n", f.Size)
		if err := f.copyTo(compressed); err != nil {
			return err
		}
	}
	err := compressed.Close()
	lines.flush()
	to.WriteByte('\n')
	return err
}

// base85Lines writes lines of a letter for the length, and then up to 52 bytes in git's base 85.
type base85Lines struct {
	to   *bufio.Writer
	line [52]byte
	n    int
}

func (b *base85Lines) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(b.line[b.n:], rest)
		if rest, b.n = rest[n:], b.n+n; b.n == len(b.line) {
			b.flush()
		}
	}
	return len(p), nil
}

func (b *base85Lines) flush() {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	if b.n == 0 {
		return
	}
	b.to.WriteByte(digits[9+b.n])
	clear(b.line[b.n:])
	for at := 0; at < b.n; at += 4 {
		var group [5]byte
		value := binary.BigEndian.Uint32(b.line[at:])
		for i := len(group) - 1; i >= 0; i-- {
			group[i], value = digits[value%85], value/85
		}
		b.to.Write(group[:])
	}
	b.to.WriteByte('\n')
	b.n = 0
}

// quote writes a name as C would, if it holds anything that could be misread.
func quote(name string) string {
	var quoted strings.Builder
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			quoted.WriteString(`\` + string(c))
		case c < ' ' || c > '~':
			fmt.Fprintf(&quoted, `\%03o`, c)
		default:
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(name) {
		return name
	}
	return `"` + quoted.String() + `"`
}
