package egress

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const key = "k3y/Zq+planted-0123456789"

var stars = strings.Repeat("*", len(key))

func keyed(t *testing.T, header Header, handler http.HandlerFunc) *world {
	t.Helper()
	header.Name, header.Value, header.Host = "Authorization", "Bearer "+key, patterns(t, "api.test")[0]
	w := newWorld(t, Policy{Allow: patterns(t, "api.test", "api.test:8443", "other.test"), Headers: []Header{header}})
	w.Serve("api.test", handler)
	w.Serve("other.test", handler)
	return w
}

func saysWhetherKeyed(w http.ResponseWriter, r *http.Request) {
	if to := r.FormValue("to"); to != "" {
		http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		return
	}
	fmt.Fprintf(w, "keyed=%t %s", strings.Contains(fmt.Sprint(r.Header), key), r.URL.EscapedPath())
}

func TestAHeaderGoesOnlyToItsHostOverTLS(t *testing.T) {
	w := keyed(t, Header{}, saysWhetherKeyed)
	want(t, w.get("https://api.test/", "Authorization: mine"), "keyed=true")
	want(t, w.raw("POST https://API.test.:443/"), "keyed=true")
	for _, target := range []string{
		"http://api.test/", "http://api.test:443/", "https://api.test:8443/", "https://other.test/",
		"https://api.test/?to=https://other.test/", "https://api.test/?to=http://api.test/",
	} {
		want(t, w.get(target), "keyed=false")
	}
	want(t, w.raw("GET https://other.test/"), "keyed=false")

	w = newWorld(t, Policy{
		AllowPrivate: patterns(t, "wiki.internal:8080", "10.0.0.7"),
		Headers: []Header{
			{Name: "X-Key", Value: key, Host: patterns(t, "wiki.internal:8080")[0]},
			{Name: "X-Key", Value: key, Host: patterns(t, "10.0.0.7")[0]},
		},
	})
	w.ServeAt("wiki.internal", netip.MustParseAddr("10.0.0.7"), http.HandlerFunc(saysWhetherKeyed))
	want(t, w.get("http://wiki.internal:8080/"), "keyed=true")
	want(t, w.get("https://10.0.0.7/"), "keyed=true")
}

func TestASecretIsNotSentToAServerThatCanNotProveItsName(t *testing.T) {
	w := keyed(t, Header{}, func(http.ResponseWriter, *http.Request) { t.Error("the request was delivered") })
	w.session.gateway.policy.Trust = ""
	want(t, w.get("https://api.test/"), "can't reach api.test:443", "unknown authority")
}

func TestPathsAndMethodsAreJudgedAsAServerWouldReadThem(t *testing.T) {
	header := Header{Methods: []string{"GET"}, Paths: []string{"/repos/acme/*", "/@acme%2f*", "/user"}}
	w := keyed(t, header, func(rw http.ResponseWriter, r *http.Request) {
		saysWhetherKeyed(rw, r)
		fmt.Fprintf(rw, " override=%q", r.Header.Get("X-Http-Method-Override")+r.Header.Get("X_original_url"))
	})
	for path, reply := range map[string]string{
		"/repos/acme/a/b?q=/../..":     "keyed=true /repos/acme/a/b",
		"/repos/%61cme/a..b":           "keyed=true",
		"/x/../repos/acme/./a/..":      "keyed=true /repos/acme/ ",
		"/@acme%2Fwidget":              "keyed=true /@acme%2Fwidget",
		"/user":                        "keyed=true",
		"/users":                       "keyed=false",
		"/repos/acme":                  "keyed=false",
		"/repos/acmex/a":               "keyed=false",
		"/repos%2facme/a":              "keyed=false",
		"//repos/acme/a":               "keyed=false",
		"/repos/acme/../rival/a":       "keyed=false /repos/rival/a",
		"/repos/acme/%2e%2E/rival":     "keyed=false /repos/rival",
		"/repos/acme/..%2frival":       "keyed=false",
		"/repos/acme/..%5crival":       "keyed=false",
		"/repos/acme/..;/rival":        "keyed=false",
		"/repos/acme/..%20/rival":      "keyed=false",
		"/repos/acme/%252e%252e/rival": "keyed=false",
		"/repos/acme/..%252frival":     "keyed=false",
		"/repos/acme/.%00./rival":      "keyed=false",
	} {
		want(t, path+" "+w.raw("GET https://api.test"+path), reply)
	}
	want(t, w.do("DELETE", "https://api.test/user"), "keyed=false")
	want(t, w.do("get", "https://api.test/user"), "keyed=false")
	want(t, w.get("https://api.test/user", "X-HTTP-Method-Override: DELETE", "X_Original_URL: /admin"), `keyed=true /user override=""`)
}

func TestAnEchoedSecretIsMasked(t *testing.T) {
	encoders := map[string]func(io.Writer) io.WriteCloser{
		"gzip":    func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"br":      func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd":    func(w io.Writer) io.WriteCloser { encoder, _ := zstd.NewWriter(w); return encoder },
	}
	w := keyed(t, Header{Paths: []string{"/"}}, func(w http.ResponseWriter, r *http.Request) {
		// It knows the key whether or not this request has it, as a server that keeps a log would.
		const body = "<" + key + ">"
		switch how := r.FormValue("how"); how {
		case "split":
			for _, c := range []byte(body) {
				_, _ = w.Write([]byte{c})
				w.(http.Flusher).Flush()
			}
		case "range":
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
		case "partial":
			w.WriteHeader(http.StatusPartialContent)
			fmt.Fprint(w, body[:9])
		case "head":
			w.Header().Set("Link", key)
			w.WriteHeader(http.StatusEarlyHints)
			w.Header().Set("Location", "https://other.test/?k="+url.QueryEscape(key))
			w.Header().Set("Trailer", "X-Late")
			fmt.Fprint(w, "body")
			w.Header().Set("X-Late", key)
		case "spelled":
			fmt.Fprint(w, strings.ReplaceAll(key, "/", `\/`), " ", base64.StdEncoding.EncodeToString([]byte("x"+key)))
		case "garbage":
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, key, "\r\n\r\n")
			_ = conn.Close()
		case "compress":
			w.Header().Set("Content-Encoding", how)
			fmt.Fprint(w, body)
		default:
			w.Header().Set("Content-Encoding", how)
			encoder := encoders[how](w)
			fmt.Fprint(encoder, body)
			_ = encoder.Close()
		}
	})
	for _, base := range []string{"https://api.test/?how=", "http://api.test/log?how="} {
		for _, how := range []string{"split", "range", "gzip", "deflate", "br", "zstd"} {
			if got := w.get(base+how, "Range: bytes=1-5", "Accept-Encoding: "+how); got != "<"+stars+">" {
				t.Errorf("%s%s gave %q", base, how, got)
			}
		}
		want(t, w.get(base+"partial"), "only a part")
		want(t, w.get(base+"compress"), "encoding that the gateway can't read")
		for _, how := range []string{"head", "spelled", "garbage"} {
			reply := w.raw("GET "+base+how, "TE: trailers")
			if strings.Contains(reply, "planted") || strings.Contains(reply, base64.StdEncoding.EncodeToString([]byte("x" + key))[8:24]) {
				t.Errorf("%s%s gave %q", base, how, reply)
			}
		}
	}
	want(t, w.raw("GET https://api.test/?how=head"), "Link: "+stars, "200 OK", "body")
}

func TestBasicCredentialsAreMaskedButNotTheUsersName(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte("alice:" + key))
	m := newMask([]Header{{Value: "Basic " + encoded, Secrets: []string{"alice", key, encoded}}})
	if got := m.text("alice's " + key + " " + encoded); got != "alice's "+stars+" "+strings.Repeat("*", len(encoded)) {
		t.Errorf("the text is %q", got)
	}
}

type choppedReader struct {
	data   []byte
	random *rand.Rand
}

func (r *choppedReader) Read(p []byte) (int, error) {
	if len(r.data) == 0 {
		return 0, io.EOF
	}
	n := copy(p[:min(len(p), r.random.IntN(9))], r.data)
	r.data = r.data[n:]
	return n, nil
}

func TestEverySecretInAStreamIsMaskedAndNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, secrets := range [][]string{{"abab", "babbaab", "aaaa"}, {"ababab", "babbaab"}, {"aabbaab"}} {
		var headers []Header
		for _, secret := range secrets {
			headers = append(headers, Header{Value: secret})
		}
		m := newMask(headers)
		for range 3000 {
			text := make([]byte, random.IntN(90))
			for i := range text {
				text[i] = "aaaaaaabbbbbbb\n"[random.IntN(15)]
			}
			masked := bytes.Clone(text)
			for i := range text {
				for _, secret := range secrets {
					if bytes.HasPrefix(text[i:], []byte(secret)) {
						copy(masked[i:], stars[:len(secret)])
					}
				}
			}
			got, err := io.ReadAll(&maskedReader{source: &choppedReader{bytes.Clone(text), random}, mask: m})
			if !bytes.Equal(got, masked) || m.text(string(text)) != string(masked) || err != nil {
				t.Fatalf("%q became %q (%v), want %q", text, got, err, masked)
			}
		}
	}
}

func TestABrokenStreamKeepsTheStartOfASecretBack(t *testing.T) {
	w := keyed(t, Header{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "line\n", key[:len(key)-1])
	})
	if reply := w.raw("GET https://api.test/"); strings.Contains(reply, key[:4]) {
		t.Errorf("the reply is %q", reply)
	}
}

func TestTheAuthoritySignsOnlyForItsHostsAndNotForLong(t *testing.T) {
	w := keyed(t, Header{}, saysWhetherKeyed)
	a, roots := w.session.authority, x509.NewCertPool()
	roots.AddCert(a.certificate)
	for host, valid := range map[string]bool{"api.test": true, "other.test": false} {
		leaf, err := a.issue(host)
		if err != nil {
			t.Fatal(err)
		}
		certificate, _ := x509.ParseCertificate(leaf.Certificate[0])
		if _, err := certificate.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}); (err == nil) != valid {
			t.Errorf("a certificate for %s: %v", host, err)
		}
	}
	if life := time.Until(a.certificate.NotAfter); life > 3*time.Hour {
		t.Errorf("it lasts %s", life)
	}
	same, _ := w.session.gateway.authorityFor(time.Minute)
	longer, _ := w.session.gateway.authorityFor(24 * time.Hour)
	if same != a || time.Until(longer.certificate.NotAfter) < 24*time.Hour {
		t.Error("an authority must be kept while it outlasts the exec, and no longer")
	}

	// Any other host's TLS is the guest's own.
	response, err := w.client.Get("https://other.test/")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if issuer := response.TLS.PeerCertificates[0].Issuer.CommonName; strings.Contains(issuer, "Bulkhead") {
		t.Errorf("other.test was signed by %q", issuer)
	}
}
