package worker

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// A plugin may load a model between its handshake and its first answer, for as long as its start_timeout allows.
func TestGRPCHasNoDeadlineOfItsOwnForASlowPlugin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener, server := bufconn.Listen(1<<10), grpc.NewServer()
		defer server.Stop()
		loading := time.AfterFunc(10*time.Minute, func() { _ = server.Serve(listener) })
		defer loading.Stop()
		conn, err := grpc.NewClient("passthrough:plugin", append(dialOptions(),
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))...)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, err = protocol.NewBackendClient(conn).Health(t.Context(), &protocol.HealthRequest{})
		if status.Code(err) != codes.Unimplemented {
			t.Errorf("the call did not reach the server: %v", err)
		}
	})
}
