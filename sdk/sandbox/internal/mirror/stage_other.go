//go:build !unix

package mirror

import "io/fs"

// No mount can be opened here, so these are never reached.

func canRename(_, _ string) bool    { return false }
func copyOwner(string, fs.FileInfo) {}
