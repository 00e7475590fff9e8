package stream

import (
	"context"
	"io"
	"sync"
	"syscall"
	"time"
)

// shareable is a handle that a command passes back.
type shareable interface{ shared() *File }

// Reader returns a file that reads r, and only when asked to. A read gives up when its context ends even if r blocks:
// the one call of r.Read then goes on by itself, and what it gets is kept for the next reader.
func Reader(r io.Reader) *File {
	if own, ok := r.(shareable); ok {
		return own.shared()
	}
	return newFile(&source{input: r})
}

type source struct {
	pipe
	input    io.Reader
	fetching bool
	err      error
}

func (s *source) take(ctx context.Context, use func([]byte) int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.start == len(s.data) {
		if s.err != nil {
			return s.err
		}
		s.request()
		if err := s.wait(ctx); err != nil {
			return err
		}
	}
	s.start += use(s.data[s.start:])
	return nil
}

func (s *source) request() {
	if s.fetching {
		return
	}
	if s.fetching = true; s.data == nil {
		s.data = make([]byte, 0, 32<<10)
	}
	go func(buffer []byte) {
		n, err := s.input.Read(buffer)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.data, s.start, s.err, s.fetching = buffer[:n], 0, err, false
		s.announce()
	}(s.data[:cap(s.data)])
}

func (s *source) ready() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.start < len(s.data) || s.err != nil {
		return true
	}
	s.request()
	return false
}

// Unfed reports whether the file is a stream from outside the shell that is empty, or stays silent for a moment. Such a
// stream is most likely one that nobody meant to give, like a terminal.
func (h *handle) Unfed() bool {
	s, outside := h.file.device.(*source)
	if !outside {
		return false
	}
	ctx, cancel := context.WithTimeout(h.ctx, 100*time.Millisecond)
	defer cancel()
	return s.take(ctx, func([]byte) int { return 0 }) != nil
}

func (*source) write(context.Context, []byte) (int, error) { return 0, syscall.EBADF }
func (*source) close()                                     {}

// Loan lets a command's own writers serve as files for a while. They need not be safe for concurrent use.
type Loan struct {
	mu    sync.Mutex
	ended bool
}

// Writer returns a file that writes to w until the loan ends.
func (l *Loan) Writer(w io.Writer) *File {
	if own, ok := w.(shareable); ok {
		return own.shared()
	}
	return newFile(&sink{loan: l, writer: w})
}

// End cuts off whatever still holds the files, such as a background job, as if their reader had gone.
func (l *Loan) End() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
}

type sink struct {
	closed
	loan   *Loan
	writer io.Writer
}

func (s *sink) write(_ context.Context, data []byte) (int, error) {
	s.loan.mu.Lock()
	defer s.loan.mu.Unlock()
	if s.loan.ended {
		return 0, syscall.EPIPE
	}
	return s.writer.Write(data)
}
