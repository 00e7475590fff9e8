package datadir

import "errors"

// SyncDisk is not to be had on Windows, nor is the confined file system that its callers write through.
func SyncDisk(string) error { return errors.ErrUnsupported }
