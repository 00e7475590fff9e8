package text

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"io/fs"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var wc = command.Command{Name: "wc", Summary: "count lines, words and bytes", Usage: filesUsage, Run: runWc}

// The counts, in the order in which they are printed.
const (
	countLines = iota
	countWords
	countChars
	countBytes
	countLongest
	countKinds
)

type counter struct {
	wanted [countKinds]bool
	utf8   bool

	name             string
	streamed         bool
	openErr, readErr error
	counts           [countKinds]int64
	inWord           bool
	column           int64
}

func runWc(ctx context.Context, call *command.Call) error {
	var wanted [countKinds]bool
	var list string
	flags := call.Flags()
	flags.Bool(&wanted[countBytes], "-c --bytes", "count bytes")
	flags.Bool(&wanted[countChars], "-m --chars", "count characters")
	flags.Bool(&wanted[countLines], "-l --lines", "count newlines")
	flags.Bool(&wanted[countLongest], "-L --max-line-length", "find the width of the widest line")
	flags.Bool(&wanted[countWords], "-w --words", "count words")
	flags.String(&list, "--files0-from=FILE", "read NUL-terminated file names from FILE")
	names, err := flags.Parse()
	if err == nil {
		names, err = namesFrom(ctx, call, list, names)
	}
	if err != nil {
		return err
	}
	if wanted == [countKinds]bool{} {
		wanted[countLines], wanted[countWords], wanted[countBytes] = true, true, true
	}
	results, err := countAll(ctx, call, names, counter{wanted: wanted, utf8: call.UTF8()})
	if err == nil {
		printCounts(call, results, list == "-")
	}
	return err
}

// countAll returns a counter for each input. Printing waits for them all, because their sizes set the width.
func countAll(ctx context.Context, call *command.Call, names []string, blank counter) (results []counter, err error) {
	err = call.EachInputOr(ctx, names, func(in *command.Input) error {
		c := blank
		c.streamed = !in.Seekable()
		if len(names) > 0 {
			c.name = in.Name
		}
		c.readErr = c.read(in)
		results = append(results, c)
		return call.Stopped(ctx)
	}, func(name string, err *fs.PathError) {
		results = append(results, counter{wanted: blank.wanted, name: name, openErr: err})
	})
	return results, err
}

func printCounts(call *command.Call, results []counter, narrow bool) {
	const unknownWidth = 7
	total, width, stored := counter{wanted: results[0].wanted, name: "total"}, 1, int64(0)
	for _, c := range results {
		for kind, n := range c.counts[:countLongest] {
			total.counts[kind] += n
		}
		total.counts[countLongest] = max(total.counts[countLongest], c.counts[countLongest])
		if c.streamed || c.readErr != nil {
			width = unknownWidth
		} else {
			stored += c.counts[countBytes]
		}
	}
	width = max(width, len(strconv.FormatInt(stored, 10)))
	if narrow || len(results) == 1 && total.kinds() == 1 {
		width = 1
	}
	for _, c := range results {
		if err := cmp.Or(c.openErr, c.readErr); err != nil {
			call.Failf("%s: %s", quote.IfNeeded(c.name), command.Reason(err))
		}
		if c.openErr == nil {
			c.print(call, width)
		}
	}
	if len(results) > 1 {
		total.print(call, width)
	}
}

func (c *counter) kinds() (n int) {
	for _, wanted := range c.wanted {
		if wanted {
			n++
		}
	}
	return n
}

func (c *counter) print(call *command.Call, width int) {
	left, name := c.kinds(), c.name
	for kind, wanted := range c.wanted {
		if !wanted {
			continue
		}
		if left--; left == 0 && name == "" {
			writeCount(call.Stdout, c.counts[kind], width, '\n')
			return
		}
		writeCount(call.Stdout, c.counts[kind], width, ' ')
	}
	if strings.Contains(name, "\n") {
		name = quote.Always(name)
	}
	call.Stdout.WriteString(name)
	call.Stdout.WriteByte('\n')
}

func (c *counter) read(in *command.Input) error {
	if c.wanted == [countKinds]bool{countBytes: true} {
		if file, info := in.Regular(); file != nil {
			start, err := file.Seek(0, io.SeekCurrent)
			c.counts[countBytes] = max(info.Size()-start, 0)
			if err == nil {
				_, err = file.Seek(0, io.SeekEnd)
			}
			return err
		}
	}
	reader := lines.NewReader(in, '\n')
	defer reader.Release()
	for more := true; more; {
		more = reader.Fill()
		chunk := reader.Buffered()
		if c.wanted[countWords] || c.wanted[countChars] || c.wanted[countLongest] {
			chunk = chunk[:c.scan(chunk, more)]
		}
		c.counts[countBytes] += int64(len(chunk))
		c.counts[countLines] += int64(bytes.Count(chunk, []byte{'\n'}))
		reader.Discard(len(chunk))
	}
	return reader.Err()
}

// scan counts characters and words, and returns how far it got. If more is to come, it stops before half a character.
func (c *counter) scan(chunk []byte, more bool) (at int) {
	for at < len(chunk) {
		if !c.wanted[countLongest] {
			if at += c.scanPlain(chunk[at:]); at == len(chunk) {
				break
			}
		}
		r, size := rune(chunk[at]), 1
		if r >= utf8.RuneSelf && c.utf8 {
			if more && !utf8.FullRune(chunk[at:]) {
				break
			}
			r, size = utf8.DecodeRune(chunk[at:])
		}
		at += size
		if r < utf8.RuneSelf || size > 1 {
			c.add(r)
		} else if !c.utf8 {
			c.counts[countChars]++
		}
	}
	return at
}

// scanPlain takes eight bytes at a time, for as long as they are all printable ASCII or white space.
func (c *counter) scanPlain(chunk []byte) (at int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var words int
	var before uint64
	if c.inWord {
		before = 0x80
	}
	for ; at+8 <= len(chunk); at += 8 {
		x := binary.LittleEndian.Uint64(chunk[at:])
		// Adding 0x80-n to an ASCII byte sets its top bit if it is at least n.
		tabToReturn := (x + (0x80-'\t')*ones) &^ (x + (0x80-'\r'-1)*ones)
		if (x|(x+ones)|^(x+(0x80-' ')*ones|tabToReturn))&highs != 0 {
			break
		}
		ink := (x + (0x80-'!')*ones) & highs
		words += bits.OnesCount64(ink &^ (ink<<8 | before))
		before = ink >> 56
	}
	c.inWord = before != 0
	c.counts[countWords] += int64(words)
	c.counts[countChars] += int64(at)
	return at
}

func (c *counter) add(r rune) {
	c.counts[countChars]++
	switch r {
	case '\n', '\r', '\f':
		c.column = 0
	case '\t':
		c.column += 8 - c.column%8
	default:
		c.column += int64(chars.RuneWidth(r))
	}
	c.counts[countLongest] = max(c.counts[countLongest], c.column)
	if unicode.IsSpace(r) {
		c.inWord = false
	} else if !c.inWord && !unicode.IsControl(r) {
		c.inWord = true
		c.counts[countWords]++
	}
}
