package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// checkup is what doctor found out about one backend.
type checkup struct {
	ID string `json:"id"`
	// State is "works", "fails", "disabled", or "untried" for a source kind that doctor can't write.
	State       string                       `json:"state"`
	Problem     *host.Problem                `json:"problem,omitempty"`
	Warnings    []host.Problem               `json:"warnings,omitempty"`
	Confinement []string                     `json:"confinement"`
	Limits      map[sdk.Limit]host.LimitInfo `json:"limits"`
}

const doctorAnswer = "42\n"

// trialSource returns source that prints doctorAnswer.
func trialSource(kind string) string {
	switch kind {
	case sdk.KindShell:
		return "echo $((6 * 7))"
	case sdk.KindModule:
		return "console.log(String(6 * 7))"
	case "python":
		return "print(6 * 7)"
	default:
		return ""
	}
}

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	var trial host.Request
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Try each backend, and say what works on this machine",
		Long:    "Run a line of source on each backend. For each, say how its limits are held, or why it fails and what to do.",
		Example: "  bulkhead doctor\n  bulkhead doctor --json",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.server() == "" {
				trial.Owner = "doctor" // A token's execs can have no other owner.
			}
			return a.withHost(cmd.Context(), func(h host.API) error { return doctor(cmd.Context(), h, trial, asJSON) })
		},
	}
	cmd.Flags().StringVar(&trial.Workspace, "workspace", "",
		"run in the workspace `NAME`, for a token that has only some (default a temporary one)")
	jsonFlag(cmd, &asJSON, "the findings")
	return cmd
}

func doctor(ctx context.Context, h host.API, trial host.Request, asJSON bool) error {
	backends, err := h.Backends(ctx)
	if err != nil {
		return err
	}
	var checkups []checkup
	for _, b := range backends {
		c := examine(ctx, h, b, trial)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if checkups = append(checkups, c); !asJSON {
			printCheckup(c, b)
		}
	}
	if asJSON {
		if err := printJSON(checkups); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(checkups, func(c checkup) bool { return c.State == "fails" }) {
		return exit(exitFailure)
	}
	return nil
}

func examine(ctx context.Context, h host.API, b host.Backend, trial host.Request) checkup {
	c := checkup{ID: b.ID, State: "works", Problem: b.Problem, Confinement: b.Capabilities.Security.Confinement, Limits: b.Limits}
	switch source := trialSource(b.SourceKind); {
	case b.Disabled:
		return checkup{ID: b.ID, State: "disabled"}
	case c.Problem != nil:
	case source == "":
		c.State = "untried"
	default:
		trial.Backend, trial.Source, trial.BufferSize = b.ID, source, 1024
		c.Problem = try(ctx, h, trial)
	}
	if c.Problem != nil {
		c.State = "fails"
	}
	if b.Type == "shell" || b.Type == "module" {
		c.Warnings = missingWalls(c.Confinement)
	}
	return c
}

func try(ctx context.Context, h host.API, trial host.Request) *host.Problem {
	const remedy = "run doctor again with --log-level debug and read the log"
	if trial.Workspace == "" {
		trial.Workspace = "doctor-" + rand.Text()
		defer func() { _ = h.Workspace(trial.Workspace).Delete(context.WithoutCancel(ctx)) }() // A refusal may not have made it.
	}
	result, err := h.Exec(ctx, trial)
	switch {
	case err != nil:
		return &host.Problem{Cause: err.Error(), Remedy: remedy}
	case result.Message != "":
		return &host.Problem{Cause: result.Message, Remedy: remedy}
	case result.Status != host.Completed || result.Stdout != doctorAnswer:
		cause := fmt.Sprintf("%q %s with %q", trial.Source, result.Status, result.Stdout+result.Stderr)
		return &host.Problem{Cause: cause, Remedy: remedy}
	}
	return nil
}

// missingWalls lists what an interpreter's worker can't put up behind itself here.
func missingWalls(confinement []string) (warnings []host.Problem) {
	if !slices.Contains(confinement, "landlock") {
		warnings = append(warnings, host.Problem{
			Cause:  "there is no Landlock, so only the interpreter keeps guests inside their files",
			Remedy: "use Linux 5.19 or later with landlock in the kernel's lsm= list",
		})
	}
	if !slices.Contains(confinement, "seccomp") {
		warnings = append(warnings, host.Problem{
			Cause:  "there is no seccomp, so only the interpreter keeps guests from programs and the network",
			Remedy: "use Linux on amd64 or arm64, built with CONFIG_SECCOMP_FILTER",
		})
	}
	return warnings
}

func printCheckup(c checkup, b host.Backend) {
	fmt.Printf("%s: %s\n", c.ID, c.State)
	line := func(name, text string) {
		if text != "" {
			fmt.Printf("  %-12s %s\n", name, plain(text))
		}
	}
	if c.Problem != nil {
		line("cause", c.Problem.Cause)
		line("remedy", c.Problem.Remedy)
	}
	line("confinement", strings.Join(c.Confinement, ", "))
	line("limits", formatLimits(b))
	for _, warning := range c.Warnings {
		line("warning", explain(&warning))
	}
}
