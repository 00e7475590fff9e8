package text

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var cut = command.Command{Name: "cut", Summary: "print chosen parts of each line", Usage: filesUsage, Run: runCut}

// span is a run of fields or bytes, counted from zero, without its end.
type span struct{ start, end int }

type cutter struct {
	out                  *bufio.Writer
	spans                []span
	separator, delimiter byte
	joiner               string
	onlyDelimited        bool
}

func runCut(ctx context.Context, call *command.Call) error {
	c := cutter{out: call.Stdout, separator: '\t'}
	var byteLists, fieldLists, separators, joiners []string
	var complement bool
	flags := call.Flags()
	flags.Strings(&byteLists, "-b --bytes=LIST", "print these bytes")
	flags.Strings(&byteLists, "-c --characters=LIST", "the same as -b")
	flags.Strings(&separators, "-d --delimiter=BYTE", "what parts the fields (default tab)")
	flags.Strings(&fieldLists, "-f --fields=LIST", "print these fields")
	flags.Accept("-n", "no effect")
	flags.Bool(&complement, "--complement", "print all but what the list names")
	flags.Bool(&c.onlyDelimited, "-s --only-delimited", "leave out lines that have no delimiter")
	flags.Strings(&joiners, "--output-delimiter=TEXT", "put TEXT between the parts")
	delimiter := declareZero(flags)
	flags.Notes = "A LIST is N, N-, -M or N-M, or several of them with commas between. Counting starts at 1."
	names, err := flags.Parse()
	lists, byField := append(byteLists, fieldLists...), len(fieldLists) > 0
	switch {
	case err != nil:
		return err
	case len(lists) == 0:
		return call.UsageErrorf("you must specify a list of bytes, characters, or fields")
	case len(lists) > 1:
		return call.UsageErrorf("only one list may be specified")
	case !byField && len(separators) > 0:
		return call.UsageErrorf("an input delimiter may be specified only when operating on fields")
	case !byField && c.onlyDelimited:
		return call.UsageErrorf("suppressing non-delimited lines makes sense\n\tonly when operating on fields")
	}
	for _, separator := range separators {
		if len(separator) > 1 {
			return call.UsageErrorf("the delimiter must be a single character")
		}
		c.separator = (separator + "\x00")[0]
	}
	if c.spans, err = parseSpans(call, lists[0], byField); err != nil {
		return err
	}
	if complement {
		c.spans = gaps(c.spans)
	}
	use := c.cutBytes
	c.delimiter = *delimiter
	if byField {
		use, c.joiner = c.cutFields, string([]byte{c.separator})
	}
	for _, joiner := range joiners {
		c.joiner = cmp.Or(joiner, "\x00")
	}
	if byField && c.separator == c.delimiter {
		// The whole input is then one line, and its lines are the fields.
		return call.EachInput(ctx, names, func(in *command.Input) error {
			var all bytes.Buffer
			_, err := all.ReadFrom(in)
			return cmp.Or(err, use(bytes.TrimSuffix(all.Bytes(), []byte{c.delimiter}), true))
		})
	}
	return eachLine(ctx, call, names, c.delimiter, use)
}

func parseSpans(call *command.Call, list string, byField bool) ([]span, error) {
	counted, item := "byte/character positions", "byte/character position"
	if byField {
		counted, item = "fields", "field value"
	}
	var spans []span
	for part := range strings.SplitSeq(strings.ReplaceAll(list, " ", ","), ",") {
		low, high, isRange := strings.Cut(part, "-")
		if !isRange {
			high = low
		}
		first, lowErr := strconv.Atoi(cmp.Or(low, "1"))
		last, highErr := strconv.Atoi(cmp.Or(high, strconv.Itoa(math.MaxInt)))
		switch {
		case part == "-":
			return nil, call.UsageErrorf("invalid range with no endpoint: -")
		case lowErr != nil || highErr != nil:
			return nil, call.UsageErrorf("invalid %s %s", item, quote.Curly(strings.TrimLeft(part, "0123456789-")))
		case first == 0 || part == "":
			return nil, call.UsageErrorf("%s are numbered from 1", counted)
		case last < first:
			return nil, call.UsageErrorf("invalid decreasing range")
		}
		spans = append(spans, span{first - 1, last})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		if last := &merged[len(merged)-1]; s.start < last.end {
			last.end = max(last.end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged, nil
}

func gaps(spans []span) (between []span) {
	start := 0
	for _, s := range append(spans, span{math.MaxInt, math.MaxInt}) {
		if start < s.start {
			between = append(between, span{start, s.start})
		}
		start = s.end
	}
	return between
}

func (c *cutter) cutBytes(line []byte, _ bool) error {
	for i, s := range c.spans {
		if s.start >= len(line) {
			break
		}
		if i > 0 {
			c.out.WriteString(c.joiner)
		}
		c.out.Write(line[s.start:min(s.end, len(line))])
	}
	return c.out.WriteByte(c.delimiter)
}

func (c *cutter) cutFields(line []byte, _ bool) error {
	end := bytes.IndexByte(line, c.separator)
	if end < 0 {
		if !c.onlyDelimited {
			writeLine(c.out, line, c.delimiter)
		}
		return nil
	}
	kept, joiner := c.out.AvailableBuffer(), ""
	for field, spans := 0, c.spans; len(spans) > 0; field++ {
		if field >= spans[0].start {
			kept, joiner = append(append(kept, joiner...), line[:end]...), c.joiner
			if field+1 == spans[0].end {
				spans = spans[1:]
			}
		}
		if end == len(line) || len(spans) == 0 {
			break
		}
		line = line[end+1:]
		if end = bytes.IndexByte(line, c.separator); end < 0 {
			end = len(line)
		}
	}
	_, err := c.out.Write(append(kept, c.delimiter))
	return err
}
