package host_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/internal/testplugin"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

func TestAFailedLaunchTeachesAndIsTriedAgain(t *testing.T) {
	needLinux(t)
	for mode, c := range map[string]struct {
		code sdk.Code
		says []string
	}{
		"silent": {sdk.CodeStartTimeout, []string{"start_timeout", "no licence"}},
		"crash":  {sdk.CodeStartFailed, []string{"exit status 7", "pass_env", "no licence"}},
		"chatty": {sdk.CodeStartFailed, []string{`"Welcome!"`, "standard output", "no licence"}},
		"future": {sdk.CodeStartFailed, []string{`version "99"`, "upgrade", "no licence"}},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			marker := filepath.Join(t.TempDir(), "launched")
			settings := fmt.Sprintf("start_timeout = \"3s\"\nenv = { %s = %q, %s = %q }", testplugin.Mode, mode, testplugin.Once, marker)
			h := open(t, block("a", settings, ""))
			refusal := h.Refused(source("print"), c.code)
			wantText(t, refusal.Message, append(c.says, `plugin "test"`)...)
			if running(pids(t, readFile(marker))...) {
				t.Error("the process that failed is still there")
			}
			wantEqual(t, "the second exec's output", h.Output(source("print ok")), "ok")
		})
	}
}

// pluginIn writes a program and a config that uses it, and opens a host on that.
func pluginIn(t *testing.T, dir, program, settings string) *expect.Host {
	t.Helper()
	syscall.ForkLock.RLock() // Or another test's child could hold the file open for writing.
	err := os.WriteFile(filepath.Join(dir, "plugin"), []byte(program), 0o755)
	if syscall.ForkLock.RUnlock(); err != nil {
		t.Fatal(err)
	}
	return openWith(t, host.Options{ConfigFile: writeFile(t, filepath.Join(dir, "c.hcl"), fmt.Sprintf(`
		plugin "p" {
		  %s
		}
		backend "a" {
		  plugin      = "p"
		  source_kind = "steps"
		  pool { warm = 0 }
		}`, settings))})
}

func TestAFileThatCannotBeRunSaysWhy(t *testing.T) {
	needLinux(t)
	for program, says := range map[string]string{
		"\xcf\xfa\xed\xfe for another machine":              "it is for macOS; build it again",
		"\x7fELF" + strings.Repeat("\x00", 14) + "\xf3\x00": "it is for Linux on riscv64; build it again",
		"MZ":                          "it is for Windows",
		"print('hello')\n":            "put its interpreter first",
		"#!/no/such/python\n":         `needs the interpreter "/no/such/python"`,
		"#!/bin/sh\r\necho hello\r\n": "save it with LF line endings",
		"#!/bin/sh\necho 'Error: no module' >&2; for i in $(seq 20); do echo '    at frame' >&2; done": "Error: no module",
	} {
		h := pluginIn(t, t.TempDir(), program, `command = ["./plugin"]`)
		wantText(t, h.Refused(source(""), sdk.CodeStartFailed).Message, says)
	}

	dir := t.TempDir()
	h := pluginIn(t, dir, "", `command = ["./plugin"]`)
	if err := os.Remove(filepath.Join(dir, "plugin")); err != nil {
		t.Fatal(err)
	}
	wantText(t, h.Refused(source(""), sdk.CodeStartFailed).Message, "does not exist; build or install it")
}

// The library that launches plugins panics on some lines, and stops reading at others.
func TestNothingThatAPluginPrintsHarmsTheHostOrBlocksThePlugin(t *testing.T) {
	needLinux(t)
	server := httptest.NewTLSServer(nil)
	certificate := base64.RawStdEncoding.EncodeToString(server.Certificate().Raw)
	server.Close()
	for name, prints := range map[string]string{
		"odd log entries": `printf '%s\n' '{"@timestamp": 1}' ' {"@level": 30}' '{"\u0040message": null}' >&2; echo "$shake"`,
		"a long line":     `echo "$shake"; head -c 1000000 /dev/zero`,
		"a certificate":   `echo "${shake%|}|` + certificate + `"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			script, _ := pinnedScript("")
			script = fmt.Sprintf("%s | { read -r shake; %s; echo all > printed; cat; }", strings.TrimSpace(script), prints)
			h := pluginIn(t, dir, script, `command = ["./plugin"]`)
			wantEqual(t, "the output", h.Output(source("print ok")), "ok")
			eventually(t, "the plugin has printed all", func() bool { return readFile(filepath.Join(dir, "printed")) != "" })
		})
	}
}

func TestLaunchesBackOffWhileTheyFail(t *testing.T) {
	h := open(t, block("a", inMode("crash"), ""))
	began := time.Now()
	for range 5 {
		h.Refused(source(""), sdk.CodeStartFailed)
	}
	if took := time.Since(began); took < 350*time.Millisecond {
		t.Errorf("five launches took only %s, so they did not wait 50, 100 and 200 ms", took)
	}
}

func TestAWorkerWithAnotherDescriptorIsRefused(t *testing.T) {
	file := writeFile(t, filepath.Join(t.TempDir(), "description"), "first")
	h := open(t, block("a", "pool { warm = 0 }", fmt.Sprintf("description_file = %q", file)))
	besideNeighbour(t, h, func() {
		writeFile(t, file, "second")
		wantText(t, h.Refused(source("print"), sdk.CodeStartFailed).Message, "described itself differently")
	})
	info, _ := h.Backend(t.Context(), "a")
	wantEqual(t, "the description", info.Description, "first")
}

// pinnedScript returns a script that runs some commands and becomes the test plugin, and the setting that pins it.
func pinnedScript(commands string) (script, pin string) {
	script = fmt.Sprintf("#!/bin/sh\n%s\n%s=sdk exec '%s'\n", commands, testplugin.Mode, builtins().Plugins[0].Command[0])
	return script, fmt.Sprintf(`plugin = "%x"`, sha256.Sum256([]byte(script)))
}

func TestAPinnedFileThatDiffersIsNeverStarted(t *testing.T) {
	needLinux(t)
	dir := t.TempDir()
	script, pin := pinnedScript("")
	h := pluginIn(t, dir, script, `command = ["./plugin"]`+"\nsha256 = { "+pin+" }")
	h.Output(source("print"))
	tampered, _ := pinnedScript("touch ran")
	path := writeFile(t, filepath.Join(dir, "plugin"), tampered)
	wantText(t, h.Refused(host.Request{Workspace: "another"}, sdk.CodeStartFailed).Message, path, "pinned")
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("the changed file ran")
	}
}

// The interpreter stands for whoever changes a file between the host's hash and the start.
func TestAPinnedFileThatChangesAfterItsHashIsNotWhatRuns(t *testing.T) {
	needLinux(t)
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "beside"), "found")
	script, pin := pinnedScript(`cat "$(dirname "$0")/beside" > ran`)
	h := pluginIn(t, dir, script, `command = ["sh", "-c", "echo 'echo changed > ran' > plugin; exec sh \"$0\"", "plugin"]`+
		"\nsha256 = { "+pin+" }")
	h.Output(source("print"))
	wantEqual(t, "what the script wrote", readFile(filepath.Join(dir, "ran")), "found")
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the file beside it, once the copy is removed", readFile(filepath.Join(dir, "beside")), "found")
}

func TestAPinnedLibraryThatChangesDuringTheLaunchIsRefused(t *testing.T) {
	needLinux(t)
	dir := t.TempDir()
	library := writeFile(t, filepath.Join(dir, "library"), "")
	script, _ := pinnedScript("echo changed > library")
	h := pluginIn(t, dir, script, fmt.Sprintf("command = [\"./plugin\"]\nsha256 = { library = \"%x\" }", sha256.Sum256(nil)))
	wantText(t, h.Refused(source("print"), sdk.CodeStartFailed).Message, library, "pinned")
}

func TestAHostAttachesToAPluginAndNeverKillsIt(t *testing.T) {
	needLinux(t)
	dir := t.TempDir()
	const settings = "command = [\"./plugin\"]\nattach = \"debug.sock\""
	h := pluginIn(t, dir, "", settings)
	wantText(t, h.Refused(source("pid"), sdk.CodeStartFailed).Message, "nothing listens", protocol.DebugVariable)

	debugged := exec.CommandContext(t.Context(), builtins().Plugins[0].Command[0])
	debugged.Dir, debugged.Env = dir, []string{testplugin.Mode + "=sdk", protocol.DebugVariable + "=debug.sock"}
	stderr, err := debugged.StderrPipe()
	if err != nil || debugged.Start() != nil {
		t.Fatal("the plugin did not start")
	}
	t.Cleanup(func() { _ = debugged.Wait() })
	_, _ = stderr.Read(make([]byte, 1)) // It speaks once it is listening.

	pid := fmt.Sprintln(debugged.Process.Pid)
	wantEqual(t, "the worker", h.Output(source("pid")), pid)
	h.Killed(host.Request{Source: "hang", Limits: host.Limits{Timeout: 50 * time.Millisecond}}, sdk.LimitTimeout)
	wantEqual(t, "the worker of another workspace", h.Output(host.Request{Source: "pid", Workspace: "another"}), pid)
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}

	h = pluginIn(t, dir, "", settings)
	wantEqual(t, "the next host's worker", h.Output(source("pid")), pid)
	info, _ := h.Backend(t.Context(), "a")
	wantEqual(t, "the timeout", info.Limits[sdk.LimitTimeout].Max, (24 * time.Hour).Milliseconds())
	wantText(t, h.Run(source("crash")).Message, "the connection to the attached plugin ended")
}

func TestAnAttachedPluginCannotBePinned(t *testing.T) {
	_, err := openHost(host.Options{DataDir: t.TempDir(), Config: &host.Config{
		Backends: []host.BackendConfig{{ID: "a", Plugin: "p"}},
		Plugins: map[string]host.PluginConfig{"p": {
			Command: builtins().Plugins[0].Command, Attach: filepath.Join(t.TempDir(), "debug.sock"),
			SHA256: map[string]string{builtins().Plugins[0].Command[0]: strings.Repeat("0", 64)},
		}},
	}})
	wantText(t, fmt.Sprint(err), "Remove attach or sha256")
}

func TestAPluginGetsOnlyWhatItsBlockGives(t *testing.T) {
	t.Setenv("CANARY", "1")
	t.Setenv("MODE", "host")
	t.Setenv("PASSED", "along")
	h := open(t, block("a", `
		env       = { MODE = "plugin" }
		pass_env  = ["PASSED", "MODE", "ABSENT"]
		guest_env = { A = "config", B = "config" }`, ""))

	own := strings.Split(h.Output(source("own-env")), "\n")
	for _, want := range []string{"MODE=plugin", "PASSED=along"} {
		if !slices.Contains(own, want) {
			t.Errorf("the plugin's environment %q lacks %s", own, want)
		}
	}
	for _, unwanted := range []string{"CANARY=1", "MODE=host", "ABSENT=", "HOME=" + os.Getenv("HOME"), "A=config"} {
		if slices.Contains(own, unwanted) {
			t.Errorf("the plugin's environment has %s", unwanted)
		}
	}
	guest := h.Output(host.Request{Source: "env", Env: map[string]string{"B": "request\xff"}})
	wantEqual(t, "the guest's environment", guest, "A=config\nB=request\xff")
	wantEqual(t, "the plugin's own input", h.Output(host.Request{Source: "own-stdin", Stdin: strings.NewReader("the guest's")}), "")
}

func TestALongDataDirectoryStillFitsASocket(t *testing.T) {
	data := filepath.Join(t.TempDir(), strings.Repeat("long-name/", 20))
	h := openWith(t, host.Options{DataDir: data, ConfigText: []byte(block("a", "", ""))})
	wantEqual(t, "the output", h.Output(source("print ok")), "ok")
}

func TestCloseCancelsAndLeavesNothing(t *testing.T) {
	needLinux(t)
	before := proc.Descendants(os.Getpid())
	h := open(t, block("a", "pool { warm = 2 }", ""))
	execution := start(t, h, source("hang"))
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the status", execution.Wait().Status, host.Cancelled)
	for _, pid := range proc.Descendants(os.Getpid()) {
		if !slices.Contains(before, pid) {
			t.Errorf("process %d (%s) is left", pid, proc.Name(pid))
		}
	}
	wantNoTraceOfHosts(t, h.DataDir)
	h.Refused(source("print"), sdk.CodeClosed)
}

func wantNoTraceOfHosts(t *testing.T, data string) {
	t.Helper()
	for _, pattern := range []string{"hosts/*", "run/*"} {
		if left, _ := fs.Glob(os.DirFS(data), pattern); len(left) > 0 {
			t.Errorf("the data directory still has %s", left)
		}
	}
}

const doomedVariable = "TEST_DOOMED_HOST"

// doomedHostMain is a host for a test to kill. It has a spare, a stopped worker, and one with children.
func doomedHostMain() {
	dir := os.Getenv(doomedVariable)
	if dir == "" {
		return
	}
	h, err := openHost(host.Options{DataDir: filepath.Join(dir, "data"), ConfigText: []byte(block("a", "", ""))})
	if err != nil {
		panic(err)
	}
	// Reading input first makes sure that "started" has left the worker before it stops.
	for _, steps := range []string{"cat ; stop", "sh sleep 600 & setsid sleep 600 & ; sleep 300 ; write ready yes ; hang"} {
		req := host.Request{Source: steps, Stdin: strings.NewReader(""), Dir: filepath.Join(dir, "files"), Owner: "doomed"}
		if _, err := h.Start(context.Background(), req); err != nil {
			panic(err)
		}
	}
	time.Sleep(time.Minute)
	os.Exit(1)
}

func TestAKilledHostLeavesNoProcessAndItsExecsAreLost(t *testing.T) {
	needLinux(t)
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "files", "ready"), "")
	doomed := exec.Command(builtins().Plugins[0].Command[0])
	doomed.Env, doomed.Stderr = append(os.Environ(), doomedVariable+"="+dir), os.Stderr
	if err := doomed.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = doomed.Process.Kill() })
	eventually(t, "the execs are running", func() bool { return readFile(filepath.Join(dir, "files", "ready")) == "yes" })

	witness := openWith(t, host.Options{DataDir: filepath.Join(dir, "data"), ConfigText: []byte(block("a", "", ""))})
	statuses := func() (all string) {
		records, err := witness.Execs(t.Context(), "doomed", 10)
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range records {
			all += string(record.Status) + " "
		}
		return all
	}
	wantEqual(t, "a live host's execs", statuses(), "running running ")

	tree := proc.Descendants(doomed.Process.Pid)
	if len(tree) < 4 {
		t.Fatalf("the host has only the processes %v", tree)
	}
	_ = doomed.Process.Kill()
	_ = doomed.Wait()
	eventually(t, "its processes have gone", func() bool { return !running(tree...) })
	wantEqual(t, "a dead host's execs", statuses(), "lost lost ")
	if err := witness.Close(); err != nil {
		t.Fatal(err)
	}
	wantNoTraceOfHosts(t, witness.DataDir)
}

func TestPluginsThatHangAtTheStartHoldUpNoOther(t *testing.T) {
	t.Parallel()
	hanging := runtime.GOMAXPROCS(0) + 1
	config := block("a", "", "")
	for i := range hanging {
		config += block(fmt.Sprint("hangs", i), inMode("silent")+"\nstart_timeout = \"1h\"", "")
	}
	h := open(t, config)
	ctx, giveUp := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for i := range hanging {
		callers.Go(func() { _, _ = h.Backend(ctx, fmt.Sprint("hangs", i)) })
	}
	eventually(t, "all of them are starting", func() bool {
		return !slices.ContainsFunc(h.Stats().Backends[1:], func(b host.BackendStats) bool { return b.Busy == 0 })
	})
	wantEqual(t, "the output", h.Output(source("print started")), "started")
	giveUp()
	callers.Wait()
}
