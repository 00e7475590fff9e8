package sandbox

import (
	"context"
	"slices"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// greetTimeout is how long an agent that has been started may take to answer.
const greetTimeout = time.Minute

// greet sets the agent up, and checks that it sees the mounts as it should.
func (in *instance) greet(ctx context.Context, options Options, binding *sdk.Binding) (wire.Welcome, error) {
	mounts := binding.Mounts
	if in.sandbox.Remote {
		mounts = remoteMounts(binding)
	}
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	welcome, err := in.client.greet(ctx, wire.Hello{
		Version: wire.Version, Commands: options.Language.commands(), Path: options.Path, MaxLandlock: options.MaxLandlock,
		Mounts: describeMounts(mounts, in.sandbox.Remote),
		Env: []string{
			"HOME=" + sdk.HomeDir, "USER=guest", "LOGNAME=guest", "LANG=C.UTF-8",
			"SHELL=/bin/sh",                // Or bash would look the user up at each start.
			"EMAIL=guest@bulkhead.invalid", // Git falls back on this for an address, and on the user's entry for a name.
		},
	})
	if err != nil {
		return welcome, in.explain(err)
	}
	if in.sandbox.Check != nil {
		for i, mount := range mounts {
			if err := in.sandbox.Check(mount, welcome.Mounts[i]); err != nil {
				return welcome, err
			}
		}
	}
	return welcome, nil
}

// describeMounts has each of the host's disks metered once. Under gVisor the agent can't tell which mounts share one,
// and each look is slow.
func describeMounts(mounts []confined.Mount, remote bool) (described []wire.Mount) {
	var devices []uint64
	for _, mount := range mounts {
		metered := mount.Writable
		if metered && !remote {
			if device, known := deviceOf(mount); known {
				metered, devices = !slices.Contains(devices, device), append(devices, device)
			}
		}
		described = append(described, wire.Mount{Path: mount.Path, Metered: metered})
	}
	return described
}

func deviceOf(mount confined.Mount) (device uint64, known bool) {
	files, err := confined.Open([]confined.Mount{{Path: mount.Path, Source: mount.Source}})
	if err != nil {
		return 0, false
	}
	defer files.Close()
	info, err := files.Stat(mount.Path)
	if err != nil {
		return 0, false
	}
	return info.Device, true
}
