// Package bulkhead runs code that an AI agent wrote. It is the front door for a Go program: a host with the built-in
// backends (virtual bash, ES modules and a container) and the default config.
//
// The built-in backends are this same program started again, so it must call [Main] first thing.
package bulkhead

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/headstart"
	"github.com/bulkhead-run/bulkhead/plugins/container"
	"github.com/bulkhead-run/bulkhead/plugins/module"
	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// The types that most programs need. Package host has the rest.
type (
	// Host runs execs.
	Host = host.Host
	// Options say how to open a host.
	Options = host.Options
	// Request is one piece of source to run.
	Request = host.Request
	// Limits are the budgets of an exec.
	Limits = host.Limits
	// Result is how an exec ended.
	Result = host.Result
	// Refusal is the error of a call that ran nothing.
	Refusal = host.Refusal
)

//go:embed config.hcl
var defaultConfig []byte

// builtinVariable tells a process that it was started as a worker, and of which plugin.
const builtinVariable = "BULKHEAD_BUILTIN"

type builtin struct {
	serve func()
	// kind is set if no config can change it.
	kind    string
	passEnv []string
}

var builtins = map[string]builtin{
	"shell":  {serve: func() { sdk.Serve(shell.Open) }, kind: sdk.KindShell},
	"module": {serve: func() { sdk.Serve(module.Open) }, kind: sdk.KindModule},
	"container": {
		serve:   func() { sdk.Serve(container.Open) },
		passEnv: []string{"DOCKER_HOST", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH", "DOCKER_API_VERSION"},
	},
}

var mainCalled atomic.Bool

// Main belongs at the top of main, or of TestMain. In a process that a host started as a worker it does that work and
// never returns. Otherwise it returns at once.
func Main() {
	container.Main()
	headstart.Await()
	if name := os.Getenv(builtinVariable); name != "" {
		plugin, ok := builtins[name]
		if !ok {
			fmt.Fprintf(os.Stderr, "this Bulkhead has no built-in plugin %q\n", name)
			os.Exit(1)
		}
		plugin.serve()
	}
	mainCalled.Store(true)
}

// Open returns a host, which the caller must close. Mistakes in the config come back as [host.Diagnostics].
func Open(options Options) (*Host, error) {
	b, err := findBuiltins(options.Executable)
	if err != nil {
		return nil, err
	}
	return host.Open(options, b)
}

// Validate checks a config as [host.Validate] does.
func Validate(ctx context.Context, options Options) error {
	b, err := findBuiltins(options.Executable)
	if err != nil {
		return err
	}
	return host.Validate(ctx, options, b)
}

func findBuiltins(executable string) (host.Builtins, error) {
	file, command, err := findExecutable(executable)
	if err != nil {
		return host.Builtins{}, err
	}
	b := host.Builtins{Config: defaultConfig, Files: []string{file}}
	for _, name := range slices.Sorted(maps.Keys(builtins)) {
		b.Plugins = append(b.Plugins, host.Builtin{
			Name: name, Command: []string{command}, SourceKind: builtins[name].kind,
			Env: map[string]string{builtinVariable: name}, PassEnv: builtins[name].passEnv,
		})
	}
	return b, nil
}

// findExecutable returns the file that serves the built-in plugins, and the path to start it by.
func findExecutable(named string) (file, command string, err error) {
	switch {
	case os.Getenv(builtinVariable) != "":
		return "", "", errors.New("this process was started as a Bulkhead worker: call bulkhead.Main() at the top of main")
	case named != "":
		if file, err = exec.LookPath(named); err == nil {
			file, err = filepath.Abs(file)
		}
		return file, file, err
	case !mainCalled.Load():
		return "", "", errors.New("call bulkhead.Main() at the top of main or TestMain, or set Options.Executable to a bulkhead binary")
	}
	file, err = os.Executable()
	if runtime.GOOS == "linux" {
		return file, headstart.Command, err // The same program, even once its file has been replaced.
	}
	return file, file, err
}
