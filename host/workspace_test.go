package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestFilesOutliveTheirHost(t *testing.T) {
	options := host.Options{DataDir: t.TempDir(), ConfigText: []byte(block("a", "", "") + block("b", "", ""))}
	first := openWith(t, options)
	first.Output(source("mkdir d ; write d/f 1 ; write /tmp/f 2 ; write /home/guest/f 3"))
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	got := openWith(t, options).Output(host.Request{Backend: "b", Cwd: "d", Source: "read f ; read /tmp/f ; read /home/guest/f ; cwd"})
	wantEqual(t, "what another host's other backend sees", got, "123/workspace/d")
	if info, err := os.Stat(options.DataDir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the data directory is %v, %v", info.Mode(), err)
	}
}

func TestHostsThatStartTogetherShareOneWorkspace(t *testing.T) {
	options := host.Options{DataDir: t.TempDir(), ConfigText: []byte(block("a", "", "")), OneShot: true}
	var hosts sync.WaitGroup
	for i := range 6 {
		hosts.Go(func() {
			h, err := openHost(options)
			if err == nil {
				defer h.Close()
				_, err = h.Exec(t.Context(), host.Request{Workspace: "test", Source: fmt.Sprintf("write %d %[1]d", i)})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	hosts.Wait()
	got := openWith(t, options).Output(source("read 0 ; read 1 ; read 2 ; read 3 ; read 4 ; read 5"))
	wantEqual(t, "the files", got, "012345")
}

func TestANewerDataDirectoryIsRefusedUntouched(t *testing.T) {
	data := t.TempDir()
	path := filepath.Join(data, "bulkhead.db")
	db, err := sqlite3.Open(path)
	if err != nil || db.Exec("PRAGMA user_version = 999") != nil || db.Close() != nil {
		t.Fatal("can't make the database", err)
	}
	before := readFile(path)
	_, err = openHost(host.Options{DataDir: data, ConfigText: []byte(block("a", "", ""))})
	wantText(t, fmt.Sprint(err), "format 999", "upgrade")
	wantEqual(t, "the database", readFile(path), before)
}

// wantDenied checks that each of the steps fails.
func wantDenied(t *testing.T, h *expect.Host, req host.Request, steps ...string) {
	t.Helper()
	for _, req.Source = range steps {
		if result := h.Run(req); result.Status != host.Failed {
			t.Errorf("%q is %s, with %q", req.Source, result.Status, result.Stdout)
		}
	}
}

func TestNarrowedAccess(t *testing.T) {
	h := open(t, block("a", "", "")+block("reader", `access = "read"`, "")+block("blind", `access = "none"`, ""))
	h.Output(source("write f shared ; write /tmp/f shared"))
	wantEqual(t, "the reader's view", h.Output(host.Request{Backend: "reader", Source: "read f ; write /tmp/own x"}), "shared")
	wantDenied(t, h, host.Request{Backend: "reader"}, "write f x", "remove f", "mkdir d", "read /tmp/f")
	wantDenied(t, h, host.Request{Backend: "blind"}, "read f", "write g x", "read /tmp/f", "read /tmp/own")
	wantDenied(t, h, host.Request{}, "read /tmp/own")
}

func TestAccessThatThePluginDoesNotConfirmIsAConfigError(t *testing.T) {
	h := open(t, block("a", `access = "read"`, "bare = true"))
	wantText(t, h.Refused(source("print"), sdk.CodeInvalidConfig).Message, "config:3:", "does not confirm")
}

func TestAnAdoptedDirectoryThatIsReplacedIsBoundAgain(t *testing.T) {
	h, dir := open(t, block("a", "", "")), filepath.Join(t.TempDir(), "project")
	writeFile(t, filepath.Join(dir, "f"), "old")
	wantEqual(t, "the file", h.Output(host.Request{Dir: dir, Source: "read f"}), "old")
	if err := os.Rename(dir, dir+".bak"); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(dir, "f"), "new")
	wantEqual(t, "the file", h.Output(host.Request{Dir: dir, Source: "read f"}), "new")
}

func TestTheHostsOwnFilesAreGuardedInAnAdoptedDirectory(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "token"), "hunter2")
	writeFile(t, filepath.Join(dir, "plugins", "main.py"), "code")
	library := writeFile(t, filepath.Join(dir, "library", "lib.js"), "code")
	config := writeFile(t, filepath.Join(dir, "conf", "c.hcl"), block("a", `env = { T = file("../token") }`, "")+
		block("other", "", fmt.Sprintf("host_paths = [%q]", library))+fmt.Sprintf(`
		plugin "p" { command = [%q, "../plugins/main.py"] }
		backend "third" { plugin = "p" }`, builtins().Plugins[0].Command[0]))
	h := openWith(t, host.Options{ConfigFile: config, DataDir: filepath.Join(dir, "state", "data")})

	wantDenied(t, h, host.Request{Dir: dir},
		"write conf/c.hcl x", "remove conf/c.hcl", "rename conf moved", "write plugins/main.py x", "write plugins/grpc.py x",
		"write library/lib.js x", "read token", "write token x", "read state/data/bulkhead.db", "write state/data/x x", "rename state s")
	h.Output(host.Request{Dir: dir, Source: "write conf/notes x ; write state/x x ; read conf/c.hcl"})
}

func TestAConfigBehindALinkThatAGuestCouldRedirectIsRefused(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "c.hcl")
	if err := os.Symlink(writeFile(t, filepath.Join(t.TempDir(), "real.hcl"), block("a", "", "")), link); err != nil {
		t.Fatal(err)
	}
	h := openWith(t, host.Options{ConfigFile: link})
	wantText(t, h.Refused(host.Request{Dir: dir}, sdk.CodeInvalidWorkspace).Message, "redirect", "real.hcl")
}

func TestAnAdoptedRepositorysGitIsReadOnly(t *testing.T) {
	git := testenv.NeedProgram(t, "git")
	h := open(t, block("a", "", "")+block("trusted", "write_git = true", "")+block("bare", "", "bare = true"))
	for name, variant := range map[string]struct{ init, index string }{
		"plain":           {"", "--index-version 2"},
		"short paths":     {"", "--index-version 4"},
		"split index":     {"", "--split-index"},
		"SHA-256 objects": {"--object-format=sha256", "--index-version 2"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			script := fmt.Sprintf(`
				git() { %q -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always "$@"; }
				for r in lib top; do git init -q %s $r; echo x > $r/%s; git -C $r add .; git -C $r commit -qm one; done
				cd top
				git submodule -q add ../lib vendor/in; git submodule -q add ../lib vendor/out
				git commit -qm two; git submodule -q deinit vendor/out
				echo y > later; git add -N later; git update-index %s; rm .gitmodules`,
				git, variant.init, strings.Repeat("n", 200), variant.index)
			cmd := exec.Command("sh", "-ec", script)
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			top := filepath.Join(dir, "top")

			wantDenied(t, h, host.Request{Dir: top},
				"write .git/hooks/pre-commit x", "write .git/commondir x", "remove .git/config", "rename .git moved",
				"write vendor/in/.git x", "rename vendor/in moved", "rename vendor moved", "mkdir vendor/out/.git")
			h.Output(host.Request{Dir: top, Source: "write new x ; write vendor/in/new x ; read .git/HEAD"})
			h.Output(host.Request{Dir: top, Backend: "trusted", Source: "write .git/description x"})
			h.Refused(host.Request{Dir: top, Backend: "bare"}, sdk.CodeInvalidWorkspace)
		})
	}
}
