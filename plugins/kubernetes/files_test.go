//go:build linux

package kubernetes_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/sandboxtest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Package mirror's own tests cover each kind of change. These are about when transfers happen, and what an exec is told.

func TestEditsReachARunningServer(t *testing.T) {
	t.Parallel()
	w := pods().Open(t)
	w.Write("src/page", "first")
	server := w.Start(`exec node -e 'fs.watch("src", () => console.log(fs.readFileSync("src/page", "utf8"))); console.log("watching")'`)
	server.Await("watching")
	w.Write("src/page", "second")
	server.Await("second")
	w.Expect(`printf third >src/page`, "")
	if server.Await("third").Stop(); w.Read("src/page") != "third" || server.Stderr.String() != "" {
		t.Errorf("the host has %q, and the server was told %q", w.Read("src/page"), &server.Stderr)
	}
}

func TestFileThatBothSidesChangedIsKeptTwiceAndReported(t *testing.T) {
	t.Parallel()
	w := pods(busybox).Open(t)
	w.Write("f", "old")
	reader, writer := io.Pipe()
	r := w.Start(`printf guest >f; echo written; cat`, sandboxtest.Stdin(reader)).Await("written")
	w.Write("draft", "host")
	must(t, os.Rename(w.Workspace+"/draft", w.Workspace+"/f"))
	must(t, writer.Close())
	r.Wait()
	copies, _ := filepath.Glob(w.Workspace + "/f.conflict-*")
	if len(copies) != 1 || w.Read("f") != "host" || w.Read(filepath.Base(copies[0])) != "guest" ||
		!strings.Contains(r.Stderr.String(), filepath.Base(copies[0])) {
		t.Errorf("the host has %q and %q, and the exec was told %q", w.Read("f"), copies, &r.Stderr)
	}
	w.Expect(`cat f f.conflict-*`, "hostguest")
}

func TestWhatComesBackIsHeldToTheDiskLimit(t *testing.T) {
	t.Parallel()
	w := pods(busybox).Open(t)
	// A sparse file takes no space in the pod, so only the transfer can stop it.
	r := w.Run(`echo x >small; truncate -s 100G sparse`)
	if entries, _ := os.ReadDir(w.Workspace); r.Limit != sdk.LimitDisk || len(entries) > 0 || !strings.Contains(r.Stderr.String(), "none of them") {
		t.Errorf("got %+v, %q, and the host has %v", r.Result, &r.Stderr, entries)
	}
	w.Expect(`ls`, "")
}

func TestStoppedExecKeepsWhatItWrote(t *testing.T) {
	t.Parallel()
	w := pods(busybox).Open(t)
	if w.Start(`printf kept >f; echo up; sleep 200`).Await("up").Stop(); w.Read("f") != "kept" {
		t.Errorf("the host has %q", w.Read("f"))
	}
}

func TestGuestsMayShutAndOwnTheirFiles(t *testing.T) {
	t.Parallel()
	w := pods().Open(t)
	w.Expect(`git init -q; mkdir -p /tmp/d/e; printf x >/tmp/d/e/f; tar -C /tmp/d -c . | tar -x; git status --short; chmod 0 e/f e`, "?? e/\n")
	if info, err := os.Stat(w.Workspace + "/e"); err != nil || info.Mode().Perm() != 0 || w.Read("e/f") != "x" {
		t.Errorf("the host has %v, %v", info, err)
	}
	w.Write("e/g", "y")
	w.Expect(`stat -c %a e; chmod -R u+rwX e; cat e/f e/g`, "0\nxy")
}
