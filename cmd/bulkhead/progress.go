package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/bulkhead-run/bulkhead/host"
)

// meter shows a long transfer's progress on one line of a terminal. A command has at most one transfer.
var meter struct {
	next  time.Time
	shown bool
}

func showMeter(files int, size int64) {
	const quietAtFirst, interval = 500 * time.Millisecond, 100 * time.Millisecond
	switch now := time.Now(); {
	case meter.next.IsZero():
		meter.next = now.Add(quietAtFirst)
	case now.After(meter.next):
		if meter.next = now.Add(interval); onTerminal() {
			fmt.Fprintf(os.Stderr, "\r\x1b[Kfile %d, %s so far", files, host.FormatSize(size))
			meter.shown = true
		}
	}
}

func clearMeter() {
	if meter.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		meter.shown = false
	}
}

func onTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }

// progressLine shows a person what is holding up the start, once that has taken long enough to wonder about.
type progressLine struct {
	mu     sync.Mutex
	latest string
	timer  *time.Timer
	slow   bool
}

func (p *progressLine) show(step string) {
	const noticeable = 500 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	switch p.latest = step; {
	case p.slow:
		say(step)
	case p.timer == nil && onTerminal():
		p.timer = time.AfterFunc(noticeable, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.slow = true
			say(p.latest)
		})
	}
}

func (p *progressLine) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
}
