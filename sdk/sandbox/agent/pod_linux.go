package agent

import (
	"bytes"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// anchorAddress is where the agent listens and never accepts. A connection to it lasts exactly as long as the agent.
const anchorAddress = "@bulkhead-anchor"

// enterPod returns the stream.
func enterPod() (io.ReadWriteCloser, error) {
	// The kubelet names the API server's service whatever the pod asks, and a shell has started the agent.
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "KUBERNETES_") || name == "SHLVL" || name == "_" {
			_ = os.Unsetenv(name)
		}
	}
	if _, err := listenAt(anchorAddress); err != nil {
		return nil, err
	}
	return acceptRelay(false)
}

// Anchor returns when the agent in the pod's other container has ended, so that the pod ends with it.
func Anchor() error {
	agent, err := reachAgent(anchorAddress)
	if err == nil {
		_, _ = agent.Read(make([]byte, 1))
	}
	return err
}

// oomCounter counts the processes that the kernel has killed because the whole container was at its memory limit.
// It is nil where there is none to read.
type oomCounter struct{ file *os.File }

func openOOMCounter(options Options) *oomCounter {
	for _, name := range []string{"/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"} {
		if options.Pod == nil {
			break
		}
		if file, err := os.Open(name); err == nil {
			return &oomCounter{file}
		}
	}
	return nil
}

func (c *oomCounter) kills() int64 {
	if c == nil {
		return 0
	}
	var buf [256]byte
	n, _ := unix.Pread(int(c.file.Fd()), buf[:], 0)
	_, rest, _ := bytes.Cut(buf[:max(n, 0)], []byte("\noom_kill "))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	count, _ := strconv.ParseInt(string(line), 10, 64)
	return count
}
