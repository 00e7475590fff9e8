package host

import (
	"context"
	"io"

	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// API is what a [Host], a token's [Scope] of one, and a client of a served one have in common. Code that is written over
// it works with all three. [Host] documents the methods.
type API interface {
	Exec(ctx context.Context, req Request) (*Result, error)
	Start(ctx context.Context, req Request) (*Execution, error)
	Backends(ctx context.Context) ([]Backend, error)
	Backend(ctx context.Context, id string) (Backend, error)

	Execs(ctx context.Context, owner string, most int) ([]Record, error)
	Record(ctx context.Context, owner, id string) (Record, error)
	ReadOutput(ctx context.Context, owner, id string, options OutputOptions) (next int64, err error)
	Cancel(ctx context.Context, owner, id string) error
	Input(owner, id string) (io.WriteCloser, error)
	Dial(ctx context.Context, owner, id string, port int) (sdk.Conn, error)

	Workspace(name string) *workspace.Workspace
	Directory(path string) *workspace.Workspace
	Workspaces(ctx context.Context) ([]workspace.Info, error)
}

var _, _ API = (*Host)(nil), (*Scope)(nil)

// Remote is an exec that has started in another process.
type Remote struct {
	ID       string
	Repeated bool
	Cancel   func()
	Dial     func(ctx context.Context, port int) (sdk.Conn, error)
	// Wait writes the output as it comes, and returns the rest of the result.
	Wait func(stdout, stderr io.Writer) *Result
}

// Follow is for an [API] whose host is elsewhere. The exec's output goes where the request says.
func Follow(req Request, remote Remote) *Execution {
	e := &Execution{request: req, remote: &remote, cancel: func(error) { remote.Cancel() }, done: make(chan struct{})}
	e.entry.ID = remote.ID
	var over func()
	e.ctx, over = context.WithCancel(context.Background())
	go func() {
		defer close(e.done)
		defer over()
		e.setResult(remote.Wait(e.writers()))
	}()
	return e
}
