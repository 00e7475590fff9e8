package sdk

import "golang.org/x/sys/unix"

func prepareProcess() {
	unix.Umask(0o022)
	// This keeps a daemon in the worker's process tree, where the host counts and kills it.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}
