package native

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/contentcoding"
)

func (h *Host) httpFunctions() map[string]engine.Func {
	return map[string]engine.Func{
		"request": h.request, "sendBody": h.sendBody, "receiveBody": h.receiveBody, "endExchange": h.endExchange,
	}
}

// exchange is one request and its response.
type exchange struct {
	cancel context.CancelFunc
	// upload is nil unless the request's body is a stream.
	upload   *io.PipeWriter
	download *download
}

func (x *exchange) end() {
	x.cancel()
	if x.upload != nil {
		x.upload.CloseWithError(context.Canceled)
	}
}

// request starts an exchange. Its task gives the response's status, reason and headers.
func (h *Host) request(a engine.Args) (any, error) {
	network := h.req.Network
	if network == nil {
		return nil, networkError(&sdk.NetworkError{Fault: sdk.FaultRefused, Message: "this backend has no network"})
	}
	if h.exchanges == nil {
		h.exchanges = &crowd{}
	} else if h.exchanges.wantsCollection() {
		h.vm.Collect()
	}
	ctx, cancel := context.WithCancel(h.taskContext())
	x := &exchange{cancel: cancel}
	req, err := x.newRequest(ctx, a)
	if err != nil {
		cancel()
		return nil, err
	}
	x.download = newDownload(ctx, h.exchanges)
	return []any{h.keep(x), h.start(func() (any, error) { return x.roundTrip(network, req) })}, nil
}

func (x *exchange) newRequest(ctx context.Context, a engine.Args) (*http.Request, error) {
	var body io.Reader
	if content := a.Bytes(3); len(content) > 0 {
		body = bytes.NewReader(bytes.Clone(content))
	} else if a.Value(3).IsTrue() {
		body, x.upload = io.Pipe()
	}
	req, err := http.NewRequestWithContext(ctx, a.String(0), a.String(1), body)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(toLatin1(a.String(2))) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		req.Header.Add(name, value)
	}
	if length, err := strconv.ParseInt(req.Header.Get("Content-Length"), 10, 64); err == nil {
		if x.upload == nil && length != req.ContentLength {
			return nil, engine.Coded(engine.PlainError, "UND_ERR_REQ_CONTENT_LENGTH_MISMATCH",
				"Request body length does not match content-length header")
		}
		req.ContentLength = length
	} else if x.upload != nil {
		req.ContentLength = -1
	}
	return req, nil
}

func (x *exchange) roundTrip(network sdk.Network, req *http.Request) (any, error) {
	response, err := network.RoundTrip(req)
	if err != nil {
		x.download.finish(err)
		return nil, networkError(err)
	}
	content, err := contentcoding.Decode(response.Body, response.Header.Values("Content-Encoding"))
	if errors.Is(err, contentcoding.ErrUnknown) {
		content = response.Body
	} else if err != nil {
		x.download.finish(errors.Join(err, response.Body.Close()))
		return nil, err
	}
	go func() {
		defer response.Body.Close()
		x.download.fill(content)
	}()
	if len(response.TransferEncoding) > 0 {
		response.Header["Transfer-Encoding"] = response.TransferEncoding
	}
	var headers []string
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, value := range response.Header[name] {
			headers = append(headers, strings.ToLower(name), fromLatin1(value))
		}
	}
	_, reason, _ := strings.Cut(response.Status, " ")
	return []any{response.StatusCode, fromLatin1(reason), headers}, nil
}

// To JavaScript, each byte of a header is one character.
func toLatin1(text string) string {
	out := make([]byte, 0, len(text))
	for _, r := range text {
		out = append(out, byte(r))
	}
	return string(out)
}

func fromLatin1(text string) string {
	out := make([]rune, len(text))
	for i := range len(text) {
		out[i] = rune(text[i])
	}
	return string(out)
}

// networkError gives an error the code that Node would, and one of our own if the gateway refused.
func networkError(err error) error {
	code := "UND_ERR_SOCKET"
	if failure, ok := errors.AsType[*sdk.NetworkError](err); ok {
		switch failure.Fault {
		case sdk.FaultRefused:
			code = "ERR_NETWORK_REFUSED"
		case sdk.FaultResolve:
			code = "ENOTFOUND"
		case sdk.FaultConnect:
			code = "ECONNREFUSED"
		case sdk.FaultTLS:
			code = "ERR_TLS_HANDSHAKE"
		}
	}
	return engine.Coded(engine.PlainError, code, err.Error())
}

// sendBody starts a task that sends a piece of a request's body or, given none, ends the body.
func (h *Host) sendBody(a engine.Args) (any, error) {
	x, ok := h.handles[a.Int(0)].(*exchange)
	if !ok || x.upload == nil {
		return nil, errStaleHandle
	}
	last, piece := a.Value(1).IsNullish(), bytes.Clone(a.Bytes(1))
	return h.start(func() (any, error) {
		if last {
			return nil, x.upload.Close()
		}
		_, err := x.upload.Write(piece)
		return nil, err
	}), nil
}

// receiveBody starts a task that gives what has come of the response's body, which is nothing only at its end.
func (h *Host) receiveBody(a engine.Args) (any, error) {
	x, ok := h.handles[a.Int(0)].(*exchange)
	if !ok {
		return nil, errStaleHandle
	}
	return h.start(func() (any, error) {
		received, err := x.download.take()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, networkError(err)
		}
		return received, nil
	}), nil
}

func (h *Host) endExchange(a engine.Args) (any, error) {
	if x, ok := h.handles[a.Int(0)].(*exchange); ok {
		delete(h.handles, a.Int(0))
		x.end()
	}
	return nil, nil
}
