package host_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/internal/testplugin"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestDiscovery(t *testing.T) {
	h := open(t, block("vague", "", "bare = true\nkind = \"\"")+
		block("stated", `source_kind = "sql"`, `kind = ""`)+
		block("main", "default = true\ndescription = \"the usual one\"", "callable = true\nlabels = { region = \"eu\" }")+
		block("broken", inMode("crash"), "")+`
		backend "off" {
		  plugin  = "not-installed"
		  enabled = false
		  env     = { A = env("NOT_SET_ANYWHERE") }
		}`)
	backends, err := h.Backends(t.Context())
	if err != nil || len(backends) != 5 {
		t.Fatal(backends, err)
	}
	for i, parts := range [][]string{
		{`"id":"vague"`, `"source_kind":"unknown","source_inferred":false`, `"capabilities":{"execution":{},"security":{}}`},
		{`"id":"stated"`, `"source_kind":"sql","source_inferred":true`},
		{
			`{"id":"main","type":"test","description":"the usual one","source_kind":"steps","source_inferred":false,"callable":true,"default":true,"ready":true,`,
			`"execution":{"streaming":true,"cancellable":true},"security":{"access":"write","filesystem":true,"native":true},"labels":{"region":"eu"}`,
			`"timeout":{"max":60000,"enforcement":"hard"}`, `"memory":{"max":536870912,`,
		},
		{`"id":"broken"`, `"ready":false,"problem":{"cause":`, "exit status 7"},
		{`"id":"off"`, `"disabled":true,"ready":false`},
	} {
		encoded, _ := json.Marshal(backends[i])
		wantText(t, string(encoded), parts...)
	}
	backends[2].Capabilities.Labels["region"] = "changed by the caller"
	wantEqual(t, "the backend chosen by a label", h.Run(host.Request{Require: map[string]string{"labels.region": "eu"}}).Backend, "main")
	wantEqual(t, "the backend of a stated kind", h.Run(host.Request{Kind: "sql"}).Backend, "stated")
	wantEqual(t, "a named backend of unknown kind", h.Run(host.Request{Backend: "vague"}).Backend, "vague")
	wantText(t, h.Refused(host.Request{Backend: "off"}, sdk.CodeUnavailable).Message, "disabled")
}

func TestRoutingLaunchesOnlyAsFarAsItMust(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "launched")
	h := open(t, block("a", "", "")+block("b", "", `kind = "sql"`)+block("c", fmt.Sprintf("env = { %s = %q }", testplugin.Once, marker), ""))
	wantEqual(t, "the backend", h.Run(host.Request{Kind: "sql"}).Backend, "b")
	wantEqual(t, "the later backend's process", readFile(marker), "")
	wantText(t, h.Refused(host.Request{Kind: "cobol"}, sdk.CodeNoBackend).Message, "a takes steps", "b takes sql", "c takes steps")
}

func TestABackendWithAProblemIsRefusedWithNoFallback(t *testing.T) {
	problem := writeFile(t, filepath.Join(t.TempDir(), "problem"), "namespaces are forbidden")
	h := open(t, block("a", "", fmt.Sprintf("problem_file = %q", problem))+block("b", "", ""))
	info, err := h.Backend(t.Context(), "a")
	if err != nil || info.Ready || *info.Problem != (host.Problem{Cause: "namespaces are forbidden", Remedy: "mend it"}) {
		t.Errorf("discovery says %+v, %v", info, err)
	}
	wantText(t, h.Refused(source("print"), sdk.CodeUnavailable).Message, "namespaces are forbidden; mend it")
	h.Output(host.Request{Backend: "b", Source: "print"})

	if err := os.Remove(problem); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the backend, once mended", h.Run(source("print")).Backend, "a")
}
