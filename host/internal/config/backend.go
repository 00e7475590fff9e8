package config

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// MinMemory is below what any worker needs, and catches a size that was written without its unit.
const MinMemory = units.MiB

func (r *reader) readBackend(b block) *Backend {
	backend := defaultBackend(b.label())
	backend.places = r.places
	if !naming.Valid(backend.ID) {
		r.reportIn(b, fmt.Sprintf("Invalid backend name %q", backend.ID), "A name is "+naming.Rule+".")
	}
	settings := r.backendSchema(backend)

	// What is switched off may name a plugin, a variable or a file that this machine lacks.
	switches, _, _ := b.body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "enabled"}}})
	if enabled := switches.Attributes["enabled"]; enabled != nil {
		r.boolean(&backend.Enabled).attribute(attribute{enabled, below(b.path, "enabled")})
	}
	if !backend.Enabled {
		r.checkNames(b, settings)
		return backend
	}

	r.read(b, settings)
	r.require(b, "plugin", `Say which plugin runs this backend, such as plugin = "shell".`)
	backend.Broken = backend.Broken || backend.PluginName == ""
	r.checkAuthority(backend)
	background := &backend.BackgroundLimits
	background.Memory = cmp.Or(background.Memory, backend.Limits.Memory)
	background.Disk = cmp.Or(background.Disk, backend.Limits.Disk)
	background.Processes = cmp.Or(background.Processes, backend.Limits.Processes)
	if backend.Pool.Warm > backend.Pool.Max {
		r.mistakes = append(r.mistakes, backend.Diagnose([]string{"pool", "warm"}, "Invalid warm",
			fmt.Sprintf("This can't be more than max, which is %d.", backend.Pool.Max)))
	}
	return backend
}

func (r *reader) backendSchema(b *Backend) schema {
	return schema{
		"enabled": {attribute: func(attribute) {}}, // Read ahead of the rest.
		"plugin": typed(r, "a string", shown, func(name string) string {
			if b.PluginName = name; name == "" {
				return "This must name a plugin."
			}
			return ""
		}),
		"default":     r.boolean(&b.Default),
		"description": r.text(&b.Description, private),
		"source_kind": typed(r, "a string", shown, func(kind string) string {
			if !naming.Valid(kind) || kind == sdk.KindUnknown {
				return "A source kind is " + naming.Rule + `, and is not "unknown".`
			}
			b.SourceKind = kind
			return ""
		}),
		"access":            oneOf(r, &b.Access, string(sdk.AccessNone), string(sdk.AccessRead), string(sdk.AccessWrite)),
		"write_git":         r.boolean(&b.WriteGit),
		"env":               r.variables(&b.Env),
		"pass_env":          r.variableNames(&b.PassEnv),
		"guest_env":         r.variables(&b.GuestEnv),
		"start_timeout":     r.duration(&b.StartTimeout),
		"limits":            nested(r.limitsSchema(&b.Limits)),
		"background_limits": nested(r.limitsSchema(&b.BackgroundLimits)),
		"mount":             labelled(func(mount block) { r.readMount(b, mount) }),
		"write_paths":       r.workspacePaths(&b.WritePaths),
		"read_paths":        r.workspacePaths(&b.ReadPaths),
		"capacity":          r.capacityNames(&b.Capacity),
		"network":           {block: func(network block) { r.readNetwork(b, network) }},
		"tools":             r.toolPatterns(&b.Tools),
		"approve":           r.toolPatterns(&b.Approve, ApproveExec),
		"approval_timeout":  r.duration(&b.ApprovalTimeout),
		"pool": nested(schema{
			"max":          count(r, &b.Pool.Max, 1),
			"warm":         count(r, &b.Pool.Warm, 0),
			"queue":        count(r, &b.Pool.Queue, 0),
			"idle_timeout": r.duration(&b.Pool.IdleTimeout),
		}),
		"config": {block: func(settings block) {
			before := len(r.mistakes)
			b.Settings = r.readSettings(settings)
			b.Broken = len(r.mistakes) > before
		}},
	}
}

func (r *reader) limitsSchema(limits *sdk.Limits) schema {
	return schema{
		string(sdk.LimitTimeout):   r.duration(&limits.Timeout),
		string(sdk.LimitCPU):       r.duration(&limits.CPU),
		string(sdk.LimitMemory):    r.size(&limits.Memory, MinMemory),
		string(sdk.LimitOutput):    r.size(&limits.Output, 1),
		string(sdk.LimitDisk):      r.size(&limits.Disk, 1),
		string(sdk.LimitProcesses): count(r, &limits.Processes, 1),
	}
}
