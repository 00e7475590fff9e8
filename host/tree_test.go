package host_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// variedTree makes one of each thing that a workspace must keep.
const variedTree = `mkdir -p src/deep empty 'odd name'; echo main > src/main.go; printf '\0\1\377' > src/deep/blob; : > nothing
	echo '#!/bin/sh' > run; chmod 755 run; echo key > 'odd name/ü "q"'; chmod 600 odd*/*; chmod 750 src/deep; chmod 777 empty
	ln -s src/main.go link; ln -s ../run src/up; ln -s missing dangling; head -c 700000 /dev/urandom > large`

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command(testenv.NeedProgram(t, "sh"), "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LC_ALL=C.UTF-8"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, output)
	}
	return string(output)
}

func folder(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	sh(t, dir, script)
	return dir
}

// describeTree maps each path to its mode and its content or target.
func describeTree(t *testing.T, files fs.FS) map[string]string {
	t.Helper()
	described := map[string]string{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		var target string
		if info.Mode().IsRegular() {
			content, err = fs.ReadFile(files, name)
		} else if info.Mode()&fs.ModeSymlink != 0 {
			target, err = fs.ReadLink(files, name)
		}
		described[name] = fmt.Sprintf("%s %s%s", info.Mode(), content, target)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return described
}

func wantTree(t *testing.T, files fs.FS, want map[string]string) {
	t.Helper()
	got := describeTree(t, files)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want))))) {
		if got[name] != want[name] {
			t.Errorf("%q is %.60q, want %.60q", name, got[name], want[name])
		}
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func wantRefusal(t *testing.T, err error, code sdk.Code, says ...string) {
	t.Helper()
	var refusal *host.Refusal
	if !errors.As(err, &refusal) || refusal.Code != code {
		t.Errorf("the error is %#v (%v), want the refusal %s", err, err, code)
		return
	}
	wantText(t, err.Error(), says...)
}

// plain is a host with one backend, whose "sh" step runs a real shell in the workspace's folder.
func plain(t *testing.T, more string) *expect.Host {
	t.Helper()
	return open(t, block("a", "", "counts_disk = true\ncallable = true")+more)
}
