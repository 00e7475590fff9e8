//go:build !linux

package agent

import "errors"

var errNotLinux = errors.New("the agent runs inside a Linux sandbox: build it with GOOS=linux")

// Options are ignored on this system.
type Options struct {
	GVisor bool
	Pod    *Pod
}

// Run fails on this system.
func Run(Options) error { return errNotLinux }

// Anchor fails on this system.
func Anchor() error { return errNotLinux }

// Relay fails on this system.
func Relay() error { return errNotLinux }

// Tool fails on this system.
func Tool([]string) (int, error) { return 0, errNotLinux }
