//go:build linux

// Package kubernetes_test runs the Kubernetes plugin through real hosts, against the test bed's node.
package kubernetes_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/kubetest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// bin holds the three programs, as `go install ./cmd/...` leaves them.
var bin string

func TestMain(m *testing.M) {
	bulkhead.Main()
	if kubetest.Dir() != "" {
		bin = filepath.Join(kubetest.Dir(), "installed")
		if kubetest.Build(bin, "bulkhead", "bulkhead-agent", "bulkhead-kubernetes") != nil {
			os.Exit(1)
		}
	}
	hosttest.Main(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// config has the backend "pods", with more settings for its own block and for its config, and the virtual shell.
func config(t *testing.T, backend, settings string) string {
	kubetest.Need(t)
	return fmt.Sprintf(`
		plugin "kubernetes" { command = [%q] }
		backend "pods" {
		  plugin        = "kubernetes"
		  start_timeout = "2m"
		  %s
		  config {
		    kubeconfig = %q
		    image      = %q
		    %s
		  }
		}
		backend "shell" { plugin = "shell" }`,
		filepath.Join(bin, "bulkhead-kubernetes"), backend, kubetest.Kubeconfig(), kubetest.Busybox, settings)
}

func inPod(source string) host.Request   { return host.Request{Backend: "pods", Source: source} }
func inShell(source string) host.Request { return host.Request{Backend: "shell", Source: source} }

// interrupt runs an exec that changes a file and never ends, does something to its pod, and returns its result. The
// workspace must then be as it was, and the next exec must work.
func interrupt(t *testing.T, h *hosttest.Host, meddle func(pod string)) *host.Result {
	t.Helper()
	pod := h.Run(inPod(`echo before >f`)).Facts["pod"]
	reader, writer := io.Pipe()
	req := inPod(`echo after >f; echo new >g; echo up; sleep 200`)
	req.Workspace, req.Stdout = "test", writer
	running, err := h.Start(t.Context(), req)
	must(t, err)
	_, err = bufio.NewReader(reader).ReadString('\n')
	must(t, err)
	meddle(pod)
	result := running.Wait()
	for _, check := range []host.Request{inShell(`cat *`), inPod(`cat *`)} {
		if got := h.Output(check); got != "before\n" {
			t.Errorf("%s sees %q", check.Backend, got)
		}
	}
	kubetest.Eventually(t, "the pod has gone", func() bool { _, err := kubetest.Try("", "get", "pod", pod); return err != nil })
	return result
}

func wantLost(t *testing.T, result *host.Result, reason string) {
	t.Helper()
	if result.Status != host.Lost || !strings.Contains(result.Message, reason) {
		t.Errorf("the exec is %s (%s), want lost with %q", result.Status, result.Message, reason)
	}
}

func TestFilesAreSharedWithTheOtherBackends(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, config(t, "", ""))
	h.Output(inShell(`echo 0 >old; echo home >~/h; echo temp >/tmp/t`))
	h.Output(inPod(`mkdir -p a/b/c node_modules/p; cat ~/h /tmp/t >a/b/c/f; chmod 700 a; mv a z; ln -s z/b link; rm old; echo 5 >node_modules/p/i`))
	if got := h.Output(inShell(`cat link/c/f node_modules/p/i; stat -c %a z; ls`)); got != "home\ntemp\n5\n700\nlink\nnode_modules\nz\n" {
		t.Errorf("the shell sees %q", got)
	}
}

func TestWritePathsAndFurtherMountsHold(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	must(t, os.WriteFile(filepath.Join(data, "input"), []byte("data\n"), 0o644))
	h := hosttest.Open(t, config(t, fmt.Sprintf("write_paths = [\"out\"]\nmount \"/srv/data\" { source = %q }", data), ""))
	h.Output(inShell(`echo old >f`))
	h.Output(inPod(`cat /srv/data/input >out/copy`))
	result := h.Run(inPod(`chmod u+w f /srv/data/input; echo new | tee f /srv/data/input`))
	if result.Status != host.Failed || !strings.Contains(result.Stderr, `"/workspace/f" is read-only`) {
		t.Errorf("the exec is %s, and was told %q", result.Status, result.Stderr)
	}
	if got := h.Output(inPod(`cat f out/copy /srv/data/input`)); got != "old\ndata\ndata\n" {
		t.Errorf("the next exec sees %q", got)
	}
}

func TestDeletedPodLosesItsExec(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, config(t, "", ""))
	wantLost(t, interrupt(t, h, func(pod string) { kubetest.Kubectl(t, "delete", "pod", pod, "--wait=false") }), "was deleted")

	idle := h.Run(inPod(`true`)).Facts["pod"]
	kubetest.Kubectl(t, "delete", "pod", idle)
	if next := h.Run(inPod(`true`)); next.Status != host.Completed || next.Facts["pod"] == idle {
		t.Errorf("after an idle pod was deleted, the next exec is %s in %s", next.Status, next.Facts["pod"])
	}
}

func TestEvictedPodLosesItsExec(t *testing.T) {
	t.Parallel()
	wantLost(t, interrupt(t, hosttest.Open(t, config(t, "", "")), func(pod string) {
		kubetest.Feed(t, `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+pod+`"}}`,
			"create", "--raw", "/api/v1/namespaces/bulkhead-sandboxes/pods/"+pod+"/eviction", "--filename", "-")
	}), "was evicted (EvictionByEvictionAPI)")
}

func TestPodOverItsMemoryIsKilledForIt(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, config(t, "", `resources { limits = { memory = "64Mi" } }`))
	h.Killed(inPod(`head -c 200000000 /dev/zero | tail -c 200000000 | wc -c`), sdk.LimitMemory)
	h.Output(inPod(`true`))
}

// It runs alone, since the restart breaks every stream.
func TestAPIServerRestartLosesOnlyTheRunningExec(t *testing.T) {
	h := hosttest.Open(t, config(t, "", ""))
	idle := inPod(`true`)
	idle.Workspace = "idle"
	h.Output(idle)
	wantLost(t, interrupt(t, h, func(string) {
		pidFile := filepath.Join(kubetest.Dir(), "apiserver.pid")
		old, err := os.ReadFile(pidFile)
		must(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(old)))
		must(t, err)
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		kubetest.Eventually(t, "the API server is back", func() bool {
			now, _ := os.ReadFile(pidFile)
			_, err := kubetest.Try("", "get", "--raw", "/readyz")
			return string(now) != string(old) && err == nil
		})
	}), "the connection to the pod")
	h.Output(idle)
}

// It runs alone, since any other host would reap the pod before it could be seen to have ended.
func TestPodEndsWithAKilledHostAndIsReaped(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/config.hcl", []byte(config(t, "", "")), 0o644))
	command := func(args ...string) *exec.Cmd {
		return exec.Command(bin+"/bulkhead", append([]string{"--config", dir + "/config.hcl", "--data", dir + "/data"}, args...)...)
	}
	before := kubetest.Pods(t, "bulkhead.run/host")
	doomed := command("exec", "--backend", "pods", "echo up; sleep 200")
	stdout, err := doomed.StdoutPipe()
	must(t, err)
	must(t, doomed.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	pod := newPod(t, before)
	must(t, doomed.Process.Kill())
	_ = doomed.Wait()
	kubetest.Eventually(t, "the pod has ended", func() bool { return strings.Contains(kubetest.Pods(t, "bulkhead.run/host"), pod+" Succeeded") })
	must(t, command("backends").Run())
	if left := kubetest.Pods(t, "bulkhead.run/host"); strings.Contains(left, pod) {
		t.Errorf("after a health check there is still %s", left)
	}
}

// newPod waits for a running pod that is not in an earlier listing.
func newPod(t *testing.T, before string) (name string) {
	t.Helper()
	kubetest.Eventually(t, "a new pod runs", func() bool {
		for line := range strings.SplitSeq(kubetest.Pods(t, "bulkhead.run/host"), "\n") {
			if found, running := strings.CutSuffix(line, " Running"); running && !strings.Contains(before, found) {
				name = found
			}
		}
		return name != ""
	})
	return name
}

// It runs alone, to tell which pods are its own.
func TestSpareWorkersKeepPodsWarm(t *testing.T) {
	h := hosttest.Open(t, config(t, "pool { warm = 1 }", "warm_pods = true"))
	before := kubetest.Pods(t, "bulkhead.run/host")
	before += h.Run(inPod(`true`)).Facts["pod"]
	warm := newPod(t, before)
	second := inPod(`true`)
	second.Workspace = "second"
	if result := h.Run(second); result.Status != host.Completed || result.Facts["pod"] != warm {
		t.Errorf("a new workspace's exec is %s in %s, and the warm pod was %s", result.Status, result.Facts["pod"], warm)
	}
	next := newPod(t, before+warm)
	must(t, h.Close())
	if left := kubetest.Pods(t, "bulkhead.run/host"); strings.Contains(left, next) || strings.Contains(left, warm) {
		t.Errorf("after the host has closed there is still %s", left)
	}
}

// It runs alone, since the quota is the whole namespace's.
func TestFullQuotaIsARefusalThatMayBeTriedAgain(t *testing.T) {
	h := hosttest.Open(t, config(t, "", ""))
	kubetest.Kubectl(t, "create", "quota", "full", "--hard", "pods=0")
	lift := func() { kubetest.Kubectl(t, "delete", "quota", "full", "--ignore-not-found") }
	defer lift()
	kubetest.Kubectl(t, "wait", "quota/full", "--for", "jsonpath={.status.used.pods}", "--timeout", "2m")
	if refusal := h.Refused(inPod(`true`), sdk.CodeUnavailable); !refusal.Retryable || !strings.Contains(refusal.Message, "exceeded quota") {
		t.Errorf("got %+v", refusal)
	}
	lift()
	kubetest.Eventually(t, "an exec works", func() bool {
		_, err := h.Exec(t.Context(), host.Request{Workspace: "test", Backend: "pods", Source: "true"})
		return err == nil
	})
}

func TestDocumentedSettingsShowAGPUInDiscovery(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/kubernetes.md")
	must(t, err)
	_, example, _ := strings.Cut(string(page), "trainer:3\"\n")
	example, _, _ = strings.Cut(example, "\n}\n")
	h := hosttest.Open(t, config(t, "", example))
	backend, err := h.Backend(t.Context(), "pods")
	must(t, err)
	if accelerator := backend.Capabilities.Accelerator; backend.Problem != nil || accelerator == nil || accelerator.Kind != "gpu" {
		t.Errorf("the backend has the accelerator %v, and the problem %v", accelerator, backend.Problem)
	}
}
