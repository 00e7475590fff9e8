package host_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/internal/testplugin"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func validate(t *testing.T, options host.Options) []string {
	t.Helper()
	var mistakes host.Diagnostics
	if err := host.Validate(t.Context(), options, builtins()); !errors.As(err, &mistakes) {
		t.Fatalf("validating gave %v, want diagnostics", err)
	}
	return strings.Split(mistakes.Error(), "\n")
}

func wantLines(t *testing.T, got []string, want ...[]string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("there are %d lines, want %d:\n%s", len(got), len(want), strings.Join(got, "\n"))
	}
	for i, parts := range want {
		wantText(t, got[i], parts...)
	}
}

func TestValidateReportsTheHostsAndThePluginsMistakesTogether(t *testing.T) {
	wantLines(t, validate(t, host.Options{ConfigText: []byte(`backend "a" {
  plugin  = "test"
  timeuot = "5s"
  config {
    calable = true
    labels  = {
      fine  = "x"
      wrong = ["y"]
    }
    rejects = [
      "this",
    ]
    nested {
      dept = 1
    }
  }
}
backend "b" {
  plugin      = "test"
  source_kind = "sql"
  config { kind = "steps" }
}
backend "c" {
  plugin = "test"
  ` + inMode("crash") + `
}`)}),
		[]string{"config:3:3", `"timeuot"`, `"timeout", inside a limits block`},
		[]string{"config:5:5", `"calable"`, `"callable"?`},
		[]string{"config:8:7", "a string"},
		[]string{"config:11:7", "Rejected this"},
		[]string{"config:14:7", `"depth"?`},
		[]string{"config:20:3", `declares "steps"`},
		[]string{"config:24:3", "exit status 7"},
	)
}

func TestAPluginsMistakeInJSONHasItsLine(t *testing.T) {
	wantLines(t, validate(t, host.Options{ConfigText: []byte(`{"backend": {"a": {
  "plugin": "test",
  "config": {"nested": {
    "dept": 1}}}}}`)}), []string{"config:4:5", `"depth"?`})
}

func TestAConfigOfGoValues(t *testing.T) {
	h := openWith(t, host.Options{Config: &host.Config{Backends: []host.BackendConfig{
		{ID: "z", Plugin: "test", Config: map[string]any{"kind": "steps"}, GuestEnv: map[string]string{"A": `${env("HOME")}`}},
		{
			ID: "a", Plugin: "test", Config: testplugin.Config{Kind: "steps"}, StartTimeout: time.Minute,
			Limits: host.Limits{Timeout: 50 * time.Millisecond, Output: 1000}, Pool: host.PoolConfig{Warm: new(0), IdleTimeout: time.Hour},
		},
	}}})
	wantEqual(t, "text that looks like a template", h.Output(source("env")), `A=${env("HOME")}`)
	h.Killed(host.Request{Backend: "a", Source: "wait"}, sdk.LimitTimeout)

	wantLines(t, validate(t, host.Options{Config: &host.Config{Backends: []host.BackendConfig{{ID: "a", Plugin: "test", Access: "raed"}}}}),
		[]string{"backend.a.access: ", `"read"?`})
}

func TestTheConfigNeverComesFromTheCurrentDirectory(t *testing.T) {
	dir := t.TempDir()
	planted := writeFile(t, filepath.Join(dir, "config.hcl"), block("planted", "", ""))
	t.Chdir(dir)
	withDefault := builtins()
	withDefault.Config = []byte(block("built-in", "", ""))
	for variable, want := range map[string]string{"": "built-in", planted: "planted"} {
		t.Setenv("BULKHEAD_CONFIG", variable)
		h, err := host.Open(host.Options{DataDir: t.TempDir()}, withDefault)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := h.Backend(t.Context(), want); errors.Join(err, h.Close()) != nil {
			t.Errorf("with BULKHEAD_CONFIG=%q: %v", variable, err)
		}
	}
}

func TestSecretsShowNowhere(t *testing.T) {
	const secret = "s3cr3t-of-the-operator"
	t.Setenv("LICENCE", secret)
	const env = `env = { LICENCE = env("LICENCE") }`
	config := block("a", env+"\ndescription = \"with ${env(\"LICENCE\")}\"", `labels = { key = env("LICENCE") }`) +
		block("rejects", "", `rejects = [env("LICENCE")]`) +
		block("crashes", fmt.Sprintf(`env = { LICENCE = env("LICENCE"), %s = "crash" }`, testplugin.Mode), "")
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer logFile.Close()
	h := openWith(t, host.Options{ConfigText: []byte(config), Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Trace, Output: logFile})})

	result := h.Run(host.Request{Source: "log hello ; sleep 100", ID: "job", Env: map[string]string{"TOKEN": secret}})
	wantEqual(t, "the guest's output", result.Stdout+result.Stderr, "")
	backends, _ := h.Backends(t.Context())
	described, _ := json.Marshal(backends)
	shown := map[string]string{
		"discovery":   string(described),
		"a refusal":   h.Refused(host.Request{Backend: "crashes"}, sdk.CodeStartFailed).Message,
		"diagnostics": fmt.Sprint(validate(t, host.Options{ConfigText: []byte(config)})),
	}
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	shown["the log"] = readFile(logFile.Name())
	for where, text := range shown {
		if strings.Contains(text, secret) || !strings.Contains(text, "(secret)") {
			t.Errorf("%s should have the secret masked: %s", where, text)
		}
	}
	sum := sha256.Sum256([]byte(secret))
	for name, content := range describeTree(t, os.DirFS(h.DataDir)) {
		for _, form := range []string{secret, string(sum[:]), fmt.Sprintf("%x", sum)} {
			if strings.Contains(content, form) {
				t.Errorf("%s holds the secret or its hash", name)
			}
		}
	}
	tagged := 0
	for line := range strings.Lines(shown["the log"]) {
		if strings.Contains(line, "the plugin says hello") || strings.Contains(line, "stray text") {
			wantText(t, line, "backend=a", "exec=")
			tagged++
		}
	}
	wantEqual(t, "the number of the plugin's lines in the log", tagged, 2)
}
