package cli_test

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// daemon is a running `bulkhead serve`.
type daemon struct {
	t    *testing.T
	cmd  *exec.Cmd
	said *bufio.Scanner
	url  string
}

// serve starts one in the session, with variables and flags before the command's name.
func (s *session) serve(variables, flags string) *daemon {
	s.t.Helper()
	d := &daemon{t: s.t, cmd: s.command(variables + " exec bulkhead " + flags + " serve --listen 127.0.0.1:0")}
	stderr, err := d.cmd.StderrPipe()
	if err == nil {
		err = d.cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _, _ = d.cmd.Process.Kill(), d.cmd.Wait() })
	d.said = bufio.NewScanner(stderr)
	d.url = d.await("serving at ")
	return d
}

// await returns the rest of the next line that has the text.
func (d *daemon) await(text string) string {
	d.t.Helper()
	var before []string
	for d.said.Scan() {
		if _, rest, ok := strings.Cut(d.said.Text(), text); ok {
			return rest
		}
		before = append(before, d.said.Text())
	}
	d.t.Fatalf("the server never said %q, but %q", text, before)
	return ""
}

func (d *daemon) signal(signal os.Signal, answer string) {
	d.t.Helper()
	if err := d.cmd.Process.Signal(signal); err != nil {
		d.t.Fatal(err)
	}
	d.await(answer)
}

// against runs steps with the server named by its variable.
func (d *daemon) against(s *session, steps ...step) {
	d.t.Helper()
	for _, step := range steps {
		step.script = "export BULKHEAD_SERVER=" + d.url + "; " + step.script
		s.run(step)
	}
}

func TestCommandsWorkAgainstAServer(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.serve("", "").against(s,
		step{script: `echo hi | bulkhead exec 'tr a-z A-Z; echo e >&2; exit 3'`, stdout: "HI\n", stderr: "e\n", exit: 3},
		step{script: `url=$BULKHEAD_SERVER; BULKHEAD_SERVER= bulkhead --server $url exec --kind module --input 21 --json 'export default n => 2 * n'`,
			stdout: `{"id":"…","backend":"js","status":"completed",…"value":42,…`},
		step{script: `bulkhead exec --timeout 50ms 'sleep 60'`, stderr: "bulkhead: killed: …timeout…", exit: 124},
		step{script: `bulkhead exec yes | head -n 1; echo ${PIPESTATUS[0]}`, stdout: "y\n141\n"},
		step{script: `bulkhead exec --dir . ls`, stderr: "bulkhead: a token can't name a directory…", exit: 125},
		step{script: `BULKHEAD_TOKEN=wrong bulkhead exec --json true`, stdout: `{"error":{"code":"unauthenticated",…`, exit: 125},
		step{script: `bulkhead --server '' exec true`, stderr: "bulkhead: --server is empty…", exit: 125},
		step{script: `bulkhead --config my.hcl backends`, stderr: "bulkhead: a server has a config of its own…", exit: 1},
		step{script: `bulkhead --server $BULKHEAD_SERVER validate`, stderr: "…leave out --server\n", exit: 1},
		step{script: `bulkhead backends js`, stdout: "id …js\n…"},
		step{script: `bulkhead doctor --workspace trial | head -n 1`, stdout: "shell: works\n"},
		step{script: `bulkhead exec --id one 'echo once' && bulkhead execs logs one && bulkhead execs list --most 1 && bulkhead execs show one --json`,
			stdout: "once\nonce\nID …\none  completed …\"owner\":\"default\"…"},
		step{script: `mkdir -p in/d && echo 1 > in/d/f && bulkhead workspace import w in && id=$(bulkhead workspace snapshot w) &&
			echo 2 | bulkhead workspace put w d/f && bulkhead workspace diff w $id | tail -n 2 && bulkhead workspace restore w $id > /dev/null &&
			bulkhead workspace fork w copy && bulkhead workspace export copy out && diff -r in out && bulkhead workspace ls copy d`,
			stdout: "-1\n+2\nMODE …f\n"},
		step{script: `bulkhead workspace stage task in > m.json && bulkhead workspace verify task m.json && bulkhead workspace get task d/f`, stdout: "1\n"},
		step{script: `bulkhead workspace get task none`, stderr: "bulkhead: open none: no such file or directory\n", exit: 1},
		step{script: `mkfifo began; bulkhead exec --id stopped 'echo; sleep 60' > began & read < began; kill $!; wait $!; echo $?
			bulkhead execs show stopped | grep status`, stdout: "130\nstatus…cancelled\n", stderr: "bulkhead: cancelled…"},
	)
}

func TestServeReloadsAndDrains(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var spans []byte
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		spans = append(spans, body...)
	}))
	defer collector.Close()
	s := newSession(t)
	s.run(step{script: `echo first > secret; cat > c.hcl <<-'END'
		backend "shell" { plugin = "shell" }
		backend "asks" {
		  plugin  = "shell"
		  approve = ["exec"]
		}
		token "ci" {
		  secret     = file("secret")
		  workspaces = ["*"]
		}
		token "human" {
		  secret      = env("HUMAN")
		  approve_for = ["ci"]
		}
	END`}, step{script: `echo 'backend "a" {
		  plugin = "shell"
		  config { tpyo = 1 }
		}' > bad.hcl; bulkhead --config bad.hcl serve --listen 127.0.0.1:0`, stderr: "bulkhead: bad.hcl:3:…tpyo…", exit: 1})
	d := s.serve("HUMAN=human OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "--config c.hcl")
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	testenv.NeedProgram(t, "curl")
	d.against(s,
		step{script: `curl -s -H 'Authorization: Bearer first' -H 'traceparent: 00-` + trace + `-00f067aa0ba902b7-01' \
			$BULKHEAD_SERVER/bulkhead.v1.Host/Exec -d '{"workspace": "w", "source": "true"}'`, stdout: `…"completed"…`},
		step{script: `bulkhead --token-file secret exec --backend asks 'echo approved' & export BULKHEAD_TOKEN=human
			until bulkhead approvals list > list && [ -s list ]; do sleep 0.02; done; cat list; bulkhead approvals allow $(head -n 1 list | cut -d, -f1); wait`,
			stdout: "…from the token \"ci\"…│ echo approved\n\napproved\n"},
		step{script: `echo second > secret; cp c.hcl good.hcl; echo oops >> c.hcl`},
	)
	d.signal(syscall.SIGHUP, "was not reloaded")
	d.against(s, step{script: `BULKHEAD_TOKEN=first bulkhead exec 'echo old'; mv good.hcl c.hcl`, stdout: "old\n"})
	d.signal(syscall.SIGHUP, "reloaded the config")

	running := s.command("BULKHEAD_TOKEN=second bulkhead --server " + d.url + " exec 'echo began; cat'")
	input, _ := running.StdinPipe()
	output, _ := running.StdoutPipe()
	if err := running.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(output)
	lines.Scan()
	d.signal(syscall.SIGTERM, "stopping")
	_, _ = io.WriteString(input, "finished\n")
	_ = input.Close()
	if lines.Scan(); lines.Text() != "finished" || running.Wait() != nil || d.cmd.Wait() != nil {
		t.Errorf("the exec printed %q and ended with %v, and the server with %v", lines.Text(), running.ProcessState, d.cmd.ProcessState)
	}
	mu.Lock()
	defer mu.Unlock()
	if id, _ := hex.DecodeString(trace); bytes.Count(spans, id) != 5 || !bytes.Contains(spans, []byte("bulkhead.exec")) {
		t.Errorf("the collector has %d spans of the caller's trace, not the call, the exec and its three steps", bytes.Count(spans, id))
	}
}
