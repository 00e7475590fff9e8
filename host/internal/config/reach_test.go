package config

import (
	"strings"
	"testing"
)

func TestMistakesInNetworksAndTools(t *testing.T) {
	t.Setenv("EMPTY", "")
	t.Setenv("LINE", "hush-hush\n")
	in := func(settings string) string { return "backend \"a\" {\n  plugin = \"shell\"\n" + settings + "\n}\n" }
	header := func(settings string) string {
		return in("network {\nallow = [\"a.test\", \"b.test:8443\"]\nheader \"X-Key\" {\n" + settings + "\n}\n}")
	}
	const sound = "host = \"a.test\"\nvalue = \"hush-hush\"\n"
	granted := in(`tools = ["t.*"]`)
	for text, want := range map[string]string{
		in(`network { allow = ["10.0.0.1"] }`):                       `c.hcl:3:19: Invalid allow. "10.0.0.1" is an IP address`,
		in(`network { allow = ["[::1]:80"] }`):                       `is an IP address`,
		in(`network { allow = ["0x7f.1"] }`):                         `neither a name nor a whole address`,
		in(`network { allow = ["https://a.test/"] }`):                `must be a bare host`,
		in(`network { allow = "a.test" }`):                           `must be a list of hosts`,
		in(`network { alow = ["a.test"] }`):                          `Did you mean "allow"?`,
		in(`network {}`):                                             `The network allows nothing`,
		in("network {\nopen = true\nproxy = \"a.test:3128\"\n}"):     `Invalid proxy`,
		in("network {\nopen = true\nca_file = \"/no/such.pem\"\n}"):  `Can't read /no/such.pem`,
		header("host = \"b.test\"\nvalue = \"hush-hush\""):           `does not allow b.test. Spell it as in allow`,
		header("host = \"a.test\""):                                  `Missing value`,
		header("host = \"a.test\"\nvalue = \"x ${env(\"EMPTY\")}\""): `a part of it is empty`,
		header("host = \"a.test\"\nvalue = env(\"LINE\")"):           `can't hold a line break`,
		header("host = \"a.test\"\nvalue = \"1\""):                   `too short to be masked`,
		header(sound + `methods = []`):                               `would match nothing`,
		header(sound + `paths = ["repos/*"]`):                        `must start with a slash`,
		strings.Replace(header(sound), "X-Key", "host", 1):           `Invalid header name "host"`,
		in(`tools = ["tracker"]`):                                    `such as "tracker.search" or "tracker.*"`,
		in(`tools = ["exec"]`):                                       `must be a group and a tool`,
		granted + `tool "t" {}`:                                      `needs a command or a url`,
		granted + `tool "t" { url = "t.test" }`:                      `Invalid url`,
		in("") + `tool "t" { comand = [] }`:                          `Did you mean "command"?`,
		in("") + `tool "a.b" {}`:                                     `Invalid tool name`,
	} {
		_, mistakes := Parse(Source{Name: "c.hcl", Text: []byte(text)}, []*Plugin{{Name: "shell", Builtin: true}})
		if len(mistakes) != 1 || !strings.Contains(mistakes.Error(), want) || strings.Contains(mistakes.Error(), "hush") {
			t.Errorf("%s\ngave: %s\nwant one mistake: %s", text, mistakes, want)
		}
	}
}
