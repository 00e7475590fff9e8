package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/headstart"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// drainTime bounds the wait for a dead worker's last output, whose pipe a stray grandchild may hold open.
const drainTime = 100 * time.Millisecond

// process is go-plugin's runner, with our own environment, process group and way of killing.
type process struct {
	cmd          *exec.Cmd
	mayBeRunning bool
	// unnamedPins are checked again once the plugin has loaded.
	unnamedPins    map[string]string
	words          lastWords
	running        *os.Process
	stdout, stderr *pipeReader
	// state is set before exited is closed.
	state  *os.ProcessState
	exited chan struct{}

	mu     sync.Mutex
	pid    int
	killed bool
	// gone is set before the process is reaped. From then on its id may be anyone's.
	gone   bool
	groups groups
}

func newProcess() *process { return &process{exited: make(chan struct{})} }

func (p *process) configure(spec Spec, handshake []string, home string) (err error) {
	p.mayBeRunning = spec.MayBeRunning && spec.Command[0] == headstart.Command
	p.cmd = &exec.Cmd{
		Path: spec.Command[0], Args: slices.Clone(spec.Command), Dir: cmp.Or(spec.Dir, home),
		Env: slices.Concat(baseEnv(home), []string{protocol.LogLevelVariable + "=" + spec.Log.GetLevel().String()},
			spec.Env, handshake),
	}
	p.cmd.Args[0] = cmp.Or(spec.Title, spec.Command[0])
	p.unnamedPins, err = mirror(filepath.Join(home, ".pinned")).startFromCopies(p.cmd, spec.Pins)
	return err
}

func (p *process) Start(context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killed {
		return context.Canceled
	}
	stdout, stderr, err := p.launch()
	if err != nil {
		return err
	}
	p.pid, p.stdout, p.stderr = p.running.Pid, newPipeReader(stdout), newPipeReader(stderr)
	go p.reap()
	if err := p.groups.add(p.pid); err != nil {
		p.killLocked()
		return errors.Join(err, stdout.Close(), stderr.Close())
	}
	return nil
}

func (p *process) launch() (stdout, stderr *os.File, err error) {
	if p.mayBeRunning {
		if w := headstart.Take(p.cmd.Dir, p.cmd.Env); w != nil {
			p.running = w.Process
			return w.Stdout, w.Stderr, nil
		}
	}
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer stdoutEnd.Close()
	stderr, stderrEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, stdout.Close())
	}
	defer stderrEnd.Close()
	p.cmd.Stdout, p.cmd.Stderr = stdoutEnd, stderrEnd
	if err := spawn(p.cmd); err != nil {
		return nil, nil, errors.Join(err, stdout.Close(), stderr.Close())
	}
	p.running = p.cmd.Process
	return stdout, stderr, nil
}

func (p *process) reap() {
	finish := awaitExit(p.running)
	p.mu.Lock()
	p.gone = true
	p.groups.kill()
	p.mu.Unlock()
	p.state = finish()
	for _, pipe := range []*pipeReader{p.stdout, p.stderr} {
		_ = pipe.file.SetReadDeadline(time.Now().Add(drainTime)) // It fails on a pipe that is already read and closed.
	}
	close(p.exited)
}

func (p *process) id() int               { return p.pid }
func (p *process) done() <-chan struct{} { return p.exited }

func (p *process) alive() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.gone && !p.killed
}

func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.killLocked()
}

func (p *process) killLocked() {
	if p.pid != 0 && !p.gone && !p.killed {
		proc.KillTree(p.pid)
	}
	p.killed = true
}

func (p *process) terminate() bool {
	p.descendants()
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.gone && !p.killed && p.running.Signal(syscall.SIGTERM) == nil
}

func (p *process) descendants() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gone {
		return nil
	}
	pids := proc.Descendants(p.pid)
	p.groups.follow(p.pid, pids)
	return pids
}

func (p *process) await(limit time.Duration) bool {
	return p.ID() == "" || closesWithin(p.exited, limit)
}

func closesWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	default:
	}
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// Wait has no error for go-plugin to log. The host reports a death where it knows what it meant.
func (p *process) Wait(context.Context) error {
	<-p.exited
	return nil
}

// Kill is what go-plugin calls after a failed handshake. It first lets a process that is on its way out show why.
func (p *process) Kill(context.Context) error {
	if closesWithin(p.stdout.done, 0) {
		p.await(drainTime)
	}
	p.kill()
	return nil
}

func (p *process) ID() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pid == 0 {
		return ""
	}
	return strconv.Itoa(p.pid)
}

func (p *process) Name() string                  { return "plugin" }
func (p *process) Stdout() io.ReadCloser         { return handshakeOnly(p.stdout) }
func (p *process) Stderr() io.ReadCloser         { return safeToParse(p.stderr) }
func (*process) Diagnose(context.Context) string { return "" }

func (*process) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}
func (*process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// pipeReader closes its pipe at the end, which go-plugin never does, and keeps the first bytes.
type pipeReader struct {
	file *os.File
	done chan struct{}

	mu    sync.Mutex
	first []byte
}

func newPipeReader(file *os.File) *pipeReader {
	return &pipeReader{file: file, done: make(chan struct{})}
}

func (r *pipeReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.first = append(r.first, p[:min(n, maxLine-len(r.first))]...)
	if err == nil {
		return n, nil
	}
	if r.Close() == nil {
		close(r.done)
	}
	return n, io.EOF
}

func (r *pipeReader) Close() error { return r.file.Close() }

func (r *pipeReader) start() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.first)
}
