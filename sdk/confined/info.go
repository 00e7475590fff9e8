package confined

import (
	"io/fs"
	"time"
)

// Info describes a file. It implements [fs.FileInfo].
type Info struct {
	Device, Inode uint64
	Links         uint64
	// Blocks is the space in use, in units of 512 bytes.
	Blocks                 int64
	AccessTime, ChangeTime time.Time

	name    string
	size    int64
	mode    fs.FileMode
	modTime time.Time
}

// NewInfo describes something that is on no disk, such as a virtual device.
func NewInfo(name string, mode fs.FileMode) *Info {
	epoch := time.Unix(0, 0)
	return &Info{name: name, mode: mode, Links: 1, modTime: epoch, AccessTime: epoch, ChangeTime: epoch}
}

// Name returns the last element of the name that the file was asked for by.
func (i *Info) Name() string { return i.name }

// Size returns the length in bytes.
func (i *Info) Size() int64 { return i.size }

// Mode returns the type and permissions.
func (i *Info) Mode() fs.FileMode { return i.mode }

// ModTime returns when the content last changed.
func (i *Info) ModTime() time.Time { return i.modTime }

// IsDir reports whether the file is a directory.
func (i *Info) IsDir() bool { return i.mode.IsDir() }

// IsSymlink reports whether the file is a symbolic link.
func (i *Info) IsSymlink() bool { return i.mode&fs.ModeSymlink != 0 }

// Sys returns nil.
func (*Info) Sys() any { return nil }

// SameFile reports whether both describe one file on a disk.
func (i *Info) SameFile(other *Info) bool { return i.Inode != 0 && i.inode() == other.inode() }

func (i *Info) inode() inode { return inode{i.Device, i.Inode} }

// stored is the length less any holes.
func (i *Info) stored() int64 { return min(i.size, i.Blocks*512) }

// Entry is one name in a directory.
type Entry struct {
	Name string
	// Type holds the type bits of the mode. A link is not followed.
	Type fs.FileMode
}

// IsDir reports whether the entry is a directory.
func (e Entry) IsDir() bool { return e.Type.IsDir() }
