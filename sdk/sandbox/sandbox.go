// Package sandbox is for plugins that run guests in a real Linux userland: namespaces, a container, a pod or a virtual
// machine. The plugin writes a [Driver], which starts a sandbox with the agent as its first process. A [Supervisor]
// does the rest over the agent's standard streams: execs, budgets, ports, the gateway, tools, and the life of each sandbox.
//
// Each sandbox must have a writable /dev/shm, and the files of package kit.
//
// The agent is the command bulkhead-agent, or package agent inside a program of the plugin's own.
package sandbox

import (
	"context"
	"io"
	"net"
	"sync"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Driver starts sandboxes.
type Driver interface {
	// Start makes a sandbox and starts its agent. The context bounds only the start. If Start fails after it has made
	// something, it returns that too, and its Stop is called.
	Start(ctx context.Context, spec Spec) (*Sandbox, error)
}

// Spec is what a sandbox is made to.
type Spec struct {
	Binding *sdk.Binding
	// Ceiling is for the sandbox as a whole, behind the limits that the agent holds for each exec.
	Ceiling Ceiling
	// Network says that guests will use the gateway, so that a Passage is worth making.
	Network bool
	// Progress reports a step that may take a while.
	Progress func(step string)
}

// Ceiling is the most that all of a sandbox's processes may take together.
type Ceiling struct {
	// Memory is in bytes, and Processes includes threads.
	Memory, Processes int64
}

// Sandbox is one that a driver has started.
type Sandbox struct {
	// Stream is the agent's standard input and output. The agent exits when it closes.
	Stream io.ReadWriteCloser
	// Stop removes all of the sandbox. If it fails it is called again later.
	Stop func(ctx context.Context) error

	// Facts go in each result. The rest is optional too.
	Facts map[string]string
	// Check refuses the sandbox, before any guest runs, if a mount doesn't look from inside as it should.
	Check func(mount confined.Mount, inside MountState) error
	// Outdated reports that no further exec may start in the sandbox.
	Outdated func() bool
	// Passage returns a Unix socket over which the agent can pass guests' connections whole, which is far faster than
	// carrying their bytes. It is called once, and may wait until Stop.
	Passage func() (*net.UnixConn, error)
	// LastWords returns the start of what the agent wrote to standard error, to explain a stream that broke.
	LastWords func() string
	// OutOfMemory reports whether a stream that broke did so because the whole sandbox was killed for its memory.
	OutOfMemory func() bool
	// Remote says that the sandbox can't see the host's folders, and has empty ones at [RemoteRoots] instead. What has
	// changed is then sent before each exec and while it runs, and fetched before its result.
	Remote bool
}

// MaxLastWords is how many bytes of an agent's standard error are worth keeping.
const MaxLastWords = 2048

// Words keeps the first [MaxLastWords] bytes that are written to it. It is safe for concurrent use.
type Words struct {
	mu   sync.Mutex
	kept []byte
}

func (w *Words) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kept = append(w.kept, p[:min(len(p), MaxLastWords-len(w.kept))]...)
	return len(p), nil
}

func (w *Words) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return string(w.kept)
}
