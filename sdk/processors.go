package sdk

import (
	"runtime"
	"sync"
	"time"
)

// briefExec is how long an exec may run on one processor before it gets them all.
const briefExec = time.Millisecond

// processorKeeper keeps Go to one processor while execs are brief. With more, each hand-over between gRPC's goroutines wakes
// another thread, which costs a seventh of such an exec.
type processorKeeper struct {
	mu sync.Mutex
	// all is how many there were, or zero while there still are.
	all   int
	began time.Time
	timer *time.Timer
}

func (p *processorKeeper) begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.began = time.Now()
	if p.all > 0 {
		p.timer.Reset(briefExec)
	}
}

func (p *processorKeeper) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.all > 0:
		p.timer.Stop()
	case time.Since(p.began) < briefExec/2:
		p.all, p.timer = runtime.GOMAXPROCS(1), time.AfterFunc(briefExec, p.widen)
		p.timer.Stop()
	}
}

func (p *processorKeeper) widen() {
	p.mu.Lock()
	defer p.mu.Unlock()
	runtime.GOMAXPROCS(p.all)
	p.all = 0
}
