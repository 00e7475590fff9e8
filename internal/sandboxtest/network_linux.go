package sandboxtest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// fakeGateway answers every request itself: with its body if it has one, and else with the gateway's name and the URL.
type fakeGateway struct {
	http.RoundTripper
	server    *httptest.Server
	authority string
}

func gateway(t *testing.T, name, authority string) Option {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			_, _ = w.Write(body)
		} else {
			fmt.Fprintln(w, name, r.URL)
		}
	}))
	t.Cleanup(server.Close)
	return func(req *sdk.Request) { req.Network = &fakeGateway{server: server, authority: authority} }
}

func (g *fakeGateway) Authority() []byte { return []byte(g.authority) }

func (g *fakeGateway) Connect(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", g.server.Listener.Addr().String())
}

func (d Driver) openWithNetwork(t *testing.T) *Worker {
	w := d.New(t)
	w.Setup.Network = true
	if descriptor := w.Open().Describe(); !descriptor.Gateway || !descriptor.Tools || !*descriptor.Capabilities.Security.Network {
		t.Errorf("descriptor: %+v", descriptor)
	}
	w.Need("curl")
	return w
}

func testProxyCarriesBytesAndLeavesTheLoopbackDirect(t *testing.T, d Driver) {
	w, online := d.openWithNetwork(t), gateway(t, "gateway", "")
	data := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	w.Write("data", string(data))
	w.Expect(`curl -sS --data-binary @data http://remote.test/ | sha256sum`, fmt.Sprintf("%x  -\n", sha256.Sum256(data)), online)
	w.Expect(`curl -sS http://remote.test/a http://remote.test/b`, "gateway http://remote.test/a\ngateway http://remote.test/b\n", online)
	w.Expect(`for host in localhost 127.0.0.1 $HOSTNAME; do curl -s http://$host:8081/; echo $?; done`, "7\n7\n7\n", online)
	w.Expect(`echo "[$http_proxy$NODE_OPTIONS]"; curl -sS -x http://exec:${BULKHEAD_DOOR#*:}@127.0.0.1:${BULKHEAD_DOOR%:*} remote.test`,
		"[]\nthis backend is granted no network\n")
}

func testEachExecHasItsOwnProxyAndTools(t *testing.T, d Driver) {
	const status = `curl -s -o /dev/null -w '%{http_code}\n' remote.test`
	w := d.openWithNetwork(t)
	ended := strings.TrimSpace(w.Run(`echo $BULKHEAD_DOOR`, gateway(t, "ended", "")).Stdout.String())
	gate, open := gate(t)
	first := w.Start(`echo up; read -r; curl -sS remote.test`, gate, gateway(t, "first", "")).Await("up")
	second := gateway(t, "second", "")
	w.Expect(`curl -sS remote.test`, "second http://remote.test/\n", second)
	w.Expect(status+` -x 127.0.0.1:${BULKHEAD_DOOR%:*}`, "407\n", second)
	w.Expect(`BULKHEAD_DOOR=`+ended+`; `+status+` -U exec:${BULKHEAD_DOOR#*:} -x 127.0.0.1:${BULKHEAD_DOOR%:*}
		tool test.echo || echo refused`, "407\nrefused\n", second)

	// Connections that say nothing take no room from another exec's.
	w.Start(`ulimit -n 1024; for i in {1..600}; do exec {fd}<>/dev/tcp/127.0.0.1/${BULKHEAD_DOOR%:*}; done; echo up; sleep 200`).
		Await("up")
	open()
	if got := first.Wait().Stdout.String(); got != "up\nfirst http://remote.test/\n" {
		t.Errorf("the first exec printed %q, %q", got, &first.Stderr)
	}
}

func testTrustFollowsTheAuthorityAndIsRepaired(t *testing.T, d Driver) {
	const show = `tail -n 1 $SSL_CERT_FILE; cat $NODE_EXTRA_CA_CERTS`
	w, one := d.openWithNetwork(t), gateway(t, "", "one\n")
	w.Expect(show, "one\none\n", one)
	w.Expect(`chmod u+w $NODE_EXTRA_CA_CERTS; echo won >$NODE_EXTRA_CA_CERTS`, "", one)
	w.Expect(show+`; rm -f $SSL_CERT_FILE; ln -s /dev/zero $SSL_CERT_FILE`, "one\none\n", one)
	w.Expect(show, "one\none\n", one)
	w.Expect(show, "two\ntwo\n", gateway(t, "", "two\n"))
	w.Expect(`set -- /dev/shm/.b*; echo $#`, "1\n")
}
