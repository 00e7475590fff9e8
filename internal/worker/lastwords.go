package worker

import (
	"bytes"
	"strings"
	"sync"
)

const (
	maxLine   = 1024
	linesKept = 10
)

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
	case strings.HasPrefix(line, "at "): // The stack that Node or Java prints would push out the error above it.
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
