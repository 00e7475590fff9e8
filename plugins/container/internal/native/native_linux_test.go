package native

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestMain(m *testing.M) {
	Main()
	m.Run()
}

func TestRefusedNamespacesAreAProblemWithCauseAndRemedy(t *testing.T) {
	for _, c := range []struct {
		errno         unix.Errno
		sysctl, value string
		cause, remedy string
	}{
		{unix.EPERM, "kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor", "apparmor_restrict_unprivileged_userns=0"},
		{unix.EPERM, "kernel/unprivileged_userns_clone", "0", "turned off", "unprivileged_userns_clone=1"},
		{unix.ENOSPC, "", "", "limit on namespaces", "max_user_namespaces"},
		{unix.EPERM, "", "", "operation not permitted", `driver = "docker"`},
	} {
		d := New(Options{Programs: []string{"sh"}})
		d.probe = func(identity) error { return c.errno }
		d.sysctl = func(name string) string { return map[string]string{c.sysctl: c.value}[name] }
		if p := d.Health(t.Context()); p == nil || !strings.Contains(p.Cause, c.cause) || !strings.Contains(p.Remedy, c.remedy) {
			t.Errorf("%v with %s=%s: got %+v", c.errno, c.sysctl, c.value, p)
		}
	}
}

func TestMissingInterpreterIsAProblem(t *testing.T) {
	d := New(Options{Programs: []string{"no-such-interpreter"}})
	if p := d.findProgram(); p == nil || !strings.Contains(p.Remedy, "toolchains") {
		t.Errorf("got %+v", p)
	}
}

func TestOnlyDeadHostsCgroupsAreReaped(t *testing.T) {
	owner := sdk.Owner{Installation: rand.Text(), Host: "self", LocksDir: t.TempDir()}
	d := New(Options{Owner: owner})
	testenv.Need(t, d.HasCgroups(), "this process is given no cgroups")
	live := flock.New(filepath.Join(owner.LocksDir, "live"))
	if err := live.Lock(); err != nil {
		t.Fatal(err)
	}
	defer live.Close()
	kept := []string{d.cgroupPrefix() + "self.1", d.cgroupPrefix() + "live.1", "bulkhead." + rand.Text() + ".dead.1"}
	dead := d.cgroupPrefix() + "dead.1"
	for _, name := range append(kept, dead) {
		defer func() { _ = d.cgroups.Remove(name) }()
		tree, err := d.cgroups.NewTree(name, os.Getuid())
		if err != nil {
			t.Fatal(err)
		}
		held := d.cgroups.Abandoned(name, 0)
		if tree.Close(); held || !d.cgroups.Abandoned(name, 0) {
			t.Errorf("%s must be abandoned when it is closed, and not before", name)
		}
	}
	d.Health(t.Context())
	left := d.cgroups.Names()
	gone := func(name string) bool { return !slices.Contains(left, name) }
	if !gone(dead) || slices.ContainsFunc(kept, gone) {
		t.Errorf("left: %q", left)
	}
}

func TestSwapKeepsEveryOtherID(t *testing.T) {
	for _, c := range []struct {
		own  string
		a, b int
		want string
	}{
		{"0 0 4294967295\n", 0, 65534, "[{0 65534 1} {65534 0 1} {1 1 65533} {65535 65535 4294901760}]"},
		{"0 1000 1\n1 100000 65536\n", 7, 65534, "[{7 65534 1} {65534 7 1} {0 0 1} {1 1 6} {8 8 65526} {65535 65535 2}]"},
		{"0 0 65535\n", 65534, 65534, "[{65534 65534 1} {0 0 65534}]"},
	} {
		if got := fmt.Sprint(swap(c.own, c.a, c.b)); got != c.want {
			t.Errorf("swap(%q, %d, %d) = %s", c.own, c.a, c.b, got)
		}
	}
}
