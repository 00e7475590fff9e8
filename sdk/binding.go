package sdk

import (
	"fmt"
	"os"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/internal/lock"
)

// Binding is the one workspace that a worker serves.
type Binding struct {
	// Workspace is an id that no other workspace ever has.
	Workspace string
	Mounts    []confined.Mount
	// CacheDir is a host folder for this backend and workspace, which guests must never see. Other workers may
	// use it at the same time. It may not exist yet.
	CacheDir string

	hostPaths []string
}

// Confinement names the walls that [Binding.Lock] puts up on this machine, for [Security.Confinement].
func Confinement() []string {
	if debugSocket() != "" {
		return nil
	}
	return lock.Available()
}

// Lock confines this process for good, as a second wall behind an interpreter. Afterwards it can open only the
// mounts, the cache folder and the descriptor's host paths, and it can start no program and open no socket.
//
// The system's time zones, temp folder, /dev and /proc are out of reach too: import time/tzdata if guests need zones.
// Under a debugger Lock does nothing, since the process goes on to serve other workspaces.
func (b *Binding) Lock() error {
	if debugSocket() != "" {
		return nil
	}
	paths := lock.Paths{Read: b.hostPaths}
	for _, mount := range b.Mounts {
		if mount.Writable {
			paths.Write = append(paths.Write, mount.Source)
		} else {
			paths.Read = append(paths.Read, mount.Source)
		}
	}
	if b.CacheDir != "" {
		if err := os.MkdirAll(b.CacheDir, 0o700); err != nil {
			return fmt.Errorf("make the cache folder: %w", err)
		}
		paths.Write = append(paths.Write, b.CacheDir)
	}
	return lock.Apply(paths)
}
