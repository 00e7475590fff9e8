package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/host"
)

const dockerConfig = `
backend "docker" {
  plugin = "container"
  config {
    driver  = "docker"
    runtime = %q
    image   = %q
    pull    = "never"
  }
}`

// The image has this machine's programs, so that both sides run the same curl.
const dockerNetworkConfig = `
backend "docker" {
  plugin = "container"
  network { allow = ["files.test"] }
  config {
    driver     = "docker"
    runtime    = %q
    image      = "testbed/hollow:1"
    pull       = "never"
    toolchains = ["/usr"]
  }
}`

const busybox = "testbed/busybox:1"

func benchDocker(scratch string) error {
	if os.Getenv("DOCKER_HOST") == "" {
		race.Note("Docker was not timed: run this suite under .ci/testbed/with-docker.")
		return nil
	}
	for _, bench := range []func(scratch, runtime string) error{benchRuntime, benchDockerDownload} {
		for _, runtime := range []string{"runc", "runsc"} {
			if err := bench(scratch, runtime); err != nil {
				return err
			}
		}
	}
	return nil
}

func benchDockerDownload(scratch, runtime string) error {
	server, err := serveFiles(scratch)
	defer server.run()
	if err != nil {
		return err
	}
	h, err := openBuilt(scratch, fmt.Sprintf(dockerNetworkConfig, runtime), server.network)
	if err != nil {
		return err
	}
	defer h.Close()
	_, err = race.Sprint("200 MB to a file over HTTPS, in Docker under "+runtime,
		ours(h, host.Request{Source: fmt.Sprintf(download, "https://files.test/")}), server.directly("https"))
	return err
}

func benchRuntime(scratch, runtime string) error {
	h, err := openBuilt(scratch, fmt.Sprintf(dockerConfig, runtime, busybox), host.NetworkOptions{})
	if err != nil {
		return err
	}
	defer h.Close()
	us := ours(h, host.Request{Source: "echo hi"})
	if _, _, err := us.Run(); err != nil {
		return err
	}
	daemon, err := client.New(client.FromEnv)
	if err != nil {
		return err
	}
	defer daemon.Close()
	filters := client.Filters{}.Add("ancestor", busybox).Add("label", "run.bulkhead.host")
	found, err := daemon.ContainerList(context.Background(), client.ContainerListOptions{Filters: filters})
	if err != nil {
		return err
	}
	if len(found.Items) != 1 {
		return fmt.Errorf("found %d sandboxes of %s, and not just the benchmark's", len(found.Items), busybox)
	}
	_, err = race.Run("Docker `echo hi`, warm, under "+runtime, us, race.Contender{
		Name: "the exec API on the same container", Target: 10,
		Run: race.Timed(func() (string, error) { return dockerExec(daemon, found.Items[0].ID) }),
	})
	return err
}

// dockerExec makes the three calls that it takes to get a command's output and exit code.
func dockerExec(daemon *client.Client, container string) (string, error) {
	ctx := context.Background()
	created, err := daemon.ExecCreate(ctx, container,
		client.ExecCreateOptions{Cmd: []string{"sh", "-c", "echo hi"}, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return "", err
	}
	attached, err := daemon.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return "", err
	}
	defer attached.Close()
	var stdout strings.Builder
	if _, err := stdcopy.StdCopy(&stdout, io.Discard, attached.Reader); err != nil {
		return "", err
	}
	_, err = daemon.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
	return stdout.String(), err
}
