package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/host/internal/wildcard"
	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// goTools puts an embedder's tools in their groups.
func goTools(list []Tool) tools.Registry {
	registry := tools.Registry{}
	for _, t := range list {
		group := tools.GroupOf(t.Name)
		if registry[group] == nil {
			registry[group] = tools.Fixed{}
		}
		if t.InputSchema == nil {
			t.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		registry[group].(tools.Fixed)[t.Name] = tools.New(t.ToolInfo, cmp.Or(t.Timeout, tools.DefaultTimeout), t.Call)
	}
	return registry
}

func checkGoTools(list []Tool, registry tools.Registry) (mistakes Diagnostics) {
	seen := map[string]bool{}
	for _, t := range list {
		var err error
		switch group, name, _ := strings.Cut(t.Name, "."); {
		case !config.ValidGroup(group) || !naming.Valid(name):
			err = errors.New(`a name is a group and a tool, such as "tracker.search"`)
		case seen[t.Name]:
			err = errors.New("another tool has that name")
		case t.Call == nil:
			err = errors.New("it has no function")
		default:
			err = cmp.Or(t.mistake, registry[group].(tools.Fixed)[t.Name].Usable())
		}
		if seen[t.Name] = true; err != nil {
			mistakes = append(mistakes, Diagnostic{Setting: "Options.Tools", Summary: fmt.Sprintf("Invalid tool %q", t.Name), Detail: err.Error()})
		}
	}
	return mistakes
}

// checkTools finds the patterns that name nothing, as far as that shows without starting a server. In approve, such a slip
// would let calls through unasked.
func checkTools(cfg *config.Config, embedded []Tool) Diagnostics {
	registry := goTools(embedded)
	mistakes := checkGoTools(embedded, registry)
	for _, group := range cfg.ToolGroups {
		if registry[group] != nil {
			mistakes = append(mistakes, Diagnostic{Setting: "tool." + group, Summary: "The name is taken", Detail: "The program has Go tools in that group."})
		}
	}
	groups := slices.AppendSeq(slices.Clone(cfg.ToolGroups), maps.Keys(registry))
	for _, b := range cfg.Backends {
		for setting, patterns := range map[string][]string{"tools": b.Tools, "approve": b.Approve} {
			for _, pattern := range patterns {
				group := tools.GroupOf(pattern)
				var detail string
				switch fixed, isGo := registry[group].(tools.Fixed); {
				case pattern == config.ApproveExec || pattern == "*":
				case isGo:
					detail = unmatched(pattern, slices.Collect(maps.Keys(fixed)))
				case !slices.Contains(groups, group):
					detail = fmt.Sprintf("There is no tool block %q. %s", group, suggest.Hint(group, groups))
				}
				if detail != "" {
					mistakes = append(mistakes, b.Diagnose([]string{setting}, "Unknown tool", detail))
				}
			}
		}
	}
	return mistakes
}

// unmatched says so if the pattern matches none of the names.
func unmatched(pattern string, names []string) string {
	if slices.ContainsFunc(names, func(name string) bool { return wildcard.Match(pattern, name) }) {
		return ""
	}
	return fmt.Sprintf("%q matches no tool. %s", pattern, suggest.Hint(pattern, names))
}

// newRegistry starts no server.
func newRegistry(cfg *config.Config, embedded []Tool, runDir string, log hclog.Logger) tools.Registry {
	registry := goTools(embedded)
	for _, server := range cfg.ToolServers {
		// Such a server is often a script that finds its interpreter on PATH, and its own settings at home.
		program := worker.Spec{
			Command: server.Program.Command, Dir: cfg.Dir, RunDir: runDir, Log: log.With("tool", server.Name), Mask: cfg.Secrets.Mask,
		}
		for _, name := range []string{"PATH", "HOME"} {
			if value, ok := os.LookupEnv(name); ok {
				program.Env = append(program.Env, name+"="+value)
			}
		}
		for name, value := range server.Program.Env {
			program.Env = append(program.Env, name+"="+value)
		}
		registry[server.Name] = tools.NewServer(tools.ServerSpec{
			Name: server.Name, Program: program, URL: server.URL, Headers: server.Headers,
			Timeout: server.Timeout, StartTimeout: server.StartTimeout, Secrets: server.Secrets,
		})
	}
	return registry
}

// listTools returns the backend's tools, and what is wrong with the rest: a server that doesn't start, or a pattern that
// matches none of its tools.
func (b *backend) listTools(ctx context.Context) (list []ToolInfo, problems []string) {
	granted, err := b.tools.List(ctx, b.Tools)
	for _, tool := range granted {
		list = append(list, tool.Tool)
	}
	if err != nil {
		return list, strings.Split(err.Error(), "\n")
	}
	for _, pattern := range slices.Concat(b.Tools, b.Approve) {
		if problem := b.slip(ctx, pattern); problem != "" {
			problems = append(problems, problem)
		}
	}
	return list, problems
}

// slip says so if a pattern matches none of the tools that its group has now.
func (b *backend) slip(ctx context.Context, pattern string) string {
	group := b.tools[tools.GroupOf(pattern)]
	if group == nil {
		return ""
	}
	all, err := group.Tools(ctx)
	if err != nil {
		return err.Error()
	}
	return unmatched(pattern, slices.Collect(maps.Keys(all)))
}
