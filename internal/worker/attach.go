package worker

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/bulkhead-run/bulkhead/internal/lifeline"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// attach connects to a plugin that its author started.
func (w *Worker) attach(ctx context.Context, spec Spec, socketRoot string) (err error) {
	dir, done, err := shortPath(filepath.Dir(spec.Attach))
	if err != nil {
		return err
	}
	defer done()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, filepath.Base(spec.Attach)))
	if err != nil {
		return fmt.Errorf("nothing listens at %s; start the plugin with %s set to that path, or remove attach",
			spec.Attach, protocol.DebugVariable)
	}
	v := &visit{pid: peerID(conn), ended: make(chan struct{})}
	v.conn = lifeline.Watch(conn, func() { close(v.ended) })
	w.body = v
	if w.socketDir, err = os.MkdirTemp(socketRoot, "plugin-dir"); err != nil {
		return err
	}
	var used atomic.Bool
	w.conn, err = grpc.NewClient("passthrough:plugin", append(dialOptions(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if used.Swap(true) {
				return nil, net.ErrClosed // A second connection would be another worker.
			}
			return v.conn, nil
		}))...)
	return err
}

// visit is a worker that lasts as long as a connection. The process is its author's, and is never signalled.
type visit struct {
	conn  net.Conn
	pid   int
	ended chan struct{}
}

func (v *visit) id() int                        { return v.pid }
func (v *visit) done() <-chan struct{}          { return v.ended }
func (v *visit) alive() bool                    { return !v.await(0) }
func (v *visit) await(limit time.Duration) bool { return closesWithin(v.ended, limit) }
func (v *visit) kill()                          { _ = v.conn.Close() }
func (v *visit) terminate() bool                { return false }
func (v *visit) descendants() []int             { return proc.Descendants(v.pid) }
func (v *visit) fate() string                   { return "the connection to the attached plugin ended" }
