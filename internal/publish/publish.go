// Package publish serves a guest's ports on this machine's loopback.
package publish

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/host"
)

// Ports maps a listener on this machine's loopback to a port in the sandbox.
type Ports map[net.Listener]int

// Listen takes the local ports before anything runs, so that one in use refuses the exec. A spec is [LOCAL:]PORT.
func Listen(specs []string) (Ports, error) {
	ports := Ports{}
	for _, spec := range specs {
		local, guest, both := strings.Cut(spec, ":")
		if !both {
			guest = local
		}
		_, localErr := strconv.ParseUint(local, 10, 16)
		port, err := strconv.ParseUint(guest, 10, 16)
		if localErr != nil || err != nil || port == 0 {
			ports.Close()
			return nil, fmt.Errorf("can't publish %q; write a port such as 3000, or 8080:3000 to serve it on another", spec)
		}
		listener, err := net.Listen("tcp", "127.0.0.1:"+local)
		if err != nil {
			ports.Close()
			return nil, fmt.Errorf("can't publish port %d: %w; choose another with --publish LOCAL:%d", port, err, port)
		}
		ports[listener] = int(port)
	}
	return ports, nil
}

// Close stops listening.
func (p Ports) Close() {
	for listener := range p {
		_ = listener.Close()
	}
}

// Serve relays connections to the exec until Close. It tells say where each port is, and of each dial that fails.
func (p Ports) Serve(ctx context.Context, execution *host.Execution, say func(string)) {
	for listener, port := range p {
		say(fmt.Sprintf("the guest's port %d is at http://%s", port, listener.Addr()))
		go func() {
			for {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				go relay(ctx, conn.(*net.TCPConn), execution, port, say)
			}
		}()
	}
}

func relay(ctx context.Context, outside *net.TCPConn, execution *host.Execution, port int, say func(string)) {
	defer outside.Close()
	inside, err := execution.Dial(ctx, port)
	if err != nil {
		say(err.Error())
		return
	}
	defer inside.Close()
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		if _, err := io.Copy(inside, outside); err != nil || inside.CloseWrite() != nil {
			_ = inside.Close()
		}
	}()
	if _, err := io.Copy(outside, inside); err == nil && outside.CloseWrite() == nil {
		<-sent
	}
}
