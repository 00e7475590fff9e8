package stream

import (
	"context"
	"crypto/rand"
	"io"
	"syscall"
)

// generator is a character device, named as in /dev.
type generator string

// Device opens null, zero, full, random or urandom. For any other name it returns nil.
func Device(name string) *File {
	switch name {
	case "null", "zero", "full", "random", "urandom":
		return newFile(generator(name))
	}
	return nil
}

func (g generator) Read(p []byte) (int, error) {
	switch g {
	case "null":
		return 0, io.EOF
	case "random", "urandom":
		return rand.Read(p)
	}
	clear(p)
	return len(p), nil
}

func (g generator) take(_ context.Context, use func([]byte) int) error {
	data := make([]byte, 256)
	_, err := g.Read(data)
	if err == nil {
		use(data)
	}
	return err
}

func (g generator) write(_ context.Context, data []byte) (int, error) {
	if g == "full" {
		return 0, syscall.ENOSPC
	}
	return len(data), nil
}

func (generator) close() {}

// closed stands in for a descriptor that is not open.
type closed struct{}

func (closed) take(context.Context, func([]byte) int) error { return syscall.EBADF }
func (closed) write(context.Context, []byte) (int, error)   { return 0, syscall.EBADF }
func (closed) close()                                       {}
