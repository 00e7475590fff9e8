package mirror

import (
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// scan compares one root with what the side remembers.
type scan struct {
	*Side
	root   rootSet
	report *Report
	began  time.Time
	// unwatched is set if a change here might raise no event.
	unwatched bool
	// throughout is unset if only the folders in the news are read.
	throughout, foundLinks bool
}

func (s *scan) run(was *node) (*node, error) {
	info, err := s.files.Lstat("/" + was.name)
	if err != nil {
		return nil, err
	}
	change, err := s.entry("/"+was.name, was, info)
	if s.foundLinks {
		if s.linked |= s.root; !s.throughout {
			s.throughout = true
			return s.run(was)
		}
	}
	return change, err
}

// changes returns what differs from the base, and the roots that must be scanned again even once it has been sent. It
// reads only the files whose stamp has changed while their size has not.
func (s *Side) changes(report *Report) (changes *node, unwatched rootSet, err error) {
	s.watcher.take(&s.news)
	s.hashes = nil
	changes = &node{op: opDir, mode: fs.ModeDir}
	for i, was := range s.base.children {
		sc := scan{Side: s, root: rootBit(i), report: report, began: time.Now()}
		sc.throughout = s.news.throughout(s.linked)&sc.root != 0
		if !sc.throughout && !s.news.folders["/"+was.name] {
			continue
		}
		change, err := sc.run(was)
		if err != nil {
			return nil, 0, err
		}
		if change != nil {
			change.name, changes.children = was.name, append(changes.children, change)
		}
		if sc.unwatched {
			unwatched |= sc.root
		}
	}
	return changes, unwatched, nil
}

// vanished reports whether a name was removed or replaced while it was being read. The next scan sees what became of it.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) ||
		errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENXIO) || errors.Is(err, syscall.ELOOP)
}

// passOver returns nil for a failure that only leaves one name out of this transfer.
func (r *Report) passOver(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		r.note(Note{Kind: Unreadable, Path: name})
	case !vanished(err):
		return err
	}
	return nil
}

// entry returns nil if the name is as it was.
func (s *scan) entry(name string, was *node, info *confined.Info) (change *node, err error) {
	switch mode := s.shownMode(name, info); {
	case mode.IsDir():
		change, err = s.dir(name, was, info, mode)
	case mode.IsRegular():
		change, err = s.file(name, was, info, mode)
	default:
		var target string
		if target, err = s.files.Readlink(name); was == nil || was.mode != mode || was.target != target {
			change = &node{op: opSymlink, mode: mode, target: target}
		}
	}
	if err != nil {
		return nil, s.report.passOver(name, err)
	}
	return change, nil
}

// shownMode leaves a read-only path no write bits, so that a guest's write fails at once rather than after its exec.
func (s *Side) shownMode(name string, info *confined.Info) fs.FileMode {
	switch {
	case info.IsSymlink():
		return fs.ModeSymlink
	case s.truth && s.files.ReadOnly(name):
		return info.Mode() & modeBits &^ 0o222
	default:
		return info.Mode() & modeBits
	}
}

func (s *scan) dir(name string, was *node, info *confined.Info, mode fs.FileMode) (*node, error) {
	if !s.throughout && !s.news.folders[name] && was != nil && was.mode == mode {
		return nil, nil
	}
	var entries []*confined.Info
	if s.blanks[name] == nil {
		s.watch(name, info) // Before the listing, so that no change falls between the two.
		defer s.files.OpenUp(name, info, 0o500)()
		var err error
		if entries, err = s.list(name); err != nil {
			return nil, err
		}
	}
	var old, changes []*node
	if was != nil {
		old = was.children
	}
	for len(old)+len(entries) > 0 {
		if len(entries) == 0 || len(old) > 0 && old[0].name < entries[0].Name() {
			changes, old = append(changes, &node{name: old[0].name, op: opRemove}), old[1:]
			continue
		}
		var before *node
		if len(old) > 0 && old[0].name == entries[0].Name() {
			before, old = old[0], old[1:]
		}
		change, err := s.entry(name+"/"+entries[0].Name(), before, entries[0])
		if err != nil {
			return nil, err
		}
		if change != nil {
			change.name, changes = entries[0].Name(), append(changes, change)
		}
		entries = entries[1:]
	}
	if was != nil && was.mode == mode && len(changes) == 0 {
		return nil, nil
	}
	return &node{op: opDir, mode: mode, children: changes}, nil
}

func (s *scan) watch(name string, info *confined.Info) {
	mount, rest := s.mountOf(name)
	if !s.watcher.add(name, mount.Source+rest, info, s.root, s.began) {
		s.unwatched = true
	}
}

// travels is false for sockets, pipes and devices, which stay where they were made.
func travels(info *confined.Info) bool {
	return info.Mode().IsRegular() || info.IsDir() || info.IsSymlink()
}

// list returns what travels of a folder's entries, in the byte order of their names.
func (s *Side) list(dir string) ([]*confined.Info, error) {
	entries, err := s.files.ReadDirInfo(dir)
	_, rest := s.mountOf(dir)
	entries = slices.DeleteFunc(entries, func(e *confined.Info) bool { return !travels(e) || rest == "" && isStage(e) })
	listed := len(entries)
	for name, blank := range s.blanks {
		if path.Dir(name) == dir {
			entries = append(entries, blank)
		}
	}
	if len(entries) > listed {
		slices.SortFunc(entries, func(a, b *confined.Info) int { return strings.Compare(a.Name(), b.Name()) })
	}
	return entries, err
}

func (s *scan) file(name string, was *node, info *confined.Info, mode fs.FileMode) (*node, error) {
	s.foundLinks = s.foundLinks || info.Links > 1
	if s.truth {
		// A write through a name outside the mounts raises no event in them.
		s.unwatched = s.unwatched || info.Links > 1
		if _, rest := s.mountOf(name); rest == "" {
			s.watch(name, info)
		}
	}
	same, err := s.sameContent(name, was, info)
	if err != nil {
		return nil, err
	}
	modified := info.ModTime().UnixNano()
	if same {
		if was.restamp(info, s.began); was.mode == mode && was.modified == modified {
			return nil, nil
		}
	}
	change := &node{op: opFile, mode: mode, modified: modified}
	if same && info.Links == 1 { // A file with several names travels whole, and so stays one file.
		*change = *was
		change.op, change.mode, change.modified = opTouch, mode, modified
	}
	return change, nil
}

// sameContent compares a regular file with what is remembered of one.
func (s *Side) sameContent(name string, was *node, info *confined.Info) (bool, error) {
	if !was.isFile() || was.size != info.Size() {
		return false, nil
	}
	key := stampOf(info)
	if was.settled && was.stamp == key || was.size == 0 {
		return true, nil
	}
	if hash, known := s.hashes[key]; known {
		return hash == was.hash, nil
	}
	file, err := s.openFile(name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	hasher := s.hasher()
	if _, err := io.CopyBuffer(hasher, io.LimitReader(file, was.size), s.buf); err != nil {
		return false, err
	}
	if info.Links > 1 {
		if s.hashes == nil {
			s.hashes = map[stamp]uint64{}
		}
		s.hashes[key] = hasher.Sum64()
	}
	return hasher.Sum64() == was.hash, nil
}

// hasher's sums are only ever compared with this side's own, and no guest knows the seed.
func (s *Side) hasher() *maphash.Hash {
	hasher := new(maphash.Hash)
	hasher.SetSeed(s.seed)
	return hasher
}

// openFile opens a file even if its owner has shut it.
func (s *Side) openFile(name string) (*confined.File, error) {
	file, err := s.files.Open(name)
	if errors.Is(err, fs.ErrPermission) {
		if info, statErr := s.files.Lstat(name); statErr == nil {
			defer s.files.OpenUp(name, info, 0o400)()
			return s.files.Open(name)
		}
	}
	return file, err
}
