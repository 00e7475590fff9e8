//go:build linux

package container_test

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

func stdin(r io.Reader) option { return func(req *sdk.Request) { req.Stdin = r } }
func cwd(dir string) option    { return func(req *sdk.Request) { req.Cwd = dir } }

func TestScriptsBehaveAsUnderBashDashC(t *testing.T) {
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
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		for _, script := range scripts {
			reference := exec.Command(bash, "-c", "--", script)
			reference.Args[0], reference.Env, reference.Dir = "bash", []string{"PATH=/usr/bin:/bin", "LANG=C.UTF-8"}, w.workspace
			var stdout, stderr bytes.Buffer
			reference.Stdout, reference.Stderr = &stdout, &stderr
			if err := reference.Run(); !errors.As(err, new(*exec.ExitError)) {
				must(t, err)
			}
			r := w.run(script)
			if r.stdout.String() != stdout.String() || r.stderr.String() != stderr.String() ||
				r.ExitCode != reference.ProcessState.ExitCode() {
				t.Errorf("%q\ngot  %q, %q, %d\nwant %q, %q, %d", script, r.stdout.String(), r.stderr.String(), r.ExitCode,
					stdout.String(), stderr.String(), reference.ProcessState.ExitCode())
			}
		}
		if code := w.run(`kill -9 $$`).ExitCode; code != 137 {
			t.Errorf("a guest that died of SIGKILL has exit code %d", code)
		}
	})
}

func TestGuestsHaveTheirOwnIdentityAndVariables(t *testing.T) {
	t.Setenv("HOST_CANARY", "leaked")
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		w.expect(`echo $HOME $USER $(id -un) $PWD $(umask) $HOSTNAME "[$HOST_CANARY$GOMAXPROCS]"`,
			"/home/guest guest guest /workspace 0022 sandbox []\n")
		w.expect(`echo "$HOME $A"`, "/tmp x=\xff\n", func(req *sdk.Request) { req.Env = []string{"HOME=/tmp", "A=x=\xff"} })
		w.expect(`export KEPT=1; echo a >~/a; echo b >/tmp/b; echo c >/dev/shm/c`, "")
		w.expect(`echo "[$KEPT$A]"; cat ~/a /tmp/b; echo /dev/shm/*`, "[]\na\nb\n/dev/shm/*\n")
	})
}

func TestLargeSourceWorksAndIsInNoArgumentOrVariable(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		const head, tail = "cat <<'END' | wc -c\n", "END\n"
		text := strings.Repeat(strings.Repeat("x", 1023)+"\n", 16<<10-1)
		w.expect(head+text+tail, "16776192\n")
		w.expect(`: CANARY; cat /proc/$$/cmdline /proc/$$/environ | grep -ac 'CANAR[Y]' || true`, "0\n")
	})
}

func TestScriptsWorkAsEditorsSaveThem(t *testing.T) {
	w := open(t, native)
	w.expect("\ufeffif true; then\r\n  echo a\r\nfi\r\n", "a\n")
	w.expect("cat <<END\na\r\nEND\n", "a\r\n")
	w.refused("echo a\r\necho b\n", sdk.CodeInvalidRequest, "line endings")
	w.refused("echo a\x00; echo b", sdk.CodeInvalidRequest, "NUL")
}

type endless struct{ read atomic.Int64 }

func (e *endless) Read(p []byte) (int, error) {
	e.read.Add(int64(len(p)))
	return len(p), nil
}

func TestStandardInputIsStreamed(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		data := make([]byte, 5<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		w.expect(`cat`, string(data), stdin(bytes.NewReader(data)))

		reader, writer := io.Pipe()
		defer writer.Close()
		r := w.start(`read -r a; echo "got $a"; read -r b; echo "got $b"`, stdin(reader))
		for _, word := range []string{"one", "two"} {
			_, _ = io.WriteString(writer, word+"\n")
			r.await("got " + word)
		}
		r.wait() // Without the end of its input.

		unread := &endless{}
		w.expect(`sleep 0.2`, "", stdin(unread))
		if n := unread.read.Load(); n > 1<<20 {
			t.Errorf("%d bytes were fetched for a guest that read none", n)
		}
	})
}

func TestMissingWorkingDirectoryIsRefused(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		w.expect(`mkdir gone`, "")
		w.expect(`pwd; rmdir ../gone`, "/workspace/gone\n", cwd("/workspace/gone"))
		w.refused(`pwd`, sdk.CodeInvalidCwd, "/workspace/gone", cwd("/workspace/gone"))
		w.run(`cd /; rm -rf /workspace`)
		w.expect(`echo ok`, "ok\n")
	})
}

func TestGuestThatCannotBeStartedFails(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		r := w.run(`echo ran`, func(req *sdk.Request) { req.Env = []string{"HUGE=" + strings.Repeat("x", 8<<20)} })
		if r.ExitCode != 126 || !strings.Contains(r.stderr.String(), "too long") {
			t.Errorf("got %+v, %q", r.Result, r.stderr.String())
		}
		w.expect(`echo ok`, "ok\n")
	})
}

func BenchmarkWarmExec(b *testing.B) {
	w := open(b, native)
	for b.Loop() {
		w.run(`echo hi`)
	}
}

func BenchmarkBareSpawn(b *testing.B) {
	for b.Loop() {
		_, err := exec.Command("/bin/bash", "-c", "echo hi").Output()
		must(b, err)
	}
}
