package agent

import (
	"io"
	"os"
	"strings"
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
