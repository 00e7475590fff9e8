package worker

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// NoHandshake is the error of a launch whose time ran out.
type NoHandshake struct {
	// LastWords is empty, or text to put at the end of a message.
	LastWords string
}

func (e *NoHandshake) Error() string { return "it sent no handshake in time" + e.LastWords }

// explainLaunch says what went wrong from what the process did, since go-plugin's errors are only text.
func (p *process) explainLaunch(ctx context.Context, spec Spec, err error) error {
	if p.ID() == "" {
		return explainExec(spec, err)
	}
	p.kill()
	p.await(closeGrace)
	printed := p.stdout.start()
	line, _, _ := strings.Cut(printed, "\n")
	parts := strings.Split(strings.TrimSpace(line), "|")
	version := strconv.FormatUint(uint64(protocol.Handshake.ProtocolVersion), 10)
	var problem string
	switch {
	case ctx.Err() != nil:
		return &NoHandshake{p.lastWords()}
	case printed == "":
		problem = fmt.Sprintf("it %s before its handshake; check that the command is a Bulkhead plugin and has what it needs, "+
			"since it gets no variables but those of env and pass_env", p.ending())
	case len(parts) < 4 || parts[0] != "1":
		problem = fmt.Sprintf("it printed %q where the handshake belongs; "+
			"a plugin must print nothing else on standard output, so send that to standard error", line)
	case parts[1] != version:
		problem = fmt.Sprintf("it speaks version %q of the protocol, and this host speaks %s; upgrade the older one",
			parts[1], version)
	default:
		problem = fmt.Sprintf("its handshake %q led nowhere: %s", line, err)
	}
	return errors.New(problem + p.lastWords())
}

// explainExec words the system's refusal to run the program.
func explainExec(spec Spec, err error) error {
	var pathErr *fs.PathError
	if !errors.As(err, &pathErr) || pathErr.Op != "fork/exec" {
		return err
	}
	program := spec.Command[0]
	head, readErr := readHead(program)
	interpreter, isScript := bytes.CutPrefix(head, []byte("#!"))
	interpreter, _, _ = bytes.Cut(interpreter, []byte("\n"))
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && readErr != nil:
		return fmt.Errorf("the file %s does not exist; build or install it", program)
	case missing && isScript && bytes.HasSuffix(interpreter, []byte("\r")):
		return fmt.Errorf("the first line of %s ends in a carriage return; save it with LF line endings", program)
	case missing && isScript:
		return fmt.Errorf("%s needs the interpreter %q; install that, or put another first in command", program, interpreter)
	case missing:
		return fmt.Errorf("%s needs a dynamic loader that this system lacks; build it again here, or link it statically", program)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%s is not a program for this system (%s/%s): %s", program, runtime.GOOS, runtime.GOARCH, misfit(head))
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s may not be run; make it executable, and check that its file system is not mounted noexec",
			pathErr.Path)
	}
	return fmt.Errorf("it could not be started: %w", err)
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, 256))
}

// misfit says what a file that begins so is for, and what to do.
func misfit(head []byte) string {
	const machineAt, rebuild = 18, "; build it again here"
	switch {
	case bytes.HasPrefix(head, []byte("\x7fELF")) && len(head) >= machineAt+2:
		machines := map[uint16]string{3: "386", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64"}
		if machine, known := machines[binary.LittleEndian.Uint16(head[machineAt:])]; known {
			return "it is for Linux on " + machine + rebuild
		}
		return "it is for another processor" + rebuild
	case bytes.HasPrefix(head, []byte("\xcf\xfa\xed\xfe")), bytes.HasPrefix(head, []byte("\xca\xfe\xba\xbe")):
		return "it is for macOS" + rebuild
	case bytes.HasPrefix(head, []byte("MZ")):
		return "it is for Windows" + rebuild
	}
	return `if it is a script, put its interpreter first, as in command = ["python3", "backend.py"]`
}

func (p *process) fate() string { return "it " + p.ending() + p.lastWords() }

func (p *process) ending() string {
	if !p.await(0) {
		return "is still running"
	}
	return "ended with " + p.state.String()
}

func (p *process) lastWords() string {
	if p.await(0) {
		closesWithin(p.stderr.done, 2*drainTime)
	}
	if words := p.words.String(); words != "" {
		return fmt.Sprintf(" (its standard error ends: %q)", strings.ReplaceAll(words, "\n", " | "))
	}
	return ""
}
