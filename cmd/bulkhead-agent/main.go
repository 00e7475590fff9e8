// Command bulkhead-agent is the first process of a sandbox that a plugin drives from outside, such as a Docker
// container. It is static, so it runs in any image.
//
//	bulkhead-agent               serves the plugin on its standard streams
//	bulkhead-agent gvisor        serves it through the relay
//	bulkhead-agent relay         is that relay, started in the same sandbox as another user
//	bulkhead-agent pod [own-user] [loopback-only]
//	                             serves it through the relay, in a Kubernetes pod
//	bulkhead-agent anchor        keeps the relay's container alive for as long as the agent
//	bulkhead-agent install DIR   copies itself and the guests' kit to a folder that will be mounted at /.bulkhead
//
// Under the name tool, it is the command with which guests call the host's tools.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/agent"
)

func main() {
	if filepath.Base(os.Args[0]) == "tool" {
		status, err := agent.Tool(os.Args[1:])
		if err != nil {
			fmt.Fprintln(os.Stderr, "tool:", err)
			status = 1
		}
		os.Exit(status)
	}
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
	if dir, ok := strings.CutPrefix(mode, "install "); ok {
		return install(dir)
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
