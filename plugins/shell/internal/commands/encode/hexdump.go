package encode

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/numfmt"
)

var hexdump = command.Command{
	Name: "hexdump", Summary: "dump bytes in hexadecimal or by a format", Usage: filesUsage, Run: runHexdump,
}

// conversion is text, and then one of printf's conversions unless its verb is zero.
type conversion struct {
	text string
	spec numfmt.Spec
	// special is what follows an underscore: a or A for an offset, c for an escaped byte, p for a printable one.
	special byte
	size    int
}

// unit is conversions that are applied some number of times.
type unit struct {
	times       int
	counted     bool
	conversions []conversion
}

func (u *unit) size() (n int) {
	for _, c := range u.conversions {
		n += c.size
	}
	return n
}

func (u *unit) isFinal() bool {
	return slices.ContainsFunc(u.conversions, func(c conversion) bool { return c.special == 'A' })
}

type formatDumper struct {
	window
	out *bufio.Writer
	// formats are each applied to the whole of every row.
	formats [][]unit
}

func runHexdump(ctx context.Context, call *command.Call) error {
	d := &formatDumper{window: wholeInput(), out: call.Stdout}
	layout := func(fields string) func(string) error {
		return func(string) error {
			return cmp.Or(d.addFormat(`"%07.7_Ax\n"`), d.addFormat(`"%07.7_ax " `+fields+` "\n"`))
		}
	}
	flags := call.Flags()
	flags.Func("-b --one-byte-octal", "show bytes in octal", layout(`16/1 "%03o "`))
	flags.Func("-c --one-byte-char", "show bytes as characters", layout(`16/1 "%3_c "`))
	flags.Func("-C --canonical", "show bytes in hexadecimal, beside their text", func(string) error {
		return cmp.Or(d.addFormat(`"%08.8_Ax\n"`), d.addFormat(`"%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x "`),
			d.addFormat(`"  |" 16/1 "%_p" "|\n"`))
	})
	flags.Func("-d --two-bytes-decimal", "show pairs of bytes in decimal", layout(`8/2 "  %05u "`))
	flags.Func("-o --two-bytes-octal", "show them in octal", layout(`8/2 " %06o "`))
	flags.Func("-x --two-bytes-hex", "show them in hexadecimal", layout(`8/2 "   %04x "`))
	flags.Func("-e --format=FORMAT", `units such as 16/1 "%02x": times, bytes and a format`, d.addFormat)
	flags.Func("-n --length=N", "dump at most N bytes", count(&d.length))
	flags.Func("-s --skip=N", "pass over N bytes first", count(&d.skip))
	flags.Bool(&d.repeats, "-v --no-squeezing", "don't put * for repeated rows")
	names, err := flags.Parse()
	if err == nil && len(d.formats) == 0 {
		err = layout(`8/2 "%04x "`)("")
	}
	if err != nil {
		return err
	}
	width := d.settleWidth()
	if width == 0 || width > maxRowLength {
		return fmt.Errorf("the formats must take between 1 and %d bytes", maxRowLength)
	}
	end, err := d.rows(ctx, call, names, width, d.print)
	var final unit
	for _, u := range slices.Concat(d.formats...) {
		if u.isFinal() && end > 0 {
			final = u
		}
	}
	for _, c := range final.conversions {
		d.out.Write(c.apply([]byte(c.text), end, nil))
	}
	return err
}

func (d *formatDumper) addFormat(format string) error {
	var units []unit
	for rest := strings.TrimSpace(format); rest != ""; rest = strings.TrimSpace(rest) {
		counts, quoted, _ := strings.Cut(rest, `"`)
		length := strings.Index(strings.NewReplacer(`\\`, "..", `\"`, "..").Replace(quoted), `"`)
		timesText, sizeText, _ := strings.Cut(strings.ReplaceAll(counts, " ", ""), "/")
		times, timesErr := strconv.ParseUint(cmp.Or(timesText, "1"), 10, 20)
		size, sizeErr := strconv.ParseUint(cmp.Or(sizeText, "0"), 10, 20)
		conversions, ok := parseConversions(quoted[:max(length, 0)], int(size))
		if length < 0 || timesErr != nil || sizeErr != nil || !ok {
			return fmt.Errorf("bad format {%s}", format)
		}
		units, rest = append(units, unit{int(times), timesText != "", conversions}), quoted[length+1:]
	}
	d.formats = append(d.formats, units)
	return nil
}

func parseConversions(format string, size int) (conversions []conversion, ok bool) {
	const maxWidth = 1 << 10
	decoded, _ := escape.Format.Append(nil, format)
	for rest, more := string(decoded), true; more; {
		var c conversion
		if c.text, rest, more = strings.Cut(rest, "%"); more {
			var length int
			c.spec, length = numfmt.Parse(rest, func() int { return 0 })
			if rest = rest[length:]; c.spec.Verb == '_' && rest != "" {
				c.special, c.spec.Verb, rest = rest[0], 's', rest[1:]
			}
			switch {
			case c.special|0x20 == 'a' && strings.IndexAny(rest, "dox") == 0:
				c.spec.Verb, rest = rest[0], rest[1:]
			case c.special == 'c' || c.special == 'p' || c.spec.Verb == 'c':
				c.size = 1
			case strings.IndexByte("diouxX", c.spec.Verb) >= 0 && size <= 8:
				c.size = cmp.Or(size, 4)
			case c.special == 0 && c.spec.Verb == 's' && size > 0:
				c.size = size
			default:
				return nil, false
			}
		}
		conversions = append(conversions, c)
		if max(c.spec.Width, c.spec.Precision) > maxWidth {
			return nil, false
		}
	}
	return conversions, true
}

// settleWidth returns the bytes that the hungriest format takes. The others repeat their last unit to match it.
func (d *formatDumper) settleWidth() (width int) {
	sizes := make([]int, len(d.formats))
	for i, units := range d.formats {
		for _, u := range units {
			sizes[i] += u.times * u.size()
		}
		width = max(width, sizes[i])
	}
	for i, units := range d.formats {
		if last := len(units) - 1; last >= 0 && !units[last].counted && units[last].size() > 0 {
			units[last].times += (width - sizes[i]) / units[last].size()
		}
	}
	return width
}

func (d *formatDumper) print(offset int64, row []byte) {
	for _, units := range d.formats {
		at := 0
		for _, u := range units {
			if u.isFinal() {
				break
			}
			for left := u.times; left > 0; left-- {
				line := d.out.AvailableBuffer()
				for i := range u.conversions {
					c := &u.conversions[i]
					line = append(line, c.text...)
					if at < len(row) {
						line = c.apply(line, offset+int64(at), row[at:])
					} else {
						line = appendPadded(line, nil, c.spec.Width, ' ')
					}
					at += c.size
				}
				// The last of several rounds drops the space that would part it from the next.
				if tail := u.conversions[len(u.conversions)-1].text; left == 1 && u.times > 1 && tail != "" &&
					chars.IsSpace(tail[len(tail)-1]) {
					line = line[:len(line)-1]
				}
				d.out.Write(line)
			}
		}
	}
}

func (c *conversion) apply(line []byte, offset int64, data []byte) []byte {
	switch verb := c.spec.Verb; {
	case verb == 0 || c.size > 0 && len(data) == 0:
		return line
	case c.size == 0:
		return c.spec.AppendInt(line, offset)
	case c.special == 'c':
		return c.spec.AppendString(line, string(appendEscaped(nil, data[0])))
	case c.special == 'p':
		return c.spec.AppendString(line, string(appendVisible(nil, data[:1])))
	case verb == 'c':
		return c.spec.AppendString(line, string(data[:1]))
	case verb == 's':
		text, _, _ := bytes.Cut(data[:min(c.size, len(data))], []byte{0})
		return c.spec.AppendString(line, string(text))
	case verb == 'd' || verb == 'i':
		return c.spec.AppendInt(line, signed(word(data, c.size, false), c.size))
	}
	return c.spec.AppendInt(line, int64(word(data, c.size, false)))
}
