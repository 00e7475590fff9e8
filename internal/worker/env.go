package worker

import (
	"os"
	"runtime"
)

// maxSocketRoot leaves room, in the 104 bytes that every system allows a socket's path, for the two names that
// go-plugin adds.
const maxSocketRoot = 104 - len("/plugin-dir4294967295/plugin4294967295") - 1

// baseEnv is all that a plugin gets unless its config adds more.
func baseEnv(home string) []string {
	if runtime.GOOS == "windows" {
		root := os.Getenv("SystemRoot")
		return []string{"SystemRoot=" + root, "PATH=" + root + `\System32`, "HOME=" + home, "USERPROFILE=" + home, "TEMP=" + home}
	}
	return []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + home, "TMPDIR=" + home}
}
