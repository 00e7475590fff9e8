// Package native makes sandboxes from Linux namespaces, with no other program and no privilege. The agent is this
// same executable, started again in the namespaces, where it builds the root file system and then gives up the power
// to change it.
package native

import "github.com/bulkhead-run/bulkhead/sdk"

// Options set up the driver.
type Options struct {
	// Toolchains are host folders to show besides the system's.
	Toolchains []string
	// DataDir must not show through any of them.
	DataDir string
	// Programs are those of which guests need one, in Path or the usual folders.
	Programs, Path []string
	Owner          sdk.Owner
	// Cells makes the agents give each exec a new sandbox inside their own.
	Cells bool
}
