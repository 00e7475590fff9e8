package store

import (
	"fmt"
	"strconv"
	"strings"
)

// Mode is the type and permissions of an entry. The zero value stands for one that is absent.
type Mode uint32

// The modes.
const (
	Directory  Mode = 0o040000
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Submodule  Mode = 0o160000
)

func (m Mode) String() string { return fmt.Sprintf("%06o", uint32(m)) }

// Type returns the mode without its permissions.
func (m Mode) Type() Mode { return m &^ 0o7777 }

// Kind returns the kind of object that an entry of this mode names.
func (m Mode) Kind() Kind {
	switch m {
	case Directory:
		return TreeKind
	case Submodule:
		return CommitKind
	}
	return BlobKind
}

// Version is what a path holds. The zero value is nothing.
type Version struct {
	Mode Mode
	ID   ID
}

// Entry is a path and what it holds.
type Entry struct {
	Path string
	Version
}

// ValidPath reports whether a path may be in a worktree: it must stay below the top, and out of any git directory.
func ValidPath(name string) bool {
	for element := range strings.SplitSeq(name, "/") {
		if element == "" || element == "." || element == ".." || strings.EqualFold(element, ".git") {
			return false
		}
	}
	return len(name) <= 4096 && !strings.Contains(name, "\x00")
}

// ReadTree returns the entries of a tree, with prefix before their names. The zero ID has none.
func (r *Repository) ReadTree(id ID, prefix string) (entries []Entry, err error) {
	if id.IsZero() {
		return nil, nil
	}
	content, err := r.ReadAs(id, TreeKind)
	if err != nil {
		return nil, err
	}
	previous := ""
	err = eachInTree(id, content, func(name string, version Version) error {
		e := Entry{prefix + name, version}
		if len(e.Path) > 4096 || e.SortKey() <= previous {
			return fmt.Errorf("invalid path '%s'", e.Path)
		}
		entries, previous = append(entries, e), e.SortKey()
		return nil
	})
	return entries, err
}

// eachInTree calls use for each entry of a tree, and fails at a name that no worktree may hold.
func eachInTree(id ID, content []byte, use func(name string, version Version) error) error {
	for rest := string(content); rest != ""; rest = rest[idSize:] {
		var header string
		header, rest, _ = strings.Cut(rest, "\x00")
		modeText, name, _ := strings.Cut(header, " ")
		mode, err := strconv.ParseUint(modeText, 8, 32)
		if err != nil || len(rest) < idSize {
			return fmt.Errorf("tree %s is corrupt", id)
		} else if strings.Contains(name, "/") || !ValidPath(name) {
			return fmt.Errorf("invalid path '%s'", name)
		}
		version := Version{Mode: Mode(mode)}
		copy(version.ID[:], rest)
		if version.Mode.Type() == Regular.Type() && version.Mode != Executable {
			version.Mode = Regular
		}
		if err := use(name, version); err != nil {
			return err
		}
	}
	return nil
}

// SortKey returns what orders an entry within its tree.
func (e Entry) SortKey() string {
	if e.Mode == Directory {
		return e.Path + "/"
	}
	return e.Path
}

// WriteTree stores the trees that hold some files, which must be sorted by path, and returns the top one.
func (r *Repository) WriteTree(files []Entry) (ID, error) { return r.writeTree(files, 0) }

func (r *Repository) writeTree(files []Entry, skip int) (_ ID, err error) {
	var content []byte
	for len(files) > 0 {
		name, _, nested := strings.Cut(files[0].Path[skip:], "/")
		version, count := files[0].Version, 1
		if nested {
			prefix := files[0].Path[:skip+len(name)+1]
			for count < len(files) && strings.HasPrefix(files[count].Path, prefix) {
				count++
			}
			version.Mode = Directory
			if version.ID, err = r.writeTree(files[:count], len(prefix)); err != nil {
				return ID{}, err
			}
		}
		content = append(append(strconv.AppendUint(content, uint64(version.Mode), 8), ' '), name...)
		content, files = append(append(content, 0), version.ID[:]...), files[count:]
	}
	return r.Write(Object{TreeKind, content})
}
