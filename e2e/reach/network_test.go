package reach_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/fakenet"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
)

type opener = func(settings, blocks string, options host.Options) *hosttest.Host

func on(n *fakenet.Net) host.Options {
	return host.Options{Network: host.NetworkOptions{Resolve: n.Resolve, Dial: n.Dial, Trust: n.Trust()}}
}

func TestNoBlockNoNetwork(t *testing.T) {
	forEach(t, func(t *testing.T, s speaker, open opener) {
		n := fakenet.New(t)
		n.Serve("api.test", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") }))
		h := open("", "", on(n))
		got := say(h, s.get("https://api.test/"))
		if info, _ := h.Backend(t.Context(), "it"); got == "" || len(n.Lookups()) > 0 || info.Network != nil || *info.Capabilities.Security.Network {
			t.Errorf("the guest was told %q, after the look-ups %q, on %+v", got, n.Lookups(), info)
		}
	})
}

func TestOnePolicyHoldsOnEveryBackend(t *testing.T) {
	forEach(t, func(t *testing.T, s speaker, open opener) {
		n := fakenet.New(t)
		public := n.Serve("api.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if to := r.FormValue("to"); to != "" {
				http.Redirect(w, r, to, http.StatusFound)
			} else {
				fmt.Fprintln(w, "hello from", r.Host)
			}
		}))
		n.Answer("shifty.test", []netip.Addr{public}, []netip.Addr{netip.MustParseAddr("10.0.0.1")})
		h := open(`network { allow = ["api.test", "shifty.test"] }`, "", on(n))

		result := h.Run(host.Request{ID: "trip", Source: s.get("https://api.test/") + s.get("https://api.test/?to=https://other.test/") +
			s.get("http://10.0.0.1/") + s.get("http://shifty.test/") + s.get("https://shifty.test/")})
		want(t, result.Stdout, "hello from api.test", "hello from shifty.test", "refused 10.0.0.1:80: it is an IP address")
		if s.plugin != "container" { // Real curl shows only the code of a tunnel's refusal.
			want(t, result.Stdout, "refused other.test:443: the backend's network does not allow this host", "private or loopback")
		}
		record, err := h.Record(t.Context(), "", "trip")
		if err != nil {
			t.Fatal(err)
		}
		for _, traffic := range []*host.Traffic{result.Network, record.Result.Network} {
			var refused []string
			for _, refusal := range traffic.Refused {
				refused = append(refused, refusal.Host)
			}
			if !slices.Equal(traffic.Reached, []string{"api.test:443", "shifty.test:80"}) ||
				!slices.Equal(refused, []string{"other.test:443", "10.0.0.1:80", "shifty.test:443"}) {
				t.Errorf("the traffic is %+v", traffic)
			}
		}
		if next := h.Run(host.Request{Source: ""}); next.Network != nil {
			t.Errorf("the next exec was booked %+v", next.Network)
		}
	})
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func TestAPlantedSecretShowsNowhere(t *testing.T) {
	const secret = "planted-9f3c1e77d2"
	t.Setenv("PLANTED", secret)
	forEach(t, func(t *testing.T, s speaker, open opener) {
		n := fakenet.New(t)
		echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			if r.URL.Path == "/away" {
				http.Redirect(w, r, "https://"+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")+".test/", http.StatusFound)
			}
			fmt.Fprintln(w, "known:", r.Header.Get("Authorization") == "Bearer "+secret || password == secret, r.Header, password)
		})
		n.Serve("api.test", echo)
		n.Serve("git.test", echo)
		log, options := &lockedBuffer{}, on(n)
		options.Logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Trace, Output: log})
		h := open(`
			tools = ["tracker.*"]
			network {
				allow = ["api.test", "git.test"]
				header "Authorization" {
					host  = "api.test"
					value = "Bearer ${env("PLANTED")}"
				}
				header "Authorization" {
					host  = "git.test"
					value = "Basic ${base64encode("x:${env("PLANTED")}")}"
				}
			}`, trackerBlock(t, `TOKEN = env("PLANTED")`, ""), options)

		source := s.get("https://api.test/") + s.get("https://git.test/") + s.get("https://api.test/away") +
			s.call("tracker.blab", "{}") + s.call("tracker.blab", `{"fail":true}`) + s.call("tracker.die", "{}")
		if s.plugin == "module" {
			source += "console.log(process.env)"
		} else {
			source += "env; cat /proc/*/environ /proc/*/cmdline $SSL_CERT_FILE $NODE_EXTRA_CA_CERTS; grep -rs planted- /tmp /etc /run /home"
		}
		result := h.Run(host.Request{ID: "it", Source: source})
		if strings.Count(result.Stdout, "known: true") != 2 || strings.Count(result.Stdout, "the token is (secret)") != 3 {
			t.Errorf("the guest printed %.2000q", result.Stdout)
		}
		backends, _ := h.Backends(t.Context())
		record, _ := h.Record(t.Context(), "", "it")
		if err := h.Close(); err != nil {
			t.Fatal(err)
		}

		places := map[string][]byte{}
		places["the result, record or descriptor"], _ = json.Marshal([]any{result, record, backends})
		log.Lock()
		places["the log"] = bytes.Clone(log.Bytes())
		log.Unlock()
		err := filepath.WalkDir(h.DataDir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				places[path], err = os.ReadFile(path)
			}
			return err
		})
		if err != nil || len(places) < 3 || !bytes.Contains(places["the log"], []byte("the token is (secret)")) {
			t.Fatalf("found %d places to search, with the log %q: %v", len(places), places["the log"], err)
		}
		for place, content := range places {
			if bytes.Contains(content, []byte(secret)) || bytes.Contains(content, base64.StdEncoding.AppendEncode(nil, []byte("x:"+secret))) {
				t.Errorf("the secret is in %s", place)
			}
		}
	})
}
