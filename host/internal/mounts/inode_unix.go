//go:build unix

package mounts

import (
	"io/fs"
	"syscall"
)

// inode tells a folder from one that has taken its place. A bound worker holds the old one open, so its number is not reused.
func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
