// Command bulkhead-agent is the first process of a sandbox that a plugin drives from outside, such as a Docker
// container. It is static, so it runs in any image.
//
//	bulkhead-agent          serves the plugin on its standard streams
//	bulkhead-agent gvisor   serves it through the relay
//	bulkhead-agent relay    is that relay, started in the same sandbox as another user
package main

import (
	"errors"
	"fmt"
	"os"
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
	switch mode {
	case "", "gvisor":
		return agent.Run(agent.Options{GVisor: mode == "gvisor"})
	case "relay":
		return agent.Relay()
	default:
		return errors.New("a plugin starts this program inside a sandbox; there is no need to run it by hand")
	}
}
