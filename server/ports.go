package server

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

func (*service) Dial(ctx context.Context, stream *connect.BidiStream[api.DialRequest, api.DialReply]) error {
	m, err := stream.Receive()
	if err != nil {
		return err
	}
	conn, err := dial(ctx, m.Id, int(m.Port))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := stream.Send(&api.DialReply{}); err != nil {
		return err
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		if err := forward(conn, m, stream); err != nil {
			_ = conn.Close()
		}
	}()
	_, err = io.Copy(wire.ChunkWriter(func(data []byte) error { return stream.Send(&api.DialReply{Data: data}) }), conn)
	if err == nil {
		err = stream.Send(&api.DialReply{End: true})
	}
	if err == nil {
		select {
		case <-sent:
		case <-ctx.Done():
		}
	}
	return err
}

// forward writes the caller's side of a Dial, starting with the message that opened it.
func forward(conn sdk.Conn, m *api.DialRequest, stream *connect.BidiStream[api.DialRequest, api.DialReply]) (err error) {
	for ; err == nil; m, err = stream.Receive() {
		if _, err := conn.Write(m.Data); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return conn.CloseWrite()
	}
	return err
}

func dial(ctx context.Context, id string, port int) (sdk.Conn, error) {
	if port < 1 || port > 65535 {
		return nil, sdk.Refuse(sdk.CodeInvalidRequest, "a port is a number from 1 to 65535")
	}
	conn, err := scopeOf(ctx).Dial(ctx, "", id, port)
	if _, refused := errors.AsType[*host.Refusal](err); err != nil && !refused {
		return nil, sdk.RefuseForNow(sdk.CodeUnavailable, "%s", err)
	}
	return conn, err
}

// proxyPort passes a request to an HTTP server in an exec's sandbox, without the caller's token.
func (s *Server) proxyPort(w http.ResponseWriter, r *http.Request) (err error) {
	port, _ := strconv.Atoi(r.PathValue("port")) // Dialling refuses zero.
	const elementsBefore = 6                     // "", "v1", "execs", the id, "ports" and the port.
	escapedPath := "/" + strings.SplitN(r.URL.EscapedPath(), "/", elementsBefore+1)[elementsBefore]
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL = &url.URL{
				Scheme: "http", Host: "localhost:" + strconv.Itoa(port),
				Path: "/" + r.PathValue("path"), RawPath: escapedPath, RawQuery: p.In.URL.RawQuery,
			}
			p.Out.Host = ""
			p.Out.Header.Del("Authorization")
			p.Out.Header.Del("Cookie") // It may be for a proxy in front, or for another service of the same domain.
		},
		Transport: &http.Transport{
			DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxHeader,
			DialContext: func(context.Context, string, string) (net.Conn, error) {
				conn, err := dial(r.Context(), r.PathValue("id"), port)
				return guestConn{conn}, err
			},
		},
		ModifyResponse: func(reply *http.Response) error {
			reply.Header.Del("Set-Cookie")
			return nil
		},
		FlushInterval: -1,
		ErrorLog:      s.httpLog,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) {
			if _, refused := errors.AsType[*host.Refusal](cause); !refused {
				cause = sdk.Refuse(sdk.CodeUnavailable, "the guest's server did not answer: %s", cause)
			}
			err = cause
		},
	}
	proxy.ServeHTTP(w, r)
	return err
}

// guestConn is a connection to a guest's port as net/http wants one. That sets no deadline on a connection of its own.
type guestConn struct{ sdk.Conn }

func (guestConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (guestConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (guestConn) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (guestConn) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (guestConn) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }
