// Package shell is the virtual bash backend. It interprets bash and the everyday commands itself, and never starts a
// native program.
package shell

//go:generate go run ./internal/manual ../../docs/shell.md

import (
	"context"
	"runtime"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/interp"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Opener opens a shell backend. It is what [sdk.Serve] takes.
type Opener = func(ctx context.Context, config Config, setup sdk.Setup) (sdk.Backend, error)

// Open opens a shell with the commands that it comes with.
func Open(ctx context.Context, config Config, setup sdk.Setup) (sdk.Backend, error) {
	return With()(ctx, config, setup)
}

// With returns an Opener of a shell that also has the given commands. One that has the name of a command that the
// shell comes with takes its place.
func With(extra ...command.Command) Opener {
	return func(_ context.Context, config Config, setup sdk.Setup) (sdk.Backend, error) {
		interpreter := interp.New(append(commands.All(), extra...))
		if err := config.applyPolicy(interpreter); err != nil {
			return nil, err
		}
		return &backend{interpreter, setup.Access, setup.Network}, nil
	}
}

type backend struct {
	interpreter *interp.Interpreter
	access      sdk.Access
	network     bool
}

func (b *backend) Describe() sdk.Descriptor {
	return sdk.Descriptor{
		Type:        "shell",
		Description: "Bash with the everyday commands built in. It runs no native programs.",
		SourceKind:  sdk.KindShell,
		Brief:       true,
		Gateway:     true,
		Tools:       true,
		Capabilities: sdk.Capabilities{
			Execution: sdk.Execution{Streaming: new(true), Cancellable: new(true), Resumable: new(true)},
			Security: sdk.Security{
				Access: b.access, Filesystem: new(true), Network: new(b.network), Native: new(false),
				Confinement: sdk.Confinement(),
			},
			Commands: b.interpreter.Programs(),
		},
		Limits: map[sdk.Limit]sdk.Enforcement{sdk.LimitDisk: sdk.Hard, sdk.LimitProcesses: sdk.Hard},
	}
}

func (*backend) Health(context.Context) *sdk.Problem {
	if confined.Supported {
		return nil
	}
	return &sdk.Problem{
		Cause:  "the shell needs a confined file system, which " + runtime.GOOS + " lacks",
		Remedy: "run Bulkhead on Linux or macOS",
	}
}

func (*backend) Bind(_ context.Context, binding *sdk.Binding) error {
	confined.ClearUmask()
	return binding.Lock()
}

func (*backend) Prepare(ctx context.Context, req *sdk.Request) error {
	if err := interp.Check(ctx, req.Source); err != nil {
		return &sdk.Refusal{Code: sdk.CodeTooDeep, Message: err.Error()}
	}
	return nil
}

func (b *backend) Exec(ctx context.Context, req *sdk.Request) (sdk.Result, error) {
	return b.interpreter.Run(ctx, req), nil
}
