// Package fork is the half of a head start that runs first. It imports only syscall, so that Go initialises it before os and
// all that needs that.
package fork

const (
	// Command is the executable that is started.
	Command = "/proc/self/exe"
	// Title marks the copy, which has no environment.
	Title = "bulkhead-worker"
)

// Copy is a child that nobody has waited for.
type Copy struct {
	PID int
	// Streams are this process's ends of its standard input, output and error.
	Streams [3]int
}

// Started is set by Begin, and is nil if that was not called or failed.
var Started *Copy
