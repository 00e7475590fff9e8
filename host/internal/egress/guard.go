package egress

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/contentcoding"
)

// exchangeGuarded sends a request to a host that is given secrets, and lets nothing of the reply past the mask.
//
// It asks for the whole body, uncompressed: a secret could be fetched a byte at a time by ranges, and a server that
// ignores a range is within its rights. Nor can the mask see into another protocol, so there is no upgrade.
func (s *Session) exchangeGuarded(t target, mayGetSecrets bool, req *http.Request) (*http.Response, error) {
	req = req.Clone(untraced{req.Context()})
	for name := range req.Header {
		// Some servers have ranges under a name of their own, such as x-ms-range.
		if lower := strings.ToLower(name); strings.HasSuffix(lower, "range") && lower != "content-range" {
			delete(req.Header, name)
		}
	}
	req.Header.Del("Upgrade")
	req.Header.Del("Connection")
	req.Header.Del("Te")
	req.Header.Set("Accept-Encoding", "identity")
	req.Trailer = nil
	if resolveDots(req.URL); mayGetSecrets {
		s.gateway.policy.addHeaders(t, req)
	}
	response, err := s.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body, reason := readableBody(response)
	if reason != "" {
		_ = response.Body.Close()
		return nil, refuse(t, reason+", so it can't be checked for secrets")
	}
	mask := s.gateway.mask()
	mask.header(response.Header)
	response.Header.Del("Accept-Ranges")
	// The copy has no trailers, which reading the body would fill in.
	return &http.Response{
		StatusCode: response.StatusCode, Header: response.Header, ContentLength: response.ContentLength, Request: req,
		Body: struct {
			io.Reader
			io.Closer
		}{&maskedReader{source: body, mask: mask}, response.Body},
	}, nil
}

// readableBody returns a response's body as plain bytes, or why it can't.
func readableBody(response *http.Response) (body io.Reader, reason string) {
	codings := response.Header.Values("Content-Encoding")
	switch {
	case response.StatusCode == http.StatusSwitchingProtocols:
		return nil, "its reply is in another protocol"
	case response.StatusCode == http.StatusPartialContent:
		return nil, "its reply is only a part"
	case len(codings) == 0 || response.Body == http.NoBody:
		return response.Body, ""
	}
	body, err := contentcoding.Decode(response.Body, codings)
	if err != nil {
		return nil, "its reply is in an encoding that the gateway can't read"
	}
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
	response.ContentLength = -1
	return body, ""
}

// untraced hides a context's values. One is the hook by which interim responses would go to the guest unmasked.
type untraced struct{ context.Context }

func (untraced) Value(any) any { return nil }
