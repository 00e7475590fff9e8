package host_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/internal/testplugin"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestAFailedLaunchTeachesAndIsTriedAgain(t *testing.T) {
	needLinux(t)
	for mode, c := range map[string]struct {
		code sdk.Code
		says []string
	}{
		"silent": {sdk.CodeStartTimeout, []string{"start_timeout"}},
		"crash":  {sdk.CodeStartFailed, []string{"exit status 7", "no licence"}},
		"chatty": {sdk.CodeStartFailed, []string{`"Welcome!"`, "standard output"}},
		"future": {sdk.CodeStartFailed, []string{`version "99"`}},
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

func TestAFileThatIsNoProgramSaysSo(t *testing.T) {
	needLinux(t)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "plugin"), []byte("\xcf\xfa\xed\xfe for another machine"), 0o755); err != nil {
		t.Fatal(err)
	}
	config := writeFile(t, filepath.Join(dir, "c.hcl"), `plugin "p" { command = ["./plugin"] }`+"\n"+`backend "a" { plugin = "p" }`)
	h := openWith(t, host.Options{ConfigFile: config})
	wantText(t, h.Refused(source(""), sdk.CodeStartFailed).Message, "not a program for this system")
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

func TestAPinnedFileThatDiffersIsNeverStarted(t *testing.T) {
	dir := t.TempDir()
	script := writeFile(t, filepath.Join(dir, "script"), "as reviewed")
	config := writeFile(t, filepath.Join(dir, "c.hcl"), fmt.Sprintf(`
		plugin "p" {
		  command = [%q]
		  sha256  = { script = "%x" }
		  env     = { %s = "sdk" }
		}
		backend "a" {
		  plugin      = "p"
		  source_kind = "steps"
		  pool { warm = 0 }
		}`, builtins().Plugins[0].Command[0], sha256.Sum256([]byte("as reviewed")), testplugin.Mode))
	h := openWith(t, host.Options{ConfigFile: config})
	h.Output(source("print"))
	writeFile(t, script, "tampered with")
	wantText(t, h.Refused(host.Request{Workspace: "another"}, sdk.CodeStartFailed).Message, script, "pinned")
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
