// Package docker makes each sandbox a Docker container whose first process is the static agent. The agent's stream is
// the container's attached standard input and output, so an exec never calls the daemon.
package docker

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// The labels that say whose a container is.
const (
	labelInstallation = "run.bulkhead.installation"
	labelHost         = "run.bulkhead.host"
	labelWorkspace    = "run.bulkhead.workspace"
)

// The values of Options.Pull and Options.Runtime.
const (
	PullMissing = "missing"
	PullAlways  = "always"
	PullNever   = "never"

	Runc  = "runc"
	Runsc = "runsc"
)

// Options set up the driver.
type Options struct {
	Image, Runtime, Pull, User string
	CPUs                       float64
	// Agent is the host path of bulkhead-agent.
	Agent string
	// Toolchains are host folders to show read-only, and DataDir must not show through any of them.
	Toolchains []string
	DataDir    string
	Owner      sdk.Owner
}

// Driver starts sandboxes.
type Driver struct {
	options Options
	connect func() (*client.Client, error)
	pulled  atomic.Bool
}

// New starts nothing, and doesn't yet call the daemon that the environment names.
func New(options Options) *Driver {
	return &Driver{
		options: options,
		connect: sync.OnceValues(func() (*client.Client, error) { return client.New(client.FromEnv) }),
	}
}

// Confinement names the walls around guests.
func (d *Driver) Confinement() []string {
	if d.options.Runtime == Runsc {
		return []string{"docker", "gvisor", "seccomp"}
	}
	return []string{"docker", "seccomp"}
}

// HasCgroups is false: a container's cgroup holds the whole sandbox, and can't be divided from inside.
func (*Driver) HasCgroups() bool { return false }

// Health asks the daemon for all that a sandbox needs, and removes the containers of dead hosts.
func (d *Driver) Health(ctx context.Context) *sdk.Problem {
	daemon, err := d.connect()
	if err != nil {
		return &sdk.Problem{Cause: "can't set up the Docker client: " + err.Error(), Remedy: "correct the DOCKER_ variables"}
	}
	answer, err := daemon.Info(ctx, client.InfoOptions{})
	if err != nil {
		return &sdk.Problem{
			Cause:  "can't reach Docker: " + err.Error(),
			Remedy: "start the daemon and let this user use its socket, or set DOCKER_HOST to where it listens",
		}
	}
	d.reap(ctx, daemon)
	info := answer.Info
	if _, ok := info.Runtimes[d.options.Runtime]; !ok {
		return &sdk.Problem{
			Cause: fmt.Sprintf("Docker has no runtime %q, only %s", d.options.Runtime,
				strings.Join(slices.Sorted(maps.Keys(info.Runtimes)), ", ")),
			Remedy: "install it, add it to runtimes in daemon.json, and restart the daemon",
		}
	}
	if !info.MemoryLimit || !info.PidsLimit {
		return &sdk.Problem{
			Cause:  "Docker can't limit a container's memory and processes here",
			Remedy: "give the daemon the memory and pids cgroup controllers",
		}
	}
	if _, err := os.Stat(d.options.Agent); err != nil {
		return &sdk.Problem{
			Cause:  "the agent that runs in each container is missing: " + err.Error(),
			Remedy: "install bulkhead-agent, built for Linux, at that path, or set agent in the backend's config",
		}
	}
	if d.options.Pull == PullNever {
		if _, err := daemon.ImageInspect(ctx, d.options.Image); err != nil {
			return &sdk.Problem{Cause: err.Error(), Remedy: "run docker pull " + d.options.Image + `, or set pull = "missing"`}
		}
	}
	return nil
}

// reap finds little, since a container ends and removes itself when its stream closes. One that was made and never
// started doesn't. What can't be removed now is found again by the next health check.
func (d *Driver) reap(ctx context.Context, daemon *client.Client) {
	ours := client.Filters{}.Add("label", labelInstallation+"="+d.options.Owner.Installation)
	found, _ := daemon.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ours})
	for _, container := range found.Items {
		if d.options.Owner.Gone(container.Labels[labelHost]) {
			_ = remove(ctx, daemon, container.ID)
		}
	}
}

func remove(ctx context.Context, daemon *client.Client, id string) error {
	_, err := daemon.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsConflict(err) { // It is removing itself.
		waiting := daemon.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: "removed"})
		select {
		case err = <-waiting.Error:
		case ended := <-waiting.Result:
			if err = nil; ended.Error != nil {
				err = fmt.Errorf("container %s: %s", id, ended.Error.Message)
			}
		}
	}
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}
