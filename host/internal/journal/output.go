package journal

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// Output is kept as frames, in the order printed: four bytes of length, whose top bit says standard error, and the
// data. An offset counts the data of both streams. The output of a short exec goes into its record. The rest goes to
// segment files, each named for the offset that it starts at, of which the oldest are removed.
const (
	frameHeader = 4
	stderrBit   = 1 << 31
	maxInline   = 32 << 10
	// segments is how many parts the kept output is divided into.
	segments = 4
)

// Output records what one exec prints. It is safe for concurrent use. If the disk fails it drops the output, and
// readers are told that it was pruned.
type Output struct {
	journal *Journal
	key     string
	keep    int64

	mu      sync.Mutex
	inline  []byte
	spilled bool
	closed  bool
	printed int64
	file    *os.File
	// starts holds the offsets of the segments that are kept.
	starts []int64
}

// NewOutput returns the recorder for an exec, which keeps at least the last keep bytes, or the journal's default if
// keep is zero.
func (j *Journal) NewOutput(key string, keep int64) *Output {
	if keep == 0 {
		keep = j.keep().MaxOutput
	}
	return &Output{journal: j, key: key, keep: keep}
}

func (j *Journal) outputDir(key string) string { return filepath.Join(j.data.Output(), key) }

func segmentName(start int64) string { return fmt.Sprintf("%020d", start) }

func appendHeader(frames []byte, stderr bool, length int) []byte {
	header := uint32(length)
	if stderr {
		header |= stderrBit
	}
	return binary.LittleEndian.AppendUint32(frames, header)
}

// Record adds some output.
func (o *Output) Record(stderr bool, data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.spilled && int64(len(o.inline)+frameHeader+len(data)) <= min(maxInline, o.keep) {
		o.inline = append(appendHeader(o.inline, stderr, len(data)), data...)
		o.printed += int64(len(data))
		return
	}
	o.spill()
	for part := range slices.Chunk(data, int(max(o.keep/segments, 1))) {
		if o.file == nil || o.printed-o.starts[len(o.starts)-1] >= o.keep/segments {
			o.roll(o.printed)
		}
		o.write(appendHeader(nil, stderr, len(part)), part)
		o.printed += int64(len(part))
	}
}

// Publish lets other readers see the output from now on, as it comes.
func (o *Output) Publish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.spill()
	}
}

func (o *Output) spill() {
	if o.spilled = true; len(o.inline) > 0 {
		o.roll(0)
		o.write(o.inline)
		o.inline = nil
	}
}

// roll starts a segment, and removes those that are no longer needed to keep enough.
func (o *Output) roll(start int64) {
	dir := o.journal.outputDir(o.key)
	o.closeFile()
	if o.starts = append(o.starts, start); os.MkdirAll(dir, 0o700) == nil {
		o.file, _ = os.OpenFile(filepath.Join(dir, segmentName(start)), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	for len(o.starts) > 1 && start-o.starts[1] >= o.keep {
		_ = os.Remove(filepath.Join(dir, segmentName(o.starts[0])))
		o.starts = o.starts[1:]
	}
}

func (o *Output) write(parts ...[]byte) {
	for _, part := range parts {
		if _, err := o.file.Write(part); err != nil {
			o.closeFile()
			o.starts = nil
			_ = os.RemoveAll(o.journal.outputDir(o.key))
			return
		}
	}
}

func (o *Output) closeFile() {
	if o.file != nil {
		_ = o.file.Close() // Every write has had its own error.
		o.file = nil
	}
}

func (o *Output) close() (inline []byte, printed, stored int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.closeFile()
	if len(o.starts) > 0 {
		stored = o.printed - o.starts[0]
	}
	return o.inline, o.printed, stored
}

// segmentStarts lists the segments that are there, oldest first.
func (j *Journal) segmentStarts(key string) (starts []int64) {
	entries, _ := os.ReadDir(j.outputDir(key))
	for _, entry := range entries {
		if start, err := strconv.ParseInt(entry.Name(), 10, 64); err == nil {
			starts = append(starts, start)
		}
	}
	return starts
}

// measureOutput is for an exec whose host died before it could say.
func (j *Journal) measureOutput(key string) (printed, stored int64) {
	starts := j.segmentStarts(key)
	if len(starts) == 0 {
		return 0, 0
	}
	reader := j.NewReader(starts[len(starts)-1])
	_ = reader.readSegments(key, func(bool, []byte) error { return nil }) // What can't be read is not counted.
	return reader.Offset, reader.Offset - starts[0]
}
