// Package identity holds who and where a guest is told that it is. All of it is made up.
package identity

import "strconv"

// The guest's user and group, which share a name and a number, and its machine.
const (
	User = "guest"
	ID   = 1000
	Host = "bulkhead"
)

// Is reports whether a name or number is that of the guest's user and group.
func Is(name string) bool { return name == User || name == strconv.Itoa(ID) }
