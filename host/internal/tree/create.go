package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// CreateFile writes a file that must not exist, with exactly the permissions of mode whatever the umask.
func CreateFile(files *confined.FS, name string, mode fs.FileMode, content io.Reader) error {
	mode &= fs.ModePerm | fs.ModeSticky
	file, err := files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	buf := buffers.Get().(*[smallFile]byte)
	defer buffers.Put(buf)
	_, err = io.CopyBuffer(file, content, buf[:])
	info, statErr := file.Stat()
	if err = errors.Join(err, statErr, file.Close()); err == nil && info.Mode()&ModeBits != mode {
		err = files.Chmod(name, mode)
	}
	return err
}
