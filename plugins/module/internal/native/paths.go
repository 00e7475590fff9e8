package native

import (
	"errors"
	"io/fs"
	"math"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// onPaths makes a function whose first count arguments are paths, and whose errors name them and the call.
func (h *Host) onPaths(call string, count int, op func(name string, a engine.Args) (any, error)) engine.Func {
	return func(a engine.Args) (result any, err error) {
		paths := []string{a.String(0), ""}[:count]
		if count == 2 {
			paths[1] = a.String(1)
		}
		if err = syscall.EACCES; h.allowFiles {
			result, err = op(paths[0], a)
		}
		return result, h.systemError(err, call, paths...)
	}
}

func (h *Host) pathFunctions() map[string]engine.Func {
	// change is for the calls that return nothing.
	change := func(call string, count int, op func(name string, a engine.Args) error) engine.Func {
		return h.onPaths(call, count, func(name string, a engine.Args) (any, error) { return nil, op(name, a) })
	}
	remove := func(call string, op func(*confined.FS, string) error) engine.Func {
		return change(call, 1, func(name string, _ engine.Args) error { return op(h.files, name) })
	}
	relate := func(call string, op func(*confined.FS, string, string) error) engine.Func {
		return change(call, 2, func(name string, a engine.Args) error { return op(h.files, name, a.String(1)) })
	}
	return map[string]engine.Func{
		"stat":      h.stat("stat", (*confined.FS).Stat),
		"lstat":     h.stat("lstat", (*confined.FS).Lstat),
		"readdir":   h.onPaths("scandir", 1, h.readdir),
		"readlink":  h.onPaths("readlink", 1, h.readlink),
		"realpath":  h.onPaths("realpath", 1, h.realpath),
		"access":    change("access", 1, h.access),
		"mkdir":     change("mkdir", 1, h.mkdir),
		"rmdir":     remove("rmdir", (*confined.FS).Rmdir),
		"unlink":    remove("unlink", (*confined.FS).Unlink),
		"removeAll": remove("rm", (*confined.FS).RemoveAll),
		"rename":    relate("rename", (*confined.FS).Rename),
		"link":      relate("link", (*confined.FS).Link),
		"symlink":   relate("symlink", (*confined.FS).Symlink),
		"chmod":     change("chmod", 1, h.chmod),
		"utimes":    change("utime", 1, h.utimes),
		"chdir":     change("chdir", 1, h.chdir),
		"cwd":       func(engine.Args) (any, error) { return h.files.Dir(), nil },
		"umask": func(a engine.Args) (any, error) {
			old := h.umask
			if !a.Value(0).IsNullish() {
				h.umask = a.Int(0) & 0o777
			}
			return old, nil
		},
	}
}

// stat gives undefined for a missing file if its second argument is set, which spares making an error.
func (h *Host) stat(call string, describe func(*confined.FS, string) (*confined.Info, error)) engine.Func {
	return h.onPaths(call, 1, func(name string, a engine.Args) (any, error) {
		info, err := describe(h.files, name)
		switch {
		case err == nil:
			return statFields(info), nil
		case a.Bool(1) && (errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)):
			return nil, nil
		default:
			return nil, err
		}
	})
}

func statFields(info *confined.Info) []any {
	mode := typeBits(info.Mode()) | int(info.Mode().Perm())
	if info.Mode()&fs.ModeSticky != 0 {
		mode |= 0o1000
	}
	ms := func(t time.Time) float64 { return float64(t.Unix())*1e3 + float64(t.Nanosecond())/1e6 }
	return []any{
		float64(info.Device), mode, float64(info.Links), float64(info.Inode), info.Size(), info.Blocks,
		ms(info.AccessTime), ms(info.ModTime()), ms(info.ChangeTime),
	}
}

func typeBits(mode fs.FileMode) int {
	switch {
	case mode.IsDir():
		return 0o040000
	case mode&fs.ModeSymlink != 0:
		return 0o120000
	case mode&fs.ModeNamedPipe != 0:
		return 0o010000
	case mode&fs.ModeSocket != 0:
		return 0o140000
	case mode&fs.ModeCharDevice != 0:
		return 0o020000
	case mode&fs.ModeDevice != 0:
		return 0o060000
	default:
		return 0o100000
	}
}

// readdir returns the names, and the type bits of each.
func (h *Host) readdir(name string, _ engine.Args) (any, error) {
	entries, err := h.files.ReadDir(name)
	names, types := make([]string, len(entries)), make([]any, len(entries))
	for i, entry := range entries {
		names[i], types[i] = entry.Name, typeBits(entry.Type)
	}
	return []any{names, types}, err
}

func (h *Host) readlink(name string, _ engine.Args) (any, error) { return h.files.Readlink(name) }

func (h *Host) access(name string, a engine.Args) error {
	return h.files.Access(name, confined.Permission(a.Int(1)&7))
}

func (h *Host) mkdir(name string, a engine.Args) error {
	return h.files.Mkdir(name, h.permissions(a.Int(1)))
}

func (h *Host) realpath(name string, _ engine.Args) (any, error) {
	if _, err := h.files.Stat(name); err != nil {
		return nil, err
	}
	return h.files.Realpath(name)
}

func (h *Host) chmod(name string, a engine.Args) error {
	mode := fs.FileMode(a.Int(1)) & fs.ModePerm
	if a.Int(1)&0o1000 != 0 {
		mode |= fs.ModeSticky
	}
	return h.files.Chmod(name, mode)
}

func (h *Host) utimes(name string, a engine.Args) error {
	at := func(i int) time.Time { return time.UnixMicro(int64(math.Round(a.Value(i).Float() * 1e6))) }
	if a.Bool(3) {
		return h.files.Lchtimes(name, at(1), at(2))
	}
	return h.files.Chtimes(name, at(1), at(2))
}

func (h *Host) chdir(name string, _ engine.Args) error {
	info, err := h.files.Stat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return syscall.ENOTDIR
	}
	if name, err = h.files.Realpath(name); err == nil {
		h.files = h.files.At(name)
	}
	return err
}
