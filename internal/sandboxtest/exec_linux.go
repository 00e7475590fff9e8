package sandboxtest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func testScriptsBehaveAsUnderBashDashC(t *testing.T, d Driver) {
	bash := testenv.NeedProgram(t, "bash")
	scripts := []string{
		`echo good; echo bad >&2; exit 3`,
		`echo "$0" $# "[$1]" "[${BASH_SOURCE[0]}]" $- $?`,
		"true\n\necho $LINENO\nno-such-command",
		`echo "$BASH_EXECUTION_STRING"`,
		`exec 3>&1; trap 'echo bye >&3' EXIT; echo hi`,
		`echo x >&3`,
		"set -e; false && true; echo on\nfalse\necho never",
		"cat <<END\n  text \\\\ $((1+1))\nEND\n\n\n",
		"shopt -s extglob\ncase ab in +(a|b)) echo matched;; esac",
		`return 4; echo still`,
		`-x`,
		"  echo '\xff\x01\xc3' \\\\ ",
		`echo out >/dev/stdout; echo err >/dev/stderr; cat /dev/stdin`,
		`comm -13 <(printf 'a\nb\n') <(printf 'b\nc\n')`,
		`yes | head -n 1; echo "${PIPESTATUS[@]}"`,
		`trap -p; trap 'echo caught' TERM; kill $$; echo after`,
		``,
	}
	w := d.Open(t)
	for _, script := range scripts {
		reference := exec.Command(bash, "-c", "--", script)
		reference.Args[0], reference.Env, reference.Dir = "bash", []string{"PATH=/usr/bin:/bin", "LANG=C.UTF-8"}, w.Workspace
		var stdout, stderr bytes.Buffer
		reference.Stdout, reference.Stderr = &stdout, &stderr
		if err := reference.Run(); !errors.As(err, new(*exec.ExitError)) {
			must(t, err)
		}
		r := w.Run(script)
		if r.Stdout.String() != stdout.String() || r.Stderr.String() != stderr.String() ||
			r.ExitCode != reference.ProcessState.ExitCode() {
			t.Errorf("%q\ngot  %q, %q, %d\nwant %q, %q, %d", script, r.Stdout.String(), r.Stderr.String(), r.ExitCode,
				stdout.String(), stderr.String(), reference.ProcessState.ExitCode())
		}
	}
	if code := w.Run(`kill -9 $$`).ExitCode; code != 137 {
		t.Errorf("a guest that died of SIGKILL has exit code %d", code)
	}
}

func testGuestsHaveTheirOwnIdentityAndVariables(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Expect(`echo $HOME $USER $(id -un) $PWD $(umask) $HOSTNAME "[$HOST_CANARY$GOMAXPROCS]"`,
		"/home/guest guest guest /workspace 0022 sandbox []\n")
	w.Expect(`echo "$HOME $A"`, "/tmp x=\xff\n", func(req *sdk.Request) { req.Env = []string{"HOME=/tmp", "A=x=\xff"} })
	w.Expect(`export KEPT=1; echo a >~/a; echo b >/tmp/b; echo c >/dev/shm/c`, "")
	w.Expect(`echo "[$KEPT$A]"; cat ~/a /tmp/b; echo /dev/shm/*`, "[]\na\nb\n/dev/shm/*\n")
}

func testLargeSourceWorksAndIsInNoArgumentOrVariable(t *testing.T, d Driver) {
	w := d.Open(t)
	const head, tail = "cat <<'END' | wc -c\n", "END\n"
	text := strings.Repeat(strings.Repeat("x", 1023)+"\n", 16<<10-1)
	w.Expect(head+text+tail, "16776192\n")
	w.Expect(`: CANARY; cat /proc/$$/cmdline /proc/$$/environ | grep -ac 'CANAR[Y]' || true`, "0\n")
}

func testScriptsWorkAsEditorsSaveThem(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Expect("\ufeffif true; then\r\n  echo a\r\nfi\r\n", "a\n")
	w.Expect("cat <<END\na\r\nEND\n", "a\r\n")
	w.Refused("echo a\r\necho b\n", sdk.CodeInvalidRequest, "line endings")
	w.Refused("echo a\x00; echo b", sdk.CodeInvalidRequest, "NUL")
}

type endless struct{ read atomic.Int64 }

func (e *endless) Read(p []byte) (int, error) {
	e.read.Add(int64(len(p)))
	return len(p), nil
}

func testStandardInputIsStreamed(t *testing.T, d Driver) {
	w := d.Open(t)
	data := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	w.Expect(`cat`, string(data), Stdin(bytes.NewReader(data)))

	reader, writer := io.Pipe()
	defer writer.Close()
	r := w.Start(`read -r a; echo "got $a"; read -r b; echo "got $b"`, Stdin(reader))
	for _, word := range []string{"one", "two"} {
		_, _ = io.WriteString(writer, word+"\n")
		r.Await("got " + word)
	}
	r.Wait() // Without the end of its input.

	unread := &endless{}
	w.Expect(`sleep 0.2`, "", Stdin(unread))
	if n := unread.read.Load(); n > 1<<20 {
		t.Errorf("%d bytes were fetched for a guest that read none", n)
	}
}

func testMissingWorkingDirectoryIsRefused(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Expect(`mkdir gone`, "")
	w.Expect(`pwd; rmdir ../gone`, "/workspace/gone\n", Cwd("/workspace/gone"))
	w.Refused(`pwd`, sdk.CodeInvalidCwd, "/workspace/gone", Cwd("/workspace/gone"))
	w.Run(`cd /; rm -rf /workspace`)
	w.Expect(`echo ok`, "ok\n")
}

func testGuestThatCannotBeStartedFails(t *testing.T, d Driver) {
	w := d.Open(t)
	r := w.Run(`echo ran`, func(req *sdk.Request) { req.Env = []string{"HUGE=" + strings.Repeat("x", 8<<20)} })
	if r.ExitCode != 126 || !strings.Contains(r.Stderr.String(), "too long") {
		t.Errorf("got %+v, %q", r.Result, r.Stderr.String())
	}
	w.Expect(`echo ok`, "ok\n")
}
