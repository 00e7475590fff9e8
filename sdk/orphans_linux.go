package sdk

import "golang.org/x/sys/unix"

// adoptOrphans keeps a daemon in this worker's process tree, where the host counts and kills it.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
