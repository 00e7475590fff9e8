// Package mirror keeps a sandbox's copy of the mounts in step with the host's, which are the truth. The plugin and the
// agent each hold a [Side], and run the same code.
//
// Each side remembers the tree as it was after the last transfer, and so can tell what has changed there since. The
// sender lists its changes. The receiver writes them to a stage, and only once all have come moves them into place.
// Both then remember what the sender said, even where the receiver declined it. What was declined thus looks like a
// change of the receiver's, and the next transfer the other way undoes it.
package mirror

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Side is one end's files. It is safe for concurrent use, and makes one transfer at a time.
type Side struct {
	mu sync.Mutex
	// truth is set on the host, whose version stays in place when both sides have changed a file.
	truth bool
	// stageDir is where the host stages files if it can. In a sandbox it is the folder that the roots lie in.
	stageDir string
	mounts   []confined.Mount // Innermost first.
	files    *confined.FS
	// blanks stand in for the hidden paths.
	blanks map[string]*confined.Info

	// base has a child for each root, named by its whole path.
	base    *node
	watcher *watcher
	news    news
	// linked holds the roots in which a file has been seen to have several names.
	linked rootSet

	seed maphash.Seed
	// hashes saves reading a file once for each of its names. It lasts for one transfer.
	hashes map[stamp]uint64
	buf    []byte
}

// rootSet has a bit for each root. Past 64 they share bits, which costs only scans.
type rootSet uint64

const allRoots = ^rootSet(0)

func rootBit(index int) rootSet { return 1 << (index % 64) }

// Roots returns the guest paths of the mounts that lie in no other. A sandbox needs a folder of its own at each.
func Roots(mounts []confined.Mount) (roots []string) {
	for _, m := range mounts {
		if !slices.ContainsFunc(mounts, func(outer confined.Mount) bool { return strings.HasPrefix(m.Path, outer.Path+"/") }) {
			roots = append(roots, m.Path)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// OpenHost returns the host's side. Files wait in stageDir, which guests must not see, until all of a transfer has come.
func OpenHost(mounts []confined.Mount, stageDir string) (*Side, error) {
	s := &Side{truth: true, stageDir: cmp.Or(stageDir, os.TempDir()), blanks: map[string]*confined.Info{}}
	for _, m := range mounts {
		for _, sub := range m.Hidden {
			if info, err := os.Lstat(filepath.Join(m.Source, sub)); err == nil {
				mode := fs.FileMode(0o444)
				if info.IsDir() {
					mode = fs.ModeDir | 0o555
				}
				s.blanks[path.Join(m.Path, sub)] = confined.NewInfo(path.Base(sub), mode)
			}
		}
	}
	if err := s.open(mounts); err != nil {
		return nil, err
	}
	for _, m := range mounts {
		if err := s.makeWayTo(m.Path); err != nil {
			s.Close()
			return nil, fmt.Errorf("make the mount point %s: %w", m.Path, err)
		}
	}
	return s, nil
}

// NewCopy returns a sandbox's side, whose roots lie below dir. It learns them from the first transfer.
func NewCopy(dir string) *Side { return &Side{stageDir: dir} }

func (s *Side) openRoots(roots []string) error {
	mounts := make([]confined.Mount, len(roots))
	for i, root := range roots {
		mounts[i] = confined.Mount{Path: root, Source: filepath.Join(s.stageDir, root), Writable: true}
	}
	return s.open(mounts)
}

func (s *Side) open(mounts []confined.Mount) (err error) {
	if s.files, err = confined.Open(mounts); err != nil {
		return err
	}
	s.mounts = slices.SortedFunc(slices.Values(mounts), func(a, b confined.Mount) int { return len(b.Path) - len(a.Path) })
	s.base = &node{mode: fs.ModeDir}
	for _, root := range Roots(mounts) {
		s.base.children = append(s.base.children, &node{name: root[1:], mode: fs.ModeDir})
	}
	s.watcher, s.news.whole, s.seed, s.buf = newWatcher(), allRoots, maphash.MakeSeed(), make([]byte, chunkSize)
	return nil
}

// makeWayTo makes the folders between a mount and the one that it lies in, which may be read-only.
func (s *Side) makeWayTo(mount string) error {
	outer, sub := s.mountOf(path.Dir(mount))
	if sub == "" {
		return nil
	}
	root, err := os.OpenRoot(outer.Source)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(sub[1:], 0o755)
}

// mountOf returns the innermost mount that holds a path, and the rest of the path, which is empty or starts with a slash.
func (s *Side) mountOf(name string) (*confined.Mount, string) {
	for i := range s.mounts {
		if rest, ok := strings.CutPrefix(name, s.mounts[i].Path); ok && (rest == "" || rest[0] == '/') {
			return &s.mounts[i], rest
		}
	}
	return nil, ""
}

// Quiet reports whether it is certain, without a scan, that there is nothing to send.
func (s *Side) Quiet() bool {
	if !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	if s.files == nil {
		return false
	}
	s.watcher.take(&s.news)
	return s.news.empty()
}

// Close waits for the transfer under way, and makes later ones fail.
func (s *Side) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files != nil {
		s.files.Close()
		s.watcher.close()
		s.news.whole = allRoots
	}
}
