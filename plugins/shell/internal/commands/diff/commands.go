// Package diff holds the commands that compare files, and patch, which applies what they find.
package diff

import "github.com/bulkhead-run/bulkhead/plugins/shell/command"

// Commands returns the family.
func Commands() []command.Command { return []command.Command{cmpCommand, diff, patch} }

// The statuses of all three: the files differ or a hunk failed, and anything worse.
const (
	statusDifferent command.Exit = 1
	statusTrouble   command.Exit = 2
)
