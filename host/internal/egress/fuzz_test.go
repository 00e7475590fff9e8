package egress

import (
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"testing"
)

// FuzzTarget checks that a host has one spelling, and that a policy passes only the names that it lists, and no address.
func FuzzTarget(f *testing.F) {
	for _, seed := range []string{
		"a.example", "B.A.Example.:443", "a.example:0", "xa.example", "a.example@b.test", "bücher.example", "xn--bcher-kva.example",
		"ａ。example", "192.0.2.1", "0xc0.0.513", "[2001:DB8::1]:80", "[::ffff:192.0.2.1]", "[2001:db8::1%25x]", "",
		"[2001:db8::1]", "0\u2135", "0\xff", "bb.a.example" + strings.Repeat("\u00ad", 600) + ".test",
	} {
		f.Add(seed)
	}
	listed, open := &Policy{Allow: []Pattern{{Host: "a.example", Below: true}}}, &Policy{Open: true}
	f.Fuzz(func(t *testing.T, authority string) {
		if pattern, err := ParsePattern(authority); err == nil {
			if again, err := ParsePattern(pattern.String()); again != pattern {
				t.Errorf("the pattern %s reads back as %+v, %v", pattern, again, err)
			}
		}
		to, err := parseTarget(authority, 443)
		if err != nil {
			return
		}
		if again, err := parseTarget(to.String(), 80); again != to {
			t.Errorf("%s reads back as %s, %v", to, again, err)
		}
		if u, err := url.Parse("https://" + to.String()); err != nil || u.Hostname() != to.host {
			t.Errorf("in a URL, %s is %v, %v", to, u, err)
		}
		if _, refusal := listed.judge(to); refusal == nil && (!strings.HasSuffix(to.host, ".a.example") || strings.HasSuffix(authority, ".test")) {
			t.Errorf("%.80q is allowed, as %s", authority, to)
		}
		_, notAddress := netip.ParseAddr(to.host)
		if _, refusal := open.judge(to); refusal == nil && (notAddress == nil || to.port != 80 && to.port != 443) {
			t.Errorf("an open network allows %s", to)
		}
	})
}

// FuzzPath checks that a secret goes only with a path that stays under its pattern, however a server reads it.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{
		"/v1/a", "/v1/../b", "/b/../v1/a/.", "/v1/%2e%2E/b", "/v1/..%2fb", "/v1/%252e%252e/b", `/v1/..\b`, "/v1/..;/b", "/v1//../b",
		"/v1%2fa", "//v1/a", "/v1/é?x=/../", "*",
	} {
		f.Add(seed)
	}
	to := target{"a.example", 443}
	policy := &Policy{Headers: []Header{{Name: "Key", Value: "secret", Host: Pattern{Host: to.host}, Paths: []string{"/v1/*"}}}}
	f.Fuzz(func(t *testing.T, uri string) {
		u, err := url.ParseRequestURI(uri)
		if err != nil {
			return
		}
		resolveDots(u)
		sent := u.EscapedPath()
		if resolveDots(u); u.EscapedPath() != sent {
			t.Errorf("%q is resolved to %q, and that to %q", uri, sent, u.EscapedPath())
		}
		req := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{}}
		if policy.addHeaders(to, req); req.Header.Get("Key") == "" {
			return
		}
		once, _ := url.PathUnescape(sent)
		for _, read := range []string{once, unescapeLeniently(once)} {
			for _, read := range []string{read, strings.ReplaceAll(read, `\`, "/"), strings.ReplaceAll(read, "..;", "..")} {
				if !strings.HasPrefix(path.Clean(read)+"/", "/v1/") {
					t.Errorf("the secret goes with %q, which a server may read as %q", sent, path.Clean(read))
				}
			}
		}
	})
}

// unescapeLeniently keeps a percent sign that starts no escape.
func unescapeLeniently(text string) string {
	parts := strings.Split(text, "%")
	for i := 1; i < len(parts); i++ {
		if plain, err := url.PathUnescape("%" + parts[i]); err == nil {
			parts[i] = plain
		} else {
			parts[i] = "%" + parts[i]
		}
	}
	return strings.Join(parts, "")
}
