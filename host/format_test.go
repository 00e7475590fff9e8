package host_test

import (
	"path/filepath"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// The fixture is a data directory as a host of format 1 left it when it was killed, in the middle of an atomic exec.
// Every later version must open it whole. Never make it again: add another for a new format.
func TestFormat1Opens(t *testing.T) {
	fixture, err := filepath.Abs("testdata/format-1.tar.gz")
	must(t, err)
	const keep = "storage {\njournal { max_age = \"36500d\" }\n}\ncapacity \"gpu\" { limit = 1 }"
	h := openWith(t, host.Options{DataDir: folder(t, "tar -xzf '"+fixture+"'"), ConfigText: []byte(block("shell", "", "") + keep)})
	ctx, w := t.Context(), h.Workspace("task")

	infos, err := h.Workspaces(ctx)
	if err != nil || len(infos) != 1 || infos[0].Name != "task" || infos[0].Quota != 1<<30 || infos[0].Capacity != "gpu" {
		t.Errorf("the workspaces are %+v, %v", infos, err)
	}
	wantRefusal(t, h.Workspace("second").Create(ctx, workspace.Options{Capacity: "gpu"}), sdk.CodeBusy)
	files := map[string]string{
		"src": "drwxr-xr-x ", "src/a": "-rw-r--r-- two\n", "run": "-rwxr-xr-x run\n", "link": "Lrwxrwxrwx src/a", "empty": "drwxr-xr-x ",
	}
	wantTree(t, w, files)
	wantEqual(t, "/tmp and HOME", h.Output(host.Request{Workspace: "task", Source: "read /tmp/t ; read /home/guest/h"}), "tmp\nhome\n")

	snapshots, err := w.Snapshots(ctx)
	must(t, err)
	must(t, errOf(w.Restore(ctx, snapshots[0].ID)))
	files["src/a"] = "-rw-r--r-- one\n"
	wantTree(t, w, files)
	wantEqual(t, "the id of the same files", snapshot(t, w), snapshots[0].ID)

	for id, want := range map[string]struct {
		status host.Status
		offset int64
		output string
	}{
		"short": {host.Failed, 0, "out\nerr\n"}, "long": {host.Completed, 48888, "10000\n"}, "killed": {host.Lost, 0, "begun\n"},
	} {
		record, err := h.Record(ctx, "", id)
		must(t, err)
		output, err := replay(t, h, id, want.offset, false)
		if err != nil || record.Status != want.status || output != want.output || len(record.Receipt.Staged) != 64 {
			t.Errorf("%s is %+v, with the output %q, %v", id, record, output, err)
		}
	}
	repeated := h.Run(host.Request{Workspace: "task", ID: "short", Source: "echo out; echo err >&2; exit 3", Env: map[string]string{"A": "b"}})
	if repeated.Stdout != "out\n" || *repeated.ExitCode != 3 {
		t.Errorf("repeating a request gave %+v", repeated)
	}
}
