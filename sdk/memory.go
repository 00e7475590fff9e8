package sdk

import (
	"math"
	"runtime/debug"
	"sync"
	"time"
)

// idleBeforeTrim is how long a worker rests before it gives its garbage back.
const idleBeforeTrim = 250 * time.Millisecond

// memoryKeeper keeps garbage from counting against a guest, and an idle worker small.
type memoryKeeper struct {
	mu      sync.Mutex
	budget  int64
	running int
	lastUse time.Time
	waiting bool
}

// begin makes the collector work harder before the host's limit is reached.
func (m *memoryKeeper) begin(budget int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running++
	if budget == m.budget {
		return
	}
	m.budget = budget
	if budget == 0 {
		debug.SetMemoryLimit(math.MaxInt64)
	} else {
		debug.SetMemoryLimit(budget / 5 * 4)
	}
}

func (m *memoryKeeper) end() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running--
	m.lastUse = time.Now()
	if !m.waiting {
		m.waiting = true
		time.AfterFunc(idleBeforeTrim, m.trim)
	}
}

func (m *memoryKeeper) trim() {
	m.mu.Lock()
	rest := idleBeforeTrim - time.Since(m.lastUse)
	idle := m.running == 0
	m.waiting = idle && rest > 0
	m.mu.Unlock()
	switch {
	case idle && rest > 0:
		time.AfterFunc(rest, m.trim)
	case idle:
		debug.FreeOSMemory()
		debug.FreeOSMemory() // What sync.Pool holds takes two collections.
	}
}
