package mcp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/fakenet"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/toolset"
)

const gitToken = "git-token-7d41c0"

// fixtures makes a repository whose test fails, and the package that it needs.
const fixtures = `
mkdir -p package work; cd package
echo '{"name":"shout","version":"1.0.0"}' > package.json
echo 'module.exports = (text) => text.toUpperCase()' > index.js
cd ..; tar -czf shout.tgz package; cd work
echo '{"scripts":{"test":"node test.js","dev":"node server.js"},"dependencies":{"shout":"^1.0.0"}}' > package.json
echo 'module.exports = require("shout")("helo")' > greeting.js
echo 'require("assert").equal(require("./greeting"), "HELLO"); console.log("passed")' > test.js
echo 'require("http").createServer((_, r) => r.end(require("./greeting"))).listen(3000, () => console.log("listening"))' > server.js
printf 'node_modules\npackage-lock.json\n' > .gitignore
git init -qb main; git add .; git -c user.name=test -c user.email=test@example.com commit -qm Start
git clone -q --bare . ../acme/site.git; git -C ../acme/site.git config http.receivepack true`

func TestACodingAgentDoesAWholeJob(t *testing.T) {
	git, dir := testenv.NeedProgram(t, "git"), t.TempDir()
	testenv.NeedProgram(t, "/usr/bin/npm") // A guest has only the system's folders.
	sh := func(script string) string {
		cmd := exec.Command(testenv.NeedProgram(t, "bash"), "-ec", script)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	sh(fixtures)

	n := fakenet.New(t)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	n.Serve("git.example.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != gitToken {
			http.Error(w, "who?", http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	registry := http.NewServeMux()
	registry.HandleFunc("/shout", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"name":"shout","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
			{"name":"shout","version":"1.0.0","dist":{"tarball":"https://registry.example.com/shout.tgz"}}}}`)
	})
	registry.HandleFunc("/shout.tgz", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, filepath.Join(dir, "shout.tgz")) })
	n.Serve("registry.example.com", registry)

	t.Setenv("GIT_TOKEN", gitToken)
	h := hosttest.OpenWith(t, host.Options{
		ConfigFile: "../../examples/coding-agent.hcl", Network: host.NetworkOptions{Resolve: n.Resolve, Dial: n.Dial, Trust: n.Trust()},
	})
	needContainer(t, h)
	m := connect(t, overPipes(t, h, toolset.Options{Workspace: "project", AllowPublish: true}), withSessions, nil)

	m.call("exec", args{"source": "git clone https://git.example.com/acme/site.git && cd site && npm install"}, "added 1 package")
	m.call("exec", args{"source": "git clone https://elsewhere.example.com/a.git"}, "[network: refused elsewhere.example.com:443: ")
	m.call("exec", args{"source": "npm test", "cwd": "site"}, "HELO", "[exit code 1]")
	m.call("read_file", args{"path": "site/greeting.js"}, `"helo"`)
	m.call("edit_file", args{"path": "site/greeting.js", "old_text": "helo", "new_text": "hello"})
	m.call("exec", args{"source": "npm test", "cwd": "site"}, "passed")

	server := m.call("exec", args{"source": "npm run dev", "cwd": "site", "background": true, "publish": []int{3000}}, "[port 3000 is open to the user at http://127.0.0.1:")
	id, url := server.fields["id"], server.fields["published"].(args)["3000"].(string)
	eventually(t, "the server listens", func() bool { return strings.Contains(m.call("read_output", args{"id": id}).text, "listening") })
	response, err := http.Get(url)
	must(t, err)
	page, err := io.ReadAll(response.Body)
	if _ = response.Body.Close(); string(page) != "HELLO" {
		t.Errorf("the page is %q, %v", page, err)
	}
	m.call("cancel", args{"id": id}, "Stopped")

	m.call("exec", args{"source": "git commit -qam 'Spell the greeting' && git push", "cwd": "site"}, "main -> main")
	want(t, sh("git -C acme/site.git log -1 -p"), "Spell the greeting", `+module.exports = require("shout")("hello")`)
}
