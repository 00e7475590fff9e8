//go:build linux

package container_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// mustFail runs each attempt, none of which may succeed.
func (w *worker) mustFail(attempts ...string) {
	w.t.Helper()
	for _, attempt := range attempts {
		if r := w.run(attempt); r.ExitCode == 0 || r.ExitCode == 127 {
			w.t.Errorf("%s\nended with %d and printed %q", attempt, r.ExitCode, r.stdout.String())
		}
	}
}

func TestProtectedPathsHold(t *testing.T) {
	files := []string{".git/config", "a/b/pinned", "a/b/private/key", "key", ".git/inner/key"}
	eachDriver(t, func(t *testing.T, d driver) {
		w := newWorker(t, d)
		for _, name := range files {
			w.write(name, "content\n")
		}
		w.mounts[0].ReadOnly = []string{".git", "a/b/pinned"}
		w.mounts[0].Hidden = []string{"a/b/private", "key", ".git/inner"}
		w.open().expect(`cat .git/config a/b/pinned key; echo a/b/private/* .git/inner/*; echo new >a/b/new; rm a/b/new`,
			"content\ncontent\na/b/private/* .git/inner/*\n")
		w.mustFail(
			`echo x >>.git/config`, `touch .git/new`, `rm .git/config`, `chmod 600 .git/config`, `ln .git/config link`,
			`mv .git moved`, `rm -r .git`, `echo x >a/b/pinned`, `rm a/b/pinned`, `echo x >f; mv f a/b/pinned`,
			`mv a/b a/c`, `mv a z`, `rm -r a`, `mv key k`, `echo x >key`, `touch a/b/private/new`, `mv a/b/private p`,
		)
		for _, name := range files {
			if got := w.read(name); got != "content\n" {
				t.Errorf("%s holds %q", name, got)
			}
		}
	})
}

func TestFileStaysProtectedAfterItsOwnerReplacesIt(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := newWorker(t, d)
		w.write("config.hcl", "old\n")
		w.mounts[0].ReadOnly = []string{"config.hcl"}
		w.open().expect(`cat config.hcl`, "old\n")
		w.write("draft", "new\n")
		must(t, os.Rename(filepath.Join(w.workspace, "draft"), filepath.Join(w.workspace, "config.hcl")))
		w.mustFail(`echo x >config.hcl`)
		w.expect(`cat config.hcl`, "new\n")
	})
}

func TestPathThatCannotBeProtectedIsRefused(t *testing.T) {
	w := newWorker(t, native)
	w.mounts[0].ReadOnly = []string{"kept"}
	w.open().refused(`true`, sdk.CodeStartFailed, "kept: no such file")
	must(t, os.Symlink("elsewhere", filepath.Join(w.workspace, "kept")))
	w.refused(`true`, sdk.CodeStartFailed, "symbolic link")
}

func TestMountsNest(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := newWorker(t, d)
		w.write("f", "outer\n")
		inner := t.TempDir()
		w.mounts[0].Writable = false
		w.mounts = append([]confined.Mount{{Path: "/workspace/out/put", Source: inner, Writable: true}}, w.mounts...)
		w.open().expect(`cp f out/put/copy`, "")
		w.mustFail(`touch new`, `echo x >f`, `touch out/new`)
		if got, _ := os.ReadFile(filepath.Join(inner, "copy")); string(got) != "outer\n" {
			t.Errorf("the inner mount holds %q", got)
		}
	})
}

func TestPartsOfAWorkspaceAreNeverReachedThroughALink(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := newWorker(t, d)
		w.config.Lifecycle, w.mounts[0].Writable = "exec", false
		w.write("file", "")
		w.write("a/b/f", "")
		for _, part := range []string{"/file", "/a/b"} {
			w.mounts = append(w.mounts,
				confined.Mount{Path: sdk.WorkspaceDir + part, Source: w.workspace + part, Writable: true, NoFollow: true})
		}
		w.open().expect(`echo 1 >file; echo 2 >a/b/new; cat file a/b/new; touch a/new 2>/dev/null || echo no`, "1\n2\nno\n")

		must(t, os.Rename(w.workspace+"/a", w.data+"/a"))
		must(t, os.Symlink(w.data+"/a", w.workspace+"/a"))
		w.refused(`true`, sdk.CodeStartFailed, "symbolic link")
	})
}

func TestDataDirectoryDoesNotShowThroughAToolchain(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := newWorker(t, d)
		must(t, os.Chmod(w.data, 0o755))
		outer := filepath.Dir(w.data)
		must(t, os.Chmod(outer, 0o755))
		must(t, os.WriteFile(filepath.Join(outer, "tool"), []byte("seen\n"), 0o644))
		w.config.Toolchains = append(w.config.Toolchains, outer)
		w.open().expect(`cat `+outer+`/tool; echo `+w.data+`/*`, "seen\n"+w.data+"/*\n")
	})
}

func needRoot(t *testing.T) { testenv.Need(t, os.Geteuid() == 0, "the tests are not running as root") }

func TestRootsGuestsWriteAsTheFoldersOwner(t *testing.T) {
	needRoot(t)
	eachDriver(t, func(t *testing.T, d driver) {
		for _, owner := range []int{0, 4242} {
			w := newWorker(t, d)
			w.write("old", "")
			for _, name := range []string{w.workspace + "/old", w.workspace} {
				must(t, os.Chown(name, owner, owner))
			}
			w.open().expect(`echo x >>old; mkdir -m 700 d; echo x >d/new >/tmp/new >~/new; test -O . -a -O d/new`, "")
			info, err := os.Stat(filepath.Join(w.workspace, "d/new"))
			must(t, err)
			if stat := info.Sys().(*syscall.Stat_t); int(stat.Uid) != owner || int(stat.Gid) != owner {
				t.Errorf("a file in a folder of %d belongs to %d:%d", owner, stat.Uid, stat.Gid)
			}
		}
	})
}

func TestRootsGuestsHaveNoneOfItsPower(t *testing.T) {
	needRoot(t)
	w := newWorker(t, native)
	toolchain := t.TempDir()
	must(t, os.Chmod(toolchain, 0o755))
	for name, mode := range map[string]os.FileMode{"owner": 0o600, "group": 0o060, "anyone": 0o644} {
		must(t, os.WriteFile(filepath.Join(toolchain, name), []byte(name), mode))
		must(t, os.Chmod(filepath.Join(toolchain, name), mode))
	}
	w.config.Toolchains = append(w.config.Toolchains, toolchain)
	w.open().expect(`cat `+toolchain+`/* || true`, "anyone")
	w.mustFail(`test -O /dev/zero`, `test -O /usr`, `test -O /proc/sys/kernel/core_pattern`)
}

// TestPlainUserPassesTheNativeSuite also covers sampling, since that user is given no cgroup.
func TestPlainUserPassesTheNativeSuite(t *testing.T) {
	needRoot(t)
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	suite := exec.CommandContext(t.Context(), filepath.Join(*tools, "suite"),
		"-tools", *tools, "-test.run", "/native", "-test.skip", "^Test(Roots|PlainUser|Docker)")
	must(t, os.WriteFile(suite.Path, program, 0o755))
	suite.Dir, suite.Env = "/", []string{"PATH=/usr/bin:/bin", "CI=" + os.Getenv("CI")}
	suite.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242}}
	if out, err := suite.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
