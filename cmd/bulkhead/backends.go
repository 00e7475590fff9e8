package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func (a *app) backendsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "backends [ID]",
		Short: "List the backends, or describe one",
		Example: `  bulkhead backends
  bulkhead backends js
  bulkhead backends --json`,
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeBackends(backendID),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withHost(cmd.Context(), func(h host.API) (err error) {
				backends := make([]host.Backend, 1)
				if len(args) == 0 {
					backends, err = h.Backends(cmd.Context())
				} else {
					backends[0], err = h.Backend(cmd.Context(), args[0])
				}
				switch {
				case err != nil:
					return err
				case asJSON:
					return printJSON(backends)
				case len(args) == 0:
					return listBackends(backends)
				default:
					return describeBackend(backends[0])
				}
			})
		},
	}
	jsonFlag(cmd, &asJSON, "the descriptors")
	return cmd
}

func listBackends(backends []host.Backend) error {
	t := newTable()
	t.row("ID", "TYPE", "KIND", "CALLABLE", "ACCESS", "NATIVE", "NETWORK", "STATE")
	for _, b := range backends {
		security := b.Capabilities.Security
		t.row(b.ID, b.Type, b.SourceKind, yesNo(&b.Callable), cmp.Or(string(security.Access), unknown),
			yesNo(security.Native), yesNo(security.Network), state(b))
	}
	if err := t.Flush(); err != nil {
		return err
	}
	for _, b := range backends {
		if b.Problem != nil && !b.Disabled {
			fmt.Printf("\n%s: %s\n", b.ID, plain(explain(b.Problem)))
		}
	}
	return nil
}

func describeBackend(b host.Backend) error {
	t, c := newTable(), b.Capabilities
	t.field("id", b.ID)
	t.field("type", b.Type)
	t.field("description", b.Description)
	t.field("state", state(b))
	if b.Problem != nil {
		t.field("problem", explain(b.Problem))
	}
	if b.SourceInferred {
		b.SourceKind += " (stated in the config)"
	}
	t.field("source kind", b.SourceKind)
	t.field("callable", yesNo(&b.Callable))
	t.field("streaming", yesNo(c.Execution.Streaming))
	t.field("cancellable", yesNo(c.Execution.Cancellable))
	t.field("access", cmp.Or(string(c.Security.Access), unknown))
	t.field("filesystem", yesNo(c.Security.Filesystem))
	t.field("network", yesNo(c.Security.Network))
	if n := b.Network; n != nil {
		if n.Open {
			t.field("open", "any public host")
		}
		t.field("allow", strings.Join(n.Allow, ", "))
		t.field("allow private", strings.Join(n.AllowPrivate, ", "))
		t.field("authenticated", strings.Join(n.Authenticated, ", "))
	}
	t.field("native", yesNo(c.Security.Native))
	t.field("confinement", strings.Join(c.Security.Confinement, ", "))
	t.field("limits", formatLimits(b))
	if a := c.Accelerator; a != nil {
		t.field("accelerator", strings.Join(append([]string{a.Kind, host.FormatSize(a.Memory)}, a.Quantizations...), ", "))
	}
	t.fields("labels.", c.Labels)
	t.field("commands", strings.Join(c.Commands, " "))
	t.field("imports", strings.Join(c.Imports, " "))
	t.field("approve", strings.Join(b.Approve, ", "))
	for _, tool := range b.Tools {
		t.field("tool", strings.TrimSpace(fmt.Sprintf("%s  %.100s", tool.Name, oneLine(tool.Description))))
	}
	for _, problem := range b.ToolProblems {
		t.field("missing tool", problem)
	}
	return t.Flush()
}

func state(b host.Backend) string {
	word := "ready"
	switch {
	case b.Disabled:
		word = "disabled"
	case b.Problem != nil:
		word = "unavailable"
	case !b.Ready:
		word = "not started"
	}
	if b.Default {
		word += ", default"
	}
	return word
}

func explain(problem *host.Problem) string {
	return strings.TrimSuffix(problem.Cause+"; "+problem.Remedy, "; ")
}

func formatLimits(b host.Backend) string {
	var parts []string
	for _, limit := range sdk.AllLimits() {
		switch info, ok := b.Limits[limit]; {
		case !ok:
		case info.Enforcement == sdk.NotEnforced:
			parts = append(parts, fmt.Sprintf("%s unlimited (%s)", limit, info.Enforcement))
		default:
			parts = append(parts, fmt.Sprintf("%s %s (%s)", limit, info.Format(limit), info.Enforcement))
		}
	}
	return strings.Join(parts, ", ")
}
