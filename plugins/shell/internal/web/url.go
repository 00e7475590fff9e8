package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// SchemeError is the error for a URL whose scheme, which it holds, is not http or https.
type SchemeError string

func (e SchemeError) Error() string {
	return fmt.Sprintf("Protocol %q is not supported: the gateway carries only http and https", string(e))
}

// ParseURL reads a URL as people type one. With no scheme it is http.
func ParseURL(text string) (*url.URL, error) {
	if scheme, _, found := strings.Cut(text, "://"); !found || strings.ContainsAny(scheme, "/?#") {
		text = "http://" + text
	}
	return resolve(&url.URL{}, text)
}

func resolve(base *url.URL, reference string) (*url.URL, error) {
	parsed, err := url.Parse(escapeStray(reference))
	if err != nil {
		return nil, errors.Unwrap(err) // Without the URL, which may hold a password.
	}
	u := base.ResolveReference(parsed)
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, SchemeError(u.Scheme)
	}
	if port, err := strconv.Atoi(cmp.Or(u.Port(), "0")); err != nil || port > 65535 || u.Hostname() == "" {
		return nil, errors.New("bad host or port")
	}
	if !chars.IsASCII(u.Host) {
		name, err := idna.Lookup.ToASCII(u.Hostname())
		if err != nil {
			return nil, err
		}
		u.Host = strings.TrimSuffix(name+":"+u.Port(), ":")
	}
	u.Path, u.Fragment, u.RawFragment = cmp.Or(u.Path, "/"), "", ""
	return u, nil
}

// escapeStray encodes the bytes that a URL can't hold. Otherwise package url would refuse it, or encode its path afresh
// and so turn %2F into a slash.
func escapeStray(text string) string {
	var out strings.Builder
	inQuery := false
	for i := range len(text) {
		c := text[i]
		inQuery = inQuery || c == '?'
		lonePercent := c == '%' && (i+2 >= len(text) || strings.Trim(text[i+1:i+3], "0123456789abcdefABCDEF") != "")
		if c == ' ' || c >= utf8.RuneSelf || !inQuery && (lonePercent || strings.IndexByte("\"<>\\^`{|}", c) >= 0) {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// Redirection returns where a response to a request for a URL redirects, or nil if it does not.
func Redirection(from *url.URL, response *http.Response) (*url.URL, error) {
	location := response.Header.Get("Location")
	if location == "" || response.StatusCode/100 != 3 || response.StatusCode == http.StatusNotModified {
		return nil, nil
	}
	return resolve(from, location)
}

// SameOrigin reports whether credentials that were given for one URL may be sent to another.
func SameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// Anonymous returns a URL without its user and password.
func Anonymous(u *url.URL) *url.URL {
	bare := *u
	bare.User = nil
	return &bare
}
