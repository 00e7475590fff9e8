package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/host/internal/wildcard"
	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// ToolInfo is a tool's name, description and schemas.
type ToolInfo = sdk.Tool

// Tool is a Go function that guests can call, if their backend's tools setting grants it. [NewTool] makes one.
type Tool struct {
	ToolInfo
	// Call gets arguments that have passed InputSchema. Calls come concurrently, and ctx ends with the exec or the
	// Timeout. The guest reads the text of an error.
	Call func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error)
	// Timeout is for one call, and defaults to 30 seconds.
	Timeout time.Duration

	// mistake is NewTool's, for Open to report.
	mistake error
}

// NewTool derives a tool's schemas from its function's types. In is a struct, whose fields are required unless they are
// omitempty or omitzero, and are described by a `jsonschema:"..."` tag. The name is a group and a tool, as in
// "tracker.search".
func NewTool[In, Out any](name, description string, call func(ctx context.Context, arguments In) (Out, error)) Tool {
	tool := Tool{ToolInfo: ToolInfo{Name: name, Description: description}}
	var errIn, errOut error
	tool.InputSchema, errIn = schemaOf[In]()
	tool.OutputSchema, errOut = schemaOf[Out]()
	tool.mistake = cmp.Or(errIn, errOut)
	tool.Call = func(ctx context.Context, text json.RawMessage) (json.RawMessage, error) {
		var arguments In
		if err := json.Unmarshal(text, &arguments); err != nil {
			return nil, fmt.Errorf("invalid arguments: %w", err)
		}
		result, err := call(ctx, arguments)
		if err != nil {
			return nil, err
		}
		encoded, err := marshalPlain(result)
		return bytes.TrimSpace(encoded), err
	}
	return tool
}

func schemaOf[T any]() (json.RawMessage, error) {
	// The library takes these for the lists of numbers that they are in Go.
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
	}})
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

// Caller is the exec that a tool is called for.
type Caller struct {
	Exec    string `json:"exec"`
	Owner   string `json:"owner,omitempty"`
	Backend string `json:"backend"`
	// Workspace is a name, or the path of an adopted directory.
	Workspace string `json:"workspace"`
}

type callerKey struct{}

// CallerOf returns who is calling, from the context that a tool was given. The context also has the values of the one
// that the exec was started with.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

func (e *Execution) caller() Caller {
	req := &e.request
	return Caller{Exec: e.entry.ID, Owner: req.Owner, Backend: e.backend.ID, Workspace: cmp.Or(req.Workspace, req.Dir)}
}

// goTools puts an embedder's tools in their groups.
func goTools(list []Tool) (registry tools.Registry, mistakes Diagnostics) {
	registry = tools.Registry{}
	for _, t := range list {
		group, name, _ := strings.Cut(t.Name, ".")
		if registry[group] == nil {
			registry[group] = tools.Fixed{}
		}
		fixed := registry[group].(tools.Fixed)
		if t.InputSchema == nil {
			t.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		tool := tools.New(t.ToolInfo, cmp.Or(t.Timeout, tools.DefaultTimeout), t.Call)
		err := cmp.Or(t.mistake, tool.Usable())
		switch {
		case !config.ValidGroup(group) || !naming.Valid(name):
			err = errors.New(`a name is a group and a tool, such as "tracker.search"`)
		case fixed[t.Name] != nil:
			err = errors.New("another tool has that name")
		case t.Call == nil:
			err = errors.New("it has no function")
		}
		if fixed[t.Name] = tool; err != nil {
			mistakes = append(mistakes, Diagnostic{Setting: "Options.Tools", Summary: fmt.Sprintf("Invalid tool %q", t.Name), Detail: err.Error()})
		}
	}
	return registry, mistakes
}

// checkTools finds the patterns that name nothing, as far as that shows without starting a server. In approve, such a slip
// would let calls through unasked.
func checkTools(cfg *config.Config, embedded []Tool) Diagnostics {
	registry, mistakes := goTools(embedded)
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
	registry, _ := goTools(embedded)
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
