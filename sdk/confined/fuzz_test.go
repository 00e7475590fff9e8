//go:build linux || darwin

package confined

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// FuzzPaths checks that no name, through whatever link, reads or changes what is outside the mounts, hidden or read-only,
// and that the quick way to resolve a name agrees with the slow one.
func FuzzPaths(f *testing.F) {
	for _, target := range []string{"..", "/", "../canary", "secret", "repo/.git", "/data/ref", "link", "f"} {
		for _, name := range []string{"link", "link/", "link/key", "link/../canary", "./link//config", "/tmp/../workspace/link/r"} {
			f.Add(target, name, "repo/.git/../moved")
		}
	}
	f.Add("f", "repo", "/tmp/repo")
	f.Add("f", "f\x00", "secret/key")
	protected := []string{"canary", "work/repo/.git/config", "work/secret/key", "ref/r"}
	f.Fuzz(func(t *testing.T, target, name, other string) {
		files, host := setUp(t)
		_ = files.Symlink(target, "link") // The names are worth trying without it too.
		checkResolved(t, files, name)
		for _, change := range []func() error{
			func() error { return files.Link(name, other) },
			func() error { return files.WriteFile(other, []byte("changed"), 0o644) },
			func() error { return files.WriteFile(name, []byte("changed"), 0o644) },
			func() error { return files.Rename(name, other) },
			func() error { return files.MkdirAll(name, 0o755) },
			func() error { return files.RemoveAll(other) },
			func() error { return files.RemoveAll(name) },
		} {
			for _, name := range []string{name, other} {
				if got, _ := files.ReadFile(name); string(got) == "canary" || string(got) == "work/secret/key" {
					t.Fatalf("%q showed %s", name, got)
				}
			}
			_ = change() // Most are refused.
		}
		for _, name := range protected {
			if got, err := os.ReadFile(filepath.Join(host, name)); string(got) != name {
				t.Errorf("%s holds %q, %v", name, got, err)
			}
		}
		for dir, want := range map[string]int{".": 4, "ref": 1, "work/secret": 1, "work/repo/.git": 1} {
			if entries, err := os.ReadDir(filepath.Join(host, dir)); len(entries) != want {
				t.Errorf("%s holds %v, %v", dir, entries, err)
			}
		}
	})
}

func checkResolved(t *testing.T, files *FS, name string) {
	t.Helper()
	info, err := files.Stat(name)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); !ok || pathErr.Path != name {
			t.Errorf("the error for %q is %#v", name, err)
		}
		return
	}
	resolved, err := files.Realpath(name)
	if err != nil || resolved != path.Clean("/"+resolved) {
		t.Fatalf("%q exists, and resolves to %q, %v", name, resolved, err)
	}
	content, _ := files.ReadFile(name)
	same, _ := files.ReadFile(resolved)
	if there, err := files.Lstat(resolved); err != nil || there.Mode() != info.Mode() || !slices.Equal(content, same) {
		t.Errorf("%q resolves to %q, which is something else (%v)", name, resolved, err)
	}
}
