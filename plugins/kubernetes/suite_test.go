//go:build linux

package kubernetes_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/kubetest"
	"github.com/bulkhead-run/bulkhead/internal/sandboxtest"
	"github.com/bulkhead-run/bulkhead/plugins/kubernetes"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/plugintest"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func agent() string { return filepath.Join(sandboxtest.Toolchain(), "bin", "bulkhead-agent") }

var installTry = sync.OnceValue(func() error {
	return exec.Command("install", filepath.Join(sandboxtest.Toolchain(), "bin", "try"), filepath.Join(kubetest.Dir(), "tools")).Run()
})

// pods is a driver whose guests have this machine's programs, with changes to its config.
func pods(changes ...func(*kubernetes.Config)) sandboxtest.Driver {
	return sandboxtest.Driver{
		Name: "kubernetes", Remote: true,
		Need: func(t testing.TB) {
			kubetest.Need(t)
			must(t, installTry())
		},
		Backend: func(w *sandboxtest.Worker) (sdk.Backend, error) {
			config := kubernetes.Config{
				Config: w.Config, Kubeconfig: kubetest.Kubeconfig(), Image: kubetest.Hollow, RuntimeClass: kubetest.HostUsr, Agent: agent(),
			}
			for _, change := range changes {
				change(&config)
			}
			return kubernetes.Open(w.T.Context(), config, w.Setup)
		},
	}
}

func TestSuite(t *testing.T) {
	t.Parallel()
	pods().Run(t)
}

func TestPassesThePluginKit(t *testing.T) {
	t.Parallel()
	kubetest.Need(t)
	bin := t.TempDir()
	must(t, kubetest.Build(bin, "bulkhead-kubernetes"))
	must(t, os.Symlink(agent(), filepath.Join(bin, "bulkhead-agent")))
	report := plugintest.Run(t, plugintest.Plugin{
		Command: []string{filepath.Join(bin, "bulkhead-kubernetes")}, Listen: kubetest.NodeAddress,
		Config: map[string]any{"kubeconfig": kubetest.Kubeconfig(), "image": kubetest.Hollow, "runtime_class": kubetest.HostUsr},
	})
	if missed := report.With(plugintest.NotRun); len(missed) > 0 {
		t.Errorf("these checks did not run: %q", missed)
	}
}
