package stream

import (
	"bytes"
	"context"
	"io"
	"math"
	"sync"
	"syscall"
)

// pipeCapacity is how much a pipe holds before its writer waits.
const pipeCapacity, unbounded = 128 << 10, math.MaxInt

// pipe is a buffer between goroutines. Unlike io.Pipe it lets a writer run ahead, and gives up when a context ends.
type pipe struct {
	mu       sync.Mutex
	data     []byte
	start    int
	capacity int
	// changed is closed and dropped when there is news for those who wait.
	changed            chan struct{}
	noReader, noWriter bool
	reader, writer     File
}

// Pipe returns the two ends of a new pipe.
func Pipe() (reader, writer *File) { return (&pipe{capacity: pipeCapacity}).ends() }

// Collector is Pipe with no bound, for output that is read only once it is complete.
func Collector() (reader, writer *File) { return (&pipe{capacity: unbounded}).ends() }

// Text returns a pipe that holds text and has no writer.
func Text(text string) *File { return newFile(readEnd{&pipe{data: []byte(text), noWriter: true}}) }

func (p *pipe) ends() (reader, writer *File) {
	p.reader.device, p.writer.device = readEnd{p}, writeEnd{p}
	return p.reader.Share(), p.writer.Share()
}

// wait gives up the lock until something changes.
func (p *pipe) wait(ctx context.Context) error {
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	changed := p.changed
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *pipe) announce() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// take waits for data and shows it to use, which returns how much it has consumed.
func (p *pipe) take(ctx context.Context, use func(data []byte) int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.start == len(p.data) {
		if p.noWriter {
			return io.EOF
		}
		if err := p.wait(ctx); err != nil {
			return err
		}
	}
	if p.start += use(p.data[p.start:]); p.start == len(p.data) {
		p.data, p.start = p.data[:0], 0
	}
	// Waking the writer for each line that is read would cost more than the reading.
	if len(p.data)-p.start <= p.capacity/2 {
		p.announce()
	}
	return nil
}

type readEnd struct{ *pipe }

func (readEnd) write(context.Context, []byte) (int, error) { return 0, syscall.EBADF }

// all waits for the last writer of a Collector, and returns what was written.
func (p readEnd) all(ctx context.Context) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.noWriter {
		if err := p.wait(ctx); err != nil {
			return "", err
		}
	}
	text := string(p.data[p.start:])
	p.start = len(p.data)
	return text, nil
}

func (p readEnd) ready() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.start < len(p.data) || p.noWriter
}

func (p readEnd) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.noReader, p.data, p.start = true, nil, 0
	p.announce()
}

type writeEnd struct{ *pipe }

func (writeEnd) take(context.Context, func([]byte) int) error { return syscall.EBADF }

func (p writeEnd) write(ctx context.Context, data []byte) (written int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for written < len(data) {
		if p.noReader {
			return written, syscall.EPIPE
		}
		// A short write is never split, so that lines from several writers stay whole.
		const atomicWrite = 4096
		room := p.capacity - (len(p.data) - p.start)
		if room < min(len(data)-written, atomicWrite) {
			if err := p.wait(ctx); err != nil {
				return written, err
			}
			continue
		}
		chunk := data[written : written+min(room, len(data)-written)]
		if p.start > 0 && len(p.data)+len(chunk) > cap(p.data) {
			p.data, p.start = p.data[:copy(p.data, p.data[p.start:])], 0
		}
		p.data = append(p.data, chunk...)
		written += len(chunk)
		p.announce()
	}
	return written, nil
}

func (p writeEnd) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.noWriter = true
	p.announce()
}

// through returns the start of data up to and with the delimiter, and at most limit bytes of it.
func through(data []byte, delimiter, limit int) (part []byte, found bool) {
	data = data[:min(len(data), limit)]
	if delimiter >= 0 {
		if i := bytes.IndexByte(data, byte(delimiter)); i >= 0 {
			return data[:i+1], true
		}
	}
	return data, false
}
