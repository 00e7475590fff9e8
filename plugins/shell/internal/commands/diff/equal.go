package diff

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

const pieceSize = 64 << 10

var pieceBuffers = sync.Pool{New: func() any { return new([2][pieceSize]byte) }}

// sameBytes compares regular files a piece at a time, since most that are compared are equal and need not be held.
func sameBytes(ctx context.Context, a, b io.ReaderAt) (bool, error) {
	buffers := pieceBuffers.Get().(*[2][pieceSize]byte)
	defer pieceBuffers.Put(buffers)
	for offset := int64(0); ctx.Err() == nil; offset += pieceSize {
		var pieces [2][]byte
		for i, file := range [...]io.ReaderAt{a, b} {
			n, err := file.ReadAt(buffers[i][:], offset)
			pieces[i] = buffers[i][:n]
			if err != nil && err != io.EOF {
				return false, err
			}
		}
		if same := bytes.Equal(pieces[0], pieces[1]); !same || len(pieces[0]) < pieceSize {
			return same, nil
		}
	}
	return false, ctx.Err()
}

// findEqual marks, on several cores, the pairs of which there is nothing to say. The others are looked at again, so it
// can pass over any failure.
func (d *differ) findEqual(pairs [][2]side) []bool {
	const maxWorkers, pairsPerWorker = 4, 4
	equal, files := make([]bool, len(pairs)), d.call.Files()
	if d.reportSame || d.showsEverything() {
		return equal
	}
	var taken atomic.Int64
	work := func() {
		for i := taken.Add(1) - 1; i < int64(len(pairs)); i = taken.Add(1) - 1 {
			equal[i] = areEqualFiles(d.ctx, files, pairs[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.NumCPU(), maxWorkers, len(pairs)/pairsPerWorker) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return equal
}

func areEqualFiles(ctx context.Context, files *confined.FS, pair [2]side) bool {
	var opened [2]*confined.File
	for i, s := range pair {
		if s.absent || !s.mode.IsRegular() {
			return false
		}
		file, err := files.Open(s.path)
		if err != nil {
			return false
		}
		defer file.Close()
		opened[i] = file
	}
	same, _ := sameBytes(ctx, opened[0], opened[1])
	return same
}
