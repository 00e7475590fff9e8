package timefmt

import (
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A locked worker can't read the system's zones.
)

// Zone returns the zone that a value of TZ names: one such as "Europe/Paris", or an offset such as "EST5" or
// "UTC+02:30". Anything else is UTC, as for the C library. The host's own zone is never used.
func Zone(name string) *time.Location {
	name = strings.TrimPrefix(name, ":")
	if name == "" || name == "Local" || strings.Contains(name, "localtime") {
		return time.UTC
	}
	if zone, err := time.LoadLocation(name); err == nil {
		return zone
	}
	at := strings.IndexAny(name, "+-0123456789")
	if at < 3 {
		return time.UTC
	}
	offset, east := strings.CutPrefix(strings.TrimPrefix(name[at:], "+"), "-")
	seconds, unit := 0, 3600
	for field := range strings.SplitSeq(offset, ":") {
		n, _ := strconv.Atoi(field)
		seconds, unit = seconds+min(n, 59)*unit, unit/60
	}
	if !east {
		seconds = -seconds
	}
	return time.FixedZone(name[:at], seconds)
}
