package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

const (
	// maxConnections is how many one exec may have to the gateway and its tools at once.
	maxConnections = 256
	// maxStrangers is how many connections may have yet to show a token. One more closes the oldest, so that an exec
	// which holds them open shuts no other out.
	maxStrangers = 512
	maxHead      = 64 << 10
	headTimeout  = time.Minute
)

// door is behind the one port that guests have to the host. Execs may share a loopback, so each connection must show the
// token that only its exec's variables hold.
type door struct {
	mu        sync.Mutex
	guests    map[string]*guest
	strangers []sdk.Conn
}

// guest is a running exec, as the door knows it.
type guest struct {
	life context.Context
	req  *sdk.Request
	// held is the bytes that its tool commands have in memory.
	connections, held atomic.Int64
}

// open returns an exec's token, which works until shut. That also ends its connections.
func (d *door) open(ctx context.Context, req *sdk.Request) (token string, shut func()) {
	token = rand.Text()
	life, end := context.WithCancel(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.guests == nil {
		d.guests = map[string]*guest{}
	}
	d.guests[token] = &guest{life: life, req: req}
	return token, func() {
		end()
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.guests, token)
	}
}

// serve takes a connection that a guest made to the door.
func (d *door) serve(conn sdk.Conn) {
	g, isTool, read := d.identify(conn)
	if g == nil && !isTool {
		refuse(conn, http.StatusProxyAuthRequired, "use the proxy as this exec's http_proxy gives it, with its password")
	}
	if g == nil {
		return
	}
	defer context.AfterFunc(g.life, func() { _ = conn.Close() })()
	defer g.connections.Add(-1)
	var tooMany error
	if g.connections.Add(1) > maxConnections {
		tooMany = fmt.Errorf("an exec may have %d connections to the host at once", maxConnections)
	}
	switch {
	case isTool:
		_, rest, _ := bytes.Cut(read, []byte("\n"))
		g.command(conn, bufio.NewReader(io.MultiReader(bytes.NewReader(rest), conn)), tooMany)
	case tooMany != nil:
		refuse(conn, http.StatusTooManyRequests, tooMany.Error())
	case g.req.Network == nil:
		refuse(conn, http.StatusForbidden, "this backend is granted no network")
	default:
		if err := g.proxy(conn, read); err != nil {
			refuse(conn, http.StatusBadGateway, err.Error())
		}
	}
}

// identify reads as far as the token, and returns all that it has read. The guest is nil if the token is nobody's.
func (d *door) identify(conn sdk.Conn) (g *guest, isTool bool, read []byte) {
	d.await(conn)
	timeout := time.AfterFunc(headTimeout, func() { _ = conn.Close() })
	defer timeout.Stop()
	var seen bytes.Buffer
	head := textproto.NewReader(bufio.NewReader(io.TeeReader(io.LimitReader(conn, maxHead), &seen)))
	line, _ := head.ReadLine()
	token, isTool := strings.CutPrefix(line, wire.ToolGreeting)
	if !isTool {
		header, _ := head.ReadMIMEHeader()
		credentials := http.Request{Header: http.Header{"Authorization": header["Proxy-Authorization"]}}
		_, token, _ = credentials.BasicAuth()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.strangers = slices.DeleteFunc(d.strangers, func(other sdk.Conn) bool { return other == conn })
	return d.guests[token], isTool, seen.Bytes()
}

func (d *door) await(conn sdk.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.strangers = append(d.strangers, conn); len(d.strangers) > maxStrangers {
		go d.strangers[0].Close() //nolint:errcheck // It may wait for the stream, and its own goroutine sees the outcome.
		d.strangers = slices.Delete(d.strangers, 0, 1)
	}
}

// proxy joins the connection to the gateway. It fails only if it never began.
func (g *guest) proxy(conn sdk.Conn, read []byte) error {
	dialled, err := g.req.Network.Connect(g.life)
	if err != nil {
		return err
	}
	defer dialled.Close()
	defer context.AfterFunc(g.life, func() { _ = dialled.Close() })()
	gateway, ok := dialled.(sdk.Conn)
	if !ok {
		return fmt.Errorf("the gateway's connection, a %T, can't be half closed", dialled)
	}
	if _, err = gateway.Write(read); err == nil {
		join(conn, gateway)
	}
	return err
}

// refuse answers as the gateway does when it refuses.
func refuse(conn sdk.Conn, status int, reason string) {
	header := http.Header{protocol.ErrorHeader: {string(sdk.FaultRefused)}, protocol.ReasonHeader: {reason}}
	if status == http.StatusProxyAuthRequired {
		header.Set("Proxy-Authenticate", `Basic realm="exec"`)
	}
	var answer bytes.Buffer
	_ = (&http.Response{
		StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Header: header, Close: true,
		ContentLength: int64(len(reason) + 1), Body: io.NopCloser(strings.NewReader(reason + "\n")),
	}).Write(&answer)
	_, _ = answer.WriteTo(conn) // A guest that has gone needs no answer.
}
