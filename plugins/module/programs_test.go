package module_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/plugins/module"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// TestPrograms runs each program in a copy of testdata/workspace. Its .out file holds Node's output and exit code.
func TestPrograms(t *testing.T) {
	programs, _ := filepath.Glob("testdata/programs/*.mjs")
	if len(programs) == 0 {
		t.Fatal("there are no programs")
	}
	for _, program := range programs {
		t.Run(filepath.Base(program), func(t *testing.T) {
			s := newSandbox(t, module.Config{})
			s.web = testweb.Start(t, testweb.Pages())
			// The second run starts from a snapshot that holds all the library files which the first one loaded.
			for range 2 {
				s.mounts[0].Source = copyWorkspace(t)
				s.agrees(program)
			}
			replay(t, program, copyWorkspace(t), s.web.Env()...)
		})
	}
}

func TestRealPackages(t *testing.T) {
	installed, _ := filepath.Abs("../../node_modules")
	_, err := os.Stat(filepath.Join(installed, "zod"))
	testenv.Need(t, err == nil, "the packages are not installed: run npm ci")
	const program = "testdata/packages/real.mjs"
	s := newSandbox(t, module.Config{})
	s.mounts = append(s.mounts, confined.Mount{Path: sdk.WorkspaceDir + "/node_modules", Source: installed})
	s.agrees(program)
	s.agrees(program) // From cached bytecode.
	if err := os.Symlink(installed, filepath.Join(s.dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	replay(t, program, s.dir)
}

// copyWorkspace gives the packages their real folder name, under which Git would ignore them.
func copyWorkspace(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/workspace")); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(filepath.Join(dir, "packages"), filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func readFile(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func (s *sandbox) agrees(program string) {
	got := s.run(readFile(s.t, program))
	compare(s.t, "we", program, got.stdout, got.stderr, got.ExitCode)
}

func replay(t *testing.T, program, dir string, env ...string) {
	if !testenv.Replay() {
		return
	}
	writeFiles(t, dir, map[string]string{"main.mjs": readFile(t, program)})
	var stdout, stderr strings.Builder
	node := exec.Command(testenv.NeedProgram(t, "node"), "main.mjs")
	node.Dir, node.Env, node.Stdout, node.Stderr = dir, append(env, "TZ=UTC", "LANG=en_US.UTF-8"), &stdout, &stderr
	if err := node.Run(); node.ProcessState == nil {
		t.Fatal(err)
	}
	compare(t, "Node", program, stdout.String(), stderr.String(), node.ProcessState.ExitCode())
}

func compare(t *testing.T, who, program, stdout, stderr string, code int) {
	got := strings.Split(fmt.Sprintf("%sexit %d\n", stdout, code), "\n")
	want := strings.Split(readFile(t, strings.TrimSuffix(program, ".mjs")+".out"), "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("on line %d %s wrote\n%s\nwant\n%s\nstandard error:\n%s", i+1, who, got[i], want[i], stderr)
			return
		}
	}
}
