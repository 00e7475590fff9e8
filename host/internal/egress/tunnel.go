package egress

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// connect serves a CONNECT. What follows must be TLS for the same name, which is passed on, or ended here if the host is
// given secrets; or else plain HTTP, which is judged like any other request.
func (p proxy) connect(w http.ResponseWriter, req *http.Request) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	t, _, err := p.admit(req.Host, 0)
	var server net.Conn
	if err == nil && !p.gateway.policy.guards(t) {
		server, err = p.dial(p.ctx, t)
	}
	if err != nil {
		p.refuseTunnel(conn, err)
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n") // The next read fails too.
	reader := bufio.NewReader(io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), conn))
	guest := &resumedConn{conn, reader}

	const tlsHandshake = 22
	first, _ := reader.Peek(1)
	p.tunnel, p.scheme = &t, "https"
	switch isTLS := len(first) > 0 && first[0] == tlsHandshake; {
	case isTLS && server != nil:
		p.pass(guest, server, t)
	case isTLS:
		p.serve(tls.Server(guest, &tls.Config{
			NextProtos: []string{"http/1.1"}, SessionTicketsDisabled: true,
			GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
				if err := p.checkName(t, hello.ServerName); err != nil {
					return nil, err
				}
				return p.authority.issue(t.host)
			},
		}))
	default:
		if p.scheme = "http"; server != nil {
			_ = server.Close()
		}
		p.serve(guest)
	}
}

// refuseTunnel puts the reason in the status line too, which is all that most clients show.
func (p proxy) refuseTunnel(conn net.Conn, err error) {
	defer conn.Close()
	status, header, body := p.explain(err)
	response := http.Response{
		ProtoMajor: 1, ProtoMinor: 1, StatusCode: status, Status: header.Get(protocol.ReasonHeader), Header: header,
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)), Close: true,
	}
	_ = response.Write(conn) // A guest that has gone needs no reason.
}

// checkName keeps a guest from the other sites that share an allowed host's address.
func (p proxy) checkName(t target, serverName string) error {
	if name, _ := canonicalHost(serverName); name == t.host || serverName == "" && isAddress(t.host) {
		return nil
	}
	err := refuse(t, fmt.Sprintf("the tunnel's TLS name is %+.80q", serverName))
	p.noteFailure(err)
	return err
}

func (p proxy) pass(guest, server net.Conn, t target) {
	defer guest.Close()
	defer server.Close()
	hello, serverName := readHello(guest)
	if p.checkName(t, serverName) != nil || hello == nil {
		_, _ = guest.Write([]byte{21, 3, 3, 0, 2, 2, 112}) // TLS's fatal alert unrecognized_name.
		return
	}
	p.guest.serving.Store(&t)
	if _, err := server.Write(hello); err != nil {
		return
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		relay(server, guest)
	}()
	relay(guest, server)
	<-sent
}

// relay passes on an orderly end in its own direction, and a broken one in both.
func relay(to, from net.Conn) {
	buffer := buffers{}.Get()
	defer buffers{}.Put(buffer)
	if _, err := io.CopyBuffer(to, from, buffer); err != nil || closeWrite(to) != nil {
		_, _ = to.Close(), from.Close()
	}
}

// readHello returns the bytes of a TLS client's first message and the name in it, or nil if it is not one.
func readHello(conn net.Conn) (hello []byte, serverName string) {
	var seen bytes.Buffer
	_ = tls.Server(mutedConn{&resumedConn{conn, io.TeeReader(conn, &seen)}}, &tls.Config{
		GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			hello, serverName = seen.Bytes(), info.ServerName
			return nil, errors.ErrUnsupported
		},
	}).Handshake()
	return hello, serverName
}

type mutedConn struct{ net.Conn }

func (mutedConn) Write(p []byte) (int, error) { return len(p), nil }
