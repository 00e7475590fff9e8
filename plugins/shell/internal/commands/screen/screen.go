// Package screen holds what commands assume of a terminal, which their output never is.
package screen

import (
	"cmp"
	"strconv"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

// Width returns how many columns a listing may fill.
func Width(call *command.Call) int {
	if width, err := strconv.Atoi(call.Getenv("COLUMNS")); err == nil && width >= 0 {
		return width
	}
	return 80
}

// Colour returns the action of a --color flag, for which no value means the one given.
func Colour(call *command.Call, on *bool, absent string) func(when string) error {
	return func(when string) error {
		when, err := call.Choose("--color", cmp.Or(when, absent),
			"always", "yes", "force", "never", "no", "none", "auto", "tty", "if-tty")
		*on = when == "always" || when == "yes" || when == "force"
		return err
	}
}
