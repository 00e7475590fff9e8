package config

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

var builtins = []*Plugin{{Name: "shell"}, {Name: "module"}, {Name: "container"}}

func parse(text string) (*Config, Diagnostics) {
	return Parse(Source{Name: "c.hcl", Text: []byte(text)}, builtins)
}

// settings returns what a config means, without where it was written.
func settings(t *testing.T, text string) []Backend {
	t.Helper()
	config, mistakes := parse(text)
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	var backends []Backend
	for _, b := range config.Backends {
		b.places = nil
		backends = append(backends, *b)
	}
	return backends
}

const sample = `# café
backend "a" {
  plugin = "shell"
}
backend "b" {
  plugin      = "module"
  default     = true
  description = <<EOT
two
lines
EOT
  limits {
    timeout = "1m30s"
    memory  = "1g"
  }
  config {
    list = [1, "x"]
    inner { on = true }
  }
}
`

func TestEveryWayOfSavingAConfigMeansTheSame(t *testing.T) {
	want := settings(t, sample)
	if b := want[0]; b.ID != "b" || b.Order != 1 || b.Limits.Timeout != 90*time.Second || b.Limits.Memory != 1<<30 ||
		b.Description != "two\nlines\n" || string(b.Settings) != `{"inner":{"on":true},"list":[1,"x"]}` {
		t.Errorf("the default backend is %+v", b)
	}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	const asJSON = `{"//": "a comment", "backend": {"a": {"plugin": "shell"}, "b": {"plugin": "module", "default": true,
		"description": "two\nlines\n", "limits": {"timeout": "1m30s", "memory": "1g"},
		"config": {"list": [1, "x"], "inner": {"on": true}}}}}`
	for name, text := range map[string]string{
		"CRLF": crlf, "a byte-order mark": "\ufeff" + crlf, "UTF-16": utf16, "no last newline": strings.TrimSpace(sample),
		"CR": strings.ReplaceAll(sample, "\n", "\r"), "JSON": asJSON, "JSON with a byte-order mark": "\ufeff\r\n" + asJSON,
	} {
		if got := settings(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("with %s the config is %+v, want %+v", name, got, want)
		}
	}
}

func TestTheDefaultsThatTheExampleShowsAreTheRealOnes(t *testing.T) {
	example, err := os.ReadFile("../../../config.hcl")
	if err != nil {
		t.Fatal(err)
	}
	example, _, _ = bytes.Cut(example, []byte(`backend "js"`))
	uncommented := regexp.MustCompile(`(?m)^  # ( *\w+ *[={].*|})$`).ReplaceAllString(string(example), "  $1")
	if !strings.Contains(uncommented, "\n    processes") {
		t.Fatal("no setting was uncommented")
	}
	got, want := settings(t, uncommented)[0], settings(t, string(example))[0]
	if len(got.Env)+len(got.GuestEnv)+len(got.PassEnv)+len(got.Capacity)+len(got.Tools)+len(got.Approve) == 0 {
		got.Env, got.GuestEnv, got.PassEnv, got.Capacity, got.Tools, got.Approve = nil, nil, nil, nil, nil, nil
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the example shows %+v, but the defaults are %+v", got, want)
	}
}

func TestMistakes(t *testing.T) {
	t.Setenv("HUSH", "hush-hush")
	in := func(settings string) string { return "backend \"a\" {\n  plugin = \"shell\"\n" + settings + "\n}\n" }
	for text, want := range map[string]string{
		in(`timeuot = "5s"`):                        `c.hcl:3:1: Unknown setting "timeuot". Did you mean "timeout", inside a limits block?`,
		in("\u00a0 enabled = true"):                 `c.hcl:3:1: Invisible character U+00A0`,
		in("enabled =\u200btrue"):                   `c.hcl:3:10: Invisible character U+200B`,
		in(`firewall {}`):                           `c.hcl:3:1: Unknown setting "firewall"`,
		in(`limits { timeout = 30 }`):               `c.hcl:3:20: Invalid timeout. A duration is a number with a unit (ms, s, m, h or d)`,
		in(`limits { timeout = "0s" }`):             `more than zero`,
		in(`limits { memory = 512 }`):               `at least 1MiB. A number with no unit counts bytes.`,
		in(`limits { disk = "1,5GB" }`):             `A size is a number with a unit`,
		in(`limits { processes = 1.5 }`):            `a whole number`,
		in(`limits = { cpu = "1s" }`):               `"limits" is a block. Write it without the "="`,
		in(`env { A = "b" }`):                       `"env" is not a block`,
		in("pool {}\npool {}"):                      `c.hcl:4:1: Duplicate block pool. The first is on line 3.`,
		in(`pool { warm = 9 }`):                     `c.hcl:3:8: Invalid warm`,
		in(`access = "readonly"`):                   `"readonly" is not a choice`,
		in(`access = read`):                         `c.hcl:3:10: Variables not allowed`,
		in(`enabled = "maybe"`):                     `true or false`,
		in(`guest_env = { "A=B" = "c" }`):           `equals sign`,
		in(`guest_env = { A = null }`):              `an object of strings`,
		in(`env = { A = env("NOT_SET_AT_ALL") }`):   `the variable NOT_SET_AT_ALL is not set`,
		in(`env = { A = file("token") }`):           `must be absolute`,
		in(`env = { A = evn("HUSH") }`):             `Did you mean "env"?`,
		in(`env = { A = file("/${env("HUSH")}") }`): `can't read /(secret)`,
		in(`limits { timeout = env("HUSH") }`):      `can't come from env() or file()`,
		in(`config { n = 1/0 }`):                    `JSON can't carry`,
		in("config {\nx = 1\nx {}\n}"):              `c.hcl:5:1: Duplicate setting "x"`,
		in("enabled = false\nacess = 1") + `backend "b" { plugin = "shell" }`: `c.hcl:4:1: Unknown setting "acess". Did you mean "access"?`,
		in("") + in(""): `c.hcl:5:1: Duplicate block backend a. The first is on line 1.`,
		in("default = true") + strings.Replace(in("default = true"), `"a"`, `"b"`, 1):        `c.hcl:7:1: Two default backends`,
		in("") + `plugin "shell" { command = ["x"] }`:                                        `is taken`,
		in("") + `plugin "unused" { comand = ["x"] }`:                                        `Did you mean "command"?`,
		`backend "a" { plugin = "shel" }`:                                                    `c.hcl:1:15: Unknown plugin "shel". Did you mean "shell"?`,
		`backend "a" {}`:                                                                     `Missing plugin`,
		`backend "../a" { plugin = "shell" }`:                                                `Invalid backend name`,
		`backend { plugin = "shell" }`:                                                       `Missing name for backend`,
		`backnd "a" { plugin = "shell" }`:                                                    `Did you mean "backend"?`,
		"backend \"a\" { plugin = \"p\" }\nplugin \"p\" { command = [\"no-such-program\"] }": `c.hcl:2:24: Invalid command. There is no program`,
		"backend \"a\" { plugin = \"p\" }\nplugin \"p\" { command = \"sh -c x\" }":           `a list of strings`,
		"backend \"a\" {\n":                                                                  `c.hcl:1:13: Unclosed configuration block`,
		"{\"backend\": {\"a\": {\"plugin\": \"shell\",\n\"limit\": {}}}}":                    `c.hcl:2:1: Unknown setting "limit". Did you mean "limits"?`,
		"":                                `No backend is enabled`,
		"x = " + strings.Repeat("[", 1e6): `nests more than 200 deep`,
		`backend "a" { description = "${1e99999999}x" }`:   `The number on line 1 has an exponent`,
		`{"backend": {"a": {"description": 1E-99999999}}}`: `The number on line 1 has an exponent`,
		`backend "a" { description = "9e123456" }`:         `Missing plugin`,
	} {
		if _, mistakes := parse(text); len(mistakes) != 1 || !strings.Contains(mistakes.Error(), want) {
			t.Errorf("%.200s\ngave: %v\nwant one mistake: %s", text, mistakes, want)
		}
	}
}

func TestBlocksInAPluginsConfigBecomeJSON(t *testing.T) {
	got := settings(t, `backend "a" {
	  plugin = "shell"
	  config {
	    rule { n = 1 }
	    rule { n = 2 }
	    mount "x" { n = null }
	    mount "y" {}
	  }
	}`)[0].Settings
	if want := `{"mount":{"x":{"n":null},"y":{}},"rule":[{"n":1},{"n":2}]}`; string(got) != want {
		t.Errorf("the JSON is %s, want %s", got, want)
	}
}

func TestASecretFileIsReadAsAnEditorSavedIt(t *testing.T) {
	dir := t.TempDir()
	for _, saved := range []string{"abcd", "abcd\n", "abcd \n\n", "\ufeffabcd\r\n"} {
		if err := os.WriteFile(filepath.Join(dir, "token"), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		text := "backend \"a\" {\nplugin = \"shell\"\nenv = { T = \"<${file(\"token\")}>\" }\n}"
		config, mistakes := Parse(Source{Name: "c.hcl", Dir: dir, Text: []byte(text)}, builtins)
		if len(mistakes) > 0 || config.Backends[0].Env["T"] != "<abcd>" || config.Secrets.Mask("abcd") == "abcd" {
			t.Errorf("%q gave %v, %v", saved, config.Backends[0].Env, mistakes)
		}
	}
}

func TestAMangledConfigIsReadOrExplained(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields(`{ } [ ] = " null true 1e999 -1 "${ env("HOME") , plugin limits config backend enabled`)
	for range 2000 {
		parts := strings.SplitAfter(sample, " ")
		for range 1 + random.IntN(3) {
			parts[random.IntN(len(parts))] = words[random.IntN(len(words))] + []string{" ", "\n"}[random.IntN(2)]
		}
		text := strings.Join(parts, "")
		config, mistakes := parse(text)
		if len(mistakes) == 0 && config.Backends[0].Plugin == nil {
			t.Fatalf("%s\nwas accepted with no plugin", text)
		}
		for _, mistake := range mistakes {
			if mistake.File != "c.hcl" || mistake.Summary == "" {
				t.Fatalf("%s\ngave %+v", text, mistake)
			}
		}
	}
}
