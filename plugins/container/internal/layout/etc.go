package layout

import (
	"fmt"

	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	// Hostname is every sandbox's.
	Hostname = "sandbox"
	// SharedMemory is the size of /dev/shm.
	SharedMemory = 256 << 20
)

// Etc returns the files of /etc that a driver makes up, by name, for a guest with these ids.
func Etc(uid, gid int) map[string]string {
	return map[string]string{
		"passwd": fmt.Sprintf("guest:x:%d:%d:guest:%s:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
			uid, gid, sdk.HomeDir),
		"group": fmt.Sprintf("guest:x:%d:\nnogroup:x:65534:\n", gid),
		"hosts": "127.0.0.1 localhost " + Hostname + "\n::1 localhost\n",
	}
}
