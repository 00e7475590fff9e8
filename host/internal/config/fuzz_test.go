package config

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/internal/naming"
)

// FuzzParse checks that a text gives either mistakes that say where they are, or a config that a host can run. How its
// lines end changes neither, and no mistake shows a secret.
func FuzzParse(f *testing.F) {
	const secret = "hush-hush"
	f.Setenv("HUSH", secret)
	in := func(settings string) string { return "backend \"a\" {\n  plugin = \"shell\"\n" + settings + "\n}\n" }
	for _, seed := range []string{
		"", sample, `{"backend": {"a": {"plugin": "shell", "pool": {"max": 2}, "config": {"x": [1, null]}}}}`,
		in(`limits { timeout = env("HUSH") }`), in(`guest_env = { A = base64encode("x${env("HUSH")}") }`),
		in(`pool { max = true ? 2 * 3 : -1 }`), in(`write_paths = [for s in ["a", "b/c"] : "${s}/d"]`),
		in(`mount "/data" { source = "." }`), in(`tools = ["t.*"]`) + `tool "t" { url = "https://t.example" }`,
		in("network {\n allow = [\"*.a.example:8\"]\n header \"K\" {\n host = \"b.a.example:8\"\n value = env(\"HUSH\")\n }\n}"),
		in(`capacity = ["g"]`) + "capacity \"g\" { limit = 1 }\nstorage {\n journal { max_age = \"7d\" }\n}",
		in("") + "token \"t\" {\n secret = env(\"HUSH\")\n workspaces = [\"*\"]\n}\nserver { lease = \"1m\" }",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") {
			return // It could name any file of this machine's.
		}
		read := func(text string) (*Config, Diagnostics) {
			return Parse(Source{Name: "c.hcl", Dir: dir, Text: []byte(text)}, builtins)
		}
		config, mistakes := read(text)
		for _, d := range mistakes {
			if d.File != "c.hcl" || d.Summary == "" || d.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r") {
				t.Errorf("a mistake has no place or no words: %#v", d)
			}
			if strings.Contains(d.String(), secret) && !strings.Contains(text, "hush") {
				t.Errorf("a mistake shows the secret: %s", d)
			}
		}
		if len(mistakes) == 0 {
			checkRunnable(t, config)
		}
		if strings.Contains(text, "\r") || !utf8.ValidString(text) {
			return
		}
		for _, end := range []string{"\r\n", "\r"} {
			other, otherMistakes := read(strings.ReplaceAll(text, "\n", end))
			if len(otherMistakes) != len(mistakes) || !reflect.DeepEqual(other.Backends, config.Backends) {
				t.Errorf("with lines that end in %q it means something else: %v, not %v", end, otherMistakes, mistakes)
			}
		}
	})
}

func TestNestingThatBracketsDoNotShowIsRefused(t *testing.T) {
	for _, level := range []string{"!", "-", "true?1:", "1+", "1==", `["]",`} {
		_, mistakes := parse("a = " + strings.Repeat(level, maxMarks+1))
		if !strings.Contains(mistakes.Error(), "brackets and operator signs") {
			t.Errorf("%s over and over gave %.200s", level, mistakes.Error())
		}
	}
}

func checkRunnable(t *testing.T, config *Config) {
	t.Helper()
	if len(config.Backends) == 0 || !config.Backends[0].Default || !config.Backends[0].Enabled {
		t.Fatal("no enabled backend is the default")
	}
	for _, b := range config.Backends {
		l := b.Limits
		sound := naming.Valid(b.ID) && b.Plugin != nil && json.Valid(b.Settings) && b.StartTimeout > 0 &&
			min(int64(l.Timeout), int64(l.CPU), l.Output, l.Disk, l.Processes) > 0 && l.Memory >= MinMemory &&
			b.Pool.Max > 0 && b.Pool.Warm >= 0 && b.Pool.Warm <= b.Pool.Max && b.Pool.Queue >= 0
		if b.Enabled && !sound {
			t.Errorf("this backend was accepted: %+v", b)
		}
	}
}
