package egress

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOnlyAllowedHostsAndPortsAreReached(t *testing.T) {
	w := newWorld(t, Policy{Allow: patterns(t, "api.example.com", "*.cdn.example.com:8443", "bücher.example")})
	for _, host := range []string{"api.example.com", "a.b.cdn.example.com", "cdn.example.com", "evilcdn.example.com", "xn--bcher-kva.example"} {
		w.Serve(host, says("hello"))
	}
	for target, reply := range map[string]string{
		"http://api.example.com/":              "hello",
		"https://API.Example.com./":            "hello",
		"https://a.b.cdn.example.com:8443/":    "hello",
		"https://bücher.example/":              "hello",
		"https://api.example.com:8443/":        "refused api.example.com:8443: the backend's network does not allow port 8443",
		"https://a.b.cdn.example.com/":         "does not allow port 443",
		"https://cdn.example.com:8443/":        "refused cdn.example.com:8443: the backend's network does not allow this host",
		"https://evilcdn.example.com:8443/":    "does not allow this host",
		"http://api.example.com.evil.test/":    "does not allow this host",
		"http://api.example.com@evil.test/":    "refused evil.test:80",
		"http://api.example.com..:80/":         "not a host's name",
		"http://api.example.com:65616/":        "a port is from 1 to 65535",
		"http://evil.test/#@api.example.com/":  "refused evil.test:80",
		"http://evil.test/?x=api.example.com/": "refused evil.test:80",
	} {
		want(t, w.get(target), reply)
	}
	want(t, w.raw("GET https://api.example.com/"), "200 OK", "hello")
	want(t, w.raw("GET ftp://api.example.com/"), "403", "only http and https")
	want(t, w.raw("GET /"), "403")
	if slices.ContainsFunc(w.Lookups(), func(name string) bool { return strings.Contains(name, "evil") }) {
		t.Errorf("a refused name was looked up, which would carry data out: %q", w.Lookups())
	}

	traffic := w.session.Close()
	slices.Sort(traffic.Reached)
	wantReached := []string{"a.b.cdn.example.com:8443", "api.example.com:443", "api.example.com:80", "xn--bcher-kva.example:443"}
	if !slices.Equal(traffic.Reached, wantReached) || traffic.Refusals != 12 || traffic.Requests != 17 ||
		!slices.Contains(traffic.Refused, Refusal{"evil.test:80", "the backend's network does not allow this host"}) {
		t.Errorf("the record is %+v", traffic)
	}
}

func TestAnAddressIsRefusedInEverySpelling(t *testing.T) {
	w := newWorld(t, Policy{Open: true})
	for _, host := range []string{
		"127.0.0.1", "127.1", "2130706433", "0x7f000001", "0X7F.0.0.1", "0177.0.0.1", "127.0.0.1.", "0", "0x", "１２７．０．０．１", "①②⑦.0.0.1",
		"93.184.216.34", "[::1]", "[::ffff:127.0.0.1]", "[::ffff:7f00:1]", "[2606:2800:220:1::1]", "[fe80::1%25eth0]",
	} {
		want(t, w.raw("GET http://"+host+"/"), "403", "refused")
		want(t, w.raw("CONNECT "+host+":443"), "403 refused")
	}
	if len(w.Lookups())+len(w.Dials()) > 0 {
		t.Errorf("there were the look-ups %q and the dials %q", w.Lookups(), w.Dials())
	}
}

func TestANameIsJudgedByEveryAddress(t *testing.T) {
	w := newWorld(t, Policy{Open: true, AllowPrivate: patterns(t, "*.internal")})
	good := w.Serve("good.test", says("hello"))
	privates := []string{"127.0.0.1", "10.1.2.3", "172.31.0.1", "192.168.1.1", "100.64.0.1", "::1", "fd12::1", "::ffff:10.0.0.1"}
	specials := []string{
		"0.0.0.0", "169.254.1.1", "224.0.0.1", "255.255.255.255", "::", "fe80::1", "fe80::1%eth0", "ff02::1", "::ffff:169.254.1.1",
		"64:ff9b::a00:1", "2002:a00:1::", "2001::1", "::a00:1", "fec0::1",
	}
	for i, address := range slices.Concat(privates, specials) {
		name := fmt.Sprintf("n%d.test", i)
		w.Answer(name, []netip.Addr{good, netip.MustParseAddr(address)})
		want(t, w.get("http://"+name+"/"), "refused "+name+":80: it resolves to a ")
		want(t, w.get("https://"+name+"/"), "refused "+name+":443: it resolves to a ")
	}
	for i, address := range specials {
		name := fmt.Sprintf("n%d.internal", i)
		w.Answer(name, []netip.Addr{netip.MustParseAddr(address)})
		want(t, w.get("http://"+name+"/"), "link-local or reserved")
	}
	if len(w.Dials()) > 0 {
		t.Errorf("%q were dialled", w.Dials())
	}
	want(t, w.get("https://good.test/"), "hello")
	want(t, w.get("https://good.test:8443/"), "does not allow port 8443")
	want(t, w.get("https://unknown.test/"), "can't reach unknown.test:443: the name could not be resolved")
}

func TestAllowPrivateReachesWhatItNames(t *testing.T) {
	w := newWorld(t, Policy{AllowPrivate: patterns(t, "wiki.internal:8080", "10.0.0.7", "[fd00::7]:81")})
	w.ServeAt("wiki.internal", netip.MustParseAddr("10.0.0.7"), says("wiki"))
	w.ServeAt("six.internal", netip.MustParseAddr("fd00::7"), says("six"))
	want(t, w.get("http://wiki.internal:8080/"), "wiki")
	want(t, w.get("http://10.0.0.7/"), "wiki")
	want(t, w.get("https://10.0.0.7/"), "wiki")
	want(t, w.get("http://[FD00:0::7]:81/"), "six")
	want(t, w.get("http://wiki.internal/"), "refused")
	want(t, w.get("http://10.0.0.7:8080/"), "refused")
}

func TestANameThatChangesItsAnswerIsDialledAsChecked(t *testing.T) {
	w := newWorld(t, Policy{Allow: patterns(t, "shifty.test")})
	public, private := w.Serve("shifty.test", says("public")), netip.MustParseAddr("10.0.0.1")
	w.ServeAt("inside.test", private, says("private"))
	w.Answer("shifty.test", []netip.Addr{public}, []netip.Addr{private})
	want(t, w.get("https://shifty.test/"), "public")
	want(t, w.get("http://shifty.test/"), "private or loopback")
	if dials := w.Dials(); !slices.Equal(dials, []string{public.String() + ":443"}) || len(w.Lookups()) != 2 {
		t.Errorf("there were the look-ups %q and the dials %q", w.Lookups(), dials)
	}
}

func TestTheNextAddressIsTriedWhenOneIsDead(t *testing.T) {
	w := newWorld(t, Policy{Open: true})
	dead := netip.MustParseAddr("2600::1")
	w.Answer("two.test", []netip.Addr{dead, w.Serve("two.test", says("hello"))})
	w.Answer("dead.test", []netip.Addr{dead, dead})
	want(t, w.get("http://two.test/"), "hello")
	want(t, w.get("http://dead.test/"), "can't reach dead.test:80: connection refused")
}

func TestEachRedirectIsJudged(t *testing.T) {
	w := newWorld(t, Policy{Allow: patterns(t, "a.test")})
	w.Serve("a.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
	}))
	w.Serve("b.test", says("elsewhere"))
	want(t, w.get("https://a.test/?to=https://b.test/"), "refused b.test:443")
	want(t, w.get("https://a.test/?to=http://10.0.0.1/"), "refused 10.0.0.1:80")
}

// tunnelTo returns a connection on which CONNECT has succeeded.
func (w *world) tunnelTo(authority string) net.Conn {
	w.t.Helper()
	conn := w.mustConnect()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", authority)
	response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // It is the tunnel.
	if err != nil || response.StatusCode != http.StatusOK {
		w.t.Fatalf("CONNECT %s gave %v, %v", authority, response, err)
	}
	return conn
}

func TestATunnelLeadsOnlyToItsName(t *testing.T) {
	w := newWorld(t, Policy{
		Allow:   patterns(t, "plain.test", "keyed.test", "other.test"),
		Headers: []Header{{Name: "X-Key", Value: key, Host: patterns(t, "keyed.test")[0]}},
	})
	var requests atomic.Int32
	for _, host := range []string{"plain.test", "keyed.test", "other.test"} {
		w.Serve(host, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	}
	for _, host := range []string{"plain.test", "keyed.test"} {
		for _, name := range []string{"other.test", ""} {
			config := &tls.Config{ServerName: name, InsecureSkipVerify: true}
			if tls.Client(w.tunnelTo(host+":443"), config).Handshake() == nil {
				t.Errorf("a tunnel to %s took the name %q", host, name)
			}
		}
		for request, reply := range map[string]string{
			"GET / HTTP/1.0\r\nHost: other.test\r\n\r\n":                      "Host is not the tunnel's",
			"GET http://other.test/ HTTP/1.0\r\nHost: " + host + "\r\n\r\n":   "Host is not the tunnel's",
			"GET https://" + host + ":80/ HTTP/1.0\r\n\r\n":                   "Host is not the tunnel's",
			"CONNECT other.test:443 HTTP/1.0\r\nHost: other.test:443\r\n\r\n": "403",
			"SSH-2.0-client\r\n\r\n":                                          "400",
		} {
			conn := w.tunnelTo(host + ":80")
			fmt.Fprint(conn, request)
			got, _ := io.ReadAll(conn)
			want(t, string(got), reply)
		}
	}
	want(t, w.get("https://keyed.test/", "Host: other.test"), "Host is not the tunnel's")
	if requests.Load() != 0 {
		t.Errorf("%d requests got through", requests.Load())
	}

	conn := w.tunnelTo("plain.test:80")
	fmt.Fprint(conn, "GET / HTTP/1.0\r\nHost: plain.test\r\n\r\n")
	got, _ := io.ReadAll(conn)
	want(t, string(got), "200 OK")
	want(t, fmt.Sprint(w.session.Close().Refused), `the tunnel's TLS name is "other.test"`)
}

func TestAnUpstreamProxyGetsTheCheckedAddress(t *testing.T) {
	for _, scheme := range []string{"http", "https"} {
		w := newWorld(t, Policy{Open: true, AllowPrivate: patterns(t, "wiki.internal"), Proxy: scheme + "://me:pw@10.9.9.9:3128"})
		site := w.Serve("site.test", says("hello"))
		w.Serve("denied.test", says("hello"))
		w.ServeAt("wiki.internal", netip.MustParseAddr("10.0.0.7"), says("wiki"))
		asked := make(chan string, 10)
		w.ServeAt("proxy.test", netip.MustParseAddr("10.9.9.9"), http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			asked <- r.Method + " " + r.Host + " " + r.Header.Get("Proxy-Authorization")
			if r.Host != site.String()+":443" {
				rw.WriteHeader(http.StatusForbidden)
				return
			}
			server, _ := w.Dial(r.Context(), "tcp", r.Host)
			client, _, _ := http.NewResponseController(rw).Hijack()
			fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
			go relay(server, client)
			relay(client, server)
		}))
		want(t, w.get("https://site.test/"), "hello")
		want(t, <-asked, "CONNECT "+site.String()+":443 Basic bWU6cHc=")
		want(t, w.get("http://wiki.internal/"), "wiki")
		want(t, w.get("http://denied.test/"), "the upstream proxy answered 403")
		if len(asked) != 1 {
			t.Errorf("the proxy was asked %d more times, want once", len(asked))
		}
	}
}

func TestPatternsThatAreMistakes(t *testing.T) {
	for text, reason := range map[string]string{
		"https://a.test": "bare host", "a.test/path": "bare host", "*": "open = true", "a.*.test": "a star", "*a.test": "a star",
		"": "not a host's name", "a b": "not a host's name", "a.test:0": "a port", "a.test:x": "not a host's name", "::1": "brackets",
		"127.1": "whole address", "0x7f000001": "whole address", "*.10.0.0.1": "whole address", "user@a.test": "not a host's name",
	} {
		_, err := ParsePattern(text)
		want(t, fmt.Sprint(err), reason)
	}
}
