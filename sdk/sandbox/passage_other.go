//go:build !linux

package sandbox

import (
	"net"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// receive takes no socket, since the sandbox's kernel is another. The agent then uses its stream.
func receive(passage *net.UnixConn, _ func(sdk.Conn)) { _ = passage.Close() }
