//go:build !unix

package storage

import "os"

func changeStamp(*os.File) any { return nil }
