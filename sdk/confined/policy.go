package confined

// ReadOnly reports whether the mounts forbid changing a path. The name is absolute and clean, and no link in it is
// followed.
func (f *FS) ReadOnly(name string) bool { return f.locate(name).readOnly() }

// Pinned reports whether such a path is or holds a mount or a protected path, and so can't be moved or removed.
func (f *FS) Pinned(name string) bool { return f.pinned(f.locate(name)) }
