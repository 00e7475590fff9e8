package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// newAuthor returns a session with this test's own variables, which Go needs, and the repository as $CLONE.
func newAuthor(t *testing.T) *session {
	t.Helper()
	t.Parallel()
	s := newSession(t)
	s.env = append(os.Environ(), "CLONE="+repository(t), "BULKHEAD_DATA="+s.data, "BULKHEAD_CONFIG=", "GOWORK=off",
		"PATH="+binDir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return s
}

func TestANewPluginWorksWithTheCommandsThatAreShown(t *testing.T) {
	newAuthor(t).run(
		step{script: `ln -s "$CLONE" "a clone"; bulkhead plugin new "my things/first try" --sdk "a clone" > shown`},
		step{script: `sed -n 's/^  //p' shown | bash -e`, stdout: "PASS\n…Hello, world!\n", stderr: "…"},
		step{script: `cd my*/first*; test $(wc -l < main.go) -lt 60 && gofmt -l . && grep -c 'a clone' go.mod`, stdout: "1\n"},
		step{
			script: `cd my*/first*; ./bulkhead-first-try`, exit: 1,
			stderr: "This is a Bulkhead plugin…command = [\"./bulkhead-first-try\"]…",
		},
		step{
			script: `cd my*/first*; bulkhead plugin verify --config config.hcl first-try --strict --json --only health,variables`,
			stdout: `[{"check":"health","status":"passed"},{"check":"variables","status":"not run","detail":"…"}]` + "\n", exit: 1,
		},
		step{
			script: `cd my*/first*; sed -i "/command/r /dev/stdin" config.hcl < <(bulkhead plugin pin --config config.hcl)
				bulkhead --config config.hcl exec pinned; echo >> bulkhead-first-try; bulkhead --config config.hcl exec changed`,
			stdout: "pinned", stderr: "bulkhead: …bulkhead-first-try has the SHA-256 …, not the pinned one…", exit: 125,
		},
		step{
			script: `cd my*/first*; bulkhead plugin verify --config config.hcl first-try`,
			stdout: "FAILED   handshake: …not the pinned one…\n0 passed, 1 failed, …", exit: 1,
		},
	)
}

func TestThePluginCommandsNameMistakes(t *testing.T) {
	newAuthor(t).run(
		step{
			script: `mkdir taken; echo mine > taken/main.go; bulkhead plugin new taken; ls taken; cat taken/main.go`,
			stdout: "main.go\nmine\n", stderr: "bulkhead: …main.go: file already exists; choose a new or empty folder\n",
		},
		step{script: `bulkhead plugin new fresh --sdk .; ls`, stdout: "taken\n", stderr: "bulkhead: …is not a clone of Bulkhead…"},
		step{script: `bulkhead plugin new 'a"b'`, stderr: "bulkhead: the plugin takes its folder's name…", exit: 1},
		step{script: `bulkhead plugin verify shel`, stderr: `bulkhead: …--config. Did you mean "shell"?` + "\n", exit: 1},
		step{script: `bulkhead plugin verify shell --only helth`, stderr: `bulkhead: …Did you mean "health"?` + "\n", exit: 1},
		step{script: `bulkhead plugin verify shell --snippets none`, stderr: "bulkhead: open none: no such file…", exit: 1},
		step{script: `bulkhead plugin verify js --only value`, stdout: "passed   value\n\n1 passed, 0 failed, 0 not run.\n"},
		step{script: `bulkhead plugin pin`, stderr: "bulkhead: no backend has a plugin block…", exit: 1},
		step{script: `bulkhead plugin pin nothing`, stderr: "bulkhead: \"nothing\" is neither a plugin…", exit: 1},
		step{script: `bulkhead plugin pin taken`, stderr: "bulkhead: taken is not a plain file\n", exit: 1},
	)
}

func TestPinLeavesOutTheSystemsInterpreter(t *testing.T) {
	const empty = `"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"`
	newAuthor(t).run(
		step{script: `mkdir -p p/lib; touch p/run.sh 'p/lib/${odd}'; cat > p/c.hcl <<-'END'
			plugin "script" { command = ["sh", "run.sh", "lib"] }
			backend "a" { plugin = "script" }
			backend "b" { plugin = "script" }
			END`},
		step{
			script: `bulkhead plugin pin --config p/c.hcl`,
			stdout: "# In plugin \"script\":\nsha256 = {\n  \"run.sh\" = " + empty + "\n}\n",
		},
		step{
			script: `bulkhead plugin pin --config p/c.hcl script p/lib/*`,
			stdout: "sha256 = {\n  \"lib/$${odd}\" = " + empty + "\n  \"run.sh\" = " + empty + "\n}\n",
		},
	)
}

func TestRoutingByUnknownAndByAccelerator(t *testing.T) {
	s := newAuthor(t)
	s.run(step{script: `cp "$CLONE"/e2e/cli/testdata/routing/config.hcl . && go build -C "$CLONE"/e2e/cli/testdata/routing -o "$PWD" ./...`})
	s.env = append(s.env, "BULKHEAD_CONFIG="+filepath.Join(s.dir, "config.hcl"))
	s.run(
		step{script: `bulkhead exec it`, stdout: "cpu ran it\n"},
		step{script: `bulkhead exec --require accelerator=gpu it`, stdout: "small ran it\n"},
		step{script: `bulkhead exec --require accelerator.memory=40GiB it`, stdout: "large ran it\n"},
		step{script: `bulkhead exec --require accelerator.quantizations=int4,fp16 it`, stdout: "large ran it\n"},
		step{script: `bulkhead exec --require accelerator=tpu it`, stderr: "bulkhead: …small does not declare accelerator=tpu…", exit: 125},
		step{script: `bulkhead backends large`, stdout: "…accelerator  gpu, 80GiB, int4, fp16\n"},

		step{script: `bulkhead backends mystery --json`, stdout: `…"source_kind":"unknown","source_inferred":false…`},
		step{script: `bulkhead exec --backend mystery it`, stdout: "mystery ran it\n"},
		step{script: `bulkhead exec --kind unknown it`, stderr: "bulkhead: …", exit: 125},
		step{script: `bulkhead exec --kind fortran it`, stderr: "bulkhead: …mystery …", exit: 125},
		step{script: `bulkhead exec --kind cobol it`, stdout: "stated ran it\n"},
	)
}

// readme returns the commands of an example's README as a script, less the one that would download packages.
func readme(t *testing.T, example string) string {
	t.Helper()
	script := "set -e\n"
	for _, b := range readBlocks(t, "examples/plugins/"+example+"/README.md") {
		script += strings.TrimPrefix(b.text, "npm ci\n")
	}
	return script
}

// The example is built in a module of its own, where importing one of our internal packages would fail.
func TestTheSQLExampleAsAnOutsider(t *testing.T) {
	s := newAuthor(t)
	s.run(step{script: `bulkhead plugin new sql > /dev/null; cp "$CLONE"/examples/plugins/sql/*.* sql; cd sql; go mod tidy`, stderr: "…"})
	s.dir = filepath.Join(s.dir, "sql")
	s.env = append(s.env, "BULKHEAD_CONFIG="+filepath.Join(s.dir, "config.hcl"))
	fails := func(script, says string) step { return step{script: script, stderr: "…" + says + "…", exit: 1} }
	s.run(
		step{script: readme(t, "sql"), stdout: `[{"name":"bolt","price":3}]` + "\n…passed   disk limit\n\n22 passed, 0 failed, 2 not run.\n…"},
		step{
			script: `bulkhead exec --input '[9007199254740993, "'"'"'; --", {"a": [1]}, null]' \
				"SELECT ? AS n, ? AS n, ? ->> '\$.a[0]' AS j, ? AS z, 0.5 AS f, x'00ff' AS b; -- done"`,
			stdout: `[{"n":9007199254740993,"n:1":"'; --","j":1,"z":null,"f":0.5,"b":"AP8="}]` + "\n",
		},
		step{script: `bulkhead exec 'SELECT 1 WHERE 0; VACUUM'`, stdout: "[]\n"},
		step{script: `bulkhead exec 'PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL'`, stdout: `[{"journal_mode":"wal"}]` + "\n"},
		step{script: `BULKHEAD_CONFIG= bulkhead exec 'sqlite3 data.db "SELECT * FROM parts"'`, stdout: "bolt|3\n"},
		fails(`bulkhead exec --backend reports 'DELETE FROM parts'`, "readonly"),
		fails(`bulkhead exec 'BEGIN; DELETE FROM parts'`, "rolled back"),
		fails(`bulkhead exec 'SELECT :absent'`, "nothing for the parameter :absent"),
		fails(`bulkhead exec "SELECT 'text' AS json"`, "holds JSON"),
		fails(`bulkhead exec "ATTACH 'file:' || 'other.db?vfs=os' AS other"`, "authoriz"),
		fails(`bulkhead exec "VACUUM INTO 'file:' || 'other.db?vfs=os'"`, "authoriz"),
		step{script: `bulkhead exec 'SELECT count(*) AS json FROM parts'`, stdout: "1\n"},
	)
}

func TestTheNodeExampleAsAnOutsider(t *testing.T) {
	testenv.NeedProgram(t, "node")
	_, err := os.Stat("../../examples/plugins/jsonata/node_modules")
	testenv.Need(t, err == nil, "run npm ci --prefix examples/plugins/jsonata")
	s := newAuthor(t)
	s.env = append(s.env, "BULKHEAD_CONFIG="+filepath.Join(s.dir, "config.hcl"))
	s.run(
		step{script: `from="$CLONE"/examples/plugins/jsonata; cp "$from"/*.* . && ln -s "$from"/node_modules .`},
		step{script: readme(t, "jsonata"), stdout: "48\n…passed   gateway\npassed   tools\n…\n18 passed, 0 failed, 2 not run.\n…"},
		step{script: `bulkhead exec '1 +'`, stderr: "…(at character 3)\n", exit: 1},
		step{script: `bulkhead exec --input '{"id": 9007199254740993}' id`, stderr: `the number at "id" is too large…`, exit: 1},
		step{script: `bulkhead exec '$tool("a.b")'`, stderr: "this backend is granted no tools…", exit: 1},
		// A pinned script still finds its siblings and its packages.
		step{script: `sed -i "/command/r /dev/stdin" config.hcl < <(bulkhead plugin pin jsonata guest.mjs); bulkhead exec '6 * 7'`, stdout: "42\n"},
		step{script: `echo >> guest.mjs; bulkhead exec 1`, stderr: "bulkhead: …guest.mjs has the SHA-256…", exit: 125},
	)
}

func repository(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func readRepository(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../..", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
