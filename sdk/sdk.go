// Package sdk is all that a Bulkhead plugin needs. An author writes a config struct, a function that opens a
// [Backend] from it, and a main that calls [Serve]. Queues, deadlines, restarts and kills are the host's work.
//
// A backend gains further abilities by also implementing [Binder], [Preparer], [HealthChecker], [Dialer] or
// [io.Closer]. Close is called when the host retires the worker, but not when it kills it.
package sdk

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"
)

// The guest paths that every backend shares.
const (
	WorkspaceDir = "/workspace"
	TempDir      = "/tmp"
	HomeDir      = "/home/guest"
)

// Backend runs guests.
type Backend interface {
	// Describe returns what the backend accepts and enforces. It depends only on the config and the machine.
	Describe() Descriptor

	// Exec runs one guest and returns when nothing of it is left running. When ctx ends it must return promptly,
	// with any result, or the host kills the worker. A guest's failure is a Result with an exit code. An error
	// means that the backend itself broke: the exec is lost and the worker replaced.
	//
	// Calls come one at a time unless the descriptor sets Supervises.
	Exec(ctx context.Context, req *Request) (Result, error)
}

// Binder is a backend that acts when its worker is bound to a workspace, which happens once, before any exec.
type Binder interface {
	Bind(ctx context.Context, binding *Binding) error
}

// Preparer is a backend that checks a request or starts a sandbox before the guest's clock runs.
type Preparer interface {
	// Prepare must run nothing of the guest's. An error refuses the exec; a [*Refusal] also chooses the code.
	// After a nil error Exec is always called with the same request, even if ctx has ended.
	Prepare(ctx context.Context, req *Request) error
}

// HealthChecker is a backend that may be unable to work on a machine.
type HealthChecker interface {
	// Health returns nil if an exec could start. It is also the moment to reap what dead hosts left.
	Health(ctx context.Context) *Problem
}

// Dialer is a backend whose guests can listen on ports.
type Dialer interface {
	// Dial connects to a TCP port on the loopback of the sandbox in which the exec is running.
	Dial(ctx context.Context, execID string, port int) (Conn, error)
}

// Conn is a byte stream whose directions close separately.
type Conn interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// Setup is what the host tells a worker besides its config.
type Setup struct {
	// Backend is the label of the operator's backend block.
	Backend string
	// ConfigDir is where relative paths in the config start. It is empty when the config came from no file.
	ConfigDir string
	// Access is what the operator grants on the workspace. The mounts will match it.
	Access Access
	// Network says that the operator grants a network, so that each request will have one.
	Network bool
	Owner   Owner
	// Log reaches the host's log, and never a guest's output.
	Log hclog.Logger
}

// Owner names the host, for labelling what a plugin makes outside its own process tree.
type Owner struct {
	// Installation is the same for all hosts that share a data directory.
	Installation string
	Host         string
	// LocksDir holds a file for each host of the installation, locked while that host lives.
	LocksDir string
}

// Gone reports whether another host of the same installation is certain to have ended.
func (o Owner) Gone(host string) bool {
	if o.LocksDir == "" || host == o.Host || !filepath.IsLocal(host) {
		return false
	}
	lock := flock.New(filepath.Join(o.LocksDir, host), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return free || os.IsNotExist(err)
}
