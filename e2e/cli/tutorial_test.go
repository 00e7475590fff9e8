package cli_test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk/plugintest"
)

// TestTheTutorial runs the commands of each console block and applies each diff block, in order.
func TestTheTutorial(t *testing.T) {
	s, commands := newAuthor(t), 0
	for _, b := range readBlocks(t, "docs/plugins.md") {
		if t.Failed() {
			return
		}
		switch b.language {
		case "diff":
			s.applyDiff(b.text)
		case "console":
			for _, exchange := range strings.Split("\n"+strings.TrimSuffix(b.text, "\n"), "\n$ ")[1:] {
				command, output, _ := strings.Cut(exchange+"\n", "\n")
				s.enter(command, output)
				commands++
			}
		default:
			t.Fatalf("no test runs a block of %q", b.language)
		}
	}
	if commands == 0 {
		t.Error("the tutorial has no command")
	}
	s.run(step{script: "gofmt -l ."})
}

// enter runs a command as at a terminal. It must fail if, and only if, what it shows says so.
func (s *session) enter(command, shows string) {
	s.t.Helper()
	shows = strings.ReplaceAll(shows, "…\n", "…")
	if dir, ok := strings.CutPrefix(command, "cd "); ok {
		s.dir = filepath.Join(s.dir, dir)
	} else if command, ok := strings.CutSuffix(command, " &"); ok {
		s.background(command, shows)
	} else {
		output, err := s.command(command).CombinedOutput()
		fails := strings.Contains(shows, "FAILED") || strings.HasPrefix(shows, "bulkhead: ")
		if !matches(string(output), shows) || (err != nil) != fails {
			s.t.Errorf("%s\n got %v, %q\nwant %q", command, err, output, shows)
		}
	}
}

// background returns once the command has said its first line, and ends it with the test.
func (s *session) background(command, says string) {
	s.t.Helper()
	cmd := s.command("exec env " + command)
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		s.t.Fatalf("%s did not start", command)
	}
	s.t.Cleanup(func() { _ = cmd.Wait() })
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !matches(line, says) {
		s.t.Errorf("%s said %q, want %q", command, line, says)
	}
}

// applyDiff takes a line that names a file, and one hunk with no line numbers.
func (s *session) applyDiff(diff string) {
	s.t.Helper()
	name, hunk, _ := strings.Cut(strings.TrimPrefix(diff, "--- "), "\n")
	var before, after string
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	path := filepath.Join(s.dir, name)
	text, err := os.ReadFile(path)
	if err != nil || strings.Count(string(text), before) != 1 {
		s.t.Fatalf("%s does not have this once (%v):\n%s", name, err, before)
	}
	if err := os.WriteFile(path, []byte(strings.Replace(string(text), before, after, 1)), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

func TestTheTutorialListsEveryCheck(t *testing.T) {
	page := readRepository(t, "docs/plugins.md")
	for _, check := range plugintest.Checks() {
		if !strings.Contains(page, "\n| "+check+" |") {
			t.Errorf("docs/plugins.md lacks the check %q", check)
		}
	}
}
