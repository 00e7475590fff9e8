//go:build linux || darwin

package confined

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func wantErrno(t *testing.T, want syscall.Errno, cases map[string]error) {
	t.Helper()
	for name, err := range cases {
		if !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", name, err, want)
		}
	}
}

// setUp mounts work, tmp and ref from a folder that also holds a canary.
func setUp(t *testing.T) (files *FS, host string) {
	t.Helper()
	host = t.TempDir()
	for _, name := range []string{"canary", "work/f", "work/repo/.git/config", "work/secret/key", "tmp/t", "ref/r"} {
		path := filepath.Join(host, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), 0o644))
	}
	mounted, err := Open([]Mount{
		{Path: "/workspace", Source: host + "/work", Writable: true, ReadOnly: []string{"repo/.git"}, Hidden: []string{"secret"}},
		{Path: "/tmp", Source: host + "/tmp", Writable: true},
		{Path: "/data/ref", Source: host + "/ref"},
	})
	must(t, err)
	t.Cleanup(mounted.Close)
	return mounted.At("/workspace"), host
}

func wantContent(t *testing.T, files *FS, name, want string) {
	t.Helper()
	if got, err := files.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func names(files *FS, dir string) string {
	entries, _ := files.ReadDir(dir)
	var list []string
	for _, entry := range entries {
		list = append(list, entry.Name)
	}
	return strings.Join(list, " ")
}

func TestLinksResolveAsInAContainer(t *testing.T) {
	files, _ := setUp(t)
	must(t, files.Symlink("/tmp", "abs"), files.Symlink("../data/ref", "rel"), files.Symlink("/tmp/new", "dangling"),
		files.Symlink("/workspace/f", "/tmp/back"), files.WriteFile("dangling", []byte("through"), 0o644))
	wantContent(t, files, "abs/t", "tmp/t")
	wantContent(t, files, "rel/r", "ref/r")
	wantContent(t, files, "abs/back", "work/f")
	wantContent(t, files, "rel/../ref/r", "ref/r")
	wantContent(t, files, "/../../workspace/./f", "work/f")
	wantContent(t, files, "/tmp/new", "through")
	if got, err := files.Realpath("abs/back"); got != "/workspace/f" {
		t.Errorf("the real path is %q, %v", got, err)
	}
	if got := names(files, "/") + "|" + names(files, "/data"); got != "data tmp workspace|ref" {
		t.Errorf("the directories above the mounts hold %s", got)
	}
}

func TestNothingLeadsOutside(t *testing.T) {
	files, host := setUp(t)
	must(t, files.Symlink(host+"/canary", "abs"), files.Symlink("../canary", "rel"), files.Symlink(host, "dir"),
		files.Symlink("/proc/self/root"+host+"/canary", "magic"), files.Symlink("secret", "peek"))
	for _, name := range []string{
		"abs", "rel", "dir/canary", "magic", "../canary", host + "/canary", "/etc/passwd",
		"secret/key", "SECRET/key", "peek/key", "repo/../secret/key",
	} {
		for op, err := range map[string]error{
			"read": errOf(files.ReadFile(name)), "stat": errOf(files.Stat(name)), "access": files.Access(name, Readable),
			"write": files.WriteFile(name, nil, 0o644), "chmod": files.Chmod(name, 0), "utime": files.Chtimes(name, time.Now(), time.Now()),
		} {
			if !errors.Is(err, syscall.ENOENT) && !errors.Is(err, syscall.EROFS) {
				t.Errorf("%s %s gave %v", op, name, err)
			}
		}
	}
	if got := names(files, "."); strings.Contains(got, "secret") {
		t.Errorf("the hidden folder is listed: %s", got)
	}
	if content, err := os.ReadFile(host + "/canary"); string(content) != "canary" {
		t.Errorf("the canary is %q, %v", content, err)
	}
}

func TestALinkThatIsSwappedInLeadsNowhere(t *testing.T) {
	files, host := setUp(t)
	must(t, files.Mkdir("d", 0o755), os.Symlink(host, host+"/work/link"))
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for at := host + "/work/"; ; {
			for _, name := range []string{"d", "link"} {
				_, _ = os.Rename(at+name, at+"swap"), os.Rename(at+"swap", at+name)
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	}()
	for range 5000 {
		if content, err := files.ReadFile("swap/canary"); err == nil {
			t.Errorf("read %q from outside", content)
		}
		_ = files.WriteFile("swap/planted", nil, 0o644)
	}
	close(stop)
	<-stopped
	if _, err := os.Stat(host + "/planted"); err == nil {
		t.Error("a file was written outside")
	}
}

func TestWhatIsReadOnlyStaysAsItIs(t *testing.T) {
	files, _ := setUp(t)
	must(t, files.Symlink("repo/.git", "alias"))
	wantErrno(t, syscall.EROFS, map[string]error{
		"write": files.WriteFile("repo/.git/config", nil, 0o644), "by a link": files.WriteFile("alias/config", nil, 0o644),
		"truncating read": errOf(files.OpenFile("alias/config", os.O_RDONLY|os.O_TRUNC, 0)),
		"mkdir":           files.Mkdir("repo/.git/hooks", 0o755), "unlink": files.Unlink("alias/config"),
		"chmod": files.Chmod("repo/.git", 0), "move in": files.Rename("f", "alias/f"), "move out": files.Rename("alias/config", "c"),
		"remove all": files.RemoveAll("repo"), "a read-only mount": files.WriteFile("/data/ref/r", nil, 0o644),
		"above the mounts": files.Mkdir("/new", 0o755), "symlink": files.Symlink("x", "repo/.git/commondir"),
	})
	wantErrno(t, syscall.EBUSY, map[string]error{
		"move it": files.Rename("repo/.git", "g"), "move its parent": files.Rename("repo", "r"), "remove a mount": files.Rmdir("/tmp"),
	})
	wantErrno(t, syscall.EXDEV, map[string]error{
		"hard link": files.Link("repo/.git/config", "c"), "across mounts": files.Link("/data/ref/r", "r"), "move": files.Rename("f", "/tmp/f"),
	})
	wantContent(t, files, "repo/.git/config", "work/repo/.git/config")
}

func TestNoSetIDBitAndNoSpecialFile(t *testing.T) {
	files, host := setUp(t)
	must(t, os.Chmod(host+"/work/f", 0o755|fs.ModeSetuid), syscall.Mkfifo(host+"/work/fifo", 0o644))
	must(t, files.WriteFile("f", []byte("x"), 0), files.WriteFile("new", nil, 0o755|fs.ModeSetuid),
		files.WriteFile("later", nil, 0o644), files.Chmod("later", 0o755|fs.ModeSetgid))
	for _, name := range []string{"f", "new", "later"} {
		if info, err := files.Stat(name); err != nil || info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			t.Errorf("%s is %v, %v", name, info, err)
		}
	}
	wantErrno(t, syscall.ENXIO, map[string]error{"read": errOf(files.Open("fifo")), "write": files.WriteFile("fifo", nil, 0o644)})
}

func TestTheBudgetCountsWhatStaysOnTheDisk(t *testing.T) {
	chunk := make([]byte, 60_000)
	write := func(files *FS, name string) error { return files.WriteFile(name, chunk, 0o644) }
	for name, c := range map[string]struct {
		do   func(*FS) error
		fits bool
	}{
		"two files":      {func(f *FS) error { return errors.Join(write(f, "a"), write(f, "/tmp/b")) }, false},
		"one file twice": {func(f *FS) error { return errors.Join(write(f, "a"), write(f, "a")) }, true},
		"after a delete": {func(f *FS) error { return errors.Join(write(f, "a"), f.Unlink("a"), write(f, "b")) }, true},
		"after a replace": {func(f *FS) error {
			return errors.Join(write(f, "a"), f.Rename("f", "a"), write(f, "b"))
		}, true},
		"deleted but linked": {func(f *FS) error {
			return errors.Join(write(f, "a"), f.Link("a", "l"), f.Unlink("a"), write(f, "b"))
		}, false},
		"deleted but open": {func(f *FS) error {
			return errors.Join(write(f, "a"), errOf(f.Open("a")), f.Unlink("a"), write(f, "b"))
		}, false},
		"far from the start": {func(f *FS) error {
			file, _ := f.OpenFile("a", os.O_WRONLY|os.O_CREATE, 0o644)
			return errOf(file.WriteAt([]byte{1}, 1<<40))
		}, false},
		"empty folders": {func(f *FS) error { return f.MkdirAll(strings.Repeat("d/", 250), 0o755) }, false},
	} {
		mounted, _ := setUp(t)
		exceeded := false
		files := mounted.Session(100_000, func() { exceeded = true })
		if err := c.do(files); (err == nil) != c.fits || exceeded == c.fits || err != nil && !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("%s gave %v, and exceeded is %t", name, err, exceeded)
		}
		files.Close()
	}
}

func TestAClosedSessionChangesNothingMore(t *testing.T) {
	mounted, _ := setUp(t)
	files := mounted.Session(0, nil)
	file, err := files.OpenFile("f", os.O_RDWR|os.O_APPEND, 0)
	must(t, err, errOf(io.WriteString(file, "+")))
	files.Close()
	for _, err := range []error{errOf(io.WriteString(file, "late")), files.Unlink("f")} {
		if !errors.Is(err, fs.ErrClosed) {
			t.Errorf("an operation after Close gave %v", err)
		}
	}
	wantContent(t, mounted, "f", "work/f+")
}

func TestLstatEntriesKeepsToThePolicy(t *testing.T) {
	files, _ := setUp(t)
	infos := files.LstatEntries(".", []Entry{{Name: "f"}, {Name: "secret"}, {Name: ".."}, {Name: "../canary"}, {Name: "no"}})
	if info := infos[0]; info == nil || info.Name() != "f" || info.Size() != int64(len("work/f")) {
		t.Errorf("f is described as %+v", info)
	}
	for i, info := range append(infos[1:], files.LstatEntries("secret", []Entry{{Name: "key"}})...) {
		if info != nil {
			t.Errorf("entry %d is described as %+v", i+1, info)
		}
	}
}

func TestATreeDeeperThanAnyPathCanBeRemoved(t *testing.T) {
	files, _ := setUp(t)
	long := strings.Repeat("n", 200)
	must(t, files.Mkdir("tree", 0o755))
	for range 60 {
		must(t, files.Mkdir("outer", 0o755), files.Rename("tree", "outer/"+long), files.Rename("outer", "tree"))
	}
	must(t, files.RemoveAll("tree"))
	wantErrno(t, syscall.ENOENT, map[string]error{"the tree": errOf(files.Lstat("tree"))})
}
