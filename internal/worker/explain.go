package worker

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

const (
	maxLine   = 1024
	linesKept = 3
)

// explainLaunch says what went wrong from what the process did, since go-plugin's errors are only text.
func (w *Worker) explainLaunch(err error) error {
	if w.process.ID() == "" {
		if errors.Is(err, syscall.ENOEXEC) {
			return fmt.Errorf("%s is not a program for this system and processor; build it again here", w.process.cmd.Path)
		}
		return fmt.Errorf("it could not be started: %w", err)
	}
	w.Kill()
	line, _, _ := strings.Cut(w.process.stdout.start(), "\n")
	parts := strings.Split(strings.TrimSpace(line), "|")
	switch version := strconv.FormatUint(uint64(protocol.Handshake.ProtocolVersion), 10); {
	case w.process.stdout.start() == "":
		return fmt.Errorf("it sent no handshake, and %s", w.Fate())
	case len(parts) < 4:
		return fmt.Errorf("it printed %q where the handshake belongs; a plugin must print nothing else on standard output%s",
			line, w.lastWords())
	case parts[1] != version:
		return fmt.Errorf("it speaks version %q of the protocol, and this host speaks %s; upgrade the older one", parts[1], version)
	default:
		return fmt.Errorf("its handshake %q led nowhere: %w%s", line, err, w.lastWords())
	}
}

// Died waits a moment for a worker whose connection broke, and reports whether its process has ended.
func (w *Worker) Died() bool { return w.process.await(drainTime) }

// Fate says how the process ended, once it has, and what it last wrote to standard error.
func (w *Worker) Fate() string {
	if !w.process.await(0) {
		return "it is still running" + w.lastWords()
	}
	return fmt.Sprintf("it ended with %s%s", w.process.state, w.lastWords())
}

func (w *Worker) lastWords() string {
	if w.process.await(0) {
		select {
		case <-w.process.stderr.done:
		case <-time.After(2 * drainTime):
		}
	}
	if words := w.stderr.String(); words != "" {
		return fmt.Sprintf(" (its last words: %q)", words)
	}
	return ""
}

// lastWords keeps the end of a plugin's standard error or, after a crash in Go, the line that comes before the stacks.
type lastWords struct {
	mu      sync.Mutex
	lines   []string
	partial []byte
	crashed bool
}

func (l *lastWords) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for part := range bytes.Lines(p) {
		l.partial = append(l.partial, part[:min(len(part), maxLine+1-len(l.partial))]...)
		if bytes.HasSuffix(part, []byte("\n")) {
			l.endLine()
		}
	}
	return len(p), nil
}

func (l *lastWords) endLine() {
	line := string(bytes.TrimSpace(l.partial))
	if len(l.partial) > maxLine {
		line = "(a long line)" // Cutting it could leave a part of a secret that would not be recognised.
	}
	l.partial = l.partial[:0]
	switch {
	case l.crashed || line == "":
	case strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: "):
		l.lines, l.crashed = []string{line}, true
	default:
		l.lines = append(l.lines[max(0, len(l.lines)-linesKept+1):], line)
	}
}

func (l *lastWords) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endLine()
	return strings.Join(l.lines, "\n")
}
