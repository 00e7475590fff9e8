// Package lock confines the calling process with what the kernel offers: Landlock for files, seccomp for the rest.
package lock

// Paths are the host paths that stay within reach.
type Paths struct {
	Read, Write []string
}
