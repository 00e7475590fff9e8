package sandbox

import (
	"fmt"
	"maps"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Traits are the part of a descriptor that only the driver knows.
type Traits struct {
	// Type names the plugin, and Userland where guests' programs come from, as in "the image node:22".
	Type, Userland string
	// Confinement names the walls around guests.
	Confinement []string
	// Cgroups says that the kernel holds each exec's memory and processes.
	Cgroups     bool
	Labels      map[string]string
	Accelerator *sdk.Accelerator
	// OpenNetwork says that nothing of the plugin's keeps guests off a network, so whether they reach one is unknown.
	OpenNetwork bool
	// HostPaths are as in [sdk.Descriptor].
	HostPaths []string
}

// Describe implements [sdk.Backend].
func (s *Supervisor) Describe() sdk.Descriptor {
	language, traits := s.options.Language, s.options.Traits
	held := sdk.Sampled
	if traits.Cgroups {
		held = sdk.Hard
	}
	network := new(s.options.Setup.Network)
	if traits.OpenNetwork && !*network {
		network = nil
	}
	labels := map[string]string{"language": string(language), "lifecycle": string(s.options.Lifecycle)}
	maps.Copy(labels, traits.Labels)
	return sdk.Descriptor{
		Type:        traits.Type,
		Description: fmt.Sprintf("Real %s and native programs, in %s", language.Programs()[0], traits.Userland),
		SourceKind:  language.SourceKind(),
		Callable:    language.Callable(),
		Capabilities: sdk.Capabilities{
			Execution: sdk.Execution{Streaming: new(true), Cancellable: new(true), Resumable: new(true)},
			Security: sdk.Security{
				Access: s.options.Setup.Access, Filesystem: new(true), Network: network, Native: new(true),
				Confinement: traits.Confinement,
			},
			Accelerator: traits.Accelerator,
			Labels:      labels,
		},
		Supervises: true, Gateway: true, Tools: true,
		Limits: map[sdk.Limit]sdk.Enforcement{
			sdk.LimitCPU: sdk.Sampled, sdk.LimitDisk: sdk.Sampled, sdk.LimitMemory: held, sdk.LimitProcesses: held,
		},
		HostPaths: traits.HostPaths,
	}
}
