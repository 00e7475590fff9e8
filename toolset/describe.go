package toolset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// discover returns the backends that the model may use, with the default first.
func (s *Set) discover(ctx context.Context) ([]host.Backend, error) {
	if id := s.options.Backend; id != "" {
		b, err := s.host.Backend(ctx, id)
		if b.Default = true; err == nil && b.Problem != nil {
			err = sdk.Refuse(sdk.CodeUnavailable, "backend %q can't work here: %s; %s", id, b.Problem.Cause, b.Problem.Remedy)
		}
		return []host.Backend{b}, err
	}
	backends, err := s.host.Backends(ctx)
	backends = slices.DeleteFunc(backends, func(b host.Backend) bool { return b.Disabled })
	if i := slices.IndexFunc(backends, func(b host.Backend) bool { return b.Default }); i > 0 {
		backends = slices.Concat(backends[i:i+1], backends[:i], backends[i+1:])
	}
	return backends, err
}

func (s *Set) backendsTool() Tool {
	type arguments struct{ ID string }
	return newTool(Tool{
		Name: "backends", ReadOnly: true,
		Description: "Describe the backends in full: commands, imports, limits, network, and the types of host tools.",
	}, map[string]property{"id": described("string", "Only this one.")}, nil, func(ctx context.Context, a arguments) (Result, error) {
		backends, err := s.discover(ctx)
		if err != nil {
			return Result{}, err
		}
		if a.ID != "" {
			if backends = slices.DeleteFunc(backends, func(b host.Backend) bool { return b.ID != a.ID }); len(backends) == 0 {
				return Result{}, sdk.Refuse(sdk.CodeUnknownBackend, "there is no backend %.80q; leave the id out to list them", a.ID)
			}
		}
		var parts []string
		for _, b := range backends {
			parts = append(parts, describeInFull(b))
		}
		return Result{Text: strings.Join(parts, "\n"), Structured: map[string]any{"backends": backends}}, nil
	})
}

// describeExec is paid for on every turn, so long lists are left to the backends tool.
func (s *Set) describeExec() string {
	lines := []string{"Run code in a sandbox. Files in /workspace (the start directory) and /tmp last. Nothing else does: " +
		"cd, variables and processes end with each call. Backends:"}
	for _, b := range s.backends {
		lines = append(lines, "- "+summarize(b))
	}
	return strings.Join(lines, "\n")
}

func summarize(b host.Backend) string {
	heading := fmt.Sprintf("%s (kind %s%s): ", b.ID, b.SourceKind, when(b.Default, ", default"))
	if b.Problem != nil {
		return heading + "unavailable."
	}
	c := b.Capabilities
	parts := []string{strings.TrimSuffix(b.Description, ".")}
	if native := c.Security.Native; native != nil && !strings.Contains(b.Description, "native programs") {
		parts = append(parts, cmp.Or(when(*native, "Runs native programs"), "No native programs"))
	}
	parts = append(parts,
		when(b.Callable && !strings.Contains(b.Description, "input"), "Takes input and returns a value"),
		sample("commands", c.Commands, "git", "curl", "grep", "rg", "sed", "awk", "jq", "yq", "find", "diff", "tar", "sqlite3"),
		sample("imports", c.Imports, "node:fs", "node:path", "node:crypto", "node:zlib"),
		when(c.Security.Access == sdk.AccessRead, "Can't change /workspace"),
		when(c.Security.Access == sdk.AccessNone, "Can't see /workspace"),
		describeNetwork(b), describeTools(b),
		when(len(b.Approve) > 0, "Waits for the user's approval of "+strings.Join(b.Approve, ", ")),
		"Limits: "+describeLimits(b, sdk.LimitTimeout, sdk.LimitMemory))
	return heading + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ". ") + "."
}

// sample names all of a short list. Of a long one it names the notable that are there.
func sample(what string, all []string, notable ...string) string {
	const short = 12
	if len(all) <= short {
		return when(len(all) > 0, "Has the "+what+" "+strings.Join(all, " "))
	}
	named := slices.DeleteFunc(notable, func(name string) bool { return !slices.Contains(all, name) })
	if len(named) == 0 {
		named = all[:short/2]
	}
	return fmt.Sprintf("%d %s, such as %s", len(all), what, strings.Join(named, " "))
}

func describeNetwork(b host.Backend) string {
	n, reaches := b.Network, b.Capabilities.Security.Network
	if n == nil {
		return when(reaches != nil && !*reaches, "No network")
	}
	hosts := slices.Concat(n.Allow, n.AllowPrivate)
	if n.Open {
		hosts = append([]string{"any public host"}, hosts...)
	}
	return "HTTP(S) to " + some(hosts) + when(len(n.Authenticated) > 0, "; credentials are added for "+some(n.Authenticated))
}

func describeTools(b host.Backend) string {
	if len(b.Tools) == 0 {
		return ""
	}
	var names []string
	for _, tool := range b.Tools {
		names = append(names, tool.Name)
	}
	group, name, _ := strings.Cut(names[0], ".")
	return "Host tools " + some(names) +
		when(b.SourceKind == sdk.KindShell, fmt.Sprintf(", as in `tool %s '{...}'`", names[0])) +
		when(b.SourceKind == sdk.KindModule, fmt.Sprintf(", as in `import { %s } from \"tools:%s\"`", name, group))
}

func describeLimits(b host.Backend, limits ...sdk.Limit) string {
	var parts []string
	for _, limit := range limits {
		if info, ok := b.Limits[limit]; ok && info.Enforcement != sdk.NotEnforced {
			parts = append(parts, fmt.Sprintf("%s %s", info.Format(limit), limit))
		}
	}
	return strings.Join(parts, ", ")
}

func describeInFull(b host.Backend) string {
	var text strings.Builder
	text.WriteString(summarize(b) + "\n")
	line := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%s: %s\n", name, value)
		}
	}
	if b.Problem != nil {
		line("Problem", b.Problem.Cause)
	}
	line("All limits", describeLimits(b, sdk.AllLimits()...))
	line("Commands", strings.Join(b.Capabilities.Commands, " "))
	line("Imports", strings.Join(b.Capabilities.Imports, " "))
	if b.Network != nil {
		line("Hosts", strings.Join(slices.Concat(b.Network.Allow, b.Network.AllowPrivate), " "))
	}
	if a := b.Capabilities.Accelerator; a != nil {
		line("Accelerator", a.Kind)
	}
	line("Missing tools", strings.Join(b.ToolProblems, "; "))
	return text.String() + b.ToolDeclarations
}
