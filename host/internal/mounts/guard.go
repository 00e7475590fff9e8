package mounts

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Guard knows the host paths that a guest must not change or see, should an adopted directory hold them.
type Guard struct {
	mu      sync.Mutex
	pending []guarded
	paths   []guarded
	indexes map[string]scannedIndex
}

type guarded struct {
	name   string
	hidden bool
	// withFolder is set for a script, which may import what lies beside it.
	withFolder bool
	// inPlace is set for a mount's source, which need only stay where it is. Guests may use it as a mount's root.
	inPlace bool

	// real has no link in it, and links are those that were passed on the way there.
	real  string
	links []string
}

// ReadOnly guards files or folders from change.
func (g *Guard) ReadOnly(paths ...string) { g.add(guarded{}, paths) }

// Scripts guards files from change, with the folders that they are in.
func (g *Guard) Scripts(paths ...string) { g.add(guarded{withFolder: true}, paths) }

// Sources guards the folders that the operator mounts from being swapped for a link through some other mount.
func (g *Guard) Sources(paths ...string) { g.add(guarded{inPlace: true}, paths) }

// Hide guards files or folders from sight.
func (g *Guard) Hide(paths ...string) { g.add(guarded{hidden: true}, paths) }

func (g *Guard) add(how guarded, paths []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, name := range paths {
		how.name, _ = filepath.Abs(name)
		g.pending = append(g.pending, how)
	}
}

// resolved follows each path once, when an adopted directory first makes it matter.
func (g *Guard) resolved() []guarded {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.pending {
		g.paths = append(g.paths, p.follow())
	}
	g.pending = nil
	return g.paths
}

func (p guarded) follow() guarded {
	const maxLinks = 40
	root := filepath.VolumeName(p.name) + string(filepath.Separator)
	p.real = root
	for rest := p.name[len(root):]; rest != ""; {
		var element string
		element, rest, _ = strings.Cut(rest, string(filepath.Separator))
		next := filepath.Join(p.real, element)
		target, err := os.Readlink(next)
		if err != nil || len(p.links) == maxLinks {
			p.real = next
			continue
		}
		p.links = append(p.links, next)
		if filepath.IsAbs(target) {
			p.real = root
		}
		rest = target + string(filepath.Separator) + rest
	}
	return p
}

// protect fills in the read-only and hidden paths of an adopted directory's mount.
func (g *Guard) protect(m *confined.Mount, git bool) error {
	paths := g.resolved()
	if git && m.Writable {
		repository, err := g.repositoryPaths(m.Source)
		if err != nil {
			return err
		}
		paths = slices.Concat(paths, repository)
	}
	for _, p := range paths {
		if err := p.apply(m); err != nil {
			return err
		}
	}
	m.Hidden = outermost(m.Hidden, nil)
	m.ReadOnly = outermost(m.ReadOnly, m.Hidden)
	return nil
}

func (p guarded) apply(m *confined.Mount) error {
	if _, inHiding := datadir.Below(p.real, m.Source); inHiding && p.hidden {
		return fmt.Errorf("guests must not see %s", p.real)
	}
	rel, inside := datadir.Below(m.Source, p.real)
	if inside {
		info, err := os.Lstat(p.real)
		switch {
		case err != nil:
		case p.hidden:
			m.Hidden = append(m.Hidden, rel)
		case !m.Writable || p.inPlace && rel == ".":
		case rel == ".":
			return fmt.Errorf("guests could change %s, which the host or a plugin relies on", p.name)
		case p.withFolder && info.Mode()&fs.ModeDir == 0 && path.Dir(rel) != ".":
			m.ReadOnly = append(m.ReadOnly, path.Dir(rel))
		default:
			m.ReadOnly = append(m.ReadOnly, rel)
		}
	}
	// A mount can't hold a link in place, but it can hold the folder that the link is in.
	for _, link := range p.links {
		switch rel, inside := datadir.Below(m.Source, filepath.Dir(link)); {
		case !inside || !m.Writable:
		case rel == ".":
			return fmt.Errorf("a guest could redirect the link %s, which leads to %s; use the real path in its place", link, p.real)
		default:
			m.ReadOnly = append(m.ReadOnly, rel)
		}
	}
	return nil
}

// outermost sorts the paths, and drops those that lie in another of them or in one of covered.
func outermost(paths, covered []string) (kept []string) {
	slices.Sort(paths)
	for _, p := range paths {
		holds := func(dir string) bool { return config.Within(p, dir) }
		if !slices.ContainsFunc(kept, holds) && !slices.ContainsFunc(covered, holds) {
			kept = append(kept, p)
		}
	}
	return kept
}
