package worker

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
)

// Program is a process that speaks some other protocol on its standard streams, such as an MCP server. It is started and
// ended as a worker is, and dies with the host.
type Program struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	process *process
	home    string
}

// StartProgram ignores the spec's head start.
func StartProgram(spec Spec) (*Program, error) {
	home, err := os.MkdirTemp(spec.RunDir, "program")
	if err != nil {
		return nil, err
	}
	stdinEnd, stdin, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, os.Remove(home))
	}
	defer stdinEnd.Close()
	p := newProcess()
	if err = p.configure(spec, nil, home); err == nil {
		p.cmd.Stdin = stdinEnd
		err = p.Start(context.Background())
	}
	if err != nil {
		return nil, errors.Join(explainExec(spec, err), stdin.Close(), os.RemoveAll(home))
	}
	log := &pluginLog{Logger: spec.Log, mask: spec.Mask, exec: new(atomic.Pointer[string])}
	go logLines(log, io.TeeReader(p.stderr, &p.words))
	return &Program{Stdin: stdin, Stdout: p.stdout, process: p, home: home}, nil
}

// logLines logs only whole lines, since a part of a secret would not be recognised.
func logLines(log *pluginLog, text io.Reader) {
	for lines := bufio.NewReader(text); ; {
		line, err := lines.ReadSlice('\n')
		for errors.Is(err, bufio.ErrBufferFull) {
			line = []byte("(a long line)")
			_, err = lines.ReadSlice('\n')
		}
		if len(line) > 0 {
			_, _ = log.Write(line) // It never fails.
		}
		if err != nil {
			return
		}
	}
}

// Fate waits a moment for a program whose streams broke, and says how it ended.
func (p *Program) Fate() string {
	p.process.await(drainTime)
	return p.process.fate()
}

// Stop asks the program to end, and soon kills what is left of it.
func (p *Program) Stop() {
	_ = p.Stdin.Close() // Its user may have.
	if p.process.terminate() {
		p.process.await(closeGrace)
	}
	p.process.kill()
	p.process.await(closeGrace)
	_ = os.RemoveAll(p.home) // The host's whole run folder goes when it does.
}
