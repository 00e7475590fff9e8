package plugins_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk/plugintest"
)

func TestOurOwnBackendsPassTheKit(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, `
		backend "shell" { plugin = "shell" }
		backend "js" { plugin = "module" }
		backend "container" { plugin = "container" }
		backend "node" {
		  plugin = "container"
		  config { language = "javascript" }
		}
		backend "python" {
		  plugin = "container"
		  config { language = "python" }
		}`)
	for _, launch := range h.Launches() {
		t.Run(launch.Backend, func(t *testing.T) {
			t.Parallel()
			backend, err := h.Backend(t.Context(), launch.Backend)
			if err != nil {
				t.Fatal(err)
			}
			testenv.Need(t, backend.Problem == nil, "the backend can't work on this machine")
			report := plugintest.Run(t, plugintest.Plugin{Command: launch.Command, Env: launch.Env, Config: launch.Config})
			if missed := report.With(plugintest.NotRun); len(missed) > 0 {
				t.Errorf("these checks did not run: %q", missed)
			}
		})
	}
}
