package cli_test

import "strings"

// These pages are followed from top to bottom, by TestTheTutorial and the two tests of examples as an outsider.
var pagesWithATestOfTheirOwn = []string{
	"docs/plugins.md", "examples/plugins/sql/README.md", "examples/plugins/jsonata/README.md",
}

const (
	// served and call are what docs/api.md sets up for its later blocks.
	served = `bulkhead serve &
export BULKHEAD_SERVER=http://127.0.0.1:7171 BULKHEAD_TOKEN=$(cat ~/.local/state/bulkhead/token)
`
	call = served + `call() { curl -sS "$BULKHEAD_SERVER/bulkhead.v1.Host/$1" -H "Authorization: Bearer $BULKHEAD_TOKEN" -d "$2"; }
`
	// inFunction opens a function for a fragment of Go.
	inFunction = "func _(ctx context.Context, h *bulkhead.Host, secret string) error {\n"

	podsBackend = `plugin "kubernetes" { command = ["go/bin/bulkhead-kubernetes"] }
backend "pods" {
plugin = "kubernetes"
`
)

// asGuest is the way of a block that a guest runs, on a backend that is granted the tracker's tools.
func asGuest(plugin, settings string) func(*session, block) {
	return saveAndRun("source", `cat > tools.hcl <<-'END'
		tool "tracker" { command = ["tracker-mcp"] }
		backend "guest" {
			plugin = "`+plugin+`"
			tools  = ["tracker.*"]
			`+settings+`
		}
		END
		bulkhead --config tools.hcl exec -f source`)
}

var (
	curl   = []string{"curl"}
	python = []string{"python3"}
)

var examples = []example{
	// What is not run. The paths that these name must exist.
	{page: "CONTRIBUTING.md", has: "go test ./...", notRun: "it runs these tests"},
	{page: "CONTRIBUTING.md", has: "./bench/soak", notRun: "the full run takes minutes; .ci/run makes the short one"},
	{page: "docs/install.md", has: "goreleaser release", notRun: "it compiles for five targets; e2e/install does so for this one"},
	{page: "docs/container.md", has: "testbed/with-docker", notRun: "it runs tests, as .ci/run does"},
	{page: "docs/kubernetes.md", has: "testbed/with-kubernetes", notRun: "it runs tests, as .ci/run does"},
	{page: "docs/kubernetes.md", has: "kubectl apply", notRun: "it needs a cluster; e2e/kubernetes applies the manifests"},
	{page: "docs/kubernetes.md", has: "npm install", notRun: "it needs a cluster that can pull from Docker Hub"},
	{page: "docs/module.md", has: "npm run lint", notRun: "it runs linters and tests, as .ci/run does, and a benchmark"},
	{page: "docs/performance.md", has: "bench/run", notRun: "benchmarks download their peers, and take minutes"},

	{
		page: "README.md", has: "go install ./cmd/...", way: (*session).runInClone,
		swap:   []string{"go test ./...", "go test ./internal/naming"}, // The whole would be these tests again.
		after:  `ls "$GOBIN"`,
		prints: "5\n4\n…bulkhead\nbulkhead-agent\nbulkhead-kubernetes\n",
	},
	{page: "README.md", has: "todo.txt", prints: `…a.txt",""]` + "\n…  ./a.txt\n…"},
	{page: "README.md", has: "mcpServers", way: (*session).startAsMCPClient},
	{page: "README.md", has: "bulkhead serve", programs: curl, prints: `…"stdout":"hi\n"…`},

	{
		page: "CONTRIBUTING.md", has: "-fuzztime", way: (*session).runInClone, prints: "…--- PASS: FuzzParse …",
		swap: []string{"-run '^$' -fuzz ", "-v -run "}, // Only the seeds, since a search compiles everything again.
	},

	{page: "docs/api.md", has: "call() {", programs: curl, before: served},
	{page: "docs/api.md", has: "fruit.txt", programs: curl, before: call},
	{page: "docs/api.md", has: "call Start", programs: curl, before: call},
	{page: "docs/api.md", has: "call GetExec", programs: curl, before: call},
	{page: "docs/api.md", has: "import urllib", programs: python, way: saveAndRun("example.py", served+"python3 example.py")},
	{page: "docs/api.md", has: "interface ExecEvent", programs: []string{"node"}, way: (*session).runTypeScript},
	{page: "docs/api.md", has: "client.Open", before: inFunction, after: "_ = result; return err }"},

	{
		page: "docs/configuration.md", has: "timeuot",
		way: saveAndRun("shown", `printf 'backend "a" {\n  plugin = "shell"\n  timeuot = "1s"\n}\n' > my.hcl
			{ bulkhead validate my.hcl 2>&1 || true; } | diff shown -`),
	},
	{page: "docs/configuration.md", has: "/usr/share/doc", setUp: "mkdir doc", swap: []string{"/usr/share/", ""}},
	{page: "docs/configuration.md", has: "backend.py", programs: python, setUp: "printf test > backend.py"},

	{
		page: "docs/container.md", has: "hi.c", programs: []string{"cc", "python3", "curl"},
		setUp: `echo 'int puts(const char *); int main() { puts("hi"); }' > hi.c`,
		// The server would never end, so it is asked once and then interrupted.
		swap: []string{"bulkhead exec --dir . --backend container --publish 8000", "visit --dir . --backend container --publish 0:8000"},
		before: `visit() {
			coproc { exec bulkhead exec "$@" 2>&1; }
			curl -fsS --retry 60 --retry-delay 1 --retry-all-errors "$(grep -om 1 '127.0.0.1:[0-9]*' <&"${COPROC[0]}")"
			kill $!; wait
		}
		`,
		prints: "hi\n…Directory listing…hi.c…",
	},
	{page: "docs/container.md", has: "toolchains", setUp: "mkdir -p go/bin .pyenv/versions/3.12.4/bin", swap: []string{"/usr/local/", ""}},
	{page: "docs/container.md", has: "--kind python", programs: python, prints: `…"value":1048576…`},
	{page: "docs/container.md", has: "tool tracker.search", programs: python, way: asGuest("container", ""), prints: "…crash…"},
	{
		page: "docs/container.md", has: `"tools:tracker"`, programs: []string{"python3", "node"},
		way: asGuest("container", `config { language = "javascript" }`),
	},
	{page: "docs/container.md", has: "host_tools.tracker", programs: python, way: asGuest("container", `config { language = "python" }`)},

	{
		page: "docs/embedding.md", has: "toolset.New", after: "return nil }",
		before: "var framework interface{ Add(...any) }\n" + inFunction,
	},
	{page: "docs/execs.md", has: "[flags]", way: (*session).checkSynopsis},
	{page: "docs/kubernetes.md", has: `plugin "kubernetes"`, way: (*session).validateWithKubernetes},
	{page: "docs/kubernetes.md", has: "trainer:3", before: podsBackend, after: "}", way: (*session).validateWithKubernetes},
	{page: "docs/mcp.md", has: "--allow-publish", way: (*session).checkSynopsis},

	{page: "docs/module.md", has: "notes.txt", setUp: `printf 'one\ntwo' > notes.txt`, prints: `…"value":2,…`},
	{page: "docs/module.md", has: `"tools:tracker"`, programs: python, way: asGuest("module", "")},
	{page: "docs/module.md", has: "@acme/kit", setUp: "mkdir -p lib/kit; echo 'export default 1' | tee lib/report.ts > lib/kit/index.js"},

	{page: "docs/network.md", has: `"reached"`, before: "{", after: "}"},

	{page: "docs/operations.md", has: "server.hcl", setUp: `cp "$CLONE"/config.hcl server.hcl`},
	{page: "docs/operations.md", has: "on-call.secret", setUp: "seq -s - 30 > on-call.secret"},
	{page: "docs/operations.md", has: "useradd", way: (*session).installAsAService, prints: "shell: works\n…"},
	{
		page: "docs/operations.md", has: "scrape_configs", programs: []string{"promtool"},
		way: saveAndRun("prometheus.yml", "promtool check config --syntax-only prometheus.yml"),
	},

	{
		page: "docs/protocol.md", has: "1|1|unix|",
		way: func(s *session, b block) {
			s.run(step{
				script: `export BULKHEAD_BUILTIN=shell BULKHEAD_PLUGIN=backend PLUGIN_UNIX_SOCKET_DIR=.
					coproc { exec bulkhead; }; read -r line <&"${COPROC[0]}"; kill $!; wait; cut -d '|' -f 1-5 <<< "$line"`,
				stdout: strings.Replace(b.text, "/the/private/folder/plugin.sock", "…", 1), stderr: "…",
			})
		},
	},

	{
		page: "docs/shell.md", has: "git clone --depth 1", programs: []string{"git", "python3"},
		way: (*session).runBesideGitHub, prints: "42\n…crash…",
	},
	{page: "docs/shell.md", has: "grep -rl TODO", setUp: "echo TODO > a.txt", prints: "./a.txt\n"},

	{page: "docs/tools.md", has: "tracker-mcp", programs: python},
	{
		page: "docs/tools.md", has: "host.NewTool", after: "_ = h; return err }",
		before: `type Ticket struct{}
			func _(tickets interface{ Search(context.Context, string, string, int) ([]Ticket, error) }) error {
			`,
	},

	{page: "docs/workspaces.md", has: "workspace list |", way: (*session).checkSynopsis},
	{page: "docs/workspaces.md", has: "h.Start", before: inFunction, after: "_, _ = input, next; return err }"},
}
