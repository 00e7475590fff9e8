package egress

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/bulkhead-run/bulkhead/host/internal/wildcard"
)

// Header is a secret that the gateway adds to requests.
type Header struct {
	Name, Value string
	Host        Pattern
	// Nil methods or paths narrow nothing.
	Methods, Paths []string
	// Secrets are the parts of the value that the config read from a variable or a file.
	Secrets []string
}

// guards reports whether a host is sent secrets, so that all of its replies must pass the mask.
func (p *Policy) guards(t target) bool {
	return slices.ContainsFunc(p.Headers, func(h Header) bool { return h.Host.matchesHost(t.host) })
}

// addHeaders may be called only for a request that goes over TLS or to a private host.
func (p *Policy) addHeaders(t target, req *http.Request) {
	path, plain := judgedPath(req.URL.EscapedPath())
	for _, h := range p.Headers {
		onPath := h.Paths == nil || plain && slices.ContainsFunc(h.Paths, func(pattern string) bool {
			pattern, _ = judgedPath(pattern)
			return wildcard.Match(pattern, path)
		})
		if !h.Host.matches(t) || !onPath || h.Methods != nil && !slices.Contains(h.Methods, req.Method) {
			continue
		}
		for name := range req.Header {
			// Some servers read an underscore as a dash.
			if spelled := strings.ReplaceAll(name, "_", "-"); strings.EqualFold(spelled, h.Name) || reroutes(spelled) {
				delete(req.Header, name)
			}
		}
		req.Header.Set(h.Name, h.Value)
	}
}

// reroutes knows the headers by which a server may be talked into another method, path or host than was judged.
func reroutes(name string) bool {
	switch name = strings.ToLower(name); name {
	case "x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url", "x-host", "forwarded":
		return true
	}
	return strings.HasPrefix(name, "x-forwarded-")
}

// resolveDots removes the . and .. segments of a URL's path, escaped ones too, so that the server gets what is judged.
func resolveDots(u *url.URL) {
	segments := strings.Split(u.EscapedPath(), "/")
	kept := segments[:1]
	for i, segment := range segments[1:] {
		dots, _ := url.PathUnescape(segment)
		if dots != "." && dots != ".." {
			kept = append(kept, segment)
			continue
		}
		if dots == ".." && len(kept) > 1 {
			kept = kept[:len(kept)-1]
		}
		if i == len(segments)-2 {
			kept = append(kept, "")
		}
	}
	u.RawPath = strings.Join(kept, "/")
	u.Path, _ = url.PathUnescape(u.RawPath) // EscapedPath has given a valid one.
}

// judgedPath unescapes all of a path but the slashes inside its segments. A path is not plain if some server would find
// a way up in it: by unescaping twice, or by taking a backslash or a semicolon for the end of a segment.
func judgedPath(escaped string) (path string, plain bool) {
	segments := strings.Split(escaped, "/")
	for i, segment := range segments {
		if text, err := url.PathUnescape(segment); err == nil {
			segments[i] = strings.ReplaceAll(text, "/", "%2F")
		}
	}
	path = strings.Join(segments, "/")
	lower := strings.ToLower(path)
	if strings.ContainsFunc(path, unicode.IsControl) || strings.Contains(lower, "%2e") || strings.Contains(lower, "%25") {
		return path, false
	}
	separators := strings.NewReplacer("%2f", "/", "%5c", "/", "%3b", "/", `\`, "/", ";", "/", "?", "/", "#", "/", " ", "")
	return path, !slices.Contains(strings.Split(separators.Replace(lower), "/"), "..")
}
