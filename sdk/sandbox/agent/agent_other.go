//go:build !linux

package agent

import "errors"

// Options has nothing to set on this system.
type Options struct{}

// Run fails on this system.
func Run(Options) error {
	return errors.New("the agent runs inside a Linux sandbox: build it with GOOS=linux")
}
