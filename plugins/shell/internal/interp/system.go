package interp

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// system is what a program inherits. It implements [command.System], and since it never changes, a command may use it
// from several goroutines.
type system struct {
	machine *machine
	ctx     context.Context
	files   *confined.FS
	fds     stream.Table
	umask   fs.FileMode
	pid     int
	depth   int

	// The environment is env, or if that is nil what the waiting shell exports.
	env   []string
	shell *shell
}

func (sh *shell) system() *system {
	return &system{
		machine: sh.machine, ctx: sh.ctx, files: sh.files, fds: sh.fds, umask: sh.umask,
		pid: sh.signallablePID(), depth: sh.depth, shell: sh,
	}
}

// signallablePID is the $PPID of the shell's programs: its own id, or if it can't be signalled, that of the script.
func (sh *shell) signallablePID() int {
	if sh.process.cancel == nil {
		return sh.pid
	}
	return sh.process.pid
}

func (s *system) Files() *confined.FS { return s.files }

func (s *system) Umask() fs.FileMode { return s.umask }

func (s *system) Network() sdk.Network { return s.machine.network }

func (s *system) Tools() sdk.Tools { return s.machine.tools }

func (s *system) LookupEnv(name string) (string, bool) {
	if s.env == nil {
		return s.shell.exported(name, s.shell.vars.Get(name))
	}
	for _, entry := range slices.Backward(s.env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value, true
		}
	}
	return "", false
}

func (s *system) Environ() []string {
	if s.env != nil {
		return slices.Clone(s.env)
	}
	env := []string{}
	for name, v := range s.shell.vars.All() {
		if value, ok := s.shell.exported(name, v); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range s.shell.functions.names() {
		if f := s.shell.functions.entries[name]; f.attributes&vars.Exported != 0 {
			env = append(env, exportedPrefix+name+exportedSuffix+"="+strings.TrimPrefix(f.String(), name+" "))
		}
	}
	return env
}

// virtual returns the clean path of a name that may be in /dev, /bin or /usr, or "".
func (s *system) virtual(name string) string {
	if name == "" || name[0] != '/' && !strings.HasPrefix(name, "..") && !isVirtual(s.files.Dir()) {
		return ""
	}
	if clean := path.Clean(s.files.Abs(name)); isVirtual(clean) {
		return clean
	}
	return ""
}

func isVirtual(clean string) bool {
	top, _, _ := strings.Cut(clean[1:], "/")
	return top == "dev" || top == "bin" || top == "usr" || top == ""
}

// device opens what a clean path in /dev stands for, or returns nil.
func (s *system) device(clean string) *stream.File {
	name, ok := strings.CutPrefix(clean, "/dev/")
	if !ok {
		return nil
	}
	fd := slices.Index([]string{"stdin", "stdout", "stderr"}, name)
	if number, ok := strings.CutPrefix(name, "fd/"); ok {
		if n, err := strconv.Atoi(number); err == nil {
			fd = n
		}
	}
	if file := s.fds.Get(fd); file != nil {
		return file.Share()
	}
	return stream.Device(name)
}

func (s *system) open(name string, flag int, perm fs.FileMode) (*stream.File, error) {
	if file := s.device(s.virtual(name)); file != nil {
		return file, nil
	}
	file, err := s.files.OpenFile(name, flag, perm&^s.umask)
	if err != nil {
		// The mounts have no /dev, so a link into it leads nowhere for them.
		if target, linkErr := s.files.Readlink(name); linkErr == nil && path.IsAbs(target) {
			if device := s.device(path.Clean(target)); device != nil {
				return device, nil
			}
		}
		return nil, err
	}
	if flag != os.O_RDONLY {
		s.machine.changes.Note()
	}
	return stream.Disk(file, &s.machine.changes), nil
}

func (s *system) OpenFile(name string, flag int, perm fs.FileMode) (command.File, error) {
	file, err := s.open(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return file.Owned(s.ctx), nil
}

func (s *system) Stat(name string) (*confined.Info, error) {
	if info := s.statVirtual(name); info != nil {
		return info, nil
	}
	return s.files.Stat(name)
}

// statVirtual describes a device, a program or a directory of them. For anything else it returns nil.
func (s *system) statVirtual(name string) *confined.Info {
	clean := s.virtual(name)
	switch clean {
	case "":
		return nil
	case "/dev", "/dev/fd", "/bin", "/usr", "/usr/bin":
		return confined.NewInfo(path.Base(clean), fs.ModeDir|0o555)
	}
	if file := s.device(clean); file != nil {
		defer file.Release()
		info, _ := file.Stat()
		return info
	}
	if program, _ := s.programAt(clean); program != nil {
		return confined.NewInfo(path.Base(clean), 0o555)
	}
	return nil
}

// access is Files().Access with what is virtual added.
func (s *system) access(name string, want confined.Permission) error {
	info, err := s.Stat(name)
	switch {
	case err != nil:
		return err
	// The guest is no superuser, even if the worker is.
	case confined.Permission(info.Mode()>>6|info.Mode()>>3|info.Mode())&want != want:
		return syscall.EACCES
	case s.statVirtual(name) == nil:
		return s.files.Access(name, want)
	}
	return nil
}

func (s *system) readFile(name string) (string, error) {
	file, err := s.open(name, os.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	defer file.Release()
	return file.ReadAll(s.ctx)
}

func reason(err error) string { return command.Reason(err) }
