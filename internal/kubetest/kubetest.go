// Package kubetest reaches the node that .ci/testbed/with-kubernetes starts. It never uses any other cluster.
package kubetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// What the test bed has.
const (
	// Busybox is an image that holds only that.
	Busybox = "testbed.invalid/busybox:1"
	// Hollow is an image that has this machine's programs when it runs under the runtime class HostUsr.
	Hollow  = "testbed.invalid/hollow:1"
	HostUsr = "host-usr"
	// NodeAddress is where pods reach the tests' own listeners.
	NodeAddress = "192.0.2.1"
)

// Dir is the test bed's folder, or empty outside it.
func Dir() string { return os.Getenv("BULKHEAD_TESTBED") }

// Kubeconfig is a file whose credentials have only the role in deploy/kubernetes.
func Kubeconfig() string { return filepath.Join(Dir(), "role.kubeconfig") }

// Need skips a test that is not running in the test bed.
func Need(t testing.TB) {
	t.Helper()
	testenv.Need(t, Dir() != "", "there is no cluster: run this under .ci/testbed/with-kubernetes")
}

// Try runs kubectl as the administrator.
func Try(stdin string, args ...string) (string, error) {
	kubectl := exec.Command("kubectl", append([]string{"--kubeconfig", filepath.Join(Dir(), "admin.kubeconfig")}, args...)...)
	kubectl.Stdin = strings.NewReader(stdin)
	out, err := kubectl.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// Kubectl is Try for a command that must succeed, and reads no input.
func Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return Feed(t, "", args...)
}

// Feed is Try for a command that must succeed.
func Feed(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	out, err := Try(stdin, args...)
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Pods lists the name and phase of each pod with the labels, a line each.
func Pods(t testing.TB, selector string) string {
	t.Helper()
	const lines = `jsonpath={range .items[*]}{.metadata.name} {.status.phase}{"\n"}{end}`
	return Kubectl(t, "get", "pods", "--selector", selector, "--output", lines)
}

// Eventually waits for a condition, far longer than any takes.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(250 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// Build compiles this module's commands into a folder.
func Build(dir string, commands ...string) error {
	build := exec.Command("go", "build", "-o", dir+"/")
	for _, command := range commands {
		build.Args = append(build.Args, "github.com/bulkhead-run/bulkhead/cmd/"+command)
	}
	build.Stderr = os.Stderr
	return build.Run()
}
