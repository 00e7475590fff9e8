package timefmt

import (
	"strings"
	"time"
	_ "time/tzdata" // A locked worker can't read the system's zones.
)

// Zone returns the zone that a value of TZ stands for: a name such as "Europe/Paris", or a rule of POSIX's such as "EST5"
// or "CET-1CEST,M3.5.0,M10.5.0/3". Anything else is UTC, as for the C library. The host's own zone is never used.
func Zone(name string) *time.Location {
	name = strings.TrimPrefix(name, ":")
	if name == "" || name == "Local" || strings.Contains(name, "localtime") {
		return time.UTC
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		zone, err = time.LoadLocationFromTZData(name, zoneFile(name))
	}
	if err != nil {
		return time.UTC
	}
	return zone
}

// zoneFile wraps a rule in the smallest file of RFC 8536, since package time reads rules from nowhere else.
func zoneFile(rule string) []byte {
	// The header ends with counts of one kind of local time and four bytes of names. That kind is UTC.
	block := "TZif2" + strings.Repeat("\x00", 31) + "\x00\x00\x00\x01\x00\x00\x00\x04" + "\x00\x00\x00\x00\x00\x00UTC\x00"
	return []byte(block + block + "\n" + rule + "\n")
}
