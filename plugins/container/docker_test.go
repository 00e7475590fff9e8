//go:build linux

package container_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	dockercontainer "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/bulkhead-run/bulkhead/internal/sandboxtest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/plugins/container"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// The images that .ci/testbed/with-docker makes.
const (
	busyboxImage = "testbed/busybox:1"
	hollowImage  = "testbed/hollow:1"
)

// The Docker drivers run this machine's /usr, so that they have the same programs as the native one.
var runc, runsc = dockerDriver("runc"), dockerDriver("runsc")

func dockerDriver(runtime string) driver {
	d := native.with(func(c *container.Config) {
		c.Driver, c.Runtime, c.Image, c.Pull = "docker", runtime, hollowImage, "never"
		c.Agent = sandboxtest.Toolchain() + "/bin/bulkhead-agent"
		c.Toolchains = append(c.Toolchains, "/usr", "/etc/alternatives")
	})
	d.Name, d.GVisor = runtime, runtime == "runsc"
	d.Need = func(t testing.TB) {
		_, err := engine(t).ImageInspect(t.Context(), hollowImage)
		testenv.Need(t, err == nil, "this Docker Engine is not the one of .ci/testbed/with-docker")
	}
	return d
}

func busybox(c *container.Config) { c.Image, c.Toolchains = busyboxImage, nil }

// engine never falls back on the default socket, which would be the developer's own daemon.
func engine(t testing.TB) *client.Client {
	t.Helper()
	testenv.Need(t, os.Getenv("DOCKER_HOST") != "", "there is no Docker Engine: run the tests under .ci/testbed/with-docker")
	daemon, err := client.New(client.FromEnv)
	must(t, err)
	t.Cleanup(func() { _ = daemon.Close() })
	return daemon
}

// containers lists those of the worker's installation.
func containers(w *sandboxtest.Worker) []dockercontainer.Summary {
	w.T.Helper()
	ours := client.Filters{}.Add("label", "run.bulkhead.installation="+w.Setup.Owner.Installation)
	found, err := engine(w.T).ContainerList(w.T.Context(), client.ContainerListOptions{All: true, Filters: ours})
	must(w.T, err)
	return found.Items
}

func TestDockerContainerIsLockedDownAndRemoved(t *testing.T) {
	for _, d := range []driver{runc, runsc} {
		t.Run(d.Name, func(t *testing.T) {
			w := d.with(busybox).with(func(c *container.Config) { c.CPUs = 1.5 }).New(t)
			r := w.Open().Expect(`echo "$0 $(whoami)" >f; cat f /dev/stdin`, "sh guest\nin", sandboxtest.Stdin(strings.NewReader("in")))
			w.Expect(`echo '{"a":1}' | tool test.echo -`, `{"a":1}`+"\n")
			if r.Facts["runtime"] != d.Name || !strings.HasPrefix(r.Facts["image_id"], "sha256:") {
				t.Errorf("facts: %v", r.Facts)
			}
			found, err := engine(t).ContainerInspect(t.Context(), containers(w)[0].ID, client.ContainerInspectOptions{})
			must(t, err)
			host := found.Container.HostConfig
			got := fmt.Sprint(host.Runtime, host.CapDrop, host.SecurityOpt, host.ReadonlyRootfs, " ", host.NetworkMode, " ",
				host.Memory > 0, *host.PidsLimit > 0, host.NanoCPUs)
			if want := d.Name + "[ALL] [no-new-privileges] true none true true 1500000000"; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			must(t, w.Close())
			if left := containers(w); len(left) > 0 {
				t.Errorf("%d containers are left", len(left))
			}
		})
	}
}

func TestDockerGivesAnImagesVolumesNoDisk(t *testing.T) {
	withVolumes := func(t *testing.T, paths string) func(*container.Config) {
		daemon := engine(t)
		created, err := daemon.ContainerCreate(t.Context(), client.ContainerCreateOptions{
			Config: &dockercontainer.Config{Image: busyboxImage, Cmd: []string{"true"}},
		})
		must(t, err)
		image, err := daemon.ContainerCommit(t.Context(), created.ID, client.ContainerCommitOptions{Changes: []string{"VOLUME " + paths}})
		must(t, err)
		_, err = daemon.ContainerRemove(t.Context(), created.ID, client.ContainerRemoveOptions{})
		must(t, err)
		return func(c *container.Config) { c.Image, c.Toolchains = image.ID, nil }
	}
	for _, d := range []driver{runc, runsc} {
		t.Run(d.Name, func(t *testing.T) {
			w := d.with(withVolumes(t, "/data /home /workspace/")).Open(t)
			w.Expect(`for dir in /data /home /workspace "$HOME"; do touch "$dir/f" 2>/dev/null && echo yes || echo no; done`, "no\nno\nyes\nyes\n")
		})
	}
}

func TestDockerReapsOnlyTheContainersOfDeadHosts(t *testing.T) {
	w := runc.New(t)
	live := flock.New(filepath.Join(w.Setup.Owner.LocksDir, "live"))
	must(t, live.Lock())
	defer live.Close()
	for _, host := range []string{"live", "dead"} {
		created, err := engine(t).ContainerCreate(t.Context(), client.ContainerCreateOptions{Config: &dockercontainer.Config{
			Image: busyboxImage, Cmd: []string{"true"},
			Labels: map[string]string{"run.bulkhead.installation": w.Setup.Owner.Installation, "run.bulkhead.host": host},
		}})
		must(t, err)
		defer func() { _, _ = engine(t).ContainerRemove(t.Context(), created.ID, client.ContainerRemoveOptions{}) }()
	}
	if left := containers(w.Open()); len(left) != 1 || left[0].Labels["run.bulkhead.host"] != "live" {
		t.Errorf("left: %+v", left)
	}
}

func TestDockerStartsAnewWhenItsContainerIsRemoved(t *testing.T) {
	w := runc.Open(t)
	running := w.Start(`echo up; sleep 100`).Await("up")
	_, err := engine(t).ContainerRemove(t.Context(), containers(w)[0].ID, client.ContainerRemoveOptions{Force: true})
	must(t, err)
	if <-running.Done; running.Err == nil {
		t.Errorf("an exec whose sandbox was removed has the result %+v", running.Result)
	}
	w.Expect(`echo ok`, "ok\n")
}

func TestDockerRefusesWhatItCannotHonour(t *testing.T) {
	t.Run("a folder that the daemon lacks", func(t *testing.T) {
		// The test bed's daemon has a /run of its own.
		w := runc.New(t)
		dir, err := os.MkdirTemp("/run", "bulkhead-test-") //nolint:usetesting // It must be there.
		must(t, err)
		defer func() { _ = os.RemoveAll(dir) }()
		w.Mounts[0].Source = dir
		w.Open().Refused(`echo ran`, sdk.CodeStartFailed, "doesn't see this machine's files")
	})
	t.Run("another folder at the same path", func(t *testing.T) {
		w := runc.New(t)
		w.Mounts[0].Source, w.Mounts[0].Writable = "/var/log", false
		w.Open().Refused(`echo ran`, sdk.CodeStartFailed, "is another folder")
	})
	t.Run("a user who can't write", func(t *testing.T) {
		w := runc.with(func(c *container.Config) { c.User = "4242:4242" }).New(t)
		w.Open().Refused(`echo ran`, sdk.CodeStartFailed, "can't write")
	})
	t.Run("an image without the language", func(t *testing.T) {
		w := runc.with(busybox).New(t)
		w.Config.Language = "python"
		w.Open().Refused(`print(1)`, sdk.CodeStartFailed, "no python3")
		must(t, w.Close())
		if left := containers(w); len(left) > 0 {
			t.Errorf("%d containers are left", len(left))
		}
	})
}
