// Package web is what curl, wget and git share of HTTP. All of it goes through the host's gateway.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"mime"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Send makes one request, with a body unless that is nil, and follows no redirect.
func Send(system command.System, req *http.Request, body *Body) (*http.Response, error) {
	network := system.Network()
	if network == nil {
		return nil, &sdk.NetworkError{Fault: sdk.FaultRefused,
			Message: "refused " + req.URL.Host + ": this backend has no network"}
	}
	if body == nil || body.Size == 0 {
		return network.RoundTrip(req)
	}
	if req.ContentLength = body.Size; body.stream == nil {
		req.Body = body.open(system)
		req.GetBody = func() (io.ReadCloser, error) { return body.open(system), nil }
		return network.RoundTrip(req)
	}
	return sendStream(network, req, body)
}

// sendStream reads the stream on the command's own goroutine, so that nothing reads it once the command has ended.
func sendStream(network sdk.Network, req *http.Request, body *Body) (response *http.Response, err error) {
	if body.sent {
		return nil, ErrSentAlready
	}
	var pipe *io.PipeWriter
	req.Body, pipe = io.Pipe()
	body.sent = true
	var answered sync.WaitGroup
	answered.Go(func() { response, err = network.RoundTrip(req) })
	_, readErr, _ := Copy(pipe, body.stream) // If the request failed, its own error says why.
	pipe.CloseWithError(readErr)
	answered.Wait()
	return response, err
}

// Fault returns the step at which the gateway says that a request failed, or "".
func Fault(err error) sdk.NetworkFault {
	if failure, ok := errors.AsType[*sdk.NetworkError](err); ok {
		return failure.Fault
	}
	return ""
}

// Refusals declares the flags that would weaken the gateway or go round it, so that each fails with the reason.
func Refusals(flags *command.Flags, tls, route []string) {
	refuse := func(specs []string, reason string) {
		for _, spec := range specs {
			names, _, _ := strings.Cut(spec, "=")
			flags.Func(spec, "refused", func(string) error {
				return fmt.Errorf("option %s is refused: %s", names[strings.LastIndexByte(names, ' ')+1:], reason)
			})
		}
	}
	refuse(tls, "the host's gateway makes and checks every TLS connection")
	refuse(route, "the host's gateway decides where each request goes")
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// Copy is [io.Copy] that passes on what it reads at once, and says which side failed.
func Copy(to io.Writer, from io.Reader) (copied int64, readErr, writeErr error) {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	for readErr == nil && writeErr == nil {
		var n int
		if n, readErr = from.Read(buffer[:]); n > 0 {
			n, writeErr = to.Write(buffer[:n])
			copied += int64(n)
		}
	}
	if readErr == io.EOF {
		readErr = nil
	}
	return copied, readErr, writeErr
}

// Discard reads a body that is not wanted if it is short, so that its connection can be used again, and closes it.
func Discard(response *http.Response) {
	if response.ContentLength >= 0 && response.ContentLength <= 64<<10 {
		_, _ = io.Copy(io.Discard, response.Body)
	}
	_ = response.Body.Close()
}

// Head returns a response's status line and headers. Their order is lost on the way, so they are sorted.
func Head(response *http.Response) []string {
	lines := append([]string{response.Proto + " " + response.Status}, HeaderLines(response.Header)...)
	for _, coding := range response.TransferEncoding {
		lines = append(lines, "Transfer-Encoding: "+coding)
	}
	return lines
}

// HeaderLines returns each header as "Name: value".
func HeaderLines(header http.Header) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			lines = append(lines, name+": "+value)
		}
	}
	return lines
}

// SuggestedName returns the name that a response proposes for its file, without any folder, or "". It takes no
// hidden name, since a file such as .gitconfig has a meaning that the user did not ask for.
func SuggestedName(response *http.Response) string {
	disposition := response.Header.Get("Content-Disposition")
	_, parameters, err := mime.ParseMediaType(disposition)
	name := parameters["filename"]
	if _, rest, found := strings.Cut(disposition, "filename="); err != nil && found { // Many leave out the quotes.
		name, _, _ = strings.Cut(rest, ";")
	}
	name = strings.Trim(name[strings.LastIndexAny(name, `/\`)+1:], `"' `)
	if name == "-" || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) {
		return ""
	}
	return strings.TrimLeft(name, ".")
}

// ResumesAt reports whether a response is the part of a file that starts at an offset.
func ResumesAt(response *http.Response, offset int64) bool {
	return response.StatusCode == http.StatusPartialContent &&
		strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset))
}

// ParseSeconds reads a time limit, which may have a fraction.
func ParseSeconds(text string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(seconds >= 0) {
		return 0, fmt.Errorf("invalid time period ‘%s’", text)
	}
	return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second)), nil
}

// KeepTime gives a file the time of last change that a response names, if it names one.
func KeepTime(system command.System, name string, response *http.Response) {
	if changed, err := http.ParseTime(response.Header.Get("Last-Modified")); err == nil {
		_ = system.Files().Chtimes(name, time.Now(), changed) // The content is what was asked for.
	}
}

// Create opens a file for writing, or standard output for "-".
func Create(system command.System, name string, flag int) (io.WriteCloser, error) {
	if name == "-" {
		name = "/dev/stdout"
	}
	return system.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
}

// Sleep waits before another try, and reports whether the command is still wanted.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
