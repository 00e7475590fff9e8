//go:build !unix

package docker

import (
	"io/fs"
	"time"
)

// ownerOf makes one up, since files have no numeric owner on this system.
func ownerOf(fs.FileInfo) (uid, gid int) { return 1000, 1000 }

// changeTime can't be told on this system, so everything counts as changed.
func changeTime(string) time.Time { return time.Now() }
