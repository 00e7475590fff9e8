package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/internal/proc"
)

// server is a `bulkhead serve` that can be killed, and started again at the same address on the same data.
type server struct {
	options
	config, data, log, token string
	// reservation is bound to the port and never listens. It keeps others from being given that while the host is down.
	reservation, port int
	cmd               *exec.Cmd
}

func newServer(o options, scratch string) (s *server, err error) {
	s = &server{
		options: o, token: rand.Text(),
		config: filepath.Join(scratch, "config.hcl"), data: filepath.Join(scratch, "data"), log: filepath.Join(scratch, "log"),
	}
	// What outlives a host then comes to this process, which can count it and end it.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	if err := os.WriteFile(s.config, []byte(s.configText()), 0o600); err != nil {
		return nil, err
	}
	return s, s.reservePort()
}

// configText gives each caller a worker, and keeps the journal small enough to be full before any level is taken.
func (s *server) configText() string {
	text := fmt.Sprintf(`token "soak" {
  secret     = %q
  workspaces = ["ws-*"]
  metrics    = true
}
storage {
  journal { max_size = %d }
}
`, s.token, max(150*s.execs, 2<<20))
	for _, backend := range backends {
		text += fmt.Sprintf(`backend %[1]q {
  plugin        = %[1]q
  start_timeout = "%[2]s"
  limits {
    timeout = "%[2]s"
    memory  = "128MiB"
  }
  pool {
    max          = %[3]d
    idle_timeout = "3s"
  }
}
`, backend, s.patience, s.callers+2)
	}
	return text
}

func (s *server) reservePort() (err error) {
	if s.reservation, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err != nil {
		return err
	}
	if err := unix.Bind(s.reservation, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return err
	}
	address, err := unix.Getsockname(s.reservation)
	if err != nil {
		return err
	}
	s.port = address.(*unix.SockaddrInet4).Port
	return unix.SetsockoptInt(s.reservation, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
}

func (s *server) address() string { return fmt.Sprintf("127.0.0.1:%d", s.port) }
func (s *server) url() string     { return "http://" + s.address() }
func (s *server) pid() int        { return s.cmd.Process.Pid }

// start returns when the host answers.
func (s *server) start(ctx context.Context) error {
	log, err := os.OpenFile(s.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(s.binary, "--config", s.config, "--data", s.data, "serve", "--listen", s.address())
	cmd.Stderr, cmd.SysProcAttr = log, &unix.SysProcAttr{Pdeathsig: unix.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd = cmd
	ctx, cancel := context.WithTimeout(ctx, 3*s.patience)
	defer cancel()
	if err := persist(ctx, func() error { _, err := s.get(ctx, "/readyz"); return err }); err != nil {
		return fmt.Errorf("the host did not start: %w", err)
	}
	return nil
}

// kill ends the host as a crash would, and names the processes that did not end with it. It ends those too.
func (s *server) kill() (survivors []string, err error) {
	cmd := s.cmd
	s.cmd = nil
	_, _ = cmd.Process.Kill(), cmd.Wait() // The state tells.
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signal() != unix.SIGKILL {
		err = fmt.Errorf("the host had ended by itself: %s", cmd.ProcessState)
	}
	survivors, reapErr := reapOrphans(s.patience)
	return survivors, errors.Join(err, reapErr)
}

// reapOrphans waits until this process has no child, and names and kills those that take longer than patience.
func reapOrphans(patience time.Duration) (survivors []string, err error) {
	for deadline := time.Now().Add(patience); ; {
		switch pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); {
		case errors.Is(err, unix.ECHILD):
			return survivors, nil
		case pid > 0:
			continue
		case time.Since(deadline) > patience+10*time.Second:
			return survivors, errors.New("a process would not die")
		}
		if time.Sleep(5 * time.Millisecond); time.Now().Before(deadline) {
			continue
		}
		for _, pid := range children(os.Getpid()) {
			orphan, err := openChild(os.Getpid(), pid)
			if err != nil {
				return survivors, err
			}
			if orphan != nil {
				survivors = append(survivors, proc.Name(pid))
				_ = orphan.signal(unix.SIGKILL) // It may have just ended.
				orphan.await()
				orphan.close()
			}
		}
	}
}

func (s *server) close() {
	if s.cmd != nil {
		_, _ = s.kill() // The run has failed already.
	}
	_ = unix.Close(s.reservation)
}

// identify returns a worker's backend and, if it has one open or mounted below it, its workspace.
func (s *server) identify(pid int) (backend, workspace string) {
	title, _, _ := strings.Cut(procFile(pid, "cmdline"), "\x00")
	paths := openPaths(pid)
	for _, child := range children(pid) {
		paths = append(paths, strings.Fields(procFile(child, "mountinfo"))...)
	}
	for _, path := range paths {
		if _, below, ok := strings.Cut(path, "/data/workspaces/"); ok && strings.HasSuffix(below, "/files") {
			name, _ := os.ReadFile(filepath.Join(s.data, "workspaces", below, nameFile))
			workspace = strings.TrimSpace(string(name))
		}
	}
	return strings.TrimPrefix(title, "bulkhead-"), workspace
}

func (s *server) lastWords() []byte {
	log, _ := os.ReadFile(s.log)
	return log[max(0, len(log)-4000):]
}
