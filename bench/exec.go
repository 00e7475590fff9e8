package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/bench/internal/report"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/proc"
)

const justBash = "just-bash@3.6.0"

// benchExec times what every exec pays, whatever it runs.
func benchExec(scratch string) error {
	binary, err := buildCommand(scratch)
	if err != nil {
		return err
	}
	h, err := bulkhead.Open(host.Options{DataDir: filepath.Join(scratch, "warm"), Executable: binary})
	if err != nil {
		return err
	}
	defer h.Close()
	for _, bench := range []func(*host.Host) error{benchWarm, benchIdle} {
		if err := bench(h); err != nil {
			return err
		}
	}
	return benchOneShot(binary, filepath.Join(scratch, "one-shot"))
}

// buildCommand builds bulkhead as the README does.
func buildCommand(dir string) (string, error) {
	binary := filepath.Join(dir, "bulkhead")
	_, err := peers.Output("", "go", "build", "-o", binary, "github.com/bulkhead-run/bulkhead/cmd/bulkhead")
	return binary, err
}

func benchWarm(h *host.Host) error {
	bash, err := exec.LookPath("bash")
	if err != nil {
		return err
	}
	spawn := race.Timed(func() (string, error) {
		output, err := (&exec.Cmd{Path: bash, Args: []string{"bash", "-c", "echo hi"}, Env: []string{}}).Output()
		return string(output), err
	})
	for _, c := range []struct {
		title   string
		request host.Request
		target  float64
	}{
		{"Shell `echo hi`, warm", host.Request{Source: "echo hi"}, 5},
		{"A module that returns a value, on a fresh runtime", host.Request{Kind: "module", Source: "export default 6 * 7"}, 2},
		{"Container `echo hi`, warm", host.Request{Backend: "container", Source: "echo hi"}, 0.5},
	} {
		us := ours(h, c.request)
		baseline := race.Contender{Name: "spawning `bash -c 'echo hi'`", Run: spawn, Target: c.target}
		if c.request.Kind == "module" {
			baseline.Run = answering("42", "hi\n", spawn)
		}
		if _, err := race.Run(c.title, us, baseline); err != nil {
			return err
		}
	}
	return nil
}

// answering is for a baseline that does other work than ours: its right output stands for ours.
func answering(ours, theirs string, run func() (string, time.Duration, error)) func() (string, time.Duration, error) {
	return func() (string, time.Duration, error) {
		output, took, err := run()
		if output == theirs {
			output = ours
		}
		return output, took, err
	}
}

func benchIdle(*host.Host) error {
	const settle, watch, mostMemory = 2 * time.Second, 10 * time.Second, 10 << 20
	time.Sleep(settle)
	pids := append([]int{os.Getpid()}, proc.Descendants(os.Getpid())...)
	var meters []*proc.Meter
	var before []time.Duration
	for _, pid := range pids {
		meter, err := proc.NewMeter(pid)
		if err != nil {
			return err
		}
		defer meter.Close()
		meters, before = append(meters, meter), append(before, meter.CPU())
	}
	time.Sleep(watch)

	var workers []string
	var workersCPU time.Duration
	for i, meter := range meters[1:] {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pids[i+1]))
		name, _, _ := strings.Cut(string(command), "\x00")
		memory := report.Judged(report.Figure(float64(meter.Memory())/(1<<20)), meter.Memory() <= mostMemory)
		workers, workersCPU = append(workers, name+" "+memory), workersCPU+meter.CPU()-before[i+1]
	}
	race.Note("Idle for %s after that, the host used %s ms of CPU and the rest %s ms. Their private memory, in MiB (target: 10):\n%s.",
		watch, report.Figure((meters[0].CPU()-before[0]).Seconds()*1000), report.Figure(workersCPU.Seconds()*1000), strings.Join(workers, ", "))
	return nil
}

func benchOneShot(binary, data string) error {
	dir, err := peers.NPM(justBash)
	if err != nil {
		return err
	}
	const inJustBash = `import { Bash } from "just-bash"; process.stdout.write((await new Bash().exec("echo hi")).stdout)`
	_, err = race.Run("A whole one-shot process",
		race.Contender{Name: "`bulkhead exec 'echo hi'`", Run: running(dir, binary, "--data", data, "exec", "echo hi")},
		race.Contender{Name: "`node -e 'console.log(1)'`", Run: answering("hi\n", "1\n", running(dir, "node", "-e", "console.log(1)")), Target: 1.5},
		race.Contender{Name: "Node running it in just-bash", Run: running(dir, "node", "--input-type=module", "-e", inJustBash), Target: 10},
	)
	return err
}
