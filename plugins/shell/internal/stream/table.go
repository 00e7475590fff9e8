package stream

import "slices"

// MaxDescriptor is one more than the highest descriptor that can be open.
const MaxDescriptor = 1024

// Table maps descriptors to files, and holds a share of each. It is short, so it is searched.
type Table []entry

type entry struct {
	fd   int
	file *File
}

// NewTable takes over the three standard streams.
func NewTable(stdin, stdout, stderr *File) Table { return Table{{0, stdin}, {1, stdout}, {2, stderr}} }

// Get returns the file of a descriptor, or nil.
func (t Table) Get(fd int) *File {
	for _, e := range t {
		if e.fd == fd {
			return e.file
		}
	}
	return nil
}

// At is Get, but for a descriptor that is not open returns a file on which everything fails.
func (t Table) At(fd int) *File {
	if file := t.Get(fd); file != nil {
		return file
	}
	return newFile(closed{})
}

// Swap takes over file, or closes the descriptor if it is nil, and hands back the file that was there.
func (t *Table) Swap(fd int, file *File) (old *File) {
	i := slices.IndexFunc(*t, func(e entry) bool { return e.fd == fd })
	switch {
	case i >= 0 && file != nil:
		old, (*t)[i].file = (*t)[i].file, file
	case i >= 0:
		old = (*t)[i].file
		*t = slices.Delete(*t, i, i+1)
	case file != nil:
		*t = append(*t, entry{fd, file})
	}
	return old
}

// Set is Swap that releases the old file.
func (t *Table) Set(fd int, file *File) { t.Swap(fd, file).Release() }

// Free returns the first descriptor that is not open, going from start by step, or -1.
func (t Table) Free(start, step int) int {
	for fd := start; fd > 2 && fd < MaxDescriptor; fd += step {
		if t.Get(fd) == nil {
			return fd
		}
	}
	return -1
}

// Clone returns a table of the same files.
func (t Table) Clone() Table {
	for _, e := range t {
		e.file.Share()
	}
	return slices.Clone(t)
}

// Close releases every file.
func (t *Table) Close() {
	for _, e := range *t {
		e.file.Release()
	}
	*t = nil
}
