package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server"
	"github.com/bulkhead-run/bulkhead/server/api"
)

func TestJSONIsPlainAndExact(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+module+token("ci"))
	steady := func(r reply) string {
		return regexp.MustCompile(`"id":"\w+",|,"usage":\{"wall_ms":[\d.]+,"cpu_ms":[\d.]+,"peak_memory_bytes":\d+\}`).ReplaceAllString(r.body, "")
	}
	for request, want := range map[string]string{
		`"source": "cat; printf '<\\377' >&2", "stdin": "é"`:                                  `"backend":"shell","status":"completed","exit_code":0,"stdout":"é","stderr":"<�","stderr_base64":"PP8=","truncated":false`,
		`"source": "exit 2", "input": null, "changes": true`:                                  `"backend":"shell","status":"failed","exit_code":2,"stdout":"","stderr":"","truncated":false,"unchanged":true`,
		`"source": "seq 9", "bufferSize": "4"`:                                                `"backend":"shell","status":"completed","exit_code":0,"stdout":"1\n9\n","stderr":"","truncated":true`,
		`"kind": "module", "source": "export default x => x", "input": {"z": 1, "a": [null]}`: `"backend":"js","status":"completed","exit_code":0,"stdout":"","stderr":"","truncated":false,"value":{"z":1,"a":[null]}`,
	} {
		equal(t, steady(s.post("ci", "Exec", `{"workspace": "w", `+request+`}`, "Content-Type", "application/x-www-form-urlencoded")), "{"+want+"}\n")
	}
	for request, cause := range map[string]string{
		`{"workspace": "w", "limits": {"timeout": "soon"}}`:                                   "limits.timeout",
		`{"workspace": "w", "limits": {"memory": "0"}}`:                                       "more than zero",
		`{"workspace": "w", "stdin": "a", "open_stdin": true}`:                                "WriteInput",
		`{"workspace": "w", "kind": "module", "input": ` + strings.Repeat("[", 100_000) + `}`: "",
		`{"workspace": "w", "kind": "module", "input": 1, "input_json": "2"}`:                 "not both",
		`{"workspace": "w", "sorce": "ls"}`:                                                   "sorce",
		`{"source": "ls"}`:                                                                    "names no workspace",
		`{"workspace": `:                                                                      "unexpected",
	} {
		if r := s.post("ci", "Exec", request); r.status != 400 || !strings.Contains(r.body, cause) {
			t.Errorf("%.80s gave %d %.300s", request, r.status, r.body)
		}
	}
	s.post("ci", "Run", "").wantRefusal(t, 404, sdk.CodeNotFound, "/bulkhead.v1.Host/Exec")
}

func TestFilesAreOrdinaryBodies(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci", `workspaces = ["w*"]`))
	const w = "/v1/workspaces/w"
	equal(t, s.request("ci", "PUT", w+"/files/a%20b/%3F.html?mode=0755", "<b>0123</b>").status, 204)
	equal(t, output(t, s.host, in("w", "stat -c %a 'a b/?.html'; ln -s /etc/passwd out")), "755\n")
	part := s.request("ci", "GET", w+"/files/a%20b/%3F.html", "", "Range", "bytes=3-6")
	equal(t, part.body+" "+part.header.Get("Content-Type"), "0123 application/octet-stream")
	s.request("ci", "GET", w+"/files/out", "").wantRefusal(t, 404, sdk.CodeNotFound, "out")
	s.request("ci", "GET", w+"/files/%2E%2E/x", "").wantRefusal(t, 400, sdk.CodeInvalidRequest, "invalid")
	s.request("ci", "GET", w+"/files/a%20b", "").wantRefusal(t, 400, sdk.CodeInvalidRequest, "is a directory")
	s.request("ci", "GET", "/v1/workspaces/x/archive", "").wantRefusal(t, 403, sdk.CodeForbidden, "may not")
	s.request("ci", "GET", w+"/archive", "").wantRefusal(t, 400, sdk.CodeInvalidRequest, "may lead outside")

	archive := s.request("ci", "GET", w+"/archive?format=zip&exclude=out", "").body
	contains(t, s.request("ci", "POST", "/v1/workspaces/w2/stage?absent=answer", archive).body, `"path":"a b/?.html","size":11`)
	id := s.call("ci", "TakeSnapshot", `{"workspace": "w2"}`)["id"]
	s.call("ci", "Remove", `{"workspace": "w2", "path": "a b"}`)
	contains(t, s.request("ci", "GET", fmt.Sprint("/v1/workspaces/w2/diff/", id), "").body, "-<b>0123</b>")
	equal(t, s.request("ci", "PUT", "/v1/workspaces/w2/archive", archive).status, 204)
	contains(t, s.post("ci", "ListFiles", `{"workspace": "w2"}`).body, `"name":"a b","type":"dir"`)

	// The link comes after more than is buffered, so the reply has begun.
	output(t, s.host, in("w", "head -c 1000000 /dev/zero > large"))
	r, _ := http.NewRequestWithContext(t.Context(), "GET", s.URL()+w+"/archive", nil)
	response, err := signed("ci").Do(r)
	must(t, err)
	defer response.Body.Close()
	equal(t, second(io.ReadAll(response.Body)), io.ErrUnexpectedEOF)
}

func TestGRPCsOwnClientWorks(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci"))
	conn, err := grpc.NewClient("passthrough:///"+strings.TrimPrefix(s.URL(), "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	defer conn.Close()
	request, result := &api.ExecRequest{Workspace: "w", Source: "echo hi"}, &api.Result{}
	equal(t, status.Code(conn.Invoke(t.Context(), api.HostExecProcedure, request, result)), codes.Unauthenticated)
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+secret("ci"))
	must(t, conn.Invoke(ctx, api.HostExecProcedure, request, result))
	equal(t, result.GetStdout(), "hi\n")
	refusal := status.Convert(conn.Invoke(ctx, api.HostExecProcedure, &api.ExecRequest{Workspace: "w", Backend: "none"}, result))
	equal(t, fmt.Sprint(refusal.Code(), refusal.Details()[0].(*api.Failure).Code), "NotFoundunknown_backend")

	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, api.HostStreamProcedure)
	must(t, err)
	must(t, stream.SendMsg(request))
	must(t, stream.CloseSend())
	var order []string
	for event := (&api.Event{}); stream.RecvMsg(event) == nil; {
		order = append(order, fmt.Sprintf("%T", event.Event))
	}
	equal(t, fmt.Sprint(order), "[*api.Event_Started *api.Event_Output *api.Event_Result]")
}

func TestHostOriginAndTokenAreChecked(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci")+`server {
		hosts   = ["Bulkhead.test"]
		origins = ["https://app.test/"]
	}`)
	for _, path := range []string{api.HostGetTokenProcedure, "/v1/workspaces/w/files/f", "/metrics", "/mcp/w", "/"} {
		s.request("", "GET", path, "").wantRefusal(t, 401, sdk.CodeUnauthenticated, "Bearer")
		s.request("wrong", "GET", path, "").wantRefusal(t, 401, sdk.CodeUnauthenticated, "no token")
		for _, name := range []string{"rebound.test", "localhost.rebound.test:80", "127.0.0.1.rebound.test", "192.0.2.1"} {
			s.request("ci", "GET", path, "", "Host", name).wantRefusal(t, 403, sdk.CodeForbidden, "hosts")
		}
		for _, origin := range []string{"null", "http://app.test", "https://app.test.other.test", s.URL()} {
			s.request("ci", "GET", path, "", "Origin", origin).wantRefusal(t, 403, sdk.CodeForbidden, "origins")
		}
	}
	for _, name := range []string{"localhost:1", "[::1]:7171", "bulkhead.TEST.:443"} {
		equal(t, s.post("ci", "GetToken", "", "Host", name, "Origin", "https://app.test").status, 200)
	}
	preflight := s.request("", "OPTIONS", api.HostExecProcedure, "", "Origin", "https://app.test", "Access-Control-Request-Headers", "authorization")
	equal(t, fmt.Sprint(preflight.status, preflight.header["Access-Control-Allow-Headers"]), "204 [authorization]")
	equal(t, s.request("", "GET", "/healthz", "", "Host", "a-probe").body+s.request("", "GET", "/readyz", "").body, "ok\nok\n")
}

// The refusals come before any socket is opened.
func TestOtherAddressesNeedTLSOrAProxyAndStrongSecrets(t *testing.T) {
	t.Parallel()
	weak := "token \"weak\" {\nsecret = \"short\"\nworkspaces = [\"*\"]\n}\n"
	for _, c := range []struct{ address, config, want string }{
		{"0.0.0.0:0", "", "in the clear"},
		{":0", "", "in the clear"},
		{"127.0.0.1:0", weak + "server { behind_proxy = true }", "token weak"},
		{"127.0.0.1:0", "server {\ntls_cert = \"/none.pem\"\ntls_key = \"/none.key\"\n}", "none.pem"},
		{"7171", "", "write an address"},
	} {
		_, err := server.Listen(hosttest.Open(t, shell+c.config).Host, server.Options{Address: c.address})
		contains(t, fmt.Sprint(err), c.want)
	}
	refused(t, second(client.Open(t.Context(), client.Options{URL: "http://bulkhead.test"})), sdk.CodeInvalidRequest)
}

// certify writes a new certificate and its key, and returns what trusts it.
func certify(t *testing.T, dir string) *tls.Config {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"bulkhead.test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	must(t, os.WriteFile(filepath.Join(dir, "cert.pem"), certificate, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(certificate)
	return trust
}

func TestTLSAndItsRenewal(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := certify(t, dir)
	config := shell + token("ci") + fmt.Sprintf("server {\ntls_cert = %q\ntls_key = %q\n}\n", filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"))
	s := serve(t, config)
	options := client.Options{URL: s.URL(), Token: secret("ci")}
	contains(t, fmt.Sprint(second(client.Open(t.Context(), options))), "certificate")
	options.TLS = first
	equal(t, output(t, open(t, options), host.Request{Workspace: "w", Source: "cat", Stdin: strings.NewReader("hi")}), "hi")
	contains(t, run(t, s.host, host.Request{Dir: dir, Source: "cat key.pem | wc -c"}).Stdout, "0\n")

	r, _ := http.NewRequestWithContext(t.Context(), "GET", s.URL()+"/metrics", nil)
	r.Host, r.Close = "bulkhead.test", true
	r.Header.Set("Authorization", "Bearer "+secret("ci"))
	response, err := (&http.Transport{TLSClientConfig: first.Clone()}).RoundTrip(r)
	must(t, err)
	must(t, response.Body.Close())
	equal(t, response.StatusCode, 200)

	contains(t, fmt.Sprint(s.reload(shell+token("ci"))), "restart")
	must(t, os.WriteFile(filepath.Join(dir, "key.pem"), nil, 0o600))
	contains(t, fmt.Sprint(s.reload(config+token("new"))), "tls_key")
	refused(t, second(s.host.Authenticate(secret("new"))), sdk.CodeUnauthenticated)
	open(t, options)
	options.TLS = certify(t, dir)
	must(t, s.reload(config))
	open(t, options)
}

func TestLargeBodiesAndFloodsMeetTheirLimits(t *testing.T) {
	s := serve(t, shell+token("ci")+token("other"))
	// begin sends the start of a request whose body never ends.
	begin := func(length, sent int) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
		must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
			api.HostExecProcedure, secret("ci"), length, strings.Repeat(" ", sent))
		return conn
	}
	answer, err := io.ReadAll(begin(1<<30, 0))
	must(t, err)
	contains(t, string(answer), "Bulkhead-Code: too_large")

	probe, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
	must(t, err)
	defer probe.Close()
	must(t, probe.SetDeadline(time.Now().Add(patience)))
	fmt.Fprint(probe, "GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
	must(t, second(io.ReadAll(probe))) // A body that never comes holds no connection, even where no token is wanted.

	flood := func(calls, size int, want string) {
		var conns []net.Conn
		for range calls {
			conns = append(conns, begin(size+1, size))
		}
		var last reply
		eventually(t, "the token is at its limit", func() bool {
			if last = s.post("ci", "GetToken", ""); last.status == 200 && size == 0 {
				conns = append(conns, begin(1, 0)) // This very call may have taken the place of one.
			}
			return last.status != 200
		})
		last.wantRefusal(t, 429, sdk.CodeQueueFull, want)
		equal(t, output(t, s.client("other"), in("w", "echo fine")), "fine\n")
		for _, conn := range conns {
			_ = conn.Close()
		}
		eventually(t, "the token has room again", func() bool { return s.post("ci", "GetToken", "").status == 200 })
	}
	flood(8, 32<<20, "256MiB")
	flood(1024, 0, "1024 calls")
}
