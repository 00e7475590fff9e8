package host_test

import (
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// besideNeighbour runs trouble while another exec is under way, and checks that neither it nor the next is harmed.
func besideNeighbour(t *testing.T, h *expect.Host, trouble func()) {
	t.Helper()
	input, feed := io.Pipe()
	neighbour := start(t, h, host.Request{Source: "cat", Stdin: input})
	trouble()
	if _, err := io.WriteString(feed, "unharmed"); err != nil || feed.Close() != nil {
		t.Fatal(err)
	}
	if result := neighbour.Wait(); result.Status != host.Completed || result.Stdout != "unharmed" {
		t.Errorf("the neighbour ended as %+v", result)
	}
	wantEqual(t, "the next exec's output", h.Output(source("print next")), "next")
}

func TestRunaways(t *testing.T) {
	needLinux(t)
	const short = 300 * time.Millisecond
	// Each child writes its id, so that the test can see that it has gone.
	const child = `sh -c 'echo $$ >> pids; exec sleep 600'`
	for name, c := range map[string]struct {
		source string
		limits host.Limits
		limit  sdk.Limit
	}{
		"spins past its time":      {"spin", host.Limits{Timeout: short}, sdk.LimitTimeout},
		"spins past its processor": {"spin", host.Limits{CPU: short}, sdk.LimitCPU},
		"hangs":                    {"hang", host.Limits{Timeout: short}, sdk.LimitTimeout},
		"stops itself":             {"stop", host.Limits{Timeout: time.Second}, sdk.LimitTimeout},
		"leaks memory":             {"leak", host.Limits{Memory: 128 << 20}, sdk.LimitMemory},
		"floods output":            {"flood", host.Limits{Output: 1 << 20}, sdk.LimitOutput},
		"forks too many":           {"sh while :; do " + child + " & done", host.Limits{Processes: 20}, sdk.LimitProcesses},
		"hides a daemon":           {"sh (setsid " + child + " &) ; hang", host.Limits{Timeout: time.Second}, sdk.LimitTimeout},
		"spins in a child":         {"sh echo $$ >> pids; while :; do :; done", host.Limits{CPU: short}, sdk.LimitCPU},
		"spins in brief children":  {"sh while :; do sh -c :; done", host.Limits{CPU: short}, sdk.LimitCPU},
		"leaks memory in a child":  {"sh echo $$ >> pids; x=x; while :; do x=$x$x; done", host.Limits{Memory: 128 << 20}, sdk.LimitMemory},
	} {
		t.Run(name, func(t *testing.T) {
			h, dir := open(t, block("a", "", "")), t.TempDir()
			besideNeighbour(t, h, func() {
				worker := pids(t, h.Output(host.Request{Source: "pid", Dir: dir}))
				result := h.Killed(host.Request{Source: c.source, Dir: dir, Limits: c.limits, Stdout: io.Discard}, c.limit)
				wantText(t, result.Message, "killed", string(c.limit))
				if running(worker...) {
					t.Error("the worker outlived the result")
				}
				if strings.Contains(c.source, "pids") {
					children := pids(t, readFile(filepath.Join(dir, "pids")))
					eventually(t, "the children have gone", func() bool { return !running(children...) })
				}
			})
		})
	}
}

func TestAWorkerThatHeedsCancelIsKept(t *testing.T) {
	h := open(t, block("a", "", ""))
	// A busy machine may now and then keep the worker from answering within its grace.
	eventually(t, "the worker is kept", func() bool {
		before := h.Output(source("pid"))
		result := h.Killed(host.Request{Source: "print so far ; wait", Limits: host.Limits{Timeout: 50 * time.Millisecond}}, sdk.LimitTimeout)
		wantText(t, result.Message, "50ms", "ask for more")
		return result.Stdout == "so far" && h.Output(source("pid")) == before
	})
}

func TestARequestCanOnlyNarrowALimit(t *testing.T) {
	h := open(t, block("a", `limits { timeout = "50ms" }`, ""))
	result := h.Killed(host.Request{Source: "wait", Limits: host.Limits{Timeout: time.Hour}}, sdk.LimitTimeout)
	wantText(t, result.Message, "50ms", `limits.timeout of backend "a"`)
}

func TestOutputStopsAtExactlyItsLimit(t *testing.T) {
	h := open(t, block("a", "", "callable = true"))
	limits := host.Limits{Output: 7}
	wantEqual(t, "output at the limit", h.Output(host.Request{Source: "print 1234 ; warn 567", Limits: limits}), "1234")
	result := h.Killed(host.Request{Source: "print 1234 ; warn 5678", Limits: limits}, sdk.LimitOutput)
	wantEqual(t, "both streams", result.Stdout+"|"+result.Stderr, "1234|567")
	if result := h.Killed(host.Request{Source: "value", Input: []byte(`"1234567"`), Limits: limits}, sdk.LimitOutput); result.Value != nil {
		t.Errorf("a value over the limit came through: %s", result.Value)
	}
}

func TestMemoryThatPeaksBetweenSamplesStillCounts(t *testing.T) {
	needLinux(t)
	h := open(t, block("a", "", ""))
	result := h.Run(source("hoard 60"))
	if result.Status != host.Completed || result.Usage.PeakMemory < 60<<20 || result.Usage.CPU <= 0 || result.Usage.Wall <= 0 {
		t.Fatalf("the usage of %+v is wrong", result)
	}
	h.Killed(host.Request{Source: "hoard 60", Limits: host.Limits{Memory: 56 << 20}}, sdk.LimitMemory)
}

func TestAGuestIsNotBlamedForAnEarlierOnesMemory(t *testing.T) {
	needLinux(t)
	h := open(t, block("a", "", ""))
	h.Output(source("hoard 100"))
	wantEqual(t, "the output", h.Output(host.Request{Source: "print light", Limits: host.Limits{Memory: 96 << 20}}), "light")
}

func TestDiskIsCountedByTheConfinedFiles(t *testing.T) {
	h := open(t, block("a", "", "counts_disk = true"))
	limits := host.Limits{Disk: 1 << 20}
	h.Output(host.Request{Source: "fill a 900000 ; remove a ; fill b 900000", Limits: limits})
	h.Killed(host.Request{Source: "fill c 600000 ; fill /tmp/d 600000", Limits: limits}, sdk.LimitDisk)
	wantEqual(t, "what was written before the kill", len(h.Output(source("read c"))), 600000)
}

func TestDiskIsSampledForAPluginThatDoesNotCount(t *testing.T) {
	needLinux(t)
	h := open(t, block("a", "", ""))
	besideNeighbour(t, h, func() { h.Killed(host.Request{Source: "spill", Limits: host.Limits{Disk: 8 << 20}}, sdk.LimitDisk) })
}

func TestTheFloorStopsWritesButNotDeletes(t *testing.T) {
	data := t.TempDir()
	config := block("a", "", "counts_disk = true")
	openWith(t, host.Options{DataDir: data, ConfigText: []byte(config)}).Output(source("fill big 100000"))

	h := openWith(t, host.Options{DataDir: data, ConfigText: []byte(config + `storage { min_free = "1000000TiB" }`)})
	wantText(t, h.Killed(source("fill more 1000"), sdk.LimitDisk).Message, "min_free")
	h.Output(source("remove big"))
}

func TestChildrenEndWithTheirExec(t *testing.T) {
	needLinux(t)
	h, dir := open(t, block("a", "", "")), t.TempDir()
	result := h.Run(host.Request{Source: "sh setsid sleep 600 & echo $! > pid", Dir: dir})
	if result.Status != host.Completed || len(result.Leftovers) != 1 {
		t.Errorf("the result is %+v, want it completed with one leftover", result)
	}
	daemon := pids(t, readFile(filepath.Join(dir, "pid")))
	eventually(t, "the daemon has gone", func() bool { return !running(daemon...) })
}

func TestAWorkerThatDiesLosesOnlyItsExec(t *testing.T) {
	needLinux(t)
	for text, says := range map[string]string{
		"crash":               "panic: the plugin blew up",
		"sh kill -KILL $PPID": "signal: killed",
		"break":               "the engine seized",
	} {
		t.Run(text, func(t *testing.T) {
			h, dir := open(t, block("a", "", "")), t.TempDir()
			besideNeighbour(t, h, func() {
				const steps = "sh echo ran >> runs; setsid sleep 600 & echo $! > pid ; print before ; sleep 200 ; "
				result := h.Run(host.Request{Source: steps + text, Dir: dir})
				if result.Status != host.Lost || result.ExitCode != nil || result.Stdout != "before" {
					t.Errorf("the result is %+v", result)
				}
				wantText(t, result.Message, "lost", says)
			})
			wantEqual(t, "the runs", readFile(filepath.Join(dir, "runs")), "ran\n")
			daemon := pids(t, readFile(filepath.Join(dir, "pid")))
			eventually(t, "the daemon has gone", func() bool { return !running(daemon...) })
		})
	}
}

func TestAnIdleWorkerThatDiedOrFrozeIsPassedOver(t *testing.T) {
	needLinux(t)
	h := open(t, block("a", "", ""))
	for _, signal := range []string{"-KILL", "-STOP", "-KILL"} {
		worker := strings.TrimSpace(h.Output(source("pid")))
		if err := exec.Command("sh", "-c", "kill "+signal+" "+worker).Run(); err != nil {
			t.Fatal(err)
		}
		if signal == "-STOP" { // Unlike a kill, it shows only once the process has had its turn to run.
			eventually(t, "it has stopped", func() bool { return strings.Contains(readFile("/proc/"+worker+"/stat"), ") T ") })
		}
		if h.Output(source("pid")) == worker+"\n" {
			t.Errorf("the worker was used again after kill %s", signal)
		}
	}
}

func TestBreakingTheProtocolIsLost(t *testing.T) {
	for events, says := range map[string]string{
		"started output":                "no result",
		"started output result result":  "two results",
		"started output result output":  "after its last word",
		"started output result linger":  "left the stream open",
		"started output started result": "back to starting",
		"started output refusal":        "back to starting",
		"started output codeless":       "no exit code",
		"started output garbled":        "not JSON",
		"started output overdrawn":      "patience",
		"started output empty result":   "does not know",
		"output result":                 "did not say that it had started",
		"refusal started result":        "after its last word",
		"":                              "no result",
	} {
		t.Run(events, func(t *testing.T) {
			t.Parallel()
			h := open(t, block("a", "", "")+block("raw", inMode("raw"), ""))
			besideNeighbour(t, h, func() {
				result := h.Run(host.Request{Backend: "raw", Source: events})
				if result.Status != host.Lost || result.ExitCode != nil || result.Value != nil {
					t.Errorf("the result is %+v", result)
				}
				wantText(t, result.Message, says)
				if strings.HasPrefix(events, "started output") {
					wantEqual(t, "the output", result.Stdout, "chunk")
				}
			})
			wantEqual(t, "the next exec's output", h.Output(host.Request{Backend: "raw", Source: "started output result"}), "chunk")
		})
	}
}

func TestASupervisorIsAskedBeforeItIsKilled(t *testing.T) {
	t.Parallel()
	h := open(t, block("a", "", "supervises = true"))
	limits := host.Limits{Timeout: 100 * time.Millisecond}
	worker := h.Output(source("pid"))
	besideNeighbour(t, h, func() {
		wantEqual(t, "the worker of a second exec", h.Output(source("pid")), worker)
		h.Killed(host.Request{Source: "wait", Limits: limits}, sdk.LimitTimeout)
	})
	wantEqual(t, "the worker after it ended an exec", h.Output(source("pid")), worker)

	neighbour := start(t, h, source("wait"))
	h.Killed(host.Request{Source: "hang", Limits: limits}, sdk.LimitTimeout)
	wantEqual(t, "the neighbour of an exec that it would not end", neighbour.Wait().Status, host.Lost)
	h.Output(source("print next"))
}

func TestALimitThatCantBeHeldIsRefused(t *testing.T) {
	h := open(t, block("a", "", "supervises = true")+block("strict", `limits { memory = "1GiB" }`, "supervises = true"))
	info, err := h.Backend(t.Context(), "a")
	if err != nil || info.Limits[sdk.LimitMemory].Enforcement != sdk.NotEnforced || info.Limits[sdk.LimitTimeout].Enforcement != sdk.Hard {
		t.Errorf("the limits are %v, with the error %v", info.Limits, err)
	}
	h.Refused(host.Request{Source: "print", Limits: host.Limits{Memory: 1 << 30}}, sdk.CodeLimitNotEnforced)
	wantText(t, h.Refused(host.Request{Backend: "strict"}, sdk.CodeInvalidConfig).Message, "config:11:", "can't be held")
}
