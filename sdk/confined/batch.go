package confined

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// LstatEntries describes entries of a directory with one system call each, where Lstat takes three. It leaves nil for
// any that it can't describe that way, which Lstat will then describe or explain.
func (f *FS) LstatEntries(dir string, entries []Entry) []*Info {
	infos, all := make([]*Info, len(entries)), make([]Info, len(entries))
	_ = f.do(dir, followLast, func(p place) error { // A failure leaves them all to Lstat.
		if p.mount == nil || p.hidden() {
			return nil
		}
		fd, err := openDirAt(p)
		if err != nil {
			return err
		}
		defer closeFD(fd)
		// Most directories hold nothing but what is on the disk, and then no entry needs a look at the policy.
		plain := len(p.mount.Hidden) == 0 && !slices.ContainsFunc(f.mounts, func(m *mount) bool { return m != p.mount && within(m.Path, p.path) })
		for i, entry := range entries {
			if entry.Name == "" || entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/") {
				continue
			}
			if !plain {
				if child := f.locate(path.Join(p.path, entry.Name)); child.mount != p.mount || child.hidden() {
					continue
				}
			}
			if lstatIn(fd, entry.Name, &all[i]) == nil {
				infos[i] = &all[i]
			}
		}
		return nil
	})
	return infos
}

// ReadDirInfo is ReadDir and an Lstat of each entry. It leaves out what vanishes meanwhile.
func (f *FS) ReadDirInfo(dir string) ([]*Info, error) {
	entries, err := f.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	infos := f.LstatEntries(dir, entries)
	for i, info := range infos {
		if info == nil {
			if infos[i], err = f.Lstat(dir + "/" + entries[i].Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(infos, func(info *Info) bool { return info == nil }), nil
}
