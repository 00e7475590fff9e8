package host_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestPathsAndMounts(t *testing.T) {
	data, out := folder(t, "echo data > f"), t.TempDir()
	h := plain(t, block("writer", `write_paths = ["out/", "./notes"]`, "")+
		block("narrow", "read_paths = [\"src\", \"absent\"]\nwrite_paths = [\"src/gen\"]", "")+
		block("mounted", fmt.Sprintf("mount \"/data\" { source = %q }\nmount \"/mnt/out\" {\nsource = %q\naccess = \"write\"\n}", data, out), "")+
		block("bare", `read_paths = ["src"]`, "bare = true"))
	h.Output(source("sh mkdir src; echo code > src/f; echo secret > key; echo old > notes; ln -s ../key src/link"))

	wantEqual(t, "the writer's view", h.Output(host.Request{Backend: "writer", Source: "write out/f x ; write notes new ; read key"}), "secret\n")
	wantDenied(t, h, host.Request{Backend: "writer"}, "write key x", "write new x", "write out/../key x", "rename out o", "remove notes")
	wantEqual(t, "the narrow view", h.Output(host.Request{Backend: "narrow", Source: "read src/f ; write src/gen/f x"}), "code\n")
	wantDenied(t, h, host.Request{Backend: "narrow"}, "read key", "read src/link", "read notes", "write src/f x", "write absent x")
	wantEqual(t, "what they wrote", h.Output(source("read out/f ; read notes ; read src/gen/f")), "xnewx")

	wantEqual(t, "a mount", h.Output(host.Request{Backend: "mounted", Cwd: "/data", Source: "read f ; write /mnt/out/f x"}), "data\n")
	wantEqual(t, "what came out", readFile(filepath.Join(out, "f")), "x")
	wantDenied(t, h, host.Request{Backend: "mounted"}, "write /data/f x")
	wantDenied(t, h, host.Request{}, "read /data/f")
	wantDenied(t, h, host.Request{Dir: filepath.Dir(data)}, "rename "+filepath.Base(data)+" swapped")

	h.Output(source("sh rm -r out; ln -s " + out + " out"))
	wantText(t, h.Refused(host.Request{Backend: "writer"}, sdk.CodeInvalidWorkspace).Message, "out is a link")
	wantText(t, h.Refused(host.Request{Backend: "bare"}, sdk.CodeInvalidConfig).Message, "does not confirm")
}

func TestAQuotaCoversAllThatIsStored(t *testing.T) {
	h, ctx := plain(t, `storage { quota = "3MB" }`), t.Context()
	w := h.Workspace("test")
	upload := func(w *workspace.Workspace, size int64) error {
		return w.WriteFile(ctx, "upload", io.LimitReader(new(endless), size), 0o644)
	}
	must(t, upload(w, 1e6))
	snapshot(t, w)
	h.Output(source("fill /tmp/f 400000 ; fill /home/guest/f 400000"))
	wantText(t, h.Killed(source("fill f 400000"), sdk.LimitDisk).Message, "quota of 3MB")
	wantRefusal(t, upload(w, 400_000), sdk.CodeQuotaExceeded)
	wantRefusal(t, w.Import(ctx, folder(t, "head -c 400000 /dev/zero > f")), sdk.CodeQuotaExceeded)
	h.Output(source("sh echo x >> upload"))
	wantRefusal(t, errOf(w.Snapshot(ctx)), sdk.CodeQuotaExceeded)

	h.Output(source("remove /tmp/f"))
	h.Output(source("fill f 400000"))
	larger := h.Workspace("larger")
	must(t, larger.Create(ctx, workspace.Options{Quota: 1e7}), upload(larger, 5e6))
}

func TestAWorkspaceLapsesUnlessItIsUsed(t *testing.T) {
	needLinux(t)
	t.Parallel()
	h, ctx := plain(t, ""), t.Context()
	h.Output(host.Request{Source: "print", Workspace: "lasting"}) // Or a slow launch could outlast the ttl.
	must(t, h.Workspace("test").Create(ctx, workspace.Options{TTL: time.Second}))
	wantRefusal(t, h.Workspace("test").Create(ctx, workspace.Options{}), sdk.CodeExists)
	worker := pids(t, h.Output(source("pid ; write f kept ; sleep 1500")))
	wantEqual(t, "the file after a long exec", h.Output(source("read f")), "kept")

	eventually(t, "its worker has gone", func() bool { return !running(worker...) })
	infos, err := h.Workspaces(ctx)
	if err != nil || len(infos) != 1 || infos[0].Name != "lasting" || !infos[0].Expires.IsZero() {
		t.Errorf("the workspaces are %+v, %v", infos, err)
	}
	left, _ := os.ReadDir(filepath.Join(h.DataDir, "workspaces"))
	wantEqual(t, "the number of folders", len(left), 1)
}

const gpu = "capacity \"gpu\" { limit = 2 }\n"

func TestCapacityHoldsAcrossHosts(t *testing.T) {
	config, dir := gpu+block("a", `capacity = ["gpu"]`, "")+block("free", "", ""), t.TempDir()
	first := open(t, config)
	var callers sync.WaitGroup
	for i, h := range []*expect.Host{first, another(t, first, config), another(t, first, config)} {
		for range 3 {
			callers.Go(func() {
				req := host.Request{Dir: dir, Source: "sh printf + >> log; sleep 0.1; printf - >> log"}
				if i == 0 {
					req.Backend, req.Capacity = "free", []string{"gpu"}
				}
				if _, err := h.Exec(t.Context(), req); err != nil {
					t.Error(err)
				}
			})
		}
	}
	callers.Wait()
	log, now, most := readFile(filepath.Join(dir, "log")), 0, 0
	for _, step := range log {
		now += map[rune]int{'+': 1, '-': -1}[step]
		most = max(most, now)
	}
	if most != 2 || strings.Count(log, "+") != 9 {
		t.Errorf("%d ran at once: %s", most, log)
	}
	wantText(t, first.Refused(host.Request{Capacity: []string{"gpus"}}, sdk.CodeInvalidRequest).Message, `"gpu"?`)
}

func TestAWorkspaceHoldsItsSlotForAsLongAsItExists(t *testing.T) {
	config, ctx := gpu+block("a", `capacity = ["gpu"]`, ""), t.Context()
	first, options := open(t, config), workspace.Options{Capacity: "gpu"}
	must(t, first.Workspace("one").Create(ctx, options), first.Workspace("two").Create(ctx, options), first.Close())

	h := another(t, first, config)
	wantRefusal(t, h.Workspace("three").Create(ctx, options), sdk.CodeBusy, `"gpu"`)
	h.Output(host.Request{Workspace: "one", Source: "print"})
	impatient, giveUp := context.WithCancel(ctx)
	_, err := h.Exec(impatient, host.Request{Workspace: "test", Progress: func(string) { giveUp() }})
	wantRefusal(t, err, sdk.CodeCancelled)
	h.Output(host.Request{Source: "print", Progress: func(string) { must(t, h.Workspace("two").Delete(ctx)) }})
}
