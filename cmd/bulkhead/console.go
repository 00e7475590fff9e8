package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"

	"github.com/bulkhead-run/bulkhead/host"
)

// plainScreen undoes what a guest's output could have set up to hide or garble the question: an escape sequence left
// open, colours, another character set, margins, and lines that don't wrap.
const plainScreen = "\x18\x1b\\\x1b[!p\x1b[0m\x0f\x1b(B\x1b[?7h\x1b]110\x1b\\\x1b]111\x1b\\"

// console is the terminal that the guest and a question share.
type console struct {
	// writing keeps the guest's output off the screen while a question is on it.
	writing sync.Mutex
	// answers is set while a question waits, and gets what is typed in place of the guest.
	answers atomic.Pointer[chan string]
}

// Read is the guest's standard input.
func (c *console) Read(p []byte) (int, error) {
	for {
		n, err := os.Stdin.Read(p)
		answers := c.answers.Load()
		if answers == nil || !term.IsTerminal(int(os.Stdin.Fd())) {
			return n, err
		}
		select {
		case *answers <- string(p[:n]):
		default:
		}
	}
}

// dropTypedAhead discards what was typed before the question, half a line too, since that is no answer to it.
func dropTypedAhead(terminal *os.File) error {
	conn, err := terminal.SyscallConn() // With Fd, closing the file would no longer end a read.
	if err != nil {
		return err
	}
	var flushErr error
	err = conn.Control(func(fd uintptr) { flushErr = flushInput(int(fd)) })
	return cmp.Or(err, flushErr)
}

// approve asks on the controlling terminal, which is there even when the standard streams are pipes.
func (c *console) approve(ctx context.Context, approval host.Approval) (bool, error) {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return false, errors.New("there is no terminal to ask on")
	}
	defer terminal.Close()
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := dropTypedAhead(terminal); err != nil {
		return false, fmt.Errorf("can't clear the terminal's input: %w", err)
	}
	answers := make(chan string, 2)
	c.answers.Store(&answers)
	defer c.answers.Store(nil)
	if _, err := fmt.Fprintf(terminal, "%s\nbulkhead: %s\nApprove? [y/N] ", plainScreen, approval); err != nil {
		return false, err
	}
	go func() {
		line := make([]byte, 4096)
		n, _ := terminal.Read(line)
		answers <- string(line[:n])
	}()
	select {
	case answer := <-answers:
		return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))), nil
	case <-ctx.Done():
		fmt.Fprintln(terminal)
		return false, ctx.Err()
	}
}

// stream is one of our standard streams while the guest writes to it.
type stream struct {
	*os.File
	console         *console
	midLine, broken bool
}

func (s *stream) Write(p []byte) (int, error) {
	s.console.writing.Lock()
	defer s.console.writing.Unlock()
	n, err := s.File.Write(p)
	if n > 0 {
		s.midLine = p[n-1] != '\n'
	}
	s.broken = errors.Is(err, syscall.EPIPE)
	return n, err
}

func (s *stream) endLine() {
	if s.midLine {
		fmt.Fprintln(s)
	}
}
