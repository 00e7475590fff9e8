package agent

import (
	"runtime"
	"testing"
	"time"
)

// A thread that comes later would have an id that guests can signal.
func TestNoThreadComesAfterThoseThatWereReserved(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for spare := lifelongThreads; spare < lifelongThreads+200; spare += 4 {
		reserveThreads(spare)
		shielded, err := lastThread()
		if err != nil {
			t.Fatal(err)
		}
		reserveThreads(spareThreads)
		time.Sleep(time.Millisecond)
		if last, err := lastThread(); last != shielded || err != nil {
			t.Fatalf("with %d threads reserved, the last was %d and then %d (%v)", spare, shielded, last, err)
		}
	}
}
