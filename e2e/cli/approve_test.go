//go:build unix

package cli_test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestApprovalIsAskedOnTheTerminal(t *testing.T) {
	s := newSession(t)
	config := "backend \"shell\" {\nplugin = \"shell\"\napprove = [\"exec\"]\n}"
	if err := os.WriteFile(filepath.Join(s.dir, "c.hcl"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	const script = `echo piped | bulkhead --config c.hcl exec $'tr a-z A-Z #\e[2K'; echo "exit $?"`
	for answer, want := range map[string]string{"y\n": "PIPED\r\nexit 0", "\n": "declined\r\nexit 125", "yy\n": "declined\r\nexit 125"} {
		cmd := s.command(script)
		terminal, tty, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		_, _ = terminal.WriteString("y\ny") // Typed ahead, which answers nothing.
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = tty, tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
		if err := errors.Join(cmd.Start(), tty.Close()); err != nil {
			t.Fatal(err)
		}
		screen, question := bufio.NewReader(terminal), ""
		for err == nil && !strings.HasSuffix(question, "[y/N]") {
			var more string
			more, err = screen.ReadString(']')
			question += more
		}
		_, _ = terminal.WriteString(answer)
		rest, _ := io.ReadAll(screen) // It ends with an error once the command has gone.
		_, _ = terminal.Close(), cmd.Wait()
		if !strings.Contains(question, "│ tr a-z A-Z #⟨U+001B⟩[2K\r\n") || !strings.Contains(string(rest), want) {
			t.Errorf("with the answer %q the screen shows %q, and then %q", answer, question, rest)
		}
	}

	cmd := s.command("echo y | " + script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if output, _ := cmd.CombinedOutput(); !strings.HasSuffix(string(output), "there is no terminal to ask on\nexit 125\n") {
		t.Errorf("with no terminal it printed %q", output)
	}
}
