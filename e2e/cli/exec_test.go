package cli_test

import (
	"bufio"
	"bytes"
	"go/build"
	"os"
	"path/filepath"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

func (s *session) needContainer() {
	output, _ := s.command("bulkhead backends container --json").Output()
	testenv.Need(s.t, bytes.Contains(output, []byte(`"ready":true`)), "the container backend can't work here: "+string(output))
}

func TestThreeBackendsOnOneRealTree(t *testing.T) {
	s := newSession(t)
	s.needContainer()
	if err := os.CopyFS(filepath.Join(s.dir, "http"), os.DirFS(filepath.Join(build.Default.GOROOT, "src/net/http"))); err != nil {
		t.Fatal(err)
	}
	sums, err := s.command("cd http; grep -rl Hijack . | LC_ALL=C sort | head -n 3 | xargs sha256sum").Output()
	if err != nil || bytes.Count(sums, []byte("\n")) != 3 {
		t.Fatalf("%s, %v", sums, err)
	}
	s.run(
		step{script: `bulkhead exec --dir http 'grep -rl Hijack . | sort | head -n 3 > hits.txt'`},
		step{
			script: `bulkhead exec --dir http --kind module --input '{"f":"hits.txt"}' --json \
				'import fs from "node:fs/promises"; export default async ({f}) => (await fs.readFile(f, "utf8")).split("\n")'`,
			stdout: `{"id":"…","backend":"js","status":"completed","exit_code":0,"stdout":"","stderr":"","truncated":false,"value":["./….go","./….go","./….go",""],"usage":{…}}` + "\n",
		},
		step{script: `bulkhead exec --dir http --backend container 'xargs sha256sum < hits.txt'`, stdout: string(sums)},
		step{script: `bulkhead exec --require native=true --json : | grep -o '"backend":"[a-z]*"'`, stdout: `"backend":"container"` + "\n"},
		step{script: "bulkhead backends", stdout: "ID …\nshell … ready, default\njs … ready\ncontainer … ready\n"},
		step{script: "bulkhead doctor && bulkhead workspace list", stdout: "shell: works\n…js: works\n…container: works\n…NAME …\n…/http …\n"},
		step{script: "bulkhead doctor --json", stdout: `[{"id":"shell","state":"works",…"enforcement":"hard"…]` + "\n"},
	)
}

func TestExec(t *testing.T) {
	newSession(t).run(
		step{script: `bulkhead exec 'echo out; echo err >&2; exit 3'`, stdout: "out\n", stderr: "err\n", exit: 3},
		step{script: `bulkhead exec 'echo kept > f'; bulkhead exec 'cat f'; bulkhead exec --workspace other 'cat f 2>&-'`, stdout: "kept\n", exit: 1},
		step{script: `head -c 50000000 /dev/urandom > r; bulkhead exec cat < r | cmp - r`},
		step{script: `echo unread | { bulkhead exec 'echo hi'; cat; }`, stdout: "hi\nunread\n"},
		step{script: `printf '\xef\xbb\xbfecho $A' > s.sh; bulkhead exec --env A=b=c -f s.sh; echo pwd | bulkhead exec --cwd /tmp -f -`, stdout: "b=c\n/tmp\n"},
		step{script: `bulkhead exec --kind module --input 21 'export default (n) => ({ n: n * 2, s: "<&>" })'`, stdout: `{"n":42,"s":"<&>"}` + "\n"},
		step{script: `bulkhead exec --json "printf '\377'"`, stdout: `{…"stdout_base64":"/w=="}` + "\n"},
		step{script: `set -o pipefail; bulkhead exec 'seq 1000000000' | head -n 1`, stdout: "1\n", exit: 141},
		step{script: `bulkhead exec --log-level trace 'echo hi'; grep -c 'exec ended: backend=shell' $BULKHEAD_DATA/bulkhead.log`, stdout: "hi\n1\n"},
		step{script: `bulkhead version; bulkhead completion bash | head -c 17`, stdout: "bulkhead …, plugin protocol 1, go…\n# bash completion"},
		step{script: `bulkhead __complete exec --backend '' 2>&1`, stdout: "shell\njs\ncontainer\n:4\n…"},
	)
}

func TestKillsAndRefusalsSayWhatToDoInOneLine(t *testing.T) {
	refused := func(args, says string) step {
		return step{script: "bulkhead exec " + args + " 2> err; status=$?; wc -l < err | tr -d ' '; cat err >&2; exit $status",
			stdout: "1\n", stderr: "bulkhead: …" + says + "…\n", exit: 125}
	}
	newSession(t).run(
		step{
			script: `bulkhead exec --kind module --timeout 500ms 'for (;;);'`, exit: 124,
			stderr: "bulkhead: killed: the exec went over its timeout limit of 500ms; make it do less, or ask for more\n",
		},
		step{script: `bulkhead exec --json --output 3 'echo hello'`, stdout: `{…"status":"killed","limit":"output",…"stdout":"hel"…`, exit: 124},
		step{
			script: `bulkhead exec --json --backend js --kind shell 'echo hi'`, exit: 125,
			stdout: `{"error":{"code":"wrong_kind","message":"backend \"js\" takes module source, not shell; …","retryable":false}}` + "\n",
		},
		step{script: `bulkhead exec --timeout 5 --json :`, stdout: `{"error":{"code":"invalid_request",…(ms, s, m, h or d)…`, exit: 125},
		refused(`--backend js --kind shell 'echo hi'`, "takes module source"),
		refused(`--backend shel :`, `Did you mean "shell"?`),
		refused(`--require network=true :`, "shell does not declare network=true"),
		refused(`--input 1 :`, "takes no input"),
		refused(`--cwd $'gone\n\e[2J' :`, `gone\n\x1b[2J`),
		refused(`--workspace '' :`, "--workspace is empty"),
		refused(`--config '' :`, "--config is empty"),
		refused(`--token-file secret :`, "name one with --server"),
		refused(`--timeout 0s :`, "more than zero"),
		refused(`echo hi`, "put it in quotes"),
		refused(`-f absent.sh`, "absent.sh"),
		refused(`-f /dev/zero`, "larger than 16MiB"),
		refused(`-f <(head -c 1000000 /dev/zero | tr '\0' '(')`, "nest"),
		refused(`--config absent.hcl :`, "absent.hcl"),
	)
}

func TestMistakesInACommandLineAreWordedOneWay(t *testing.T) {
	wrong := func(args, says string) step {
		return step{script: "bulkhead " + args, stderr: "bulkhead: " + says + "\n", exit: 1}
	}
	newSession(t).run(
		wrong("backend", `'bulkhead' has no command "backend". Did you mean "backends"?`),
		wrong("doctr --workspace w", `'bulkhead' has no command "doctr". Did you mean "doctor"?`),
		wrong("execs lst --most 1", `'bulkhead execs' has no command "lst". Did you mean "list"?`),
		wrong("--bogus", "unknown flag: --bogus; see 'bulkhead --help'"),
		wrong("doctor now", "this command takes no arguments; see 'bulkhead doctor --help'"),
		wrong("execs show", "this command takes ID; see 'bulkhead execs show --help'"),
		wrong("workspace get w", "this command takes NAME PATH; see 'bulkhead workspace get --help'"),
		wrong("workspace list --data ''", "--data is empty; see 'bulkhead workspace list --help'"),
		wrong("validate ''", "FILE is empty; see 'bulkhead validate --help'"),
	)
}

func TestCtrlCCancels(t *testing.T) {
	s := newSession(t)
	cmd := s.command("exec bulkhead exec --id nap 'echo started; sleep 50'")
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("can't start it", err)
	}
	if line, err := bufio.NewReader(output).ReadString('\n'); err != nil || cmd.Process.Signal(os.Interrupt) != nil {
		t.Fatal(line, err)
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %s", cmd.ProcessState)
	}
	s.run(step{script: "bulkhead execs list", stdout: "ID …\nnap  cancelled …\n"})
}

func TestValidate(t *testing.T) {
	newSession(t).run(
		step{script: "bulkhead validate; ls $BULKHEAD_DATA", stdout: "The config is valid.\n"},
		step{
			script: `printf 'backend "sh" {\r\n  plugin = "shell"\r\n  timeuot = "5s"\r\n  config {\r\n    allow_comands = []\r\n  }\r\n}\r\n' > c.hcl
				bulkhead --config c.hcl validate`,
			stderr: `c.hcl:3:3: Unknown setting "timeuot". Did you mean "timeout", inside a limits block?` + "\n" +
				`c.hcl:5:5: Unknown setting "allow_comands". Did you mean "allow_commands"?` + "\n",
			exit: 1,
		},
		step{script: "bulkhead validate c.hcl --json", stdout: `[{"file":"c.hcl","line":3,…},{…"line":5,…}]` + "\n", exit: 1},
		step{script: "BULKHEAD_CONFIG=c.hcl bulkhead exec --json :", stdout: `{"error":{"code":"invalid_config",…`, exit: 125},
	)
}

func TestPublish(t *testing.T) {
	s := newSession(t)
	s.needContainer()
	for _, program := range []string{"/usr/bin/python3", "curl"} {
		testenv.NeedProgram(t, program)
	}
	s.run(step{
		script: `head -c 3000000 /dev/urandom > page
			bulkhead exec --dir . --backend container --background --id web --publish 0:8000 'python3 -um http.server 8000' > out 2> err &
			until grep -qs Serving out; do kill -0 $! || exit; sleep 0.05; done
			curl -sS --noproxy '*' "$(grep -om 1 'http://127.0.0.1:[0-9]*' err)/page" | cmp - page
			bulkhead execs cancel web; wait $!`,
		exit: 130,
	})
}
