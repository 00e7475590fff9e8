//go:build !linux

package snapshot

import "os"

func startWriteback(*os.File) {}
