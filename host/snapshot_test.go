package host_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// upheaval changes variedTree in each way that there is.
const upheaval = `echo more >> src/main.go; printf '\0\2' > src/deep/blob; chmod 644 run; rm link nothing; echo now > link
	rm src/up; ln -s main.go src/up; rmdir empty; echo file > empty; rm -r odd*; mkdir -p nothing/in 'new dir'; printf 'no end' > 'new dir/a b'
	printf 'crlf\r\n\377\n' > nothing/in/"$(printf 'tab\t\377')"; head -c 300000 /dev/urandom >> large; : > blank`

func snapshot(t *testing.T, w *workspace.Workspace) string {
	t.Helper()
	taken, err := w.Snapshot(t.Context())
	must(t, err)
	return taken.ID
}

func packBytes(t *testing.T, data string) (size int64) {
	t.Helper()
	packs, _ := filepath.Glob(filepath.Join(data, "workspaces/*/snapshots/packs/*"))
	for _, pack := range packs {
		info, err := os.Stat(pack)
		must(t, err)
		size += info.Size()
	}
	return size
}

func TestRestoreCanBeUndone(t *testing.T) {
	h, ctx := plain(t, ""), t.Context()
	w := h.Workspace("test")
	h.Output(source("sh " + variedTree))
	first, id := describeTree(t, w), snapshot(t, w)
	h.Output(source("sh " + upheaval + " ; write /tmp/kept yes"))
	second := describeTree(t, w)

	undo, err := w.Restore(ctx, id)
	must(t, err)
	wantTree(t, w, first)
	wantEqual(t, "what a worker that was bound before sees", h.Output(source("read link ; read /tmp/kept")), "main\nyes")
	wantEqual(t, "the id of the same files", snapshot(t, w), id)
	must(t, errOf(w.Restore(ctx, undo.ID)))
	wantTree(t, w, second)
	wantRefusal(t, errOf(w.Restore(ctx, "nonesuch")), sdk.CodeNotFound, "nonesuch")
}

func TestSnapshotsShareStorageAndArePruned(t *testing.T) {
	h := plain(t, "storage { snapshots = 3 }")
	w := h.Workspace("test")
	h.Output(source("sh head -c 1000000 /dev/urandom > fixed; cp fixed twin"))
	var ids []string
	for i := range 8 {
		h.Output(source("sh head -c 2000000 /dev/urandom > changing"))
		ids = append(ids, snapshot(t, w))
		if want := int64(1+2*min(i+1, 3)) * 1e6; packBytes(t, h.DataDir) > want+1e4 {
			t.Errorf("%d snapshots take %d bytes, want about %d", i+1, packBytes(t, h.DataDir), want)
		}
	}
	kept, err := w.Snapshots(t.Context())
	if err != nil || len(kept) != 3 || kept[0].ID != ids[5] || kept[0].Files != 3 || kept[0].Size != 4e6 {
		t.Errorf("the snapshots are %+v, %v", kept, err)
	}
	wantRefusal(t, errOf(w.Restore(t.Context(), ids[4])), sdk.CodeNotFound, "pruned")
	h.Output(source("remove fixed"))
	must(t, errOf(w.Restore(t.Context(), ids[5])))
	h.Output(source("sh cmp fixed twin"))
}

func TestNoChangeIsMissed(t *testing.T) {
	dir := t.TempDir()
	w, path, stamp := plain(t, "").Directory(dir), filepath.Join(dir, "f"), time.Unix(1e9, 0)
	seen := map[string]bool{}
	for i := range 60 {
		// The same size, inode and time, in the same tick as the last snapshot or long enough before the next to be trusted.
		must(t, os.WriteFile(path, fmt.Appendf(nil, "%03d", i), 0o644), os.Chtimes(path, stamp, stamp))
		if i%10 == 0 {
			time.Sleep(40 * time.Millisecond)
		}
		seen[snapshot(t, w)] = true
	}
	wantEqual(t, "the number of different snapshots", len(seen), 60)
}

func TestAFileThatChangesListedIsStillStored(t *testing.T) {
	h := plain(t, "")
	w := h.Workspace("test")
	h.Output(source("write f known ; sleep 50"))
	h.Output(host.Request{Source: "print", Changes: true})
	id := snapshot(t, w)
	h.Output(source("remove f"))
	must(t, errOf(w.Restore(t.Context(), id)))
	wantEqual(t, "the file", h.Output(source("read f")), "known")
}

func TestDamageToASnapshotIsReported(t *testing.T) {
	h := plain(t, "")
	h.Output(source("write f precious"))
	id := snapshot(t, h.Workspace("test"))
	packs, _ := filepath.Glob(filepath.Join(h.DataDir, "workspaces/*/snapshots/packs/*"))
	writeFile(t, packs[0], strings.Replace(readFile(packs[0]), "precious", "worthles", 1))
	_, err := h.Workspace("test").Fork(t.Context(), "fork", workspace.ForkOptions{From: id})
	wantRefusal(t, err, sdk.CodeStorage, "damaged")
	wantRefusal(t, errOf(h.Workspace("fork").Stat(".")), sdk.CodeNotFound)
}

func TestAForkSharesNothing(t *testing.T) {
	h, ctx := plain(t, ""), t.Context()
	w := h.Workspace("test")
	h.Output(source("sh " + variedTree + "; ln -s /etc outward"))
	first, id := describeTree(t, w), snapshot(t, w)
	now, err := w.Fork(ctx, "now", workspace.ForkOptions{})
	must(t, err)
	h.Output(source("sh " + upheaval))
	past, err := w.Fork(ctx, "past", workspace.ForkOptions{From: id})
	must(t, err)
	wantRefusal(t, errOf(w.Fork(ctx, "past", workspace.ForkOptions{})), sdk.CodeExists, `"past"`)
	must(t, w.Delete(ctx))
	wantTree(t, now, first)
	h.Output(host.Request{Workspace: "now", Source: "sh " + upheaval})
	wantTree(t, past, first)
}

func TestGitAppliesTheDiff(t *testing.T) {
	testenv.NeedProgram(t, "git")
	h, ctx := plain(t, ""), t.Context()
	w, dir := h.Workspace("test"), t.TempDir()
	h.Output(source("sh " + variedTree + "; seq 300 > counted"))
	id := snapshot(t, w)
	must(t, w.Export(ctx, dir+"/before", workspace.ExportOptions{}), w.Export(ctx, dir+"/patched", workspace.ExportOptions{}))
	h.Output(source("sh " + upheaval + "; seq 300 | sed '7d; s/^200$/x/' > counted; echo x > noise.log; mkdir .git; echo x > .git/HEAD"))
	var patch bytes.Buffer
	must(t, w.Diff(ctx, id, &patch, "*.log"), w.Export(ctx, dir+"/after", workspace.ExportOptions{Exclude: []string{"*.log", ".git"}}))
	wantText(t, patch.String(), "@@ -197,7 +196,7 @@\n 197\n", "old mode 100755\nnew mode 100644\n")
	writeFile(t, dir+"/patch", patch.String())
	sh(t, dir+"/patched", `git apply ../patch 2>/dev/null; diff -r --no-dereference . ../after; test ! -x run
		git apply --reverse ../patch 2>/dev/null; mkdir -p empty; diff -r --no-dereference . ../before`)
}

func TestAnExecsChanges(t *testing.T) {
	h := plain(t, "")
	h.Output(source("sh mkdir gone node_modules; echo 1 > same; echo 1 > edited; echo 1 > gone/f; echo 1 > mode"))
	changes := func(script string) string {
		result := h.Run(host.Request{Source: script, Changes: true, Exclude: []string{"node_modules"}})
		encoded, _ := json.Marshal(result)
		_, after, _ := strings.Cut(string(encoded), `"changes":`)
		return after
	}
	wantEqual(t, "the changes", changes("sh echo 1 > same; echo 2 > edited; rm -r gone; chmod +x mode; mkdir -p a/b e; : > a/b/f; : > node_modules/x; exit 1"),
		`[{"path":"a/b/f","kind":"added"},{"path":"e/","kind":"added"},{"path":"edited","kind":"modified"},`+
			`{"path":"gone/f","kind":"deleted"},{"path":"mode","kind":"modified"}]}`)
	wantEqual(t, "no changes", changes("write /tmp/f x"), "[]}")
}

func TestAnAtomicExecTakesEffectOnlyIfItCompletes(t *testing.T) {
	needLinux(t)
	h := plain(t, "")
	w := h.Workspace("test")
	h.Output(source("sh " + variedTree + "; mkfifo fifo"))
	before := describeTree(t, w)
	const hostile = `; mkfifo pipe; mkdir -p shut/in; chmod 0 shut/in shut src/deep; truncate -s 1T sparse
		for i in $(seq 25); do mkdir ` + "$(printf %0200d 0); cd -P $(printf %0200d 0); done 2>/dev/null || :"
	for ending, status := range map[string]host.Status{"exit 1": host.Failed, "hang": host.Killed, "crash": host.Lost} {
		result := h.Run(host.Request{
			Source: "sh " + upheaval + hostile + " ; " + ending, Atomic: true, Changes: true, Limits: host.Limits{Timeout: 2 * time.Second},
		})
		if result.Status != status || result.TeardownError != "" || len(result.Changes) > 0 {
			t.Errorf("the result is %+v", result)
		}
		wantTree(t, w, before)
	}
	h.Output(host.Request{Source: "write kept yes", Atomic: true})
	wantEqual(t, "the file", h.Output(source("read kept")), "yes")
	h.Refused(host.Request{Dir: t.TempDir(), Atomic: true}, sdk.CodeInvalidRequest)
}

func TestWhatReplacesTheFilesIsRefusedWhileAnExecRuns(t *testing.T) {
	h, ctx := plain(t, ""), t.Context()
	other := openWith(t, host.Options{DataDir: h.DataDir, ConfigText: []byte(block("a", "", ""))})
	running, w := start(t, h, source("wait")), other.Workspace("test")
	id := snapshot(t, w)
	must(t, w.WriteFile(ctx, "f", strings.NewReader("beside the exec"), 0o644))
	for _, err := range []error{
		errOf(w.Restore(ctx, id)), w.Delete(ctx), w.Import(ctx, t.TempDir()),
		errOf(other.Exec(ctx, host.Request{Workspace: "test", Atomic: true})),
	} {
		wantRefusal(t, err, sdk.CodeBusy, running.ID())
	}
	running.Cancel()
	running.Wait()

	atomic := start(t, h, host.Request{Source: "write f half-done ; sleep 300 ; exit 1", Atomic: true})
	wantEqual(t, "what an exec that came meanwhile sees", other.Output(source("read f")), "beside the exec")
	atomic.Wait()

	must(t, w.Delete(ctx))
	if _, err := fs.Stat(h.Workspace("test"), "."); err == nil {
		t.Error("the other host still has the workspace")
	}
	wantEqual(t, "reading in a new workspace of the same name", h.Run(source("read f")).Status, host.Failed)
}
