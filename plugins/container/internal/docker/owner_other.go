//go:build !unix

package docker

import "io/fs"

// ownerOf makes one up, since files have no numeric owner on this system.
func ownerOf(fs.FileInfo) (uid, gid int) { return 1000, 1000 }
