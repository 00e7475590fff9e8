package text

import (
	"bufio"
	"cmp"
	"container/heap"
	"context"
	"io"
	"math"
	"os"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// sorter sorts as much as memory holds at a time, and keeps those runs in a temporary file until it merges them.
type sorter struct {
	*sortOptions
	ctx  context.Context
	call *command.Call
	batch
	key []byte

	spill *confined.File
	ends  []int64
}

func (s *sorter) read(in *command.Input) error {
	return lines.Each(in, *s.delimiter, func(line []byte, _ bool) error {
		s.key = s.appendKey(s.key[:0], line)
		s.add(line, *s.delimiter, s.key)
		if s.size > s.memory {
			return s.spillRun()
		}
		return nil
	})
}

func (s *sorter) spillRun() error {
	if s.spill == nil {
		dir := cmp.Or(s.temporary, s.call.Getenv("TMPDIR"), "/tmp")
		name, files := replace.TempName(dir+"/sort"), s.call.Files()
		file, err := files.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			s.memory = math.MaxInt64 // With nowhere to write, the memory budget may still be enough.
			return nil
		}
		s.spill = file
		if err := files.Unlink(name); err != nil {
			return err
		}
	}
	out := bufio.NewWriterSize(s.spill, 64<<10)
	if err := cmp.Or(s.writeSorted(out), out.Flush()); err != nil {
		return err
	}
	end, err := s.spill.Seek(0, io.SeekCurrent)
	s.ends = append(s.ends, end)
	s.clear()
	return err
}

func (s *sorter) writeSorted(out *bufio.Writer) error {
	items, err := s.sorted(s.ctx, &s.ordering)
	if err != nil {
		return err
	}
	for _, it := range items {
		if s.unique && it.prefix == repeated {
			continue
		}
		if _, err := out.Write(s.record(it)[:it.line+1]); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) finish(out *bufio.Writer) error {
	if s.spill == nil {
		return s.writeSorted(out)
	}
	if err := s.spillRun(); err != nil {
		return err
	}
	var readers []*lines.Reader
	var start int64
	for _, end := range s.ends {
		readers = append(readers, lines.NewReader(io.NewSectionReader(s.spill, start, end-start), *s.delimiter))
		start = end
	}
	return s.mergeRuns(s.ctx, readers, out)
}

func (s *sorter) close() {
	if s.spill != nil {
		_ = s.spill.Close() // It has no name, and all that it held has been read.
	}
}

// run is a sorted input of a merge, with its next line.
type run struct {
	keyedLine
	reader *lines.Reader
	rank   int
}

type runHeap struct {
	*ordering
	runs []*run
}

func (h *runHeap) Len() int      { return len(h.runs) }
func (h *runHeap) Swap(i, j int) { h.runs[i], h.runs[j] = h.runs[j], h.runs[i] }
func (h *runHeap) Push(r any)    { h.runs = append(h.runs, r.(*run)) }

func (h *runHeap) Pop() any {
	h.runs = slices.Delete(h.runs, len(h.runs)-1, len(h.runs))
	return nil
}

func (h *runHeap) Less(i, j int) bool {
	a, b := h.runs[i], h.runs[j]
	return cmp.Or(h.compare(&a.keyedLine, &b.keyedLine), a.rank-b.rank) < 0
}

func (o *sortOptions) mergeRuns(ctx context.Context, readers []*lines.Reader, out *bufio.Writer) error {
	h := &runHeap{ordering: &o.ordering}
	for rank, reader := range readers {
		if line, ok := reader.Next(); ok {
			r := &run{reader: reader, rank: rank}
			o.load(&r.keyedLine, line)
			heap.Push(h, r)
		}
	}
	var previous keyedLine
	for count := 0; h.Len() > 0; count++ {
		if count%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		least := h.runs[0]
		if count == 0 || !o.unique || o.compare(&previous, &least.keyedLine) != 0 {
			out.Write(least.line)
			if err := out.WriteByte(*o.delimiter); err != nil {
				return err
			}
		}
		previous, least.keyedLine = least.keyedLine, previous
		if line, ok := least.reader.Next(); ok {
			o.load(&least.keyedLine, line)
			heap.Fix(h, 0)
		} else {
			heap.Pop(h)
		}
	}
	return firstErr(readers)
}
