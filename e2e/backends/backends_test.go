// Package backends_test checks what must hold alike for all three built-in backends, and between them.
package backends_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// speaker writes the same things in one plugin's language.
type speaker struct {
	plugin                                 string
	read, write, rename, spin, flood, fill string
}

var (
	inShell = speaker{
		plugin: "shell", read: "cat %q", write: "printf x > %q", rename: "mv -T %q %q", spin: "while :; do :; done",
		flood: "yes", fill: "yes > big",
	}
	inModule = speaker{
		plugin: "module", read: withFS + "process.stdout.write(fs.readFileSync(%q))", write: withFS + `fs.writeFileSync(%q, "x")`,
		rename: withFS + "fs.renameSync(%q, %q)", spin: "for (;;);", flood: `for (;;) console.log("y".repeat(1000))`,
		fill: withFS + `for (;;) fs.appendFileSync("big", "y".repeat(100000))`,
	}
)

const withFS = `import fs from "node:fs"; `

// forEach runs test on a host whose backend "it" has the settings, beside the default shell.
func forEach(t *testing.T, settings string, test func(*testing.T, *hosttest.Host, speaker)) {
	inContainer := inShell
	inContainer.plugin = "container"
	for _, s := range []speaker{inShell, inModule, inContainer} {
		t.Run(s.plugin, func(t *testing.T) {
			h := hosttest.Open(t, fmt.Sprintf("backend \"setup\" { plugin = \"shell\" }\nbackend \"it\" {\nplugin = %q\n%s\n}", s.plugin, settings))
			needBackend(t, h, "it")
			test(t, h, s)
		})
	}
}

func needBackend(t *testing.T, h *hosttest.Host, id string) {
	t.Helper()
	info, err := h.Backend(t.Context(), id)
	testenv.Need(t, err == nil && info.Problem == nil, fmt.Sprint("the backend can't work here: ", info.Problem, err))
}

func on(format string, args ...any) host.Request {
	return host.Request{Backend: "it", Source: fmt.Sprintf(format, args...)}
}

func wantOutput(t *testing.T, h *hosttest.Host, req host.Request, want string) {
	t.Helper()
	if got := h.Output(req); got != want {
		t.Errorf("%q gave %q, want %q", req.Source, got, want)
	}
}

func wantDenied(t *testing.T, h *hosttest.Host, requests ...host.Request) {
	t.Helper()
	for _, req := range requests {
		if result := h.Run(req); result.Status != host.Failed {
			t.Errorf("%q is %s, with %q", req.Source, result.Status, result.Stdout)
		}
	}
}

func TestEachSeesWhatTheOthersWroteAfterARestart(t *testing.T) {
	first := hosttest.Open(t, "")
	needBackend(t, first, "container")
	first.Output(host.Request{Backend: "container", Source: `mkdir -p a/b/c node_modules/p; echo 1 > a/b/c/f; chmod 700 a; mv a z
		echo 'export default 5' > node_modules/p/i.mjs; ln -s /tmp/t link; echo 2 > link`})
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	h := hosttest.OpenWith(t, host.Options{DataDir: first.DataDir})
	wantOutput(t, h, host.Request{Source: "cat z/b/c/f link; mkdir s; echo 3 > s/f"}, "1\n2\n")
	wantOutput(t, h, host.Request{Kind: "module", Source: withFS + `import v from "./node_modules/p/i.mjs"; fs.appendFileSync("s/f", v + "\n")`}, "")
	if err := h.Workspace("test").WriteFile(t.Context(), "up/loaded", strings.NewReader("4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, h, host.Request{Backend: "container", Source: "echo 6 >> s/f; cat s/f up/loaded; rm -r s up"}, "3\n5\n6\n4\n")
}

func TestBudgets(t *testing.T) {
	forEach(t, "", func(_ *testing.T, h *hosttest.Host, s speaker) {
		for _, c := range []struct {
			source string
			limits host.Limits
			limit  sdk.Limit
		}{
			{s.spin, host.Limits{Timeout: 200 * time.Millisecond}, sdk.LimitTimeout},
			{s.spin, host.Limits{CPU: 200 * time.Millisecond}, sdk.LimitCPU},
			{s.flood, host.Limits{Output: 1 << 20}, sdk.LimitOutput},
			{s.fill, host.Limits{Disk: 8 << 20}, sdk.LimitDisk},
		} {
			h.Killed(host.Request{Backend: "it", Source: c.source, Limits: c.limits}, c.limit)
			h.Output(on(s.write, "next"))
		}
	})
}

func TestAMissingCwdIsRefusedAndHarmsNothing(t *testing.T) {
	forEach(t, "", func(t *testing.T, h *hosttest.Host, s speaker) {
		h.Output(host.Request{Source: "mkdir gone"})
		inGone := on(s.write, "f")
		inGone.Cwd = "gone"
		h.Output(inGone)
		h.Output(host.Request{Source: "rm -r ../gone", Cwd: "gone"})
		if refusal := h.Refused(inGone, sdk.CodeInvalidCwd); !strings.Contains(refusal.Message, "gone") {
			t.Error(refusal)
		}
		h.Output(on(s.write, "f"))
	})
}

const project = "mkdir -p src/gen out; printf code > src/f; printf secret > key; printf old > notes; ln -s ../key src/link"

func TestWritePaths(t *testing.T) {
	forEach(t, `write_paths = ["out", "made/here", "notes"]`, func(t *testing.T, h *hosttest.Host, s speaker) {
		h.Output(host.Request{Source: project + "; ln -s ../key out/link"})
		for _, name := range []string{"out/f", "made/here/f", "notes", "/tmp/f"} {
			h.Output(on(s.write, name))
		}
		wantOutput(t, h, on(s.read, "key"), "secret")
		wantDenied(t, h, on(s.write, "key"), on(s.write, "new"), on(s.write, "out/link"), on(s.rename, "made", "moved"))
		wantOutput(t, h, host.Request{Source: "cat out/f made/here/f notes key; ls /tmp"}, "xxxsecret")
	})
}

func TestReadPaths(t *testing.T) {
	forEach(t, "read_paths = [\"src\", \"notes\"]\nwrite_paths = [\"src/gen\"]", func(t *testing.T, h *hosttest.Host, s speaker) {
		h.Output(host.Request{Source: project})
		wantOutput(t, h, on(s.read, "src/f"), "code")
		wantOutput(t, h, on(s.read, "notes"), "old")
		h.Output(on(s.write, "src/gen/f"))
		wantDenied(t, h, on(s.read, "key"), on(s.read, "src/link"), on(s.read, "src/../key"), on(s.write, "src/f"), on(s.write, "notes"), on(s.write, "new"))
	})
}

func TestMounts(t *testing.T) {
	data, out := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(data, "f"), []byte("data"), 0o600); err != nil {
		t.Fatal(err)
	}
	settings := fmt.Sprintf("access = \"none\"\nmount \"/data\" { source = %q }\nmount \"/mnt/out\" {\nsource = %q\naccess = \"write\"\n}", data, out)
	forEach(t, settings, func(t *testing.T, h *hosttest.Host, s speaker) {
		h.Output(host.Request{Source: project})
		wantOutput(t, h, on(s.read, "/data/f"), "data")
		h.Output(on(s.write, "/mnt/out/"+s.plugin))
		wantDenied(t, h, on(s.write, "/data/f"), on(s.read, "key"), on(s.write, "new"))
		if _, err := os.Stat(filepath.Join(out, s.plugin)); err != nil {
			t.Error(err)
		}
	})
}

func TestAnAtomicExecThatIsKilledLeavesNoTrace(t *testing.T) {
	forEach(t, "", func(t *testing.T, h *hosttest.Host, s speaker) {
		h.Output(host.Request{Source: "printf old > big"})
		h.Killed(host.Request{Backend: "it", Source: s.fill, Atomic: true, Limits: host.Limits{Disk: 8 << 20}}, sdk.LimitDisk)
		wantOutput(t, h, on(s.read, "big"), "old")
	})
}

func TestAnAdoptedRepositorysGitStaysAsItIs(t *testing.T) {
	forEach(t, "", func(t *testing.T, h *hosttest.Host, s speaker) {
		dir := t.TempDir()
		h.Output(host.Request{Dir: dir, Source: "mkdir -p .git/hooks; printf mine > .git/config; ln -s .git alias"})
		for _, req := range []host.Request{on(s.write, ".git/config"), on(s.write, "alias/hooks/pre-commit"), on(s.rename, ".git", "moved")} {
			req.Dir = dir
			wantDenied(t, h, req)
		}
		wantOutput(t, h, host.Request{Dir: dir, Source: "cat .git/config; ls .git/hooks"}, "mine")
	})
}

func TestWhatRootMakesInAnotherUsersDirectoryIsThatUsers(t *testing.T) {
	const user = 4242
	forEach(t, "", func(t *testing.T, h *hosttest.Host, s speaker) {
		dir := t.TempDir()
		_ = os.Chown(dir, user, user) // For a plain user the directory stays its own, and the same must hold.
		req := on(s.write, "d/f")
		req.Dir = dir
		h.Output(host.Request{Dir: dir, Source: "mkdir d; ln -s d link"})
		h.Output(req)
		if err := h.Directory(dir).WriteFile(t.Context(), "up/loaded", strings.NewReader(""), 0o644); err != nil {
			t.Fatal(err)
		}
		owners, err := exec.Command(testenv.NeedProgram(t, "find"), dir, "-printf", `%U:%G\n`).Output()
		if lines := strings.Fields(string(owners)); err != nil || len(lines) != 6 || len(slices.Compact(lines)) != 1 {
			t.Errorf("the owners are %q, %v", owners, err)
		}
	})
}
