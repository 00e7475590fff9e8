package commands_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestEndlessWorkStopsWithItsContext(t *testing.T) {
	backend := shelltest.Open(t, shell.Open, shell.Config{})
	as := strings.Repeat("a", 60)
	for _, script := range []string{
		"cat /dev/zero", "wc /dev/zero", "tail -c1 /dev/zero", "tr a b < /dev/zero", "sha256sum /dev/zero", "od /dev/zero",
		"cmp /dev/zero /dev/zero", "dd if=/dev/zero bs=1E", "grep x /dev/zero", "seq inf", "seq 0.5 1e99", "shuf -re x",
		"tail -f f", "sed ':a;ba' f", "sed 'G;D' f", "xxd -r <<< 'fffffffffffffff: 00'", "echo | dd bs=1E conv=sync",
		`grep -E '^(a*)*\1$' f`, `grep -P '^(a+)+(?=c)' f`, `sed -E 's/^(a*)*\1$/x/' f`, `yes | xargs -n1 true`,
		"truncate -s 1T big; grep -r x .", "truncate -s 1T big other; diff big other", "truncate -s 1T big; tail big",
	} {
		t.Run(script, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			defer cancel()
			mounts := shelltest.Mounts(t, map[string]string{"f": as + "b\n"})
			got := shelltest.ExecContext(ctx, t, backend, mounts, sdk.Request{Source: "exec > /dev/null; " + script})
			if ctx.Err() == nil {
				t.Errorf("ended by itself with %d and %q", got.ExitCode, got.Stderr)
			}
		})
	}
}

func TestFailedEditsKeepTheOriginal(t *testing.T) {
	backend := shelltest.Open(t, shell.Open, shell.Config{})
	original := strings.Repeat("line\n", 20000)
	edits := []string{
		"sed -i s/line/longer/ f", "sed -i.bak s/line/longer/ f", "sort -o f f", "uniq -D f f", "shuf -o f f",
		"iconv -t utf16 -o f f", "patch f p", "mv f /tmp/", "install f g && mv g f",
	}
	readOnly := []string{
		"rm f", "mv f g", "cp p f", "tee f < p", "truncate -s0 f", "dd of=f < p", "ln -sf p f", "chmod 0 f", "touch f",
		"find . -delete", "sed 'w f' p", "split p f", "xxd p f", "mkdir d", "mktemp -p .",
	}
	for i, script := range append(edits, readOnly...) {
		t.Run(script, func(t *testing.T) {
			for _, writable := range []bool{false, i < len(edits)} {
				mounts := shelltest.Mounts(t, map[string]string{"f": original, "p": "1c1\n< line\n---\n> other\n"})
				mounts[0].Writable = writable
				got := shelltest.Exec(t, backend, mounts, sdk.Request{Source: script, Limits: sdk.Limits{Disk: 32 << 10}})
				content, _ := os.ReadFile(filepath.Join(mounts[0].Source, "f"))
				left, _ := os.ReadDir(mounts[0].Source)
				strays, _ := os.ReadDir(mounts[1].Source)
				if got.ExitCode == 0 || got.Stderr == "" || string(content) != original || len(left)+len(strays) != 2 {
					t.Errorf("writable %v: status %d, %q, %d bytes, files %v %v",
						writable, got.ExitCode, got.Stderr, len(content), left, strays)
				}
			}
		})
	}
}

func TestTreesDeeperThanAPath(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{{
		Name: "end in errors, and can be removed",
		Script: `name=$(printf 'd%.0s' {1..200})
			mkdir a
			for i in {1..25}; do mkdir b; mv a b/$name; mv b a; done
			for walk in find du 'ls -R' 'grep -r x' 'chmod -R u+r' 'cp -rt /tmp'; do
				$walk a 2>&1 | grep -c 'File name too long'
			done
			rm -r a; ls`,
		Stdout: strings.Repeat("1\n", 6), Differs: "GNU's tools reach past the longest path",
	}})
}
