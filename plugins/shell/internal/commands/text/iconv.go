package text

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

var iconv = command.Command{
	Name: "iconv", Summary: "convert text from one encoding to another", Usage: filesUsage, Run: runIconv,
}

type converter struct {
	from, to             charset
	skips, transliterate bool

	decoder, encoder transform.Transformer
	// mark is the byte-order mark that is still to be written.
	mark []byte
	// replacement is how the source spells U+FFFD, which decoders also give for what they can't read.
	replacement      []byte
	decoded, pending []byte
}

func runIconv(ctx context.Context, call *command.Call) error {
	c := &converter{}
	from, to, output, list := "UTF-8", "UTF-8", "", false
	flags := call.Flags()
	flags.String(&from, "-f --from-code=NAME", "the encoding of the input (default UTF-8)")
	flags.String(&to, "-t --to-code=NAME", "that of the output; add //TRANSLIT to approximate, //IGNORE for -c")
	flags.Bool(&c.skips, "-c", "leave out what can't be converted")
	flags.Bool(&list, "-l --list", "list the encodings")
	flags.String(&output, "-o --output=FILE", "write to FILE")
	flags.Accept("-s --silent", "print no warnings")
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	if list {
		for _, set := range charsets() {
			call.Stdout.WriteString(strings.ReplaceAll(set.names, " ", "//\n") + "//\n")
		}
		return nil
	}
	from, _, _ = strings.Cut(from, "//")
	to, suffix, _ := strings.Cut(to, "//")
	suffix = strings.ToUpper(suffix)
	c.skips, c.transliterate = c.skips || strings.Contains(suffix, "IGNORE"), strings.Contains(suffix, "TRANSLIT")
	if c.from = findCharset(from); c.from.Encoding == nil {
		return fmt.Errorf("conversion from `%s' is not supported", from)
	}
	if c.to = findCharset(to); c.to.Encoding == nil {
		return fmt.Errorf("conversion to `%s' is not supported", to)
	}
	c.encoder = c.to.NewEncoder()
	if c.to.swapped != nil {
		c.mark, _ = c.to.NewEncoder().Bytes([]byte("\ufeff"))
	}
	if len(names) == 0 {
		names = []string{"-"}
	}
	return replace.Buffered(call, output, func(out *bufio.Writer) error {
		for _, name := range names {
			in, err := call.Open(ctx, name)
			if err != nil {
				return fmt.Errorf("cannot open input file `%s': %s", name, command.Reason(err))
			}
			err = c.convert(in, out)
			in.Close()
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// start chooses the decoder, and returns the length of any byte-order mark that it went by.
func (c *converter) start(head []byte) (skip int) {
	source := c.from.Encoding
	for _, candidate := range []encoding.Encoding{c.from.Encoding, c.from.swapped} {
		if c.from.swapped != nil {
			if mark, _ := candidate.NewEncoder().Bytes([]byte("\ufeff")); bytes.HasPrefix(head, mark) {
				source, skip = candidate, len(mark)
			}
		}
	}
	c.decoder = source.NewDecoder()
	c.replacement, _ = source.NewEncoder().Bytes([]byte("\ufffd")) // It is nil where the source has no such character.
	return skip
}

func (c *converter) convert(in *command.Input, out *bufio.Writer) error {
	reader := lines.NewReader(in, 0)
	defer reader.Release()
	for len(reader.Buffered()) < utf8.UTFMax && reader.Fill() { //nolint:revive // Fill does the work.
	}
	position := c.start(reader.Buffered())
	reader.Discard(position)
	for more := true; more; more = reader.Fill() {
		n, ok := c.convertChunk(reader.Buffered())
		if len(c.pending) > 0 {
			out.Write(c.mark)
			out.Write(c.pending)
			c.mark, c.pending = nil, c.pending[:0]
		}
		reader.Discard(n)
		position += n
		if !ok {
			return fmt.Errorf("illegal input sequence at position %d", position)
		}
	}
	if reader.Err() == nil && len(reader.Buffered()) > 0 {
		return errors.New("incomplete character or shift sequence at end of buffer")
	}
	return reader.Err()
}

// convertChunk returns how far it got, and false if that is at something it can't convert.
func (c *converter) convertChunk(chunk []byte) (at int, ok bool) {
	// Most text has nothing that needs a closer look, and goes through in one piece.
	c.decoded = slices.Grow(c.decoded[:0], 3*len(chunk))[:3*len(chunk)]
	n, size, _ := c.decoder.Transform(c.decoded, chunk, false)
	if text := c.decoded[:n]; (!c.from.ascii || n == size) && !bytes.Contains(text, []byte("\ufffd")) && c.put(text) {
		at = size
	}
	char := make([]byte, 4*utf8.UTFMax)
	for at < len(chunk) {
		if chunk[at] < utf8.RuneSelf && !c.from.wide && !c.to.wide {
			c.pending, at = append(c.pending, chunk[at]), at+1
			continue
		}
		// The decoder is offered one byte more at a time, so that it yields one character.
		n, size := 0, 0
		for end := at + 1; size == 0; end++ {
			if end > len(chunk) {
				return at, true
			}
			n, size, _ = c.decoder.Transform(char, chunk[at:end], false)
		}
		r, length := utf8.DecodeRune(char[:n])
		valid := r != utf8.RuneError || bytes.Equal(chunk[at:at+size], c.replacement)
		if c.from.ascii || !valid && !c.from.wide {
			valid, size = false, 1
		}
		if (!valid || !c.put(char[:n]) && (!c.transliterate || !c.putNearest(char[:length]))) && !c.skips {
			return at, false
		}
		at += size
	}
	return at, true
}

func (c *converter) put(text []byte) bool {
	if c.to.ascii && len(text) != utf8.RuneCount(text) {
		return false
	}
	longer, _, err := transform.Append(c.encoder, c.pending, text)
	if err == nil {
		c.pending = longer
	}
	return err == nil
}

// putNearest writes a character as a look-alike, or without its accents, or else as a question mark.
func (c *converter) putNearest(char []byte) bool {
	for _, pair := range [...]string{
		"‘'", "’'", "‚,", `“"`, `”"`, "„,,", "–-", "—--", "−-", "‐-", "«<<", "»>>", "•o", "·.", "×x", "→->", "←<-",
		"≤<=", "≥>=", "≠!=", "©(C)", "®(R)", "™(TM)", "€EUR", "£GBP", "¥JPY", "ßss", "æae", "ÆAE", "œoe", "ŒOE",
		"øo", "ØO", "łl", "ŁL", "đd", "ĐD", "ðd", "ÐD", "þth", "ÞTH", "ıi", "µu", "\ufeff", "\u200b",
	} {
		if nearest, found := strings.CutPrefix(pair, string(char)); found {
			return c.put([]byte(nearest))
		}
	}
	bare := bytes.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.Bytes(char))
	return c.put(bare) || c.put([]byte("?"))
}
