package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// ways has how to try a block of each language.
var ways = map[string]func(*session, block){
	"sh":  (*session).runScript,
	"hcl": (*session).validate,
	"go":  (*session).compile,
	"json": func(s *session, b block) {
		if !json.Valid([]byte(b.text)) {
			s.t.Errorf("this is not JSON:\n%s", b.text)
		}
	},
}

// newReader returns the session of someone who follows the docs, with the default data directory below their home.
func newReader(t *testing.T, programs []string) *session {
	t.Helper()
	for _, program := range programs {
		testenv.NeedProgram(t, program)
	}
	s := newSession(t)
	s.env = []string{
		"CLONE=" + repository(t), "BULKHEAD_DATA=", "HOME=" + s.data, "XDG_STATE_HOME=" + s.data + "/.local/state",
		"PATH=" + strings.Join([]string{binDir, repository(t) + "/e2e/cli/testdata/docs", os.Getenv("PATH")}, ":"),
		"DOCKER_HOST=unix://" + s.dir + "/no-daemon", // So that no example can pull an image.
		"GITHUB_TOKEN=a made-up token", "TRACKER_TOKEN=a made-up token", "CI_TOKEN=" + strings.Repeat("ci", 20),
	}
	return s
}

func (s *session) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

var (
	serveLine = regexp.MustCompile(`(?m)^bulkhead (.*)serve\b(?: --listen 127\.0\.0\.1:7171)?(?: &)? *(?:#.*)?$`)
	exitLine  = regexp.MustCompile(`(?m)^(.*) # .*\bexit (\d+)$`)
)

// runScript wants every command to succeed, unless its comment names another exit code. A server takes a free port,
// and the script goes on once it listens, as a person would.
func (s *session) runScript(b block) {
	s.t.Helper()
	script := exitLine.ReplaceAllString(b.text, `code=0; $1 || code=$$?; test $$code = $2`)
	if found := serveLine.FindStringSubmatch(script); found != nil {
		script = strings.NewReplacer(found[0], "", "http://127.0.0.1:7171", s.serve("", found[1]).url).Replace(script)
	}
	if strings.Contains(script, ":7171") {
		s.t.Fatalf("this calls a server that it has not started:\n%s", script)
	}
	if strings.Contains(script, "container") || strings.Contains(script, "bulkhead doctor") {
		said, err := s.command("BULKHEAD_CONFIG= bulkhead exec --backend container true").CombinedOutput()
		testenv.Need(s.t, err == nil, "the container does not work here: "+string(said))
	}
	s.run(step{script: "set -eo pipefail\n" + script, stdout: b.prints, stderr: "…"})
}

// saveAndRun is the way of a block that goes in a file.
func saveAndRun(name, script string) func(*session, block) {
	return func(s *session, b block) {
		s.write(name, b.text)
		b.text = script
		s.runScript(b)
	}
}

// validate starts the plugins and tool servers that the config names, but no guest or sandbox.
func (s *session) validate(b block) {
	s.t.Helper()
	if regexp.MustCompile(`\burl\s*=`).MatchString(b.text) {
		s.t.Fatalf("validating this would call its tool server:\n%s", b.text)
	}
	if !strings.Contains(b.text, `backend "`) {
		b.text += readRepository(s.t, "config.hcl")
	}
	s.write("example.hcl", b.text)
	s.run(step{script: "bulkhead validate example.hcl", stdout: "The config is valid.\n"})
}

// compile adds the imports, and builds the block as if it were a package in the repository.
func (s *session) compile(b block) {
	s.t.Helper()
	const ours = "github.com/bulkhead-run/bulkhead"
	source := "package example\n"
	for _, path := range []string{
		"context", "fmt", "log", "os", ours, ours + "/client", ours + "/host", ours + "/toolset", ours + "/sdk",
		ours + "/plugins/shell", ours + "/plugins/shell/command",
	} {
		if regexp.MustCompile(`\b` + filepath.Base(path) + `\.[A-Z]`).MatchString(b.text) {
			source += fmt.Sprintf("import %q\n", path)
		}
	}
	s.write("example.go", source+b.text)
	s.write("overlay.json", fmt.Sprintf(`{"Replace": {"docs/example.go": %q}}`, filepath.Join(s.dir, "example.go")))
	s.env = append(os.Environ(), "CLONE="+repository(s.t))
	s.run(step{script: `go build -C "$CLONE" -overlay "$PWD/overlay.json" ./docs`})
}

var buildKubernetes = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", binDir, "../../cmd/bulkhead-kubernetes").CombinedOutput()
})

func (s *session) needKubernetesPlugin() {
	s.t.Helper()
	if output, err := buildKubernetes(); err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
}

// runInClone installs into a folder that has the programs which are built already, so that Go need not link them again.
func (s *session) runInClone(b block) {
	s.t.Helper()
	s.needKubernetesPlugin()
	s.env = append(os.Environ(), "CLONE="+repository(s.t), "GOBIN="+s.dir, "BULKHEAD_DATA="+s.data, "BULKHEAD_CONFIG=", "BULKHEAD_SERVER=")
	s.run(step{script: `set -e; cp "` + binDir + `"/* .; cd "$CLONE"` + "\n" + b.text, stdout: b.prints, stderr: "…"})
}

// installAsAService leaves the machine alone. It makes no user, installs below the session's folder, and in systemd's
// place starts the server with the variables of the unit that was installed.
func (s *session) installAsAService(b block) {
	s.t.Helper()
	here := strings.NewReplacer(" /usr/", " usr/", " /etc/", " etc/", " /var/", " var/", "-g bulkhead ", "", "useradd ", ": ")
	install, use, _ := strings.Cut(here.Replace(b.text), "systemctl enable --now bulkhead\n")
	s.run(step{script: `set -e; mkdir -p usr/local/bin etc/systemd/system
		ln -s "$(command -v bulkhead)" "$CLONE"/config.hcl "$CLONE"/deploy .` + "\n" + install})
	server := s.serve(`export $(sed -n 's|=/|=|g; s/^Environment=//p' etc/systemd/system/bulkhead.service);`, "")
	b.text = strings.ReplaceAll(use, "http://127.0.0.1:7171", server.url)
	s.runScript(b)
}

// runBesideGitHub has a server of its own take the place of GitHub's two.
func (s *session) runBesideGitHub(b block) {
	s.t.Helper()
	s.run(step{script: `git init -qb main acme/app && git -C acme/app -c user.name=a -c user.email=a@example.com commit -qm crash --allow-empty`})
	pages := http.NewServeMux()
	pages.HandleFunc("/repos/acme/app", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"stargazers_count": 42}`) })
	pages.Handle("/acme/", &cgi.Handler{
		Path: testenv.NeedProgram(s.t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + s.dir, "GIT_HTTP_EXPORT_ALL=1"},
	})
	server := httptest.NewServer(pages)
	defer server.Close()
	b.text = strings.NewReplacer("https://api.github.com", server.URL, "https://github.com", server.URL).Replace(b.text)
	asGuest("shell", fmt.Sprintf("network { allow_private = [%q] }", server.Listener.Addr()))(s, b)
}

// validateWithKubernetes puts the plugin where the page has it.
func (s *session) validateWithKubernetes(b block) {
	s.t.Helper()
	s.needKubernetesPlugin()
	s.run(step{script: `mkdir -p go/bin .kube && ln -s "$(command -v bulkhead-kubernetes)" go/bin && touch .kube/config`})
	s.validate(b)
}

// checkSynopsis finds each command and flag of a synopsis in the command's own help.
func (s *session) checkSynopsis(b block) {
	s.t.Helper()
	alternative, flag := regexp.MustCompile(` \| ([a-z])`), regexp.MustCompile(`[ \[](--?[a-z][a-z-]*)`)
	words := regexp.MustCompile(`^[a-z]+( [a-z]+)*`)
	for line := range strings.Lines(b.text) {
		group := strings.Join(strings.Fields(line)[:2], " ") + " "
		for usage := range strings.Lines(alternative.ReplaceAllString(line, "\n"+group+"$1")) {
			command := words.FindString(usage)
			s.run(step{script: command + " --help", stdout: "…Usage:\n  " + command + " …"})
			for _, found := range flag.FindAllStringSubmatch(usage, -1) {
				s.run(step{script: command + " --help | grep -cE -- '^ +(-., )?" + found[1] + "[ ,]'", stdout: "1\n"})
			}
		}
	}
}

// startAsMCPClient runs the command of a desktop client's config, and greets it.
func (s *session) startAsMCPClient(b block) {
	s.t.Helper()
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	if err := json.Unmarshal([]byte(b.text), &config); err != nil {
		s.t.Fatal(err)
	}
	server := config.MCPServers["bulkhead"]
	s.run(step{
		script: "coproc " + server.Command + " " + strings.Join(server.Args, " ") + `
			echo '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18",` +
			` "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}' >&"${COPROC[1]}"
			head -n 1 <&"${COPROC[0]}"; exec {COPROC[1]}>&-; wait`,
		stdout: `…"serverInfo":{"name":"bulkhead"…`,
	})
}

// runTypeScript checks the types too.
func (s *session) runTypeScript(b block) {
	s.t.Helper()
	_, err := os.Stat("../../node_modules/.bin/tsc")
	testenv.Need(s.t, err == nil, "TypeScript is not installed; run npm ci")
	saveAndRun("example.mts", served+`"$CLONE"/node_modules/.bin/tsc --strict --skipLibCheck --target es2022 --lib es2022 \
		--module node16 --typeRoots "$CLONE"/node_modules/@types --types node example.mts
		node example.mjs`)(s, b)
}
