// Package kubernetes is the backend that runs guests in pods. Package sandbox does all that happens inside one, and
// the cluster decides where it runs. What is left is to describe a pod, reach its agent, and explain its end.
package kubernetes

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

type backend struct {
	*sandbox.Supervisor
	*driver
}

// driver makes pods.
type driver struct {
	config Config
	setup  sdk.Setup
	// connect and agent read files, which only a backend that is used has to have.
	connect func() (*cluster, error)
	agent   func() (*agentFile, error)
	warm    warmPod
}

// Open checks the config. It does not reach the cluster.
func Open(_ context.Context, config Config, setup sdk.Setup) (sdk.Backend, error) {
	if mistakes := config.resolve(setup.ConfigDir); len(mistakes) > 0 {
		return nil, mistakes
	}
	d := &driver{
		config: config, setup: setup,
		connect: untilItWorks(func() (*cluster, error) { return connect(config) }),
		agent:   untilItWorks(func() (*agentFile, error) { return inspectAgent(config.Agent) }),
	}
	if config.WarmPods {
		d.warm.startSoon(d)
	}
	options := sandbox.Options{Config: config.Config, Setup: setup, Driver: d, Traits: traits(config)}
	return &backend{sandbox.NewSupervisor(options), d}, nil
}

// untilItWorks remembers only success, so that an operator's repair needs no restart.
func untilItWorks[T any](get func() (*T, error)) func() (*T, error) {
	var mu sync.Mutex
	var value *T
	return func() (_ *T, err error) {
		mu.Lock()
		defer mu.Unlock()
		if value == nil {
			value, err = get()
		}
		return value, err
	}
}

func traits(config Config) sandbox.Traits {
	t := sandbox.Traits{
		Type: "kubernetes", Userland: "a pod of the image " + config.Image, Labels: map[string]string{"image": config.Image},
		Confinement: []string{"pod", "namespaces", "seccomp"}, OpenNetwork: !*config.NetworkFilter,
		HostPaths: append(config.credentialFiles(), config.Agent),
	}
	if config.RuntimeClass != "" {
		t.Labels["runtime_class"] = config.RuntimeClass
	}
	if gpu := config.Resources.gpu(); gpu != "" {
		t.Accelerator, t.Labels["gpu_resource"] = &sdk.Accelerator{Kind: "gpu"}, gpu
	}
	return t
}

// Bind hides the cluster's credentials, should they lie in a mount. With them a guest could start any pod.
func (b *backend) Bind(ctx context.Context, binding *sdk.Binding) error {
	b.warm.bound()
	guarded := *binding
	guarded.Mounts = slices.Clone(binding.Mounts)
	for _, name := range b.config.credentialFiles() {
		name, _ = filepath.EvalSymlinks(name)
		for i, mount := range guarded.Mounts {
			source, _ := filepath.EvalSymlinks(mount.Source)
			switch sub, err := filepath.Rel(source, name); {
			case err != nil || name == "" || !filepath.IsLocal(sub):
			case sub == ".":
				return errors.New(mount.Path + " would show guests the cluster's credentials")
			case !slices.Contains(mount.Hidden, filepath.ToSlash(sub)):
				guarded.Mounts[i].Hidden = append(slices.Clip(mount.Hidden), filepath.ToSlash(sub))
			}
		}
	}
	return b.Supervisor.Bind(ctx, &guarded)
}

func (b *backend) Close() error { return errors.Join(b.warm.close(), b.Supervisor.Close()) }
