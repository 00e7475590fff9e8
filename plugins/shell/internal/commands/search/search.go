// Package search holds the commands that look for text and for files, and xargs, which acts on what they find.
package search

import "github.com/bulkhead-run/bulkhead/plugins/shell/command"

// Commands returns the family.
func Commands() []command.Command {
	return []command.Command{
		find, grep("grep", "print the lines that match a pattern"), grep("egrep", "the same as grep -E"),
		grep("fgrep", "the same as grep -F"), rg, xargs,
	}
}
