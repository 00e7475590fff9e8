// Package early gives the worker of bulkhead exec a head start. It is a package of its own because main is initialised
// last.
package early

import (
	"os"
	"slices"

	"github.com/bulkhead-run/bulkhead/internal/headstart"
)

// The arguments are not parsed yet. A wrong guess only costs a process that is never used.
func init() {
	remote := os.Getenv("BULKHEAD_SERVER") != "" || slices.Contains(os.Args, "--server")
	if slices.Contains(os.Args, "exec") && !remote {
		headstart.Begin()
	}
}
