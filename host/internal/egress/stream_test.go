package egress

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

func TestBodiesStreamBothWays(t *testing.T) {
	w := keyed(t, Header{}, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); w.(http.Flusher).Flush() {
			fmt.Fprintln(w, strings.ToUpper(lines.Text()))
		}
	})
	for _, target := range []string{"https://api.test/", "https://other.test/", "http://other.test/"} {
		body, send := io.Pipe()
		go fmt.Fprintln(send, "one")
		response, err := w.client.Post(target, "", body)
		if err != nil {
			t.Fatal(err)
		}
		replies := bufio.NewReader(response.Body)
		first, _ := replies.ReadString('\n')
		fmt.Fprintln(send, "two")
		second, _ := replies.ReadString('\n')
		_, _ = send.Close(), response.Body.Close()
		want(t, first+second, "ONE\nTWO\n")
	}
}

func TestARequestAndItsReplyPassUnchanged(t *testing.T) {
	w := newWorld(t, Policy{Open: true})
	w.Serve("a.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"] = nil
		w.Header().Set(protocol.ErrorHeader, "refused") // A server can't pass for the gateway.
		fmt.Fprint(w, "<html>", r.Host, " ", r.RequestURI, " ", r.Header)
	}))
	reply := w.raw("GET https://a.test/a%2fb/../c?x=1;y=%zz", "X-Mine: 1", "Proxy-Authorization: local")
	want(t, reply, "<html>a.test /a%2fb/../c?x=1;y=%zz map[X-Mine:[1]]")
	if strings.Contains(reply, "Content-Type") || strings.Contains(reply, protocol.ErrorHeader) {
		t.Errorf("the reply is %q", reply)
	}
}

func TestAnExecIsHeldToItsRequests(t *testing.T) {
	w := newWorld(t, Policy{Open: true, MaxRequests: 2})
	w.Serve("a.test", says("hello"))
	want(t, w.get("http://a.test/")+w.get("https://a.test/"), "hellohello")
	want(t, w.get("http://a.test/"), "made its 2 requests (max_requests)")
}

func TestAnExecIsHeldToItsBytes(t *testing.T) {
	const limit = 1 << 20
	open := func() *world {
		w := newWorld(t, Policy{
			Open: true, MaxBytes: limit, Headers: []Header{{Name: "X-Key", Value: key, Host: patterns(t, "keyed.test")[0]}},
		})
		for _, host := range []string{"a.test", "keyed.test"} {
			w.Serve(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var out io.Writer = w
				switch r.URL.Path {
				case "/sized":
					w.Header().Set("Content-Length", fmt.Sprint(8*limit))
				case "/bomb":
					w.Header().Set("Content-Encoding", "gzip")
					encoder := gzip.NewWriter(w)
					defer encoder.Close()
					out = encoder
				case "/upload":
					if n, err := io.Copy(io.Discard, r.Body); err == nil || n > limit {
						t.Errorf("an upload of %d bytes ended with %v", n, err)
					}
				}
				_, _ = out.Write(make([]byte, 8*limit))
			}))
		}
		return w
	}
	for target, reply := range map[string]string{
		"http://a.test/sized": "at most 1MiB (max_bytes)", "http://a.test/": "broken", "https://a.test/": "broken", "https://keyed.test/bomb": "broken",
	} {
		w := open()
		want(t, w.get(target), reply)
		if traffic := w.session.Close(); traffic.Bytes > limit+4096 || len(traffic.Refused) != 1 {
			t.Errorf("%s left the record %+v", target, traffic)
		}
	}
	w := open()
	if response, err := w.client.Post("http://a.test/upload", "", io.MultiReader(strings.NewReader(strings.Repeat("x", 8*limit)))); err == nil {
		_ = response.Body.Close()
	}
	want(t, fmt.Sprint(w.session.Close().Refused), "max_bytes")
}

func TestConnectionsAreBoundedAndEndWithTheSession(t *testing.T) {
	w := newWorld(t, Policy{Open: true})
	began, ended := make(chan bool, 2), make(chan bool, 2)
	w.Serve("a.test", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		began <- true
		<-r.Context().Done()
		ended <- true
	}))
	for _, scheme := range []string{"http", "https"} {
		go w.get(scheme + "://a.test/")
		<-began
	}
	for range maxConnections - 2 {
		w.mustConnect()
	}
	_, err := w.connect()
	want(t, fmt.Sprint(err), "at most 256 connections")
	w.session.Close()
	<-ended
	<-ended
}
