// Package dates shows the times of files.
package dates

import (
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

// Full is the layout of a time to the nanosecond, with its zone.
const Full = "2006-01-02 15:04:05.000000000 -0700"

// Zone returns the zone that the command's TZ names.
func Zone(system command.System) *time.Location {
	name, _ := system.LookupEnv("TZ")
	return timefmt.Zone(name)
}

// Listing writes a time as ls -l does: with the hour if it is in the last six months, and otherwise with the year.
func Listing(when, now time.Time) string {
	const halfYear = 31556952 / 2 * time.Second
	if age := now.Sub(when); 0 <= age && age < halfYear {
		return when.Format("Jan _2 15:04")
	}
	return when.Format("Jan _2  2006")
}
