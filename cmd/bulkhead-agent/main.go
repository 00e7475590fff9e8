// Command bulkhead-agent is the first process of a sandbox that a plugin drives from outside, such as a Docker
// container. It is static, so it runs in any image.
//
//	bulkhead-agent          serves the plugin on its standard streams
//	bulkhead-agent gvisor   serves it through the relay
//	bulkhead-agent relay    is that relay, started in the same sandbox as another user
//	bulkhead-agent pod [own-user] [loopback-only]   serves it through the relay, in a Kubernetes pod
//	bulkhead-agent anchor   keeps the relay's container alive for as long as the agent
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/agent"
)

func main() {
	if err := run(strings.Join(os.Args[1:], " ")); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead-agent:", err)
		os.Exit(1)
	}
}

func run(mode string) error {
	if words := strings.Fields(mode); len(words) > 0 && words[0] == "pod" {
		return agent.Run(agent.Options{Pod: &agent.Pod{
			OwnUser: slices.Contains(words, "own-user"), LoopbackOnly: slices.Contains(words, "loopback-only"),
		}})
	}
	switch mode {
	case "anchor":
		return agent.Anchor()
	case "", "gvisor":
		return agent.Run(agent.Options{GVisor: mode == "gvisor"})
	case "relay":
		return agent.Relay()
	default:
		return errors.New("a plugin starts this program inside a sandbox; there is no need to run it by hand")
	}
}
