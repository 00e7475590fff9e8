package datadir

import "syscall"

// SyncDisk asks for all that was written to be put on the disk.
func SyncDisk(string) error { return syscall.Sync() }
