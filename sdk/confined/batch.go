package confined

import (
	"path"
	"strings"
)

// LstatEntries describes entries of a directory with one system call each, where Lstat takes three. It leaves nil for
// any that it can't describe that way, which Lstat will then describe or explain.
func (f *FS) LstatEntries(dir string, entries []Entry) []*Info {
	infos := make([]*Info, len(entries))
	_ = f.do(dir, followLast, func(p place) error { // A failure leaves them all to Lstat.
		if p.mount == nil || p.hidden() {
			return nil
		}
		fd, err := openDirAt(p)
		if err != nil {
			return err
		}
		defer closeFD(fd)
		for i, entry := range entries {
			if entry.Name == "" || entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/") {
				continue
			}
			if child := f.locate(path.Join(p.path, entry.Name)); child.mount == p.mount && !child.hidden() {
				if infos[i], err = lstatIn(fd, entry.Name); err == nil {
					infos[i].name = entry.Name
				}
			}
		}
		return nil
	})
	return infos
}
