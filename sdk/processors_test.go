package sdk

import (
	"runtime"
	"testing"
	"time"
)

func TestBriefExecsHaveOneProcessorAndALongOneGetsThemAll(t *testing.T) {
	const all = 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(all))
	var p processorKeeper
	await := func(want int, step func()) {
		for deadline := time.Now().Add(time.Minute); runtime.GOMAXPROCS(0) != want; step() {
			if time.Now().After(deadline) {
				t.Fatalf("there are %d processors, want %d", runtime.GOMAXPROCS(0), want)
			}
		}
	}
	for range 2 {
		await(1, func() { p.begin(); p.end() })
		p.begin()
		await(all, func() {}) // A guest that never yields.
		if p.end(); runtime.GOMAXPROCS(0) != all {
			t.Error("a long exec was followed by one processor")
		}
	}
}
