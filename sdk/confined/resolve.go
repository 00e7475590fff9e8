package confined

import (
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	maxPath  = 4095
	maxLinks = 40
	// maxRaces is how often an operation resolves again when a link appears on a path that had none.
	maxRaces = 4
)

// place is a path with no link, "." or ".." in it. The system calls refuse to follow links, so a place that has
// gained one since it was resolved gives ELOOP, and policy can be decided on its name alone.
type place struct {
	path  string
	mount *mount // Nil above the mounts.
	rel   string // From the mount's descriptor.
	// wantDir is set when the name ended in a slash.
	wantDir bool
}

func (f *FS) locate(clean string) place {
	for _, m := range f.mounts {
		if clean == m.Path {
			return place{path: clean, mount: m, rel: m.root}
		}
		if within(clean, m.Path) && m.root == "." {
			return place{path: clean, mount: m, rel: clean[len(m.Path)+1:]}
		}
	}
	return place{path: clean}
}

func (p place) hidden() bool { return p.mount != nil && withinAny(p.rel, p.mount.Hidden) }

func (p place) readOnly() bool {
	return p.mount == nil || !p.mount.Writable || withinAny(p.rel, p.mount.ReadOnly) || p.hidden()
}

// pinned reports whether moving or removing p would take a mount or a protected path with it.
func (f *FS) pinned(p place) bool {
	if p.mount == nil || f.holdsMount(p.path) {
		return true
	}
	below := func(sub string) bool { return withinFold(sub, p.rel) }
	return slices.ContainsFunc(p.mount.ReadOnly, below) || slices.ContainsFunc(p.mount.Hidden, below)
}

func (f *FS) holdsMount(dir string) bool {
	return dir == "/" || slices.ContainsFunc(f.mounts, func(m *mount) bool { return within(m.Path, dir) })
}

// follow says what to do with a link at the end of a name.
type follow bool

const (
	followLast follow = true
	keepLast   follow = false
)

// do runs op on the place that name leads to. Most names hold no link, so it first takes the name as it stands, and
// walks it only when op meets a link or is refused by a policy that a link might have led away from.
func (f *FS) do(name string, last follow, op func(place) error) error {
	if err := f.session.enter(); err != nil {
		return err
	}
	defer f.session.leave()
	return f.resolveAnd(name, last, op)
}

func (f *FS) resolveAnd(name string, last follow, op func(place) error) error {
	abs, err := f.checkedAbs(name)
	if err != nil {
		return err
	}
	if !strings.Contains(abs, "/..") && !strings.HasSuffix(abs, "/") && !strings.HasSuffix(abs, "/.") {
		if p := f.locate(path.Clean(abs)); p.mount != nil && !p.hidden() {
			if err := op(p); err != syscall.ELOOP && err != syscall.EROFS {
				return err
			}
		}
	}
	for range maxRaces {
		p, err := f.walk(abs, last)
		if err != nil {
			return err
		}
		if err := op(p); err != syscall.ELOOP {
			return err
		}
	}
	return syscall.ELOOP
}

func (f *FS) checkedAbs(name string) (string, error) {
	switch {
	case name == "":
		return "", syscall.ENOENT
	case len(name) > maxPath:
		return "", syscall.ENAMETOOLONG
	case strings.IndexByte(name, 0) >= 0:
		return "", syscall.EINVAL
	}
	return f.Abs(name), nil
}

// walk resolves an absolute name one element at a time. Its last element need not exist.
func (f *FS) walk(rest string, last follow) (place, error) {
	at, links, wantDir := "/", 0, false
	for {
		rest = strings.TrimLeft(rest, "/")
		if rest == "" {
			p := f.locate(at)
			p.wantDir = wantDir
			return p, nil
		}
		element, _, _ := strings.Cut(rest, "/")
		rest = rest[len(element):]
		if element == "." || element == ".." {
			at = path.Join(at, element)
			continue
		}
		next := f.locate(path.Join(at, element))
		final := strings.Trim(rest, "/") == ""
		wantDir = final && rest != ""

		info, err := f.lstatAt(next)
		switch {
		case err == syscall.ENOENT && final:
		case err != nil:
			return place{}, err
		case info.IsSymlink() && (!final || last == followLast):
			if links++; links > maxLinks {
				return place{}, syscall.ELOOP
			}
			target, err := readlinkAt(next)
			if err != nil {
				return place{}, err
			}
			if path.IsAbs(target) {
				at = "/"
			}
			rest = target + rest
			continue
		case rest != "" && !info.IsDir():
			return place{}, syscall.ENOTDIR
		}
		at = next.path
	}
}

// Realpath returns the name with every link, "." and ".." resolved. All but its last element must exist.
func (f *FS) Realpath(name string) (string, error) {
	var p place
	err := f.session.during(func() error {
		abs, err := f.checkedAbs(name)
		if err == nil {
			p, err = f.walk(abs, followLast)
		}
		return err
	})
	return p.path, pathError("realpath", name, err)
}

// endsInDot reports whether the last element of name is "." or "..", which can't be removed or renamed.
func endsInDot(name string) bool {
	base := path.Base(name)
	return name != "" && (base == "." || base == "..")
}
