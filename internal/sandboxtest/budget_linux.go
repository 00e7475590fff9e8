package sandboxtest

import (
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// muchCPU is far more than a shell takes to start. gVisor counts the time that it waits for a core too.
func (d Driver) muchCPU() time.Duration {
	if d.GVisor {
		return time.Second
	}
	return 200 * time.Millisecond
}

func testRunawaysAreKilledForTheRightLimit(t *testing.T, d Driver) {
	cpu, memory := sdk.Limits{CPU: d.muchCPU()}, sdk.Limits{Memory: 64 << 20}
	disk, processes := sdk.Limits{Disk: 16 << 20}, sdk.Limits{Processes: 32}
	runaways := []struct {
		name, source string
		limits       sdk.Limits
		want         sdk.Limit
	}{
		{"a loop", `while :; do :; done`, cpu, sdk.LimitCPU},
		{"short children", `while :; do bash -c 'for ((i=0; i<2000; i++)); do :; done'; done`, cpu, sdk.LimitCPU},
		{"a busy daemon", `(setsid sh -c 'while :; do :; done' &); sleep 200`, cpu, sdk.LimitCPU},
		{"short orphans", `while :; do (bash -c 'for ((i=0; i<1000; i++)); do :; done' &) | read; done`, cpu, sdk.LimitCPU},
		{"one hog", `try hog 128; sleep 200`, memory, sdk.LimitMemory},
		{"many small hogs", `for i in {1..10}; do (setsid try hog 12 &); done; sleep 200`, memory, sdk.LimitMemory},
		{"a fork bomb", `bomb() { bomb | bomb & }; bomb; sleep 200`, processes, sdk.LimitProcesses},
		{"many sleepers", `for i in {1..40}; do sleep 200 & done; wait`, processes, sdk.LimitProcesses},
		{"many threads", `try threads 64; sleep 200`, processes, sdk.LimitProcesses},
		// These two stop by themselves, so that a broken limit can't fill the machine's disk.
		{"one big file", `head -c 1G /dev/zero >big; sleep 5`, disk, sdk.LimitDisk},
		{"many files", `for i in {1..1000}; do head -c 1M /dev/zero >/tmp/big$i; done`, disk, sdk.LimitDisk},
	}
	w := d.Open(t)
	neighbour := w.Start(`exec try echo 8080`, Limits(sdk.Limits{Processes: 24})).Await("listening")
	for _, runaway := range runaways {
		if r := w.Run(runaway.source, Limits(runaway.limits)); r.Limit != runaway.want || r.TeardownError != nil {
			t.Errorf("%s: got %+v, want the limit %s\n%.500s", runaway.name, r.Result, runaway.want, r.Stderr.String())
		}
		w.Expect(`echo ok`, "ok\n", Limits(runaway.limits))
		w.Expect(`rm -f big /tmp/big*; `+commands, w.ifShared("try\n"))
	}
	conn, err := w.Dial(t.Context(), neighbour.ID, 8080)
	must(t, err)
	must(t, conn.Close())
	if neighbour.Stop(); neighbour.Limit != "" {
		t.Errorf("the neighbour was killed for %s", neighbour.Limit)
	}
}

func testHonestWorkIsNotKilled(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Start(`try hog 100`).Await("holding")
	small := Limits(sdk.Limits{Memory: 64 << 20, Processes: 16})
	w.Expect(`for i in {1..40}; do /bin/true; done; sleep 0.05`, "", small)
	if !d.GVisor { // gVisor doesn't say which pages are shared, nor who wrote what.
		writer := w.Start(`echo up; for i in {1..8}; do head -c 4M /dev/zero >big$i; sleep 0.02; done; touch done`).Await("up")
		w.Expect(`until [ -e done ]; do sleep 0.01; done`, "", Limits(sdk.Limits{Disk: 1 << 20}))
		writer.Wait()
		w.Expect(`printf -v held %8000000s; for i in {1..10}; do (read -rt 0.2 || :) <&0 & done; wait`,
			"", small, blocked(t))
	}
}

func testExecKeepsItsProcessesWhateverLaterOnesUse(t *testing.T, d Driver) {
	w := d.Open(t)
	gate, open := gate(t)
	early := w.Start(`echo up; read -r; /bin/echo forked`, gate, Limits(sdk.Limits{Processes: 2})).Await("up")
	w.Start(`for i in {1..40}; do sleep 200 & done; echo up; wait`).Await("up")
	open()
	if early.Wait(); early.Stdout.String() != "up\nforked\n" || early.Stderr.String() != "" {
		t.Errorf("got %q, %q", early.Stdout.String(), early.Stderr.String())
	}
}

func testUsageIsReported(t *testing.T, d Driver) {
	w := d.Open(t)
	busy := w.Run(`while :; do :; done`, Limits(sdk.Limits{CPU: d.muchCPU()}))
	large := w.Run(`read -r < <(try hog 40)`)
	if busy.CPU < d.muchCPU() || busy.CPU > 10*d.muchCPU() || large.PeakMemory < 40<<20 || large.PeakMemory > 80<<20 {
		t.Errorf("CPU %v, peak memory %d MiB", busy.CPU, large.PeakMemory>>20)
	}
	if r := w.Run(`true`); r.CPU >= d.muchCPU() || r.PeakMemory > 20<<20 {
		t.Errorf("the next exec was charged CPU %v and %d MiB", r.CPU, r.PeakMemory>>20)
	}
}
