package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// PrunedError says that the journal no longer has the output that was asked for.
type PrunedError struct {
	// Oldest is the first offset that it still has.
	Oldest int64
}

func (e *PrunedError) Error() string {
	return fmt.Sprintf("the output before offset %d was pruned; read from there", e.Oldest)
}

// Reader follows one exec's output.
type Reader struct {
	// Offset is that of the next byte to deliver.
	Offset int64

	journal *Journal
	// The frame at position in the segment that begins at segment starts at the offset frame.
	segment, position, frame int64
}

// NewReader returns a reader that starts at an offset.
func (j *Journal) NewReader(offset int64) *Reader { return &Reader{journal: j, Offset: offset} }

// Read delivers all that is there beyond Offset.
func (r *Reader) Read(record *Record, deliver func(stderr bool, data []byte) error) error {
	if len(record.inlineOutput) > 0 {
		r.segment, r.position, r.frame = 0, 0, 0
		return r.readFrames(bytes.NewReader(record.inlineOutput), deliver)
	}
	if err := r.readSegments(record.Key, deliver); err != nil {
		return err
	}
	if r.Offset < record.OutputSize {
		return &PrunedError{Oldest: record.OutputSize}
	}
	return nil
}

func (r *Reader) readSegments(key string, deliver func(bool, []byte) error) error {
	starts := r.journal.segmentStarts(key)
	for i, start := range starts {
		if i+1 < len(starts) && starts[i+1] <= r.Offset {
			continue
		}
		if start > r.Offset {
			return &PrunedError{Oldest: start}
		}
		if start != r.segment {
			r.segment, r.position, r.frame = start, 0, start
		}
		file, err := os.Open(filepath.Join(r.journal.outputDir(key), segmentName(start)))
		if errors.Is(err, fs.ErrNotExist) {
			continue // It has just rolled away, which the next one shows.
		}
		if err != nil {
			return err
		}
		err = r.readFrames(bufio.NewReader(io.NewSectionReader(file, r.position, 1<<62)), deliver)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// readFrames stops at a frame that is not all there yet.
func (r *Reader) readFrames(frames io.Reader, deliver func(bool, []byte) error) error {
	var header [frameHeader]byte
	var data []byte
	for {
		_, err := io.ReadFull(frames, header[:])
		word := binary.LittleEndian.Uint32(header[:])
		if length := int(word &^ stderrBit); err == nil {
			data = slices.Grow(data[:0], length)[:length]
			_, err = io.ReadFull(frames, data)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
		end := r.frame + int64(len(data))
		if r.Offset < end {
			if err := deliver(word&stderrBit != 0, data[r.Offset-r.frame:]); err != nil {
				return err
			}
			r.Offset = end
		}
		r.frame, r.position = end, r.position+frameHeader+int64(len(data))
	}
}
