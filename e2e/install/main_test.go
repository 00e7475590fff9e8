//go:build linux

// Package install_test gets Bulkhead in each way that docs/install.md gives, outside the checkout, and uses it.
package install_test

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

const (
	module = "github.com/bulkhead-run/bulkhead"
	tag    = "v0.0.1"
	nobody = 65534
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

// sharedDir is a t.TempDir that any user can enter.
func sharedDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Chmod(filepath.Dir(dir), 0o755))
	must(t, os.Chmod(dir, 0o755))
	return dir
}

func bash(t *testing.T, dir, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = dir
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// clone commits and tags the checkout as it is now in a repository of its own, and clones that by its URL.
func clone(t *testing.T) string {
	t.Helper()
	testenv.NeedProgram(t, "goreleaser")
	testenv.NeedProgram(t, "git")
	checkout, err := filepath.Abs("../..")
	must(t, err)
	dir := t.TempDir()
	output(t, bash(t, dir, `
		export GIT_CONFIG_GLOBAL=/dev/null
		git init --quiet --bare origin
		origin() { git --git-dir origin --work-tree "$1" -c user.name=test -c user.email=test@example.com "${@:2}"; }
		origin "$1" add --all
		origin "$1" commit --quiet --message Release
		origin "$1" tag "$2"
		git clone --quiet "file://$PWD/origin" bulkhead`, checkout, tag))
	return filepath.Join(dir, "bulkhead")
}

// expect runs a script as a user with a new home, who has nothing of ours but the programs in bin.
func expect(t *testing.T, id uint32, bin, script, want string, env ...string) {
	t.Helper()
	home := sharedDir(t)
	must(t, os.Chown(home, int(id), int(id)))
	cmd := bash(t, home, script)
	cmd.Env = append(env, "HOME="+home, "PATH="+bin+":/usr/bin:/bin")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
	if got := output(t, cmd); got != want {
		t.Errorf("user %d got %q, want %q", id, got, want)
	}
}

// useCommands tries the programs that were installed in bin.
func useCommands(t *testing.T, bin string) {
	t.Helper()
	job := read(t, "testdata/job.sh")
	const want = "21\n42\nexit 124\n"
	expect(t, 0, bin, job, want)
	expect(t, nobody, bin, job, want)
	expect(t, nobody, bin, `{ bulkhead-kubernetes 2>&1 || true; } | grep -o "This is a Bulkhead plugin"`, "This is a Bulkhead plugin\n")
	wantStatic(t, filepath.Join(bin, "bulkhead-agent"))

	t.Run("in Docker", func(t *testing.T) {
		daemon := os.Getenv("DOCKER_HOST")
		testenv.Need(t, daemon != "" && exec.Command("docker", "image", "inspect", "testbed/busybox:1").Run() == nil,
			"run under .ci/testbed/with-docker")
		// People link the command into a folder on their PATH, and leave the agent behind.
		links := t.TempDir()
		must(t, os.Symlink(filepath.Join(bin, "bulkhead"), filepath.Join(links, "bulkhead")))
		config, err := filepath.Abs("testdata/docker.hcl")
		must(t, err)
		expect(t, 0, links, job, want, "DOCKER_HOST="+daemon, "BULKHEAD_CONFIG="+config)
	})
}

func wantStatic(t *testing.T, program string) {
	t.Helper()
	file, err := elf.Open(program)
	must(t, err)
	defer file.Close()
	if libraries, err := file.ImportedLibraries(); err != nil || len(libraries) > 0 || file.Section(".interp") != nil {
		t.Errorf("%s is not static: it loads %s (%v)", program, strings.Join(libraries, ", "), err)
	}
}
