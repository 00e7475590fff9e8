package archive

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var errOutside = errors.New("the path leads outside the destination")

// unpacker makes the members of an archive below one folder. It replaces what has a member's name rather than writing
// through it, and follows a link on the way to a member only if that stays below the folder.
type unpacker struct {
	files *confined.FS
	root  string
	umask fs.FileMode
	// checked holds the folders that are known to exist below the root.
	checked map[string]bool
	folders []member
}

type member struct {
	name string
	mode fs.FileMode
	// modified is zero to leave the time alone.
	modified time.Time
}

func newUnpacker(files *confined.FS, folder string, umask fs.FileMode) (*unpacker, error) {
	root, err := files.Realpath(folder + "/.")
	if err != nil {
		return nil, err
	}
	return &unpacker{files: files.At(root), root: root, umask: umask, checked: map[string]bool{}}, nil
}

func climbs(name string) bool { return slices.Contains(strings.Split(name, "/"), "..") }

// prepare makes the folders above a member, and returns its clean name.
func (u *unpacker) prepare(name string) (string, error) {
	if len(name) > 4096 {
		return "", syscall.ENAMETOOLONG
	} else if climbs(name) {
		return "", errOutside
	}
	name = path.Clean(strings.TrimLeft(name, "/"))
	return name, u.ensure(path.Dir(name))
}

func (u *unpacker) ensure(folder string) error {
	if folder == "." || u.checked[folder] {
		return nil
	}
	if err := u.ensure(path.Dir(folder)); err != nil {
		return err
	}
	err := u.files.Mkdir(folder, fs.ModePerm&^u.umask)
	if errors.Is(err, fs.ErrExist) {
		var resolved string
		resolved, err = u.files.Realpath(folder + "/.")
		if err == nil && !strings.HasPrefix(resolved+"/", strings.TrimSuffix(u.root, "/")+"/") {
			err = errOutside
		}
	}
	u.checked[folder] = err == nil
	return err
}

// create calls attempt, and once more after removing what is in the way.
func (u *unpacker) create(name string, attempt func(name string) error) error {
	name, err := u.prepare(name)
	if err != nil {
		return err
	}
	if err = attempt(name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	remove := u.files.Unlink
	if info, statErr := u.files.Lstat(name); statErr == nil && !info.Mode().IsRegular() {
		clear(u.checked)
		if info.IsDir() {
			remove = u.files.Rmdir
		}
	}
	if name == "." || remove(name) != nil {
		return err
	}
	return attempt(name)
}

func (u *unpacker) exists(name string) bool {
	_, err := u.files.Lstat(strings.Trim(name, "/"))
	return err == nil
}

func (u *unpacker) file(m member, content io.Reader) error {
	return u.create(m.name, func(name string) error {
		file, err := u.files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, m.mode.Perm())
		if err != nil {
			return err
		}
		return cmp.Or(lines.Copy(file, content), file.Close(), u.files.Chtimes(name, time.Time{}, m.modified))
	})
}

func (u *unpacker) symlink(m member, target string) error {
	return u.create(m.name, func(name string) error {
		if err := u.files.Symlink(target, name); err != nil {
			return err
		}
		return u.files.Lchtimes(name, time.Time{}, m.modified)
	})
}

func (u *unpacker) hardLink(m member, target string) error {
	target, err := u.prepare(target)
	if err != nil || target == path.Clean(m.name) {
		return err
	}
	return u.create(m.name, func(name string) error { return u.files.Link(target, name) })
}

func (u *unpacker) folder(m member) (err error) {
	if m.name, err = u.prepare(m.name); err != nil {
		return err
	}
	u.folders = append(u.folders, m)
	if err = u.ensure(m.name); errors.Is(err, syscall.ENOTDIR) && u.files.Unlink(m.name) == nil {
		err = u.ensure(m.name)
	}
	return err
}

// finish gives the folders their modes and times, now that nothing more will be put in them.
func (u *unpacker) finish() (err error) {
	for _, m := range slices.Backward(u.folders) {
		if u.ensure(m.name) == nil {
			err = cmp.Or(err, u.files.Chtimes(m.name, time.Time{}, m.modified), u.files.Chmod(m.name, m.mode.Perm()))
		}
	}
	return err
}
