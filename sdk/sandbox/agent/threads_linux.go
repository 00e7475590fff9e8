package agent

import (
	"os"
	"runtime"
	"runtime/metrics"
	"strconv"
	"sync"
	"time"
)

// How many idle threads the agent makes: for each lane, and at the start if it must never make another.
const spareThreads, lifelongThreads = 6, 32

// reserveThreads leaves the runtime idle threads to draw on. It would crash if it had to make one while a fork bomb
// held the sandbox at its ceiling.
func reserveThreads(spare int) {
	var locked, idle sync.WaitGroup
	locked.Add(spare)
	for range spare {
		idle.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	idle.Wait()
}

// lastThread returns the highest id among the agent's threads. It waits for any that the runtime has ordered, which
// another thread makes in its own time.
func lastThread() (last int, err error) {
	ordered := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	var threads []os.DirEntry
	for ; ; time.Sleep(time.Millisecond) {
		if threads, err = os.ReadDir("/proc/self/task"); err != nil {
			return 0, err
		}
		if metrics.Read(ordered); uint64(len(threads)) >= ordered[0].Value.Uint64() {
			break
		}
	}
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		last = max(last, id)
	}
	return last, nil
}
