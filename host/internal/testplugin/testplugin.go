// Package testplugin is a plugin that misbehaves on request, for the host's tests. A test binary becomes it by calling
// Main.
package testplugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	// Mode is the variable that makes a process the plugin. Its value is "sdk", "raw" for one that writes the
	// protocol by hand, or a way of failing to start.
	Mode = "TEST_PLUGIN"
	// Once names a file. A way of failing to start then applies only to the launch that creates it.
	Once = "TEST_PLUGIN_ONCE"
)

// Main returns at once unless this process was started as the plugin.
func Main() {
	mode := os.Getenv(Mode)
	if marker := os.Getenv(Once); marker != "" {
		if _, err := os.Stat(marker); err == nil {
			mode = "sdk"
		} else if err := os.WriteFile(marker, fmt.Append(nil, os.Getpid()), 0o600); err != nil {
			panic(err)
		}
	}
	if mode != "" && mode != "sdk" && mode != "raw" {
		fmt.Fprintln(os.Stderr, "no licence for", os.Getenv("LICENCE"))
	}
	switch mode {
	case "":
		return
	case "silent":
		time.Sleep(time.Hour)
	case "crash":
		os.Exit(7)
	case "chatty":
		fmt.Println("Welcome!")
	case "future":
		fmt.Println("1|99|unix|/nowhere|grpc|")
	case "raw":
		serveRaw()
	}
	sdk.Serve(open)
}

// Config makes the plugin declare what a test needs.
type Config struct {
	Kind       string            `json:"kind"`
	Callable   bool              `json:"callable"`
	Supervises bool              `json:"supervises"`
	Labels     map[string]string `json:"labels"`
	// Bare declares no capability at all.
	Bare bool `json:"bare"`
	// CountsDisk declares that all writes go through the confined file system.
	CountsDisk bool `json:"counts_disk"`
	// DescriptionFile and ProblemFile are read anew each time, so that the answer can change.
	DescriptionFile string   `json:"description_file"`
	ProblemFile     string   `json:"problem_file"`
	HostPaths       []string `json:"host_paths"`
	// Rejects is a list whose items are each reported as a mistake.
	Rejects []string `json:"rejects"`
	Nested  struct {
		Depth int `json:"depth"`
	} `json:"nested"`
}

type backend struct {
	config  Config
	access  sdk.Access
	binding *sdk.Binding
}

func open(_ context.Context, config Config, setup sdk.Setup) (sdk.Backend, error) {
	var mistakes sdk.Diagnostics
	for i, item := range config.Rejects {
		mistakes = append(mistakes, sdk.Diagnostic{Path: []string{"rejects", fmt.Sprint(i)}, Summary: "Rejected " + item})
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	return &backend{config: config, access: setup.Access}, nil
}

func (b *backend) Describe() sdk.Descriptor {
	description, _ := os.ReadFile(b.config.DescriptionFile)
	d := sdk.Descriptor{
		Type: "test", Description: string(description), SourceKind: b.config.Kind,
		Callable: b.config.Callable, Supervises: b.config.Supervises, HostPaths: b.config.HostPaths,
	}
	if !b.config.Bare {
		d.Capabilities = sdk.Capabilities{
			Execution: sdk.Execution{Streaming: new(true), Cancellable: new(true)},
			Security:  sdk.Security{Access: b.access, Filesystem: new(true), Native: new(true)},
			Labels:    b.config.Labels,
		}
	}
	if b.config.CountsDisk {
		d.Limits = map[sdk.Limit]sdk.Enforcement{sdk.LimitDisk: sdk.Hard}
	}
	return d
}

func (b *backend) Health(context.Context) *sdk.Problem {
	if cause, err := os.ReadFile(b.config.ProblemFile); err == nil {
		return &sdk.Problem{Cause: string(cause), Remedy: "mend it"}
	}
	return nil
}

func (b *backend) Bind(_ context.Context, binding *sdk.Binding) error {
	b.binding = binding
	return nil
}

func (b *backend) Prepare(ctx context.Context, req *sdk.Request) error {
	switch req.Source {
	case "refuse":
		return &sdk.Refusal{Code: sdk.CodeTooDeep, Message: "not today"}
	case "pull":
		req.Progress("pulling")
		select {
		case <-time.After(300 * time.Millisecond):
		case <-ctx.Done():
			return errors.New("the pull was interrupted")
		}
	}
	return nil
}
