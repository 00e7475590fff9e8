package search

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

const byteOrderMark = "\ufeff"

// scanner searches one file after another, a block of lines at a time. It is for one goroutine.
type scanner struct {
	*query
	ctx     context.Context
	re      *regex.Regexp
	reader  *lines.Reader
	out     *output
	scratch []byte
	progress
}

// progress is the state of the search of one file. Places are offsets in the block at hand.
type progress struct {
	target
	// base is the offset of the block in the file.
	base int64
	// newlines is how many lines come before the place counted.
	newlines, counted int
	// printed is where the last line that was printed ends, and owed how many lines of context are to follow it.
	printed, owed     int
	started           bool
	selected, matches int
	// resume is the offset in the file after the last line that was selected.
	resume int64
	// nul is the offset of the first NUL, or -1. withheld is set once a line was not printed for being binary.
	nul            int64
	withheld, done bool
}

func newScanner(ctx context.Context, q *query, out *output) (*scanner, error) {
	re, err := regex.Compile(ctx, q.pattern, q.options)
	if err != nil {
		return nil, err
	}
	return &scanner{query: q, ctx: ctx, re: re, reader: lines.NewReader(nil, q.delimiter), out: out}, nil
}

func (s *scanner) release() {
	s.re.Release()
	s.reader.Release()
}

func (s *scanner) scan(source io.Reader, t target) error {
	s.progress = progress{target: t, nul: -1, done: s.limit == 0}
	s.reader.Reset(source)
	if s.passThrough {
		s.owed = s.after
	}
	for from, seen, more := 0, 0, true; more && !s.done; {
		more = s.reader.Fill()
		if s.ripgrep && s.base == 0 && seen == 0 && bytes.HasPrefix(s.reader.Buffered(), []byte(byteOrderMark)) {
			s.reader.Discard(len(byteOrderMark))
		}
		text := s.reader.Buffered()
		if err := cmp.Or(s.reader.Err(), s.re.Err(), s.ctx.Err(), s.out.err); err != nil {
			return err
		}
		fresh := text[seen:]
		s.checkBinary(fresh, seen)
		if s.done {
			break
		}
		seen = len(text)
		if more {
			if s.spansLines || bytes.IndexByte(fresh, s.delimiter) < 0 {
				continue
			}
			text = text[:bytes.LastIndexByte(text, s.delimiter)+1]
		}
		s.block(text, from)
		s.out.pass()
		if more && !s.done {
			dropped := s.drop(text)
			from, seen = len(text)-dropped, seen-dropped
		}
	}
	return s.re.Err()
}

func (s *scanner) checkBinary(fresh []byte, at int) {
	if s.binary == binaryAsText || s.delimiter == 0 {
		return
	}
	i := bytes.IndexByte(fresh, 0)
	if i < 0 {
		return
	}
	if s.nul < 0 {
		s.nul = s.base + int64(at+i)
	}
	if s.binary == binarySkip && (!s.ripgrep || s.found) {
		s.done = true
	} else if !s.spansLines {
		// NULs end lines, so that a sparse file is not one line of gigabytes.
		for j, c := range fresh[i:] {
			if c == 0 {
				fresh[i+j] = s.delimiter
			}
		}
	}
}

// drop discards a block, but for the lines that may be needed as context, and returns how much that was.
func (s *scanner) drop(text []byte) int {
	n := s.linesBefore(text, len(text))
	if s.numbers {
		s.lineNumber(text, n)
	}
	s.reader.Discard(n)
	s.base, s.counted, s.printed = s.base+int64(n), 0, max(s.printed-n, -1)
	return n
}

// linesBefore returns where the context of the line at start begins.
func (s *scanner) linesBefore(text []byte, start int) int {
	for n := s.before; n > 0 && start > max(s.printed, 0); n-- {
		start = bytes.LastIndexByte(text[:start-1], s.delimiter) + 1
	}
	return start
}

func (s *scanner) lineNumber(text []byte, at int) int {
	s.newlines += bytes.Count(text[s.counted:at], []byte{s.delimiter})
	s.counted = at
	return s.newlines + 1
}

func (s *scanner) lineEnd(text []byte, at int) int {
	if i := bytes.IndexByte(text[at:], s.delimiter); i >= 0 {
		return at + i
	}
	return len(text)
}

func (s *scanner) block(text []byte, at int) {
	wanted := func() bool { return s.selected < s.limit && !s.done && s.re.Err() == nil }
	for at < len(text) && wanted() {
		start, end := s.findLines(text, at)
		for s.invert && at < start && wanted() {
			lineEnd := s.lineEnd(text, at)
			s.selectLines(text, at, lineEnd)
			at = lineEnd + 1
		}
		if !s.invert && start < len(text) {
			s.selectLines(text, start, end)
		}
		at = end + 1
	}
	s.printOwed(text, len(text))
	s.done = s.done || s.selected >= s.limit && s.owed == 0
}

// findLines returns the bounds of the next line that matches, or the length of the text if there is none.
func (s *scanner) findLines(text []byte, at int) (start, end int) {
	switch {
	case s.options.Lines:
		if start, end = s.re.FindLine(text[at:]); start >= 0 {
			return at + start, at + end
		}
	case s.spansLines:
		if start, end = s.re.Find(text, at); start >= 0 {
			return at + bytes.LastIndexByte(text[at:start], s.delimiter) + 1, s.lineEnd(text, max(start, end-1))
		}
	default:
		for ; at < len(text); at = end + 1 {
			if end = s.lineEnd(text, at); s.re.Match(text[at:end]) {
				return at, end
			}
		}
	}
	return len(text), len(text)
}

func (s *scanner) selectLines(text []byte, start, end int) {
	s.selected++
	s.resume = s.base + int64(min(end+1, len(text)))
	switch {
	case s.report == reportCount:
	case s.report == reportMatchCount:
		for range s.matchesIn(text, start, end) {
			s.matches++
		}
	case s.report != reportLines:
		s.done = true
	case s.nul >= 0:
		s.withheld, s.done = true, true
	default:
		s.printOwed(text, start)
		first := s.linesBefore(text, start)
		s.startGroup(first)
		for first < start {
			lineEnd := s.lineEnd(text, first)
			s.print(text, first, lineEnd, '-')
			first = lineEnd + 1
		}
		s.print(text, start, end, ':')
		s.owed = s.after
	}
}

func (s *scanner) printOwed(text []byte, limit int) {
	for ; s.owed > 0 && s.printed < limit && s.nul < 0; s.owed-- {
		s.startGroup(s.printed)
		s.print(text, s.printed, s.lineEnd(text, s.printed), '-')
	}
}
