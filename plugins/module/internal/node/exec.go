package node

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/compile"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/resolve"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// entryName is the file that a request's source seems to be, in its working directory.
const entryName = "__exec__.mjs"

// exec is the state of one guest.
type exec struct {
	ctx   context.Context
	req   *sdk.Request
	entry string
	value []byte

	resolver *resolve.Resolver
	files    map[string]*file
	origins  map[string]*compile.Origin

	began time.Time
	// paused is the time spent loading the library, which timers don't count, so that it can't change their order.
	paused     time.Duration
	frameLimit int
}

func newExec(ctx context.Context, req *sdk.Request, catalog *resolve.Catalog) *exec {
	return &exec{
		ctx: ctx, req: req, entry: path.Join(req.Cwd, entryName),
		resolver: resolve.New(catalog, req.Files), files: map[string]*file{}, origins: map[string]*compile.Origin{},
		began: time.Now(), frameLimit: defaultFrameLimit,
	}
}

// environment returns the defaults and then the request's variables, so that the later of two with one name wins.
func (e *exec) environment() []string {
	return append([]string{
		"HOME=" + sdk.HomeDir, "TMPDIR=" + sdk.TempDir, "PWD=" + e.req.Cwd, "USER=guest", "LANG=C.UTF-8",
		"PATH=/usr/local/bin:/usr/bin:/bin",
	}, e.req.Env...)
}

func (e *exec) variable(name string) string {
	for _, entry := range e.req.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// exit is how every guest that is not stopped from outside ends.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit %d", int(e)) }

func (e *exec) result(end error) (sdk.Result, error) {
	code, exited := errors.AsType[exit](end)
	switch {
	case exited && code == 0:
		return sdk.Result{Value: e.value}, nil
	case exited:
		return sdk.Result{ExitCode: int(code)}, nil
	case errors.Is(end, engine.ErrOutOfMemory):
		return sdk.Result{Limit: sdk.LimitMemory}, nil
	case e.ctx.Err() != nil && errors.Is(end, context.Canceled):
		return sdk.Result{}, e.ctx.Err()
	}
	if _, ok := errors.AsType[*brokenLoop](end); ok {
		fmt.Fprintf(e.req.Stderr, "The event loop failed, perhaps because a built-in was replaced: %v\n", end)
		return sdk.Result{ExitCode: 1}, nil
	}
	return sdk.Result{}, end
}

// brokenLoop is an exception that escaped the runtime's own JavaScript.
type brokenLoop struct{ error }
