// Package reach_test checks what guests can reach outside, alike on every built-in backend: the gateway, host tools and
// approvals.
package reach_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) != "" {
		serveTracker()
	}
	hosttest.Main(m)
}

// speaker says the same things in one plugin's language. Each prints what it got, or the error.
type speaker struct {
	plugin string
	get    func(url string) string
	call   func(tool, arguments string) string
}

var (
	inShell = speaker{
		plugin: "shell",
		get:    func(url string) string { return fmt.Sprintf("curl -sSL '%s' 2>&1;", url) },
		call:   func(tool, arguments string) string { return fmt.Sprintf("tool %s '%s' 2>&1;", tool, arguments) },
	}
	inModule = speaker{
		plugin: "module",
		get: func(url string) string {
			return fmt.Sprintf("await fetch(%q).then(r => r.text()).then(console.log, e => console.log(e.message, e.cause?.message));", url)
		},
		call: func(tool, arguments string) string {
			group, name, _ := strings.Cut(tool, ".")
			return fmt.Sprintf("await (await import(%q))[%q](%s).then(r => console.log(JSON.stringify(r)), e => console.log(e.message));",
				"tools:"+group, name, arguments)
		},
	}
)

// forEach runs test on each built-in plugin. Open makes a host whose one backend has the settings, beside the other blocks.
func forEach(t *testing.T, test func(t *testing.T, s speaker, open func(settings, blocks string, options host.Options) *hosttest.Host)) {
	inContainer := inShell
	inContainer.plugin = "container"
	for _, s := range []speaker{inShell, inModule, inContainer} {
		t.Run(s.plugin, func(t *testing.T) {
			test(t, s, func(settings, blocks string, options host.Options) *hosttest.Host {
				if s.plugin == "container" {
					testenv.NeedProgram(t, "curl")
				}
				return openOn(t, s.plugin, settings, blocks, options)
			})
		})
	}
}

func openOn(t *testing.T, plugin, settings, blocks string, options host.Options) *hosttest.Host {
	t.Helper()
	options.ConfigText = fmt.Appendf(nil, "backend \"it\" {\nplugin = %q\n%s\n}\n%s", plugin, settings, blocks)
	h := hosttest.OpenWith(t, options)
	info, err := h.Backend(t.Context(), "it")
	testenv.Need(t, err == nil && info.Problem == nil, fmt.Sprint("the backend can't work here: ", info.Problem, err))
	return h
}

func say(h *hosttest.Host, source string) string {
	result := h.Run(host.Request{Source: source})
	return result.Stdout + result.Stderr + result.Message
}

func want(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%.800q does not say %q", got, part)
		}
	}
}
