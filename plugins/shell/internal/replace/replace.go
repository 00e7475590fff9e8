// Package replace writes a file's new content beside it and then renames that over it, so that an edit which fails
// leaves the original as it was.
package replace

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// TempName returns a name beside the given one that nothing else has.
func TempName(name string) string {
	dir, _ := walk.Split(name)
	return walk.Join(dir, ".tmp"+rand.Text()[:12])
}

// File has write fill a new file with the given mode, which then takes the name. A link of that name is replaced, not
// followed.
func File(files *confined.FS, name string, mode fs.FileMode, write func(io.Writer) error) error {
	temp := TempName(name)
	file, err := files.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = write(file)
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
		if err == nil {
			err = files.Chmod(temp, mode&(fs.ModePerm|fs.ModeSticky))
		}
		if err == nil {
			err = files.Rename(temp, name)
		}
		if err != nil {
			_ = files.Unlink(temp) // The first failure is the one to report.
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == temp {
		pathErr.Path = name
	}
	return err
}

// Output has write fill a file that the user named as a command's output, and that may also be its input. Links are
// followed. What a rename would change the nature of is written in place: a device at once, and a file with several
// names when all of its new content is known.
func Output(system command.System, name string, write func(io.Writer) error) error {
	files := system.Files()
	info, err := files.Stat(name)
	if err == nil && info.Mode().IsRegular() && files.Access(name, confined.Writable) == nil {
		target, err := files.Realpath(name)
		if dir, _ := walk.Split(target); err == nil && info.Links == 1 && files.Access(dir, confined.Writable) == nil {
			return File(files, target, info.Mode(), write)
		}
		var content bytes.Buffer
		if err := write(&content); err != nil {
			return err
		}
		write = func(file io.Writer) error { return lines.Copy(file, &content) }
	}
	file, err := system.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	return write(file)
}

// Buffered is Output through a buffer. A name that is empty or "-" stands for standard output.
func Buffered(call *command.Call, name string, write func(out *bufio.Writer) error) error {
	if name == "" || name == "-" {
		return write(call.Stdout)
	}
	return Output(call, name, func(file io.Writer) error {
		out := bufio.NewWriterSize(file, 64<<10)
		if err := write(out); err != nil {
			return err
		}
		return out.Flush()
	})
}
