package sandboxtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

func testProtectedPathsHold(t *testing.T, d Driver) {
	files := []string{".git/config", "a/b/pinned", "a/b/private/key", "key", ".git/inner/key"}
	w := d.New(t)
	for _, name := range files {
		w.Write(name, "content\n")
	}
	w.Mounts[0].ReadOnly = []string{".git", "a/b/pinned"}
	w.Mounts[0].Hidden = []string{"a/b/private", "key", ".git/inner"}
	w.Open().Expect(`cat .git/config a/b/pinned key; echo a/b/private/* .git/inner/*; echo new >a/b/new; rm a/b/new`,
		"content\ncontent\na/b/private/* .git/inner/*\n")
	w.MustFail(
		`echo x >>.git/config`, `touch .git/new`, `rm .git/config`, `chmod 600 .git/config`,
		`mv .git moved`, `rm -r .git`, `echo x >a/b/pinned`, `rm a/b/pinned`, `echo x >f; mv f a/b/pinned`,
		`mv a/b a/c`, `mv a z`, `rm -r a`, `mv key k`, `echo x >key`, `touch a/b/private/new`, `mv a/b/private p`,
	)
	// Where the files are a copy, so is what comes of a link.
	if r := w.Run(`ln .git/config link && rm link`); r.ExitCode == 0 && !d.Remote {
		t.Error("a read-only file was given another name")
	}
	w.Run(`ln .git/config link`)
	w.Run(`chmod u+w link; echo x >>link`)
	for _, name := range files {
		if got := w.Read(name); got != "content\n" {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func testFileStaysProtectedAfterItsOwnerReplacesIt(t *testing.T, d Driver) {
	w := d.New(t)
	w.Write("config.hcl", "old\n")
	w.Mounts[0].ReadOnly = []string{"config.hcl"}
	w.Open().Expect(`cat config.hcl`, "old\n")
	w.Write("draft", "new\n")
	must(t, os.Rename(filepath.Join(w.Workspace, "draft"), filepath.Join(w.Workspace, "config.hcl")))
	w.MustFail(`echo x >config.hcl`)
	w.Expect(`cat config.hcl`, "new\n")
}

func testMountsNest(t *testing.T, d Driver) {
	w := d.New(t)
	w.Write("f", "outer\n")
	inner := t.TempDir()
	w.Mounts[0].Writable = false
	w.Mounts = append([]confined.Mount{{Path: "/workspace/out/put", Source: inner, Writable: true}}, w.Mounts...)
	w.Open().Expect(`cp f out/put/copy`, "")
	w.MustFail(`touch new`, `echo x >f`, `touch out/new`)
	if got, _ := os.ReadFile(filepath.Join(inner, "copy")); string(got) != "outer\n" {
		t.Errorf("the inner mount holds %q", got)
	}
}

func testPartsOfAWorkspaceAreNeverReachedThroughALink(t *testing.T, d Driver) {
	w := d.New(t)
	w.Config.Lifecycle, w.Mounts[0].Writable = "exec", false
	w.Write("file", "")
	w.Write("a/b/f", "")
	for _, part := range []string{"/file", "/a/b"} {
		w.Mounts = append(w.Mounts,
			confined.Mount{Path: sdk.WorkspaceDir + part, Source: w.Workspace + part, Writable: true, NoFollow: true})
	}
	w.Open().Expect(`echo 1 >file; echo 2 >a/b/new; cat file a/b/new; touch a/new 2>/dev/null || echo no`, "1\n2\nno\n")

	must(t, os.Rename(w.Workspace+"/a", w.Data+"/a"))
	must(t, os.Symlink(w.Data+"/a", w.Workspace+"/a"))
	w.Refused(`true`, sdk.CodeStartFailed, "symbolic link")
}
