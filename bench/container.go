package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/host"
)

// This is the last release that runs on Node 20.
const sandboxRuntime = "@anthropic-ai/sandbox-runtime@0.0.78"

//go:embed sandbox-runtime.mjs
var inSandboxRuntime string

const containerConfig = `
backend "warm" { plugin = "container" }
backend "fresh" {
  plugin = "container"
  config { lifecycle = "exec" }
}`

// benchContainer needs bubblewrap, crun, socat and ripgrep. Its Docker part runs under .ci/testbed/with-docker.
func benchContainer(scratch string) error {
	if _, err := peers.Output("", "go", "build", "-o", scratch+"/",
		"github.com/bulkhead-run/bulkhead/cmd/bulkhead", "github.com/bulkhead-run/bulkhead/cmd/bulkhead-agent"); err != nil {
		return err
	}
	h, err := openBuilt(scratch, containerConfig, host.NetworkOptions{})
	if err != nil {
		return err
	}
	defer h.Close()
	return errors.Join(benchWarmSandbox(h), benchFreshSandbox(h, scratch), benchFiles(h, scratch), benchDocker(scratch))
}

func openBuilt(scratch, config string, network host.NetworkOptions) (*host.Host, error) {
	return bulkhead.Open(host.Options{
		DataDir: filepath.Join(scratch, "data"), Executable: filepath.Join(scratch, "bulkhead"), ConfigText: []byte(config),
		Network: network,
	})
}

func benchWarmSandbox(h *host.Host) error {
	dir, err := peers.NPM(sandboxRuntime)
	if err != nil {
		return err
	}
	peer, err := peers.StartResident(peers.Command(dir, "node", "--input-type=module", "-e", inSandboxRuntime))
	if err != nil {
		return err
	}
	defer peer.Close()
	_, err = race.Run("Native `echo hi`, warm", ours(h, host.Request{Backend: "warm", Source: "echo hi"}),
		race.Contender{Name: "sandbox-runtime, as a library", Run: peer.Asking("echo hi"), Target: 10})
	return err
}

// benchFreshSandbox runs two races, because Bulkhead starts the next sandbox ahead. With a pause between execs it is
// ready in time. With none, an exec waits for most of that start.
func benchFreshSandbox(h *host.Host, scratch string) error {
	bundle, err := makeBundle(scratch)
	if err != nil {
		return err
	}
	contenders := []race.Contender{
		ours(h, host.Request{Backend: "fresh", Source: "echo hi"}),
		{Name: "bubblewrap", Target: 1, Run: running("", "bwrap", "--unshare-all", "--die-with-parent", "--new-session",
			"--ro-bind", "/usr", "/usr", "--symlink", "usr/bin", "/bin", "--symlink", "usr/lib", "/lib",
			"--symlink", "usr/lib64", "/lib64", "--proc", "/proc", "--dev", "/dev", "--bind", bundle, "/workspace",
			"bash", "-c", "echo hi")},
		{Name: "crun", Target: 2, Run: race.Timed(func() (string, error) {
			output, err := peers.Output(bundle, "crun", "--root", "state", "--cgroup-manager", "disabled", "run", "bench")
			if err != nil { // It needs root, and refuses a machine that mixes cgroup versions.
				err = fmt.Errorf("%w: %w", race.ErrGaveUp, err)
			}
			return output, err
		})},
	}
	for _, pace := range []struct {
		title string
		execs int
	}{{"one exec after a pause", 1}, {"the mean of 20 execs with no pause", 20}} {
		var paced []race.Contender
		for _, c := range contenders {
			paced = append(paced, inBursts(c, pace.execs))
		}
		if _, err := race.Run("`echo hi` in a fresh sandbox: "+pace.title, paced...); err != nil {
			return err
		}
	}
	return nil
}

// inBursts pauses before each burst, so that no contender pays for what another left to do in the background.
func inBursts(c race.Contender, execs int) race.Contender {
	once := c.Run
	c.Run = func() (output string, total time.Duration, err error) {
		time.Sleep(30 * time.Millisecond)
		for range execs {
			var took time.Duration
			if output, took, err = once(); err != nil {
				return "", 0, err
			}
			total += took
		}
		return output, total / time.Duration(execs), nil
	}
	return c
}

// makeBundle gives crun the least that runs bash: no cgroup, no seccomp filter and no user namespace.
func makeBundle(scratch string) (string, error) {
	const spec = `{
		"ociVersion": "1.0.0", "root": {"path": "root", "readonly": true},
		"process": {"args": ["bash", "-c", "echo hi"], "cwd": "/", "env": ["PATH=/usr/bin"], "noNewPrivileges": true},
		"mounts": [
			{"destination": "/proc", "type": "proc", "source": "proc"},
			{"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
			{"destination": "/usr", "type": "bind", "source": "/usr", "options": ["rbind", "ro"]}
		],
		"linux": {"namespaces": [{"type": "pid"}, {"type": "network"}, {"type": "ipc"}, {"type": "uts"}, {"type": "mount"}]}
	}`
	bundle := filepath.Join(scratch, "bundle")
	err := errors.Join(os.MkdirAll(bundle+"/root", 0o755), os.WriteFile(bundle+"/config.json", []byte(spec), 0o644))
	for _, name := range []string{"bin", "lib", "lib64"} {
		err = errors.Join(err, os.Symlink("usr/"+name, bundle+"/root/"+name))
	}
	return bundle, err
}

func benchFiles(h *host.Host, scratch string) error {
	dir := filepath.Join(scratch, "files")
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	const prepare = `tar -C "$(go env GOROOT)/src" -cf tree.tar crypto net runtime && head -c 64M /dev/urandom >large`
	if _, err := peers.Output(dir, "bash", "-c", prepare); err != nil {
		return err
	}
	for _, work := range []struct{ title, source string }{
		{"Unpacking a source tree", "mkdir out; tar -C out --no-same-owner -xf tree.tar; find out | wc -l"},
		{"Copying 64 MiB", "cp --reflink=never large out; wc -c <out"},
	} {
		contenders := []race.Contender{
			ours(h, host.Request{Backend: "warm", Dir: dir, Source: work.source}),
			{Name: "the same outside a sandbox", Run: running(dir, "bash", "-c", work.source), Target: 1 / 1.2},
		}
		for i, c := range contenders {
			contenders[i].Run = func() (string, time.Duration, error) {
				output, took, err := c.Run()
				return output, took, errors.Join(err, os.RemoveAll(filepath.Join(dir, "out")))
			}
		}
		if _, err := race.Run(work.title, contenders...); err != nil {
			return err
		}
	}
	return nil
}
