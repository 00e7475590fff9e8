package host

import (
	"cmp"
	"fmt"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/secret"
	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// confirm reads a plugin's first answer, and checks that the plugin will hold what the operator wrote.
func (b *backend) confirm(reply *protocol.DescribeResponse) (d *sdk.Descriptor, mistakes Diagnostics) {
	report := func(summary, detail string, setting ...string) {
		mistake := b.Diagnose(setting, b.mask(summary), b.mask(detail))
		mistake.Setting = b.mask(mistake.Setting)
		mistakes = append(mistakes, mistake)
	}
	for _, found := range reply.GetDiagnostics() {
		report(found.GetSummary(), found.GetDetail(), append([]string{"config"}, found.GetPath()...)...)
	}
	if reply.GetDescriptor_() == nil {
		if len(mistakes) == 0 {
			report("The plugin gave no descriptor", "It must answer describe with a descriptor or with diagnostics.", "plugin")
		}
		return nil, mistakes
	}

	d = descriptorFromWire(reply.GetDescriptor_(), b.config.Secrets)
	switch {
	case d.SourceKind == "":
		d.SourceKind = b.SourceKind
	case !naming.Valid(d.SourceKind):
		report("The plugin's source kind is invalid", "A kind is "+naming.Rule+".", "plugin")
	case b.SourceKind != "" && b.SourceKind != d.SourceKind:
		report("Wrong source kind", fmt.Sprintf("The plugin declares %q. Remove this setting.", d.SourceKind), "source_kind")
	}
	if held := d.Capabilities.Security.Access; b.Wrote("access") && held != b.Access {
		report("The plugin does not confirm this access", fmt.Sprintf(
			"It enforces %s, not %q. Remove this setting or use another plugin.", cmp.Or(held, "nothing that it declares"), b.Access),
			"access")
	}
	if b.Network != nil && !d.Gateway {
		report("The plugin does not confirm this network",
			"It does not declare that its guests go through the gateway. Remove this block or use another plugin.", "network")
	}
	if len(b.Tools) > 0 && !d.Tools {
		report("The plugin's guests can't call tools", "Remove this setting or use another plugin.", "tools")
	}
	paths := [][]string{{"write_paths"}, {"read_paths"}}
	for _, mount := range b.Mounts {
		paths = append(paths, []string{"mount", mount.Path})
	}
	for _, setting := range paths {
		security := d.Capabilities.Security
		confirmed := security.Access == b.Access && security.Filesystem != nil && *security.Filesystem
		if !confirmed && (len(setting) > 1 || b.Wrote(setting...)) {
			report("The plugin does not confirm this", "It does not declare that it enforces mounts. Remove this or use another plugin.", setting...)
		}
	}
	for _, limit := range sdk.AllLimits() {
		for _, block := range []string{"limits", "background_limits"} {
			if b.Wrote(block, string(limit)) && budget.Enforcement(d, limit) == sdk.NotEnforced {
				report("This limit can't be held", "Neither the plugin nor this machine can enforce it. Remove it to run without it.",
					block, string(limit))
			}
		}
	}
	return d, mistakes
}

// descriptorFromWire masks every free text, in case the plugin repeats its config.
func descriptorFromWire(wire *protocol.Descriptor, secrets *secret.Masker) *sdk.Descriptor {
	c := wire.GetCapabilities()
	if c == nil {
		c = &protocol.Capabilities{}
	}
	d := &sdk.Descriptor{
		Type: secrets.Mask(wire.GetType()), Description: secrets.Mask(wire.GetDescription()),
		Callable: wire.GetCallable(), Supervises: wire.GetSupervises(), Limits: map[sdk.Limit]sdk.Enforcement{},
		Gateway: wire.GetGateway(), Tools: wire.GetTools(),
		Capabilities: sdk.Capabilities{
			Execution: sdk.Execution{Streaming: c.Streaming, Cancellable: c.Cancellable, Resumable: c.Resumable},
			Security: sdk.Security{
				Access: sdk.Access(c.GetAccess()), Filesystem: c.Filesystem, Network: c.Network, Native: c.Native,
				Confinement: secrets.MaskAll(c.GetConfinement()),
			},
			Commands: secrets.MaskAll(c.GetCommands()), Imports: secrets.MaskAll(c.GetImports()), Labels: secrets.MaskMap(c.GetLabels()),
		},
	}
	if kind := wire.GetSourceKind(); kind != sdk.KindUnknown {
		d.SourceKind = kind
	}
	if a := c.GetAccelerator(); a != nil {
		d.Capabilities.Accelerator = &sdk.Accelerator{
			Kind: secrets.Mask(a.GetKind()), Memory: a.GetMemoryBytes(), Quantizations: secrets.MaskAll(a.GetQuantizations()),
		}
	}
	for limit, how := range wire.GetLimits() {
		if how := sdk.Enforcement(how); how == sdk.Hard || how == sdk.Sampled {
			d.Limits[sdk.Limit(limit)] = how
		}
	}
	return d
}
