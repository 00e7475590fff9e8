// Command bulkhead-agent is the first process of a sandbox that a plugin drives from outside, such as a Docker
// container. It is static, so it runs in any image.
package main

import (
	"fmt"
	"os"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/agent"
)

func main() {
	if err := agent.Run(agent.Options{}); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead-agent:", err)
		os.Exit(1)
	}
}
