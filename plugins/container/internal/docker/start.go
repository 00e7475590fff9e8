package docker

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/layout"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

const (
	createTimeout = time.Minute
	mostPids      = 1 << 22 // The kernel refuses a higher limit.
)

// Start implements [sandbox.Driver].
func (d *Driver) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Sandbox, error) {
	daemon, err := d.connect()
	if err != nil {
		return nil, err
	}
	image, err := d.image(ctx, daemon, spec.Progress)
	if err != nil {
		return nil, err
	}
	files, err := d.planFiles(spec.Binding)
	if err != nil {
		return nil, err
	}
	if image.Config != nil {
		if err := files.coverVolumes(image.Config.Volumes); err != nil {
			return nil, err
		}
	}
	var passage *passage
	if spec.Network && d.sharesKernel(ctx, daemon) {
		if passage, err = openPassage(spec.Binding.CacheDir); err != nil {
			return nil, fmt.Errorf("make the container's passage: %w", err)
		}
		defer passage.unlink()
		files.bind(passage.path, kit.Passage, false)
	}
	// Giving up on this call could leave a container whose id nobody knows.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), createTimeout)
	defer cancel()
	created, err := daemon.ContainerCreate(creating, d.describe(image.ID, files, spec))
	if err != nil {
		if passage.close(); strings.Contains(err.Error(), "bind source path does not exist") {
			err = fmt.Errorf("%w: %w", errElsewhere, err)
		}
		return nil, err
	}
	made := &sandbox.Sandbox{
		Stop: func(ctx context.Context) error {
			passage.close()
			return remove(ctx, daemon, created.ID)
		},
		Check: files.check, Outdated: files.layout.Changed,
		Facts: map[string]string{
			"driver": "docker", "runtime": d.options.Runtime, "image": d.options.Image, "image_id": image.ID,
		},
	}
	if passage != nil {
		made.Passage = passage.accept
	}
	if len(image.RepoDigests) > 0 {
		made.Facts["image_digest"] = image.RepoDigests[0]
	}
	stream, err := d.run(ctx, daemon, created.ID, cmp.Or(d.options.User, files.owner))
	if err != nil {
		return made, err
	}
	made.Stream, made.LastWords = stream, stream.lastWords
	return made, nil
}

// run starts the container, and returns the agent's stream.
func (d *Driver) run(ctx context.Context, daemon *client.Client, id, user string) (*stream, error) {
	attached, err := daemon.ContainerAttach(ctx, id,
		client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return nil, err
	}
	own := newStream(attached.HijackedResponse)
	_, err = daemon.ContainerStart(ctx, id, client.ContainerStartOptions{})
	if err == nil && d.options.Runtime != Runsc {
		return own, nil
	}
	var relayed *stream
	if err == nil {
		relayed, err = relay(ctx, daemon, id, user)
	}
	if err != nil {
		_ = own.Close()
		return nil, err
	}
	relayed.behind = own
	return relayed, nil
}

// relay starts the process that carries the stream under gVisor, as a user that guests are not.
func relay(ctx context.Context, daemon *client.Client, id, guest string) (*stream, error) {
	user := "65521"
	if strings.HasPrefix(guest, user) {
		user = "65519"
	}
	created, err := daemon.ExecCreate(ctx, id, client.ExecCreateOptions{
		Cmd: []string{agentPath, "relay"}, User: user + ":" + user, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, err
	}
	attached, err := daemon.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return nil, err
	}
	return newStream(attached.HijackedResponse), nil
}

func (d *Driver) describe(imageID string, files *files, spec sandbox.Spec) client.ContainerCreateOptions {
	processes := spec.Ceiling.Processes
	command := []string{agentPath}
	if d.options.Runtime == Runsc {
		command = append(command, "gvisor")
		// gVisor takes many of the host's threads for each of a guest's, and dies when it is refused one.
		processes = min(16*processes, mostPids)
	}
	owner := d.options.Owner
	return client.ContainerCreateOptions{
		Config: &container.Config{
			Image: imageID, Entrypoint: command, User: cmp.Or(d.options.User, files.owner),
			Hostname: layout.Hostname, WorkingDir: "/", Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
			// The agent exits when its input closes, which it does when this process dies.
			OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
			Labels: map[string]string{
				labelInstallation: owner.Installation, labelHost: owner.Host, labelWorkspace: spec.Binding.Workspace,
			},
		},
		HostConfig: &container.HostConfig{
			Runtime: d.options.Runtime, Mounts: files.mounts, AutoRemove: true, Init: new(false),
			CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"}, ReadonlyRootfs: true,
			NetworkMode: "none", IpcMode: container.IPCModePrivate, ShmSize: layout.SharedMemory,
			LogConfig: container.LogConfig{Type: "none"}, // The stream holds guests' source and output.
			Resources: container.Resources{
				Memory: spec.Ceiling.Memory, MemorySwap: spec.Ceiling.Memory, PidsLimit: &processes,
				NanoCPUs: int64(d.options.CPUs * 1e9),
			},
		},
	}
}
