//go:build linux

package kubernetes_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bulkhead-run/bulkhead/internal/kubetest"
	"github.com/bulkhead-run/bulkhead/internal/sandboxtest"
	"github.com/bulkhead-run/bulkhead/plugins/kubernetes"
	"github.com/bulkhead-run/bulkhead/sdk"
)

type amounts = map[corev1.ResourceName]resource.Quantity

func busybox(c *kubernetes.Config) { c.Image, c.RuntimeClass = kubetest.Busybox, "" }

func impatient(c *kubernetes.Config) { c.ScheduleTimeout = new(kubernetes.Duration(time.Second)) }

func podsOf(w *sandboxtest.Worker) string {
	return kubetest.Pods(w.T, "bulkhead.run/host="+w.Setup.Owner.Host)
}

func TestPodIsRestrictedAndTellsGuestsNothingOfTheCluster(t *testing.T) {
	t.Parallel()
	w := pods(busybox).Open(t)
	r := w.Expect(`env | grep -c KUBERNETES; ls /var/run/secrets /run/secrets /.files 2>/dev/null; echo private-output >f; cat f
		touch /.bulkhead/new 2>/dev/null || echo read-only; test -O . -a -O /tmp -a -O ~ && id -un`, "0\nprivate-output\nread-only\nguest\n")
	name := r.Facts["pod"]
	if r.Facts["node"] != "testbed" || r.Facts["image_id"] == "" {
		t.Errorf("facts: %v", r.Facts)
	}
	var pod corev1.Pod
	must(t, json.Unmarshal([]byte(kubetest.Kubectl(t, "get", "pod", name, "--output", "json")), &pod))
	if pod.Labels["bulkhead.run/installation"] != w.Setup.Owner.Installation || pod.Labels["bulkhead.run/workspace"] != "workspace" {
		t.Errorf("labels: %v", pod.Labels)
	}
	if log := kubetest.Kubectl(t, "logs", name, "--all-containers"); log != "" {
		t.Errorf("the pod's log holds %q", log)
	}
	// The pod was admitted where one that is not restricted is not.
	if out, _ := kubetest.Try("", "run", "lax", "--image", kubetest.Busybox, "--dry-run=server"); !strings.Contains(out, `PodSecurity "restricted`) {
		t.Errorf("the namespace let a plain pod in: %s", out)
	}
	must(t, w.Close())
	if left := podsOf(w); left != "" {
		t.Errorf("after Close there is still %s", left)
	}
}

func TestFilterKeepsGuestsOffThePodsNetwork(t *testing.T) {
	t.Parallel()
	kubetest.Need(t)
	var connections atomic.Int32
	listener, err := net.Listen("tcp", kubetest.NodeAddress+":0")
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	attempts := fmt.Sprintf(`python3 - <<'END'
from socket import *
import errno, time
target = (%q, %d)
def attempt(name, prepare, *kind):
    try:
        s = socket(*kind); s.settimeout(20); prepare(s); s.connect(target); print(name, "reached")
    except OSError as e:
        print(name, errno.errorcode.get(e.errno))
attempt("tcp", id)
attempt("unbound", lambda s: s.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b""))
attempt("rebound", lambda s: s.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b"eth0"))
attempt("options", lambda s: s.setsockopt(SOL_IP, IP_OPTIONS, bytes([1, 1, 1, 0])))
attempt("udp", id, AF_INET, SOCK_DGRAM)
attempt("multipath", id, AF_INET, SOCK_STREAM, 262)
attempt("ipv6", id, AF_INET6)
# This connects without a call of connect, so only the socket's binding is in its way.
s = socket(); s.setblocking(False)
try: s.sendto(b"x", MSG_FASTOPEN, target)
except BlockingIOError: time.sleep(1)
END`, kubetest.NodeAddress, listener.Addr().(*net.TCPAddr).Port)
	const server = `exec python3 -uc 'import socket, time; s = socket.create_server(("", 8080)); print("listening"); time.sleep(200)'`
	reachable := func(w *sandboxtest.Worker) bool {
		pod := w.Run(`true`).Facts["pod"]
		w.Start(server).Await("listening")
		conn, err := net.Dial("tcp", kubetest.Kubectl(t, "get", "pod", pod, "--output", "jsonpath={.status.podIP}")+":8080")
		return err == nil && conn.Close() == nil
	}

	w := pods().Open(t)
	w.Expect(attempts, "tcp ENETUNREACH\nunbound EPERM\nrebound EPERM\noptions EPERM\nudp EPROTONOSUPPORT\n"+
		"multipath EPROTONOSUPPORT\nipv6 EAFNOSUPPORT\n")
	if network := w.Describe().Capabilities.Security.Network; reachable(w) || connections.Load() > 0 || network == nil || *network {
		t.Errorf("a connection got through the filter, or the descriptor says %v", network)
	}
	w.Expect(`node -e 'const s = http.createServer((_, res) => res.end("served")).listen(3000, "localhost",
		async () => { console.log(await (await fetch("http://localhost:3000")).text()); process.exit() })'`, "served\n")

	// Without the filter both directions work here, so it was the filter that held.
	w = pods(func(c *kubernetes.Config) { c.NetworkFilter = new(false) }).Open(t)
	if out := w.Run(attempts).Stdout.String(); !strings.HasPrefix(out, "tcp reached") || !reachable(w) {
		t.Errorf("without the filter: %s", out)
	}
	if network := w.Describe().Capabilities.Security.Network; network != nil {
		t.Errorf("without the filter the descriptor says network: %v", *network)
	}
}

func TestSettingsReachThePod(t *testing.T) {
	t.Parallel()
	kubetest.Need(t)
	kubetest.Kubectl(t, "label", "node", "testbed", "--overwrite", "pool=gpu")
	kubetest.Kubectl(t, "patch", "node", "testbed", "--subresource=status", "--patch", `{"status": {"capacity": {"nvidia.com/gpu": "1"}}}`)
	w := pods(busybox, func(c *kubernetes.Config) {
		c.Resources.Limits = amounts{"nvidia.com/gpu": resource.MustParse("1"), "memory": resource.MustParse("300Mi")}
		c.NodeSelector, c.Tolerations = map[string]string{"pool": "gpu"}, []kubernetes.Toleration{{Key: "gpu", Operator: "Exists"}}
		c.User, c.Pull, c.ScheduleTimeout = 1234, "never", new(kubernetes.Duration(time.Minute))
	}).Open(t)
	if accelerator := w.Describe().Capabilities.Accelerator; accelerator == nil || accelerator.Kind != "gpu" {
		t.Errorf("the accelerator is %v", accelerator)
	}
	got := kubetest.Kubectl(t, "get", "pod", w.Expect(`id -u`, "1234\n").Facts["pod"], "--output",
		"jsonpath={.spec.containers[1].resources.limits} {.spec.nodeSelector.pool} {.spec.tolerations[0].key}")
	if want := `{"memory":"300Mi","nvidia.com/gpu":"1"} gpu gpu`; got != want {
		t.Errorf("the pod has %s, want %s", got, want)
	}
}

func TestPodThatCannotStartIsRefusedWithTheClustersReason(t *testing.T) {
	t.Parallel()
	kubetest.Need(t)
	kubetest.Feed(t, `{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "absent"}, "handler": "absent"}`,
		"apply", "--filename", "-")
	for reason, c := range map[string]struct {
		change func(*kubernetes.Config)
		code   sdk.Code
	}{
		"Insufficient cpu": {func(c *kubernetes.Config) { c.Resources.Requests = amounts{"cpu": resource.MustParse("9000")} }, sdk.CodeUnavailable},
		"didn't match":     {func(c *kubernetes.Config) { c.NodeSelector = map[string]string{"pool": "none"} }, sdk.CodeUnavailable},
		// The test bed's only name server is its own loopback.
		"failed to pull":         {func(c *kubernetes.Config) { c.Image = "testbed.invalid/missing:1" }, sdk.CodeStartFailed},
		"ErrImageNeverPull":      {func(c *kubernetes.Config) { c.Image, c.Pull = "testbed.invalid/missing:1", "never" }, sdk.CodeStartFailed},
		"InvalidImageName":       {func(c *kubernetes.Config) { c.Image = "Not An:Image" }, sdk.CodeStartFailed},
		"an image needs sh":      {func(c *kubernetes.Config) { c.Image = kubetest.Hollow }, sdk.CodeStartFailed},
		"has no node":            {func(c *kubernetes.Config) { c.Language = "javascript" }, sdk.CodeStartFailed},
		"FailedCreatePodSandBox": {func(c *kubernetes.Config) { c.RuntimeClass = "absent" }, sdk.CodeStartFailed},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			w := pods(busybox, impatient, c.change).Open(t)
			w.Refused(`true`, c.code, reason)
			kubetest.Eventually(t, "the pod has been removed", func() bool { return podsOf(w) == "" })
		})
	}
}

func TestHealthSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	kubetest.Need(t)
	edited := func(old, text string) func(*kubernetes.Config) {
		content, err := os.ReadFile(kubetest.Kubeconfig())
		must(t, err)
		name := filepath.Join(t.TempDir(), "kubeconfig")
		must(t, os.WriteFile(name, []byte(strings.Replace(string(content), old, text, 1)), 0o600))
		return func(c *kubernetes.Config) { c.Kubeconfig = name }
	}
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, closed.Close())
	for cause, change := range map[string]func(*kubernetes.Config){
		"cannot list resource":            func(c *kubernetes.Config) { c.Namespace = "default" },
		`RuntimeClass "none" not found`:   func(c *kubernetes.Config) { c.RuntimeClass = "none" },
		`context "none" does not exist`:   func(c *kubernetes.Config) { c.Context = "none" },
		"is not static":                   func(c *kubernetes.Config) { c.Agent = "/bin/ls" },
		"find the agent":                  func(c *kubernetes.Config) { c.Agent += ".missing" },
		"does not accept the credentials": edited(`token: "`, `token: "expired`),
		"can't be reached":                edited("127.0.0.1", closed.Addr().String()),
	} {
		problem := pods(change).New(t).OpenUnchecked().Health(t.Context())
		if problem == nil || !strings.Contains(problem.Cause, cause) || problem.Remedy == "" {
			t.Errorf("got %+v, want %q", problem, cause)
		}
	}
}

func TestOnlyADeadHostsPodsAreReaped(t *testing.T) {
	t.Parallel()
	first := pods(busybox).New(t)
	lock := flock.New(filepath.Join(first.Setup.Owner.LocksDir, first.Setup.Owner.Host))
	must(t, lock.Lock())
	first.Open().Expect(`true`, "")
	second, stranger := pods(busybox).New(t), pods(busybox).New(t)
	second.Setup.Owner = first.Setup.Owner
	second.Setup.Owner.Host = "second"
	second.Open()
	must(t, lock.Close())
	if stranger.Open(); podsOf(first) == "" {
		t.Fatal("the pod of a live host, or of another installation, was reaped")
	}
	if problem := second.Health(t.Context()); problem != nil || podsOf(first) != "" {
		t.Errorf("a dead host's pod is left: %v", problem)
	}
}

func TestCredentialsInTheWorkspaceAreNeverSent(t *testing.T) {
	t.Parallel()
	var kubeconfig string
	w := pods(busybox, func(c *kubernetes.Config) { c.Kubeconfig = kubeconfig }).New(t)
	content, err := os.ReadFile(kubetest.Kubeconfig())
	must(t, err)
	w.Write(".kube/config", string(content))
	kubeconfig = filepath.Join(w.Workspace, ".kube/config")
	w.Open().Expect(`cat .kube/config`, "")
}
