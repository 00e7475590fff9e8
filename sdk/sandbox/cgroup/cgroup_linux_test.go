package cgroup

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// The container's tests use the machine's real cgroups, of whichever version. These use a tree of plain files.

func fake(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		name = filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func expect(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(root, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q: %v", name, got, want, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVersion1NeedsAllThreeControllers(t *testing.T) {
	root := t.TempDir()
	const membership = "3:memory:/own\n2:cpu,cpuacct:/\n1:pids:/own\n0::/\n"
	fake(t, root, map[string]string{"memory/own/cgroup.procs": "", "cpuacct/cgroup.procs": ""})
	if d := find(root, membership); d != nil {
		t.Errorf("without pids: %+v", d)
	}
	fake(t, root, map[string]string{"pids/own/cgroup.procs": ""})
	want := Delegation{dirs: [...]string{root + "/memory/own", root + "/pids/own", root + "/cpuacct"}}
	if d := find(root, membership); d == nil || *d != want {
		t.Errorf("got %+v", d)
	}
}

func TestVersion2IsUsedOnlyWhereItIsDelegated(t *testing.T) {
	root := t.TempDir()
	own := filepath.Join(root, "service")
	fake(t, own, map[string]string{"cgroup.procs": "42\n", "cgroup.controllers": "cpu memory pids\n"})
	if d := find(root, "0::/service\n"); d != nil {
		t.Errorf("without the mark: %+v", d)
	}
	err := unix.Setxattr(own, "user.delegate", []byte("1"), 0)
	testenv.Need(t, err == nil, "the temp folder has no extended attributes")
	d := find(root, "0::/service\n")
	if later := find(root, "0::/service/bulkhead\n"); d == nil || later == nil || *later != *d {
		t.Fatalf("got %+v, and from the leaf %+v", d, later)
	}

	fake(t, own, map[string]string{
		"box/cgroup.procs": "", "box/1/memory.max": "max", "box/1/memory.swap.max": "max", "box/1/pids.max": "max",
		"box/1/memory.events": "low 0\nmax 9\noom 2\noom_kill 1\n", "box/1/pids.events": "max 3\n",
		"box/1/cpu.stat": "usage_usec 2500\nuser_usec 1\n",
	})
	tree, err := d.NewTree("box", os.Getuid())
	must(t, err)
	defer tree.Close()
	dir := int(tree.Dirs[0].Fd())
	group, err := (&Handle{V2: tree.V2, Dirs: [...]int{dir, dir, dir}}).NewGroup()
	must(t, err)
	defer group.Close()
	var attr syscall.SysProcAttr
	must(t, group.Adopt(&attr))
	must(t, group.Limit(1<<20, 8))
	expect(t, own, map[string]string{
		"bulkhead/cgroup.procs": "42", "cgroup.subtree_control": enable, "box/cgroup.subtree_control": enable,
		"box/1/memory.max": "1048576", "box/1/memory.swap.max": "0", "box/1/pids.max": "8",
	})
	if got := group.Counters(); !attr.UseCgroupFD || got != (Counters{2500 * time.Microsecond, 1, 3}) {
		t.Errorf("got %+v, %+v", got, attr)
	}

	fake(t, own, map[string]string{"box/1/memory.current": "600000\n"})
	must(t, group.Limit(600_000, 8))
	if group.Limit(500_000, 8) == nil {
		t.Error("the group took a limit below what it holds")
	}
}
