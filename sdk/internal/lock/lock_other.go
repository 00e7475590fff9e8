//go:build !linux

package lock

// Available names the walls that Apply puts up: none on this system.
func Available() []string { return nil }

// Apply does nothing on this system, as Available says.
func Apply(Paths) error { return nil }
