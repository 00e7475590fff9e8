// Package module is the backend that runs ES modules, in JavaScript or TypeScript, on QuickJS. Each exec gets a fresh
// runtime with the everyday part of Node's library, and reaches nothing but its mounts and what the host grants.
package module

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/compile"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/node"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/resolve"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// idleBeforeTrim is shorter than the SDK's wait, so that what is dropped here is collected there.
const idleBeforeTrim = 200 * time.Millisecond

type backend struct {
	access    sdk.Access
	network   bool
	hostPaths []string
	catalog   *resolve.Catalog
	cacheDir  string

	mu      sync.Mutex // Held through an exec, and until the next runtime is ready.
	runtime *node.Runtime
	idle    *time.Timer
}

// Open returns the backend, or the mistakes in its config as [sdk.Diagnostics].
func Open(_ context.Context, config Config, setup sdk.Setup) (sdk.Backend, error) {
	builtins := node.Builtins()
	modules, mistakes := config.locateModules(setup.ConfigDir)
	if mistakes = append(mistakes, config.checkAllowImports(builtins)...); len(mistakes) > 0 {
		return nil, mistakes
	}
	catalog, err := resolve.NewCatalog(builtins, modules, config.AllowImports)
	if err != nil {
		return nil, err
	}
	hostPaths := slices.Sorted(maps.Values(modules))
	return &backend{access: setup.Access, network: setup.Network, hostPaths: hostPaths, catalog: catalog}, nil
}

func (b *backend) Describe() sdk.Descriptor {
	return sdk.Descriptor{
		Type: "module",
		Description: "Runs an ES module, in JavaScript or TypeScript, with the everyday part of Node's library. " +
			"A default export that is a function is called with the input, and its result is the value.",
		SourceKind: sdk.KindModule,
		Callable:   true,
		Brief:      true,
		Gateway:    true,
		Tools:      true,
		Capabilities: sdk.Capabilities{
			Execution: sdk.Execution{Streaming: new(true), Cancellable: new(true), Resumable: new(true)},
			Security: sdk.Security{
				Access: b.access, Filesystem: new(true), Network: new(b.network), Native: new(false),
				Confinement: sdk.Confinement(),
			},
			Imports: b.catalog.Names(),
		},
		Limits:    map[sdk.Limit]sdk.Enforcement{sdk.LimitDisk: sdk.Hard, sdk.LimitProcesses: sdk.Hard},
		HostPaths: b.hostPaths,
	}
}

func (b *backend) Health(context.Context) *sdk.Problem {
	if !confined.Supported {
		return &sdk.Problem{
			Cause:  "modules need a confined file system, which " + runtime.GOOS + " lacks",
			Remedy: "run Bulkhead on Linux or macOS",
		}
	}
	return nil
}

func (b *backend) Bind(_ context.Context, binding *sdk.Binding) error {
	b.cacheDir = binding.CacheDir
	confined.ClearUmask()
	return binding.Lock()
}

func (b *backend) Prepare(_ context.Context, req *sdk.Request) error {
	if len(req.Source) > compile.MaxNesting && compile.Nesting([]byte(req.Source)) > compile.MaxNesting {
		return &sdk.Refusal{
			Code:    sdk.CodeTooDeep,
			Message: fmt.Sprintf("the source nests brackets more than %d deep", compile.MaxNesting),
		}
	}
	return nil
}

// Exec gives the guest a goroutine of its own, so that a stack which it has made huge ends with it. The next
// runtime is readied while the result is on its way.
func (b *backend) Exec(ctx context.Context, req *sdk.Request) (result sdk.Result, err error) {
	b.mu.Lock()
	if b.runtime == nil {
		if b.runtime, err = node.New(b.catalog, b.cacheDir); err != nil {
			b.mu.Unlock()
			return result, err
		}
		b.idle = time.AfterFunc(idleBeforeTrim, b.trim)
	}
	wentDeep := make(chan bool, 1)
	go func() {
		result, err = b.runtime.Exec(ctx, req)
		wentDeep <- b.runtime.WentDeep()
	}()
	if <-wentDeep {
		debug.FreeOSMemory() // Or that stack would count against the next guest.
	}
	go func() {
		defer b.mu.Unlock()
		runtime.Gosched() // The result goes first.
		b.runtime.Refresh()
		b.idle.Reset(idleBeforeTrim)
	}()
	return result, err
}

func (b *backend) trim() {
	if b.mu.TryLock() {
		defer b.mu.Unlock()
		b.runtime.Trim()
	}
}
