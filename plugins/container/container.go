// Package container is the backend that runs guests in a real Linux userland: this machine's own, inside namespaces, or
// an image's, under Docker.
package container

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/docker"
	"github.com/bulkhead-run/bulkhead/plugins/container/internal/native"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// Main must be called at the top of main by a program that serves this plugin. It returns at once, unless the native
// driver started this process as a sandbox's agent.
func Main() { native.Main() }

// driver is a way to make sandboxes.
type driver interface {
	sandbox.Driver
	sdk.HealthChecker
	// Confinement names the walls around guests.
	Confinement() []string
	// HasCgroups reports whether the kernel holds each exec's memory and processes.
	HasCgroups() bool
}

type backend struct {
	*sandbox.Supervisor
	sdk.HealthChecker
}

// Open checks the config, and starts nothing.
func Open(_ context.Context, config Config, setup sdk.Setup) (sdk.Backend, error) {
	if mistakes := config.resolve(setup.ConfigDir); len(mistakes) > 0 {
		return nil, mistakes
	}
	path := config.path()
	d := newDriver(config, path, setup.Owner)
	return &backend{
		Supervisor: sandbox.NewSupervisor(sandbox.Options{
			Config: config.Config, Setup: setup, Driver: d, Traits: traits(config, d), Path: path,
			Cells: config.cells(),
		}),
		HealthChecker: d,
	}, nil
}

func newDriver(config Config, path []string, owner sdk.Owner) driver {
	var dataDir string
	if owner.LocksDir != "" {
		dataDir = filepath.Dir(owner.LocksDir)
	}
	if config.Driver == driverDocker {
		return docker.New(docker.Options{
			Image: config.Image, Runtime: config.Runtime, Pull: config.Pull, User: config.User, CPUs: config.CPUs,
			Agent: config.Agent, Toolchains: config.Toolchains, DataDir: dataDir, Owner: owner,
		})
	}
	return native.New(native.Options{
		Toolchains: config.Toolchains, DataDir: dataDir, Programs: config.Language.Programs(), Path: path, Owner: owner,
		Cells: config.cells(),
	})
}

func traits(config Config, d driver) sandbox.Traits {
	t := sandbox.Traits{
		Type: "container", Userland: "this machine's Linux userland", Labels: map[string]string{"driver": config.Driver},
		Confinement: d.Confinement(), Cgroups: d.HasCgroups(), HostPaths: config.Toolchains,
	}
	if config.Driver == driverDocker {
		t.Userland = "the image " + config.Image
		t.Labels["image"], t.Labels["runtime"] = config.Image, config.Runtime
		t.HostPaths = append(slices.Clip(t.HostPaths), config.Agent)
	}
	return t
}
