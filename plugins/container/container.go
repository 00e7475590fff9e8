// Package container is the backend that runs guests in a real Linux userland: this machine's own, inside namespaces, or
// an image's, under Docker.
package container

import (
	"context"
	"fmt"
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
	descriptor sdk.Descriptor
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
			Driver: d, Language: config.Language, Lifecycle: config.Lifecycle, Path: path,
			QuickStop: config.Driver == driverNative,
		}),
		HealthChecker: d,
		descriptor:    describe(config, d, setup.Access),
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
	})
}

func (b *backend) Describe() sdk.Descriptor { return b.descriptor }

func describe(config Config, d driver, access sdk.Access) sdk.Descriptor {
	held := sdk.Sampled
	if d.HasCgroups() {
		held = sdk.Hard
	}
	userland, labels := "this machine's Linux userland", map[string]string{"driver": config.Driver}
	hostPaths := config.Toolchains
	if config.Driver == driverDocker {
		userland = "the image " + config.Image
		labels["image"], labels["runtime"] = config.Image, config.Runtime
		hostPaths = append(slices.Clip(hostPaths), config.Agent)
	}
	labels["language"], labels["lifecycle"] = string(config.Language), string(config.Lifecycle)
	return sdk.Descriptor{
		Type:        "container",
		Description: fmt.Sprintf("Real %s and native programs, in %s", config.Language.Programs()[0], userland),
		SourceKind:  config.Language.SourceKind(),
		Callable:    config.Language.Callable(),
		Capabilities: sdk.Capabilities{
			Execution: sdk.Execution{Streaming: new(true), Cancellable: new(true), Resumable: new(true)},
			Security: sdk.Security{
				Access: access, Filesystem: new(true), Network: new(false), Native: new(true), Confinement: d.Confinement(),
			},
			Labels: labels,
		},
		Supervises: true,
		Limits: map[sdk.Limit]sdk.Enforcement{
			sdk.LimitCPU: sdk.Sampled, sdk.LimitDisk: sdk.Sampled, sdk.LimitMemory: held, sdk.LimitProcesses: held,
		},
		HostPaths: hostPaths,
	}
}
