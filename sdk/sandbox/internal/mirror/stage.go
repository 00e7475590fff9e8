package mirror

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

const (
	stagePrefix = ".bulkhead-transfer-"
	// staleAfter is when a stage counts as left behind by a process that was killed.
	staleAfter = time.Hour
)

func isStage(info fs.FileInfo) bool {
	return info.IsDir() && strings.HasPrefix(info.Name(), stagePrefix)
}

// stage is a folder from which files can be renamed into one mount. Its "new" stands for the mount, and beside that
// lies what was replaced, until the transfer is over.
type stage struct {
	files   *confined.FS
	dir     string
	trashed int
	remove  func()
}

// stages makes one for each mount that a transfer writes to.
type stages struct {
	side *Side
	made map[*confined.Mount]*stage
}

func (ss *stages) of(name string) (_ *stage, rest string, err error) {
	mount, rest := ss.side.mountOf(name)
	if ss.made[mount] != nil {
		return ss.made[mount], rest, nil
	}
	var made *stage
	if ss.side.truth {
		made, err = stageOutside(ss.side.stageDir, mount)
	}
	if made == nil && err == nil {
		made, err = stageInside(ss.side.files, mount.Path)
	}
	if err != nil {
		return nil, "", err
	}
	if ss.made == nil {
		ss.made = map[*confined.Mount]*stage{}
	}
	ss.made[mount] = made
	return made, rest, nil
}

// place returns where a path's new version waits.
func (ss *stages) place(name string) (*confined.FS, string, error) {
	s, rest, err := ss.of(name)
	if err != nil {
		return nil, "", err
	}
	return s.files, s.dir + "/new" + rest, nil
}

// bin returns a free name for a path's old version.
func (ss *stages) bin(name string) (*confined.FS, string, error) {
	s, _, err := ss.of(name)
	if err != nil {
		return nil, "", err
	}
	s.trashed++
	return s.files, s.dir + "/" + strconv.Itoa(s.trashed), nil
}

func (ss *stages) remove() {
	for _, s := range ss.made {
		s.remove()
	}
}

// stageOutside returns nil if files can't be renamed from parent into the mount.
func stageOutside(parent string, mount *confined.Mount) (*stage, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Stat(mount.Source)
	if err != nil {
		return nil, err
	}
	// A mount that is one file is written in place.
	if info.IsDir() && !canRename(parent, mount.Source) {
		return nil, nil
	}
	source := filepath.Join(parent, stagePrefix+rand.Text())
	if err := os.Mkdir(source, 0o700); err != nil {
		return nil, err
	}
	copyOwner(source, info) // What root makes in the stage then belongs to the mount's owner too.
	files, err := confined.Open([]confined.Mount{
		{Path: "/stage", Source: source, Writable: true}, {Path: "/all", Source: parent, Writable: true},
	})
	if err != nil {
		return nil, errors.Join(err, os.Remove(source))
	}
	return &stage{files: files, dir: "/stage", remove: func() {
		sweep(files, "/all", filepath.Base(source))
		files.Close()
	}}, nil
}

func stageInside(files *confined.FS, mount string) (*stage, error) {
	inMount := func(do func() error) error {
		info, err := files.Lstat(mount)
		if err != nil {
			return err
		}
		defer files.OpenUp(mount, info, 0o700)()
		return do()
	}
	name := stagePrefix + rand.Text()
	remove := func() { _ = inMount(func() error { sweep(files, mount, name); return nil }) }
	return &stage{files: files, dir: mount + "/" + name, remove: remove},
		inMount(func() error { return files.Mkdir(mount+"/"+name, 0o700) })
}

// sweep removes a stage, and the stale ones beside it. What resists is tried again once it is stale.
func sweep(files *confined.FS, parent, own string) {
	_ = files.RemoveAll(parent + "/" + own)
	entries, _ := files.ReadDir(parent)
	for _, entry := range entries {
		if name := parent + "/" + entry.Name; strings.HasPrefix(entry.Name, stagePrefix) {
			if info, err := files.Lstat(name); err == nil && isStage(info) && time.Since(info.ChangeTime) > staleAfter {
				_ = files.RemoveAll(name)
			}
		}
	}
}

// withParents makes a name, and first the folders above it if they are missing.
func withParents(files *confined.FS, name string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = files.MkdirAll(path.Dir(name), 0o700); err == nil {
			err = create()
		}
	}
	return err
}
