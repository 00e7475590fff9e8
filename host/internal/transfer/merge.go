package transfer

import (
	"errors"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Merge moves a finished folder's entries into another on the same disk. Folders that both have are joined, and keep
// their permissions. It follows no link.
type Merge struct {
	From *confined.FS
	Into *tree.View
	// Replace lets a file or link take the place of another.
	Replace bool
}

// Check returns a refusal if any entry is in the way, and changes nothing.
func (m *Merge) Check() error { return m.walk(".", func(string, *confined.Info) error { return nil }) }

// Apply can be run again after a crash, since what it has moved is gone from From.
func (m *Merge) Apply() error {
	return m.walk(".", func(name string, info *confined.Info) error {
		// Moving a folder to another parent writes to it.
		shut := info.IsDir() && info.Mode()&0o200 == 0
		if shut {
			m.From.OpenUp(name, info, 0o200)
		}
		err := m.Into.Files.RenameFrom(m.From, name, name)
		if shut && err == nil {
			err = m.Into.Files.Chmod(name, info.Mode())
		}
		return err
	})
}

func (m *Merge) walk(dir string, move func(string, *confined.Info) error) error {
	entries, err := m.From.ReadDirInfo(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = m.place(tree.Join(dir, entries[i].Name()), entries[i], move)
	}
	return err
}

func (m *Merge) place(name string, incoming *confined.Info, move func(string, *confined.Info) error) error {
	if m.Into.Skips(name, incoming.IsDir()) {
		return sdk.Refuse(sdk.CodeInvalidRequest, "%q is protected there; leave it out with --exclude", name)
	}
	switch existing, err := m.Into.Files.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case existing.IsDir() && incoming.IsDir():
		defer m.From.OpenUp(name, incoming, 0o700)()
		defer m.Into.Files.OpenUp(name, existing, 0o700)()
		return m.walk(name, move)
	case existing.IsDir() || incoming.IsDir():
		return sdk.Refuse(sdk.CodeExists, "%q is a folder on one side and a file or link on the other; move one out of the way", name)
	case !m.Replace:
		return sdk.Refuse(sdk.CodeExists, "%q exists already, and nothing was written", name)
	}
	return move(name, incoming)
}
