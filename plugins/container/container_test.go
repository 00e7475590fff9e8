//go:build linux

package container_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/sandboxtest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/plugins/container"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

func TestMain(m *testing.M) {
	container.Main()
	sandboxtest.Main(m)
}

// driver is one of the suite's, with the steps that make its config.
type driver struct {
	sandboxtest.Driver
	configure func(*container.Config)
}

var native = driver{sandboxtest.Driver{Name: "native"}, func(c *container.Config) {
	c.Toolchains = []string{sandboxtest.Toolchain()}
}}.with(func(*container.Config) {})

// with returns the driver with a change to its config.
func (d driver) with(change func(*container.Config)) driver {
	before := d.configure
	d.configure = func(c *container.Config) {
		before(c)
		change(c)
	}
	d.Backend = func(w *sandboxtest.Worker) (sdk.Backend, error) {
		config := container.Config{Config: w.Config}
		d.configure(&config)
		return container.Open(w.T.Context(), config, w.Setup)
	}
	return d
}

func (d driver) withToolchain(folder string) driver {
	return d.with(func(c *container.Config) { c.Toolchains = append(c.Toolchains, folder) })
}

func eachDriver(t *testing.T, test func(t *testing.T, d driver)) {
	t.Helper()
	for _, d := range []driver{native, runc, runsc} {
		t.Run(d.Name, func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSuite(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) { d.Run(t) })
}

func TestSuitePerExec(t *testing.T) {
	t.Parallel()
	t.Run(native.Name, native.RunPerExec)
}

func TestNativeExecGetsNewNamespaces(t *testing.T) {
	w := native.New(t)
	w.Config.Lifecycle = "exec"
	w.Open().Need("ipcmk", "ipcs")
	// Each of these would show in a namespace that was used before.
	const look = `echo $$ /dev/shm/.[a-z]* /dev/pts/[0-9]* $(ipcs -m | grep -c ^0x) $(grep -c '^ *lo: *0 ' /proc/net/dev)
		{ ipcmk -M 64; touch /dev/shm/.bulkhead-trust-x; : </dev/tcp/127.0.0.1/1; } &>/dev/null; true`
	for range 20 {
		w.Expect(look, "2 /dev/shm/.[a-z]* /dev/pts/[0-9]* 0 1\n")
	}
	w.Expect(`grep ^CapPrm /proc/1/status; echo /proc/[0-9]*; read -r line < <(try echo 80); echo $line`,
		"CapPrm:\t0000000000000000\n/proc/1 /proc/2\nlistening\n")
}

func TestDescriptorSaysHowLimitsAreHeld(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := d.Open(t)
		want := sdk.Sampled
		if d.Name == native.Name && strings.Contains(w.Run(`cat /proc/self/cgroup`).Stdout.String(), "/bulkhead.") {
			want = sdk.Hard
		}
		held := w.Describe().Limits
		if held[sdk.LimitMemory] != want || held[sdk.LimitProcesses] != want ||
			held[sdk.LimitCPU] != sdk.Sampled || held[sdk.LimitDisk] != sdk.Sampled {
			t.Errorf("got %v, want memory and processes %s", held, want)
		}
	})
}

func TestCgroupsOfKilledExecsAreRemoved(t *testing.T) {
	for _, lifecycle := range []sandbox.Lifecycle{sandbox.PerWorkspace, sandbox.PerExec} {
		w := native.New(t)
		w.Config.Lifecycle = lifecycle
		if w.Open().Describe().Limits[sdk.LimitMemory] != sdk.Hard {
			return // There are none, which the test above has checked.
		}
		const kills = 12
		for range kills {
			w.Run(`try hog 16`, sandboxtest.Limits(sdk.Limits{Memory: 8 << 20}))
		}
		own := regexp.MustCompile(`(?m):(memory)?:(.*/bulkhead\..*)/\d+$`).FindStringSubmatch(w.Run(`cat /proc/self/cgroup`).Stdout.String())
		groups, err := filepath.Glob(filepath.Join("/sys/fs/cgroup", own[1], own[2], "[0-9]*"))
		if err != nil || len(groups) == 0 || len(groups) >= kills {
			t.Errorf("%s: %d groups are left: %v", lifecycle, len(groups), err)
		}
	}
}

func TestPathThatCannotBeProtectedIsRefused(t *testing.T) {
	w := native.New(t)
	w.Mounts[0].ReadOnly = []string{"kept"}
	w.Open().Refused(`true`, sdk.CodeStartFailed, "kept: no such file")
	must(t, os.Symlink("elsewhere", filepath.Join(w.Workspace, "kept")))
	w.Refused(`true`, sdk.CodeStartFailed, "symbolic link")
}

func TestDataDirectoryDoesNotShowThroughAToolchain(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		outer := filepath.Dir(t.TempDir()) // The data directory is made in it too.
		w := d.withToolchain(outer).New(t)
		must(t, os.Chmod(w.Data, 0o755))
		must(t, os.Chmod(outer, 0o755))
		must(t, os.WriteFile(filepath.Join(outer, "tool"), []byte("seen\n"), 0o644))
		w.Open().Expect(`cat `+outer+`/tool; echo `+w.Data+`/*`, "seen\n"+w.Data+"/*\n")
	})
}

func needRoot(t *testing.T) { testenv.Need(t, os.Geteuid() == 0, "the tests are not running as root") }

func TestRootsGuestsWriteAsTheFoldersOwner(t *testing.T) {
	needRoot(t)
	eachDriver(t, func(t *testing.T, d driver) {
		for _, owner := range []int{0, 4242} {
			w := d.New(t)
			w.Write("old", "")
			for _, name := range []string{w.Workspace + "/old", w.Workspace} {
				must(t, os.Chown(name, owner, owner))
			}
			w.Open().Expect(`echo x >>old; mkdir -m 700 d; echo x >d/new >/tmp/new >~/new; test -O . -a -O d/new`, "")
			info, err := os.Stat(filepath.Join(w.Workspace, "d/new"))
			must(t, err)
			if stat := info.Sys().(*syscall.Stat_t); int(stat.Uid) != owner || int(stat.Gid) != owner {
				t.Errorf("a file in a folder of %d belongs to %d:%d", owner, stat.Uid, stat.Gid)
			}
		}
	})
}

func TestRootsGuestsHaveNoneOfItsPower(t *testing.T) {
	needRoot(t)
	toolchain := t.TempDir()
	must(t, os.Chmod(toolchain, 0o755))
	for name, mode := range map[string]os.FileMode{"owner": 0o600, "group": 0o060, "anyone": 0o644} {
		must(t, os.WriteFile(filepath.Join(toolchain, name), []byte(name), mode))
		must(t, os.Chmod(filepath.Join(toolchain, name), mode))
	}
	w := native.withToolchain(toolchain).New(t)
	w.Open().Expect(`cat `+toolchain+`/* || true`, "anyone")
	w.MustFail(`test -O /dev/zero`, `test -O /usr`, `test -O /proc/sys/kernel/core_pattern`)
}

// TestPlainUserPassesTheNativeSuite also covers sampling, since that user is given no cgroup.
func TestPlainUserPassesTheNativeSuite(t *testing.T) {
	needRoot(t)
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	suite := exec.CommandContext(t.Context(), filepath.Join(sandboxtest.Toolchain(), "suite"),
		"-toolchain", sandboxtest.Toolchain(), "-test.run", "/native", "-test.skip", "^Test(Roots|PlainUser|Docker)")
	must(t, os.WriteFile(suite.Path, program, 0o755))
	suite.Dir, suite.Env = "/", []string{"PATH=/usr/bin:/bin", "CI=" + os.Getenv("CI")}
	suite.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242}}
	if out, err := suite.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func BenchmarkWarmExec(b *testing.B) {
	w := native.Open(b)
	for b.Loop() {
		w.Run(`echo hi`)
	}
}

func BenchmarkBareSpawn(b *testing.B) {
	for b.Loop() {
		_, err := exec.Command("/bin/bash", "-c", "echo hi").Output()
		must(b, err)
	}
}

func BenchmarkFreshExec(b *testing.B) {
	w := native.New(b)
	w.Config.Lifecycle = "exec"
	for w.Open(); b.Loop(); {
		w.Run(`echo hi`)
	}
}
