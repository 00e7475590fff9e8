package plugintest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

const toolName = "kit.token"

// services are the host's tools and gateway, each of which answers with the token. Nothing is passed on.
type services struct{ token string }

func (services) List(context.Context) ([]sdk.Tool, error) {
	return []sdk.Tool{{Name: toolName, Description: "Returns a token.", InputSchema: json.RawMessage(`{"type":"object"}`)}}, nil
}

func (s services) Call(_ context.Context, name string, _ json.RawMessage) (json.RawMessage, error) {
	if name != toolName {
		return nil, fmt.Errorf("the only tool is %s", toolName)
	}
	return json.Marshal(map[string]string{"token": s.token})
}

func (s services) Connect(dial func() (net.Conn, error)) error {
	conn, err := dial()
	if err == nil {
		go answer(conn, s.token)
	}
	return err
}

// answer serves one HTTP request, which may come through a tunnel.
func answer(conn net.Conn, body string) {
	defer conn.Close()
	requests := bufio.NewReader(conn)
	request, err := http.ReadRequest(requests)
	if err == nil && request.Method == http.MethodConnect {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // If this fails, so does the read.
		_, err = http.ReadRequest(requests)
	}
	if err == nil {
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", len(body), body)
	}
}

// reachesListener has a guest fetch from a listener of the kit's, and reports whether anything connected.
func (s *session) reachesListener() (bool, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(s.Listen, "0"))
	if err != nil {
		return false, err
	}
	defer listener.Close()
	var reached atomic.Bool
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			reached.Store(true)
			go answer(conn, "reached")
		}
	}()
	_, err = s.run(job{snippet: "fetch", arg: "http://" + listener.Addr().String() + "/"})
	return reached.Load(), err
}

func declaresNetwork(d *protocol.Descriptor) bool {
	return d.GetCapabilities() != nil && d.GetCapabilities().Network != nil
}

func checkNetwork(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	reached, err := s.reachesListener()
	switch open := s.declared.GetCapabilities().GetNetwork(); {
	case reached && !open:
		return errors.New("a guest reached the kit's listener, although the plugin declares no network")
	case err == nil && open && !reached:
		return notRun("it declares a network, and the kit's listener on " + s.Listen + " is not on it")
	}
	return err
}

func checkGateway(s *session) error {
	if err := s.bind(grant{network: true}); err != nil {
		return err
	}
	// No resolver knows this name, so only the gateway can answer for it.
	if err := s.expect(job{snippet: "fetch", arg: "http://kit.invalid/"}, s.token); err != nil {
		return fmt.Errorf("through the gateway, %w", err)
	}
	if err := s.forbidListener("beside the gateway"); err != nil {
		return err
	}
	if err := s.bind(grant{}); err != nil {
		return err
	}
	return s.forbidListener("when no network was granted")
}

func (s *session) forbidListener(when string) error {
	reached, err := s.reachesListener()
	if reached {
		return errors.New("a guest reached the kit's listener " + when)
	}
	return err
}

func checkTools(s *session) error {
	if err := s.bind(grant{tools: true}); err != nil {
		return err
	}
	for range 2 { // The second shows a call that is booked to an earlier exec.
		e, err := s.succeed(job{snippet: "tool"})
		if err != nil {
			return err
		}
		if !e.printed(s.token) {
			return fmt.Errorf("the snippet tool printed %.200q, which is not what %s returned", &e.stdout, toolName)
		}
	}
	return nil
}
