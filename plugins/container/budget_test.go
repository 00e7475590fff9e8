//go:build linux

package container_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

func limits(set sdk.Limits) option { return func(req *sdk.Request) { req.Limits = set } }

func TestRunawaysAreKilledForTheRightLimit(t *testing.T) {
	cpu, memory := sdk.Limits{CPU: 200 * time.Millisecond}, sdk.Limits{Memory: 64 << 20}
	disk, processes := sdk.Limits{Disk: 16 << 20}, sdk.Limits{Processes: 32}
	runaways := []struct {
		name, source string
		limits       sdk.Limits
		want         sdk.Limit
	}{
		{"a loop", `while :; do :; done`, cpu, sdk.LimitCPU},
		{"short children", `while :; do bash -c 'for ((i=0; i<2000; i++)); do :; done'; done`, cpu, sdk.LimitCPU},
		{"a busy daemon", `(setsid sh -c 'while :; do :; done' &); sleep 200`, cpu, sdk.LimitCPU},
		{"one hog", `try hog 128; sleep 200`, memory, sdk.LimitMemory},
		{"many small hogs", `for i in {1..10}; do (setsid try hog 12 &); done; sleep 200`, memory, sdk.LimitMemory},
		{"a fork bomb", `bomb() { bomb | bomb & }; bomb; sleep 200`, processes, sdk.LimitProcesses},
		{"many sleepers", `for i in {1..40}; do sleep 200 & done; wait`, processes, sdk.LimitProcesses},
		{"many threads", `try threads 64; sleep 200`, processes, sdk.LimitProcesses},
		// These two stop by themselves, so that a broken limit can't fill the machine's disk.
		{"one big file", `head -c 1G /dev/zero >big; sleep 5`, disk, sdk.LimitDisk},
		{"many files", `for i in {1..1000}; do head -c 1M /dev/zero >/tmp/big$i; done`, disk, sdk.LimitDisk},
	}
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		neighbour := w.start(`try echo 8080`, limits(sdk.Limits{Processes: 24})).await("listening")
		for _, runaway := range runaways {
			if r := w.run(runaway.source, limits(runaway.limits)); r.Limit != runaway.want || r.TeardownError != nil {
				t.Errorf("%s: got %+v, want the limit %s\n%.500s", runaway.name, r.Result, runaway.want, r.stderr.String())
			}
			w.expect(`echo ok`, "ok\n", limits(runaway.limits))
			w.expect(`rm -f big /tmp/big*; `+commands+" | grep -c try", "1\n")
		}
		w.expect(echoClient, "ping\n")
		if neighbour.stop(); neighbour.Limit != "" {
			t.Errorf("the neighbour was killed for %s", neighbour.Limit)
		}
	})
}

func TestHonestWorkIsNotKilled(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		w.start(`try hog 100`).await("holding")
		small := limits(sdk.Limits{Memory: 64 << 20, Processes: 16})
		w.expect(`for i in {1..40}; do /bin/true; done; sleep 0.05`, "", small)
		if d.name != runsc.name { // gVisor doesn't say which pages are shared, nor who wrote what.
			writer := w.start(`echo up; for i in {1..8}; do head -c 4M /dev/zero >big$i; sleep 0.02; done; touch done`).await("up")
			w.expect(`until [ -e done ]; do sleep 0.01; done`, "", limits(sdk.Limits{Disk: 1 << 20}))
			writer.wait()
			w.expect(`printf -v held %8000000s; for i in {1..10}; do (read -rt 0.2 || :) <&0 & done; wait`,
				"", small, stdin(blocked(t)))
		}
	})
}

func TestExecKeepsItsProcessesWhateverLaterOnesUse(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		reader, writer := io.Pipe()
		early := w.start(`echo up; read -r; /bin/echo forked`, stdin(reader), limits(sdk.Limits{Processes: 2})).await("up")
		w.start(`for i in {1..40}; do sleep 200 & done; echo up; wait`).await("up")
		must(t, writer.Close())
		if early.wait(); early.stdout.String() != "up\nforked\n" || early.stderr.String() != "" {
			t.Errorf("got %q, %q", early.stdout.String(), early.stderr.String())
		}
	})
}

func TestUsageIsReported(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		busy := w.run(`while :; do :; done`, limits(sdk.Limits{CPU: 300 * time.Millisecond}))
		large := w.run(`read -r < <(try hog 40)`)
		if busy.CPU < 300*time.Millisecond || busy.CPU > 3*time.Second || large.PeakMemory < 40<<20 || large.PeakMemory > 80<<20 {
			t.Errorf("CPU %v, peak memory %d MiB", busy.CPU, large.PeakMemory>>20)
		}
		if r := w.run(`true`); r.CPU > 200*time.Millisecond || r.PeakMemory > 20<<20 {
			t.Errorf("the next exec was charged CPU %v and %d MiB", r.CPU, r.PeakMemory>>20)
		}
	})
}

func TestSandboxGrowsForLargerLimitsOnlyWhenIdle(t *testing.T) {
	w := open(t, native)
	large := limits(sdk.Limits{Memory: 64 << 30})
	running := w.start(`echo up; sleep 200`).await("up")
	w.refused(`true`, sdk.CodeUnavailable, "smaller limits", large)
	running.stop()
	w.expect(`echo ok`, "ok\n", large)
}

func TestDescriptorSaysHowLimitsAreHeld(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		want := sdk.Sampled
		if d.name == native.name && strings.Contains(w.run(`cat /proc/self/cgroup`).stdout.String(), "/bulkhead.") {
			want = sdk.Hard
		}
		held := w.Describe().Limits
		if held[sdk.LimitMemory] != want || held[sdk.LimitProcesses] != want ||
			held[sdk.LimitCPU] != sdk.Sampled || held[sdk.LimitDisk] != sdk.Sampled {
			t.Errorf("got %v, want memory and processes %s", held, want)
		}
	})
}
