//go:build !unix

package mounts

import "io/fs"

func inode(fs.FileInfo) uint64 { return 0 }
