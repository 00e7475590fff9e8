package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestMistakesInTokensAndTheServer(t *testing.T) {
	t.Setenv("EMPTY", "")
	token := func(name, settings string) string { return fmt.Sprintf("token %q {\n%s\n}\n", name, settings) }
	const sound = "secret = \"hush-hush\"\nworkspaces = [\"*\"]\n"
	for _, c := range [][2]string{
		{token("a", `workspaces = ["*"]`), "Missing secret"},
		{token("a", `secret = "hush-hush"`), "Missing workspaces"},
		{token("a", "secret = env(\"EMPTY\")\nmetrics = true"), "It is empty"},
		{token("a", "secret = \"hush-hush now\"\nmetrics = true"), "with no space"},
		{token("a", "secret = \"hush-hush\"\nworkspaces = [\"ci-?\"]"), `"ci-?" can match no name`},
		{token("a", sound) + token("b", sound), `The token "a" has the same one`},
		{token("a", sound+`backends = ["shel"]`), `Did you mean "shell"?`},
		{token("a b", sound), "Invalid token name"},
		{`server { tls_cert = "/c.pem" }`, "Missing tls_key"},
		{`server { hosts = ["a.test:443"] }`, "no port"},
		{`server { origins = ["*"] }`, "one scheme and host"},
		{`server { origins = ["https://a.test/app"] }`, "one scheme and host"},
		{`server { lease = "2h" }`, "more than max_lease"},
	} {
		_, mistakes := parse(`backend "shell" { plugin = "shell" }` + "\n" + c[0])
		if said := mistakes.Error(); len(mistakes) != 1 || !strings.Contains(said, c[1]) || strings.Contains(said, "hush") {
			t.Errorf("%s\n got %s\nwant %s", c[0], said, c[1])
		}
	}
}

func TestATokenHasNoMoreOfTheFilesThanItsBackends(t *testing.T) {
	for settings, want := range map[string]string{
		``:                      "write",
		`access = "read"`:       "read",
		`write_paths = ["out"]`: "read",
		`read_paths = ["src"]`:  "none",
		`access = "none"`:       "none",
		`approve = ["exec"]`:    "none",
		`enabled = false`:       "none",
	} {
		config, mistakes := parse(`backend "other" { plugin = "shell" }
			backend "own" {
				plugin = "shell"
				` + settings + `
			}
			token "a" {
				secret     = "s"
				workspaces = ["*"]
				backends   = ["own"]
			}`)
		if len(mistakes) > 0 || string(config.Tokens["s"].Files) != want {
			t.Errorf("with %s the token has %v, want %s: %v", settings, config.Tokens["s"], want, mistakes)
		}
	}
}
