package tree

import (
	"context"
	"errors"
	"io/fs"
	"iter"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Pair is one name in a folder, as it was in a tree and as it is now. Either may be nil.
type Pair struct {
	Path string
	Was  *Node
	Now  *confined.Info
}

// BothFolders reports whether the name was a folder and still is.
func (p Pair) BothFolders() bool {
	return p.Was != nil && p.Now != nil && p.Was.Mode.IsDir() && p.Now.IsDir()
}

// SameMode reports whether the type and permissions are as they were.
func (p Pair) SameMode() bool {
	return p.Was != nil && p.Now != nil && p.Was.Mode == recorded(p.Now.Mode())
}

// ChangeKind is what happened to a path.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// Describe words a difference. A folder's path ends in a slash.
func (p Pair) Describe() (path string, kind ChangeKind) {
	if path = p.Path; p.Was != nil && p.Was.Mode.IsDir() || p.Now != nil && p.Now.IsDir() {
		path += "/"
	}
	switch {
	case p.Was == nil:
		return path, Added
	case p.Now == nil:
		return path, Deleted
	default:
		return path, Modified
	}
}

// Pairs matches a folder's entries with a node's children, by name.
func (v *View) Pairs(dir string, was []*Node, now []*confined.Info) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for len(was)+len(now) > 0 {
			var pair Pair
			if len(now) == 0 || len(was) > 0 && was[0].Name <= now[0].Name() {
				pair.Path, pair.Was, was = Join(dir, was[0].Name), was[0], was[1:]
			}
			if len(now) > 0 && (pair.Was == nil || pair.Was.Name == now[0].Name()) {
				pair.Path, pair.Now, now = Join(dir, now[0].Name()), now[0], now[1:]
			}
			if pair.Was != nil && v.Skips(pair.Path, pair.Was.Mode.IsDir()) {
				pair.Was = nil
			}
			if (pair.Was != nil || pair.Now != nil) && !yield(pair) {
				return
			}
		}
	}
}

// Unchanged compares a pair that is not two folders. It reads a file only if nothing else tells.
func (s *Scanner) Unchanged(ctx context.Context, p Pair) (bool, error) {
	if !p.SameMode() {
		return false, nil
	}
	var same bool
	var err error
	switch kindOf(p.Was.Mode) {
	case kindLink:
		var target string
		target, err = s.Files.Readlink(p.Path)
		same = target == p.Was.Target
	case kindFile:
		if p.Was.Size == p.Now.Size() {
			var hash Hash
			hash, _, err = s.hash(ctx, p.Path, p.Now)
			same = hash == p.Was.Hash
		}
	default:
		same = true
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return same, err
}

// Compare calls visit for each difference from the tree, in the order of the paths. A folder is a difference of its own
// only if its permissions changed, or if it came or went with nothing in it that can be listed. A name that was a
// folder and is not, or the reverse, comes twice.
func (s *Scanner) Compare(ctx context.Context, was *Node, visit func(Pair) error) error {
	now, err := s.List(".")
	if err != nil {
		return err
	}
	return s.compareDir(ctx, ".", was.Children, now, visit)
}

func (s *Scanner) compareDir(ctx context.Context, dir string, was []*Node, now []*confined.Info, visit func(Pair) error) error {
	for pair := range s.Pairs(dir, was, now) {
		if err := s.compare(ctx, pair, visit); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *Scanner) compare(ctx context.Context, p Pair, visit func(Pair) error) error {
	wasDir, isDir := p.Was != nil && p.Was.Mode.IsDir(), p.Now != nil && p.Now.IsDir()
	switch {
	case !wasDir && !isDir:
		if same, err := s.Unchanged(ctx, p); same || err != nil {
			return err
		}
		return visit(p)
	case wasDir != isDir && p.Was != nil && p.Now != nil:
		if err := s.compare(ctx, Pair{Path: p.Path, Was: p.Was}, visit); err != nil {
			return err
		}
		return s.compare(ctx, Pair{Path: p.Path, Now: p.Now}, visit)
	}

	var was []*Node
	var now []*confined.Info
	if wasDir {
		was = p.Was.Children
	}
	if isDir {
		defer s.Files.OpenUp(p.Path, p.Now, 0o500)()
		var err error
		if now, err = s.List(p.Path); err != nil && wasDir && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if p.BothFolders() && !p.SameMode() || !p.BothFolders() && len(was)+len(now) == 0 {
		if err := visit(p); err != nil {
			return err
		}
	}
	return s.compareDir(ctx, p.Path, was, now, visit)
}
