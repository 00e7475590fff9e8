package store

import (
	"bytes"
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
	for previous := ""; len(content) > 0 && err == nil; {
		header, rest, _ := bytes.Cut(content, []byte{0})
		modeText, name, _ := strings.Cut(string(header), " ")
		mode, err := strconv.ParseUint(modeText, 8, 32)
		if err != nil || len(rest) < idSize {
			return nil, fmt.Errorf("tree %s is corrupt", id)
		}
		e := Entry{prefix + name, Version{Mode(mode), ID(rest)}}
		if e.Mode.Type() == Regular.Type() && e.Mode != Executable {
			e.Mode = Regular
		}
		if strings.Contains(name, "/") || !ValidPath(name) || len(e.Path) > 4096 || e.SortKey() <= previous {
			return nil, fmt.Errorf("invalid path '%s'", e.Path)
		}
		entries, content, previous = append(entries, e), rest[idSize:], e.SortKey()
	}
	return entries, err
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
