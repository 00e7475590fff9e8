// Package dates reads the dates that commands take, and writes those of listings.
package dates

import (
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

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

// Parse reads @SECONDS or an ISO date, in the zone of now.
func Parse(text string, now time.Time) (time.Time, bool) {
	if seconds, err := strconv.ParseInt(strings.TrimPrefix(text, "@"), 10, 64); err == nil && text[0] == '@' {
		return time.Unix(seconds, 0), true
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", time.RFC3339} {
		if when, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return when, true
		}
	}
	return time.Time{}, false
}
