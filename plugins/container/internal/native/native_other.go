//go:build !linux

package native

import (
	"context"
	"errors"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// Main does nothing on this system.
func Main() {}

// Driver only explains that it can't work on this system.
type Driver struct{}

// New returns the driver.
func New(Options) *Driver { return &Driver{} }

// Confinement names no wall.
func (*Driver) Confinement() []string { return nil }

// HasCgroups is false.
func (*Driver) HasCgroups() bool { return false }

// Health always finds a problem.
func (*Driver) Health(context.Context) *sdk.Problem {
	return &sdk.Problem{Cause: "the native driver needs Linux", Remedy: `set driver = "docker" in the backend's config`}
}

// Start always fails.
func (*Driver) Start(context.Context, sandbox.Spec) (*sandbox.Sandbox, error) {
	return nil, errors.ErrUnsupported
}
