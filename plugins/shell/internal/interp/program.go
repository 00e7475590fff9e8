package interp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var (
	errForbidden = errors.New("not allowed by this backend's policy")
	errBinary    = errors.New("cannot execute binary file: Exec format error")
)

// noInterpreter is the error of a script whose #! line names a program that is not here.
type noInterpreter string

func (e noInterpreter) Error() string {
	return string(e) + ": bad interpreter: No such file or directory"
}

const nativeHint = "hint: this shell runs no native programs; `--require native=true` finds a backend that does\n"

// hintOnce says where a missing program may be found.
func (m *machine) hintOnce(s *system) {
	if !m.hinted.Swap(true) {
		_, _ = s.fds.At(2).Write(s.ctx, []byte(nativeHint)) // There is nowhere to report a failure.
	}
}

func needsNative(name string, err error) bool {
	_, lacksInterpreter := errors.AsType[noInterpreter](err)
	return lacksInterpreter || err == errBinary || errors.Is(err, syscall.ENOENT) && path.IsAbs(name) && isVirtual(name)
}

// programAt returns the program that a clean path names, or nil.
func (s *system) programAt(clean string) (_ program, name string) {
	dir, name := path.Split(clean)
	if dir != "/usr/bin/" && dir != "/bin/" {
		return nil, ""
	}
	return s.machine.programs[name], name
}

// candidates calls yield with each file of that name in the directories of searchPath, until it returns false.
func (s *system) candidates(name, searchPath string, yield func(path string, executable bool) bool) {
	for dir := range strings.SplitSeq(searchPath, ":") {
		candidate := strings.TrimSuffix(cmp.Or(dir, "."), "/") + "/" + name
		if info, err := s.Stat(candidate); err == nil && !info.IsDir() &&
			!yield(candidate, s.access(candidate, confined.Executable) == nil) {
			return
		}
	}
}

// search returns the first executable file of that name, or else the first of any kind.
func (s *system) search(name, searchPath string) (found string, ok bool) {
	s.candidates(name, searchPath, func(candidate string, executable bool) bool {
		if executable || found == "" {
			found = candidate
		}
		return !executable
	})
	return found, found != ""
}

func (s *system) isExecutable(name string) bool {
	info, err := s.Stat(name)
	return err == nil && !info.IsDir() && s.access(name, confined.Executable) == nil
}

func (s *system) locate(name string) (string, bool) {
	if strings.Contains(name, "/") {
		return name, true
	}
	searchPath, set := s.LookupEnv("PATH")
	if !set {
		searchPath = defaultPath
	}
	return s.search(name, searchPath)
}

func (s *system) LookPath(name string) (string, bool) {
	found, ok := s.locate(name)
	return found, ok && s.isExecutable(found)
}

func (s *system) Run(ctx context.Context, child command.Child) (int, error) {
	if len(child.Argv) == 0 {
		return statusNotFound, syscall.ENOENT
	}
	if !s.machine.admit() {
		return statusCannotRun, syscall.EAGAIN
	}
	defer s.machine.dismiss()
	next := *s
	next.ctx, next.fds = ctx, s.fds.Clone()
	defer next.fds.Close()
	if child.Env != nil {
		next.env = child.Env
	}
	if child.Dir != "" {
		dir, err := s.physicalDir(child.Dir)
		if err != nil {
			return statusCannotRun, err
		}
		next.files = s.files.At(dir)
	}
	var loan stream.Loan
	defer loan.End()
	if child.Stdin != nil {
		next.fds.Set(0, stream.Reader(child.Stdin))
	}
	for fd, w := range [...]io.Writer{1: child.Stdout, 2: child.Stderr} {
		if w != nil {
			next.fds.Set(fd, loan.Writer(w))
		}
	}
	found, ok := next.locate(child.Argv[0])
	if !ok {
		return statusNotFound, syscall.ENOENT
	}
	return next.execute(found, child.Argv)
}

// physicalDir resolves a directory that is to become the working one.
func (s *system) physicalDir(name string) (string, error) {
	info, err := s.Stat(name)
	switch {
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", syscall.ENOTDIR
	case s.statVirtual(name) != nil:
		return s.virtual(name), nil
	}
	if err := s.files.Access(name, confined.Executable); err != nil {
		return "", err
	}
	return s.files.Realpath(name)
}

// execute is the one way in which any program or script starts, so it is where the policy holds.
func (s *system) execute(file string, argv []string) (int, error) {
	// A script's interpreter may be a script, and a link may lead to a link.
	const maxHops = 8
	for range maxHops {
		if run, name := s.programAt(s.virtual(file)); run != nil {
			if s.machine.forbidden[name] {
				return statusCannotRun, errForbidden
			}
			return run(s, argv), nil
		}
		interpreter, err := s.interpreterOf(file)
		if errors.Is(err, syscall.ENOENT) {
			if target, err := s.files.Readlink(file); err == nil {
				if !path.IsAbs(target) {
					target = path.Dir(file) + "/" + target
				}
				file = target
				continue
			}
			return statusNotFound, err
		}
		if err != nil {
			return statusCannotRun, err
		}
		if _, err := s.Stat(interpreter[0]); err != nil {
			return statusNotFound, noInterpreter(interpreter[0])
		}
		file, argv = interpreter[0], append(append(interpreter, file), argv[1:]...)
	}
	return statusCannotRun, syscall.ELOOP
}

// interpreterOf returns the program of a script's #! line, and the one argument that may follow it.
func (s *system) interpreterOf(file string) ([]string, error) {
	info, err := s.Stat(file)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, syscall.EISDIR
	}
	if err := s.access(file, confined.Executable); err != nil {
		return nil, err
	}
	script, err := s.files.Open(file)
	if err != nil {
		return nil, err
	}
	defer script.Close()
	head := make([]byte, 256)
	n, _ := script.Read(head) // Whatever runs the script reports a failure to read it.
	first, _, _ := strings.Cut(string(head[:n]), "\n")
	line, marked := strings.CutPrefix(strings.TrimPrefix(first, "\ufeff"), "#!")
	switch line = strings.TrimSpace(line); {
	case isBinary(first):
		return nil, errBinary
	case !marked || line == "":
		return []string{"/bin/bash"}, nil
	}
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		return []string{line[:i], strings.TrimSpace(line[i:])}, nil
	}
	return []string{line}, nil
}

// isBinary reports whether a file's first line has a NUL, and it is not text in UTF-16, which has its own message.
func isBinary(content string) bool {
	first, _, _ := strings.Cut(content[:min(len(content), 80)], "\n")
	return strings.Contains(first, "\x00") && !isUTF16(first)
}

func commandProgram(c *command.Command) program {
	return func(s *system, argv []string) (status int) {
		streams := command.Streams{
			Stdin: s.fds.At(0).Handle(s.ctx), Stdout: s.fds.At(1).Handle(s.ctx), Stderr: s.fds.At(2).Handle(s.ctx),
		}
		defer func() {
			s.machine.changes.Note()
			if thrown := recover(); thrown != nil {
				status = statusCrashed
				fmt.Fprintf(streams.Stderr, "%s: internal error: %v\n", c.Name, thrown)
			}
		}()
		return c.Invoke(s.ctx, s, argv[1:], streams)
	}
}

// builtinProgram makes a program, such as /usr/bin/echo, of a builtin.
func builtinProgram(run func(*shell, []string) int) program {
	return func(s *system, argv []string) int {
		sh := s.newShell(&s.machine.variables, s.Environ())
		argv = append([]string{path.Base(argv[0])}, argv[1:]...)
		sh.asProgram = true
		if argv[0] == "pwd" {
			sh.options |= optPhysical
		}
		return sh.live(func() { sh.status = run(sh, argv) })
	}
}
