//go:build !unix

package datadir

import "io/fs"

func checkOwner(string, fs.FileInfo) error { return nil }
