package shell_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func TestOnlyFilesOutliveAnExec(t *testing.T) {
	h := hosttest.Open(t, "")
	h.Output(host.Request{Source: `v=1; export e=2; f() { :; }; set -u; umask 077; echo kept >file; mkdir d; cd d; exec 3>log`})
	got := h.Output(host.Request{Source: `echo "[$v$e]" $(type -t f) $- $(umask) $PWD; cat file; { : >&3; } 2>/dev/null || echo closed`})
	if want := "[] hB 0022 /workspace\nkept\nclosed\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALockedWorkerKeepsZonesDevicesAndBytes(t *testing.T) {
	got := hosttest.Open(t, "").Output(host.Request{
		Source: "TZ=Asia/Tokyo date -d @0 +%H; head -c 9 /dev/urandom | wc -c; echo \xff; cat",
		Stdin:  strings.NewReader("\x00\xfe"),
	})
	if want := "09\n9\n\xff\n\x00\xfe"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLargestSourceRunsAndDeepSourceIsRefused(t *testing.T) {
	h := hosttest.Open(t, "")
	const head, line, tail = "wc -l <<EOF\n", "a line of a long here-document.\n", "EOF\n"
	lines := (host.MaxSource - len(head+tail)) / len(line)
	if got := h.Output(host.Request{Source: head + strings.Repeat(line, lines) + tail}); got != "524287\n" {
		t.Errorf("got %q for %d lines", got, lines)
	}
	_ = h.Refused(host.Request{Source: ": >ran; " + strings.Repeat("(", 1<<20)}, sdk.CodeTooDeep)
	h.Output(host.Request{Source: "[ ! -e ran ]"})
}

func TestRunawaysAreKilledAndTheNextExecWorks(t *testing.T) {
	h := hosttest.Open(t, "")
	for _, c := range []struct {
		source string
		limits host.Limits
		want   sdk.Limit
	}{
		{`:() { : | : & }; :; sleep 60`, host.Limits{}, sdk.LimitProcesses},
		{`trap '' TERM INT; while :; do :; done`, host.Limits{Timeout: 200 * time.Millisecond}, sdk.LimitTimeout},
		{`s=x; while :; do s=$s$s; done`, host.Limits{Memory: 64 << 20}, sdk.LimitMemory},
		{`yes`, host.Limits{Output: 1 << 20}, sdk.LimitOutput},
		{`cat /dev/zero >big`, host.Limits{Disk: 1 << 20}, sdk.LimitDisk},
		{`head -c 64M /dev/zero | gzip >bomb.gz; gunzip bomb.gz`, host.Limits{Disk: 1 << 20}, sdk.LimitDisk},
	} {
		h.Killed(host.Request{Source: c.source, Limits: c.limits}, c.want)
		h.Output(host.Request{Source: "rm -f big bomb*"})
	}
}

func TestReadAccessHoldsForEveryCommand(t *testing.T) {
	h := hosttest.Open(t, `backend "shell" {
  plugin = "shell"
  access = "read"
}`)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "f"), "text\n")
	before := describe(t, dir)
	for _, source := range []string{
		`echo x >f`, `: >>f`, `exec 3<>f`, `tee f`, `touch new`, `mkdir d`, `rm f`, `mv f g`, `cp f g`, `ln -s f l`,
		`ln f /tmp/l`, `chmod 600 f`, `truncate -s 0 f`, `sed -i s/t/x/ f`, `sed 'w g' f`, `sort -o f f`, `split f`,
		`awk 'BEGIN { print 1 > "g" }'`, `find f -delete`, `gzip f`, `tar -cf a.tar f`, `zip a.zip f`, `dd of=f`,
		`install f g`, `sqlite3 db 'create table t(a)'`, `yq -i '. = 1' f`, `git init`,
	} {
		if result := h.Run(host.Request{Source: source, Dir: dir}); result.Status != host.Failed || strings.Contains(result.Stderr, "not found") {
			t.Errorf("%s ended as %s: %s", source, result.Status, result.Stderr)
		}
	}
	if got := h.Output(host.Request{Source: "cat f", Dir: dir}); got != "text\n" || describe(t, dir) != before {
		t.Errorf("the workspace changed:\n%s", describe(t, dir))
	}
}

func TestThePolicyComesFromTheConfig(t *testing.T) {
	h := hosttest.Open(t, `backend "shell" {
  plugin = "shell"
  config {
    deny_commands = ["rm"]
  }
}`)
	if got := h.Output(host.Request{Source: `: >f; echo f | xargs rm; ls`}); got != "f\n" {
		t.Errorf("got %q", got)
	}
}
