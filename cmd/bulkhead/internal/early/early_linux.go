package early

import (
	"syscall"

	"github.com/bulkhead-run/bulkhead/internal/headstart/fork"
)

// The arguments are not parsed yet. A wrong guess only costs a process that is never used.
func init() {
	server, _ := syscall.Getenv("BULKHEAD_SERVER")
	if args := firstArguments(); args["exec"] && !args["--server"] && server == "" {
		fork.Begin()
	}
}

func firstArguments() map[string]bool {
	fd, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd) //nolint:errcheck // It was only read.
	var text [1024]byte
	n, _ := syscall.Read(fd, text[:])
	args, start := map[string]bool{}, 0
	for i := range n {
		if text[i] == 0 {
			args[string(text[start:i])], start = true, i+1
		}
	}
	return args
}
