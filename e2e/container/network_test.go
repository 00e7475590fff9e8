//go:build linux

package container_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/fakenet"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

const secret = "planted-8f3a61c2d9"

const online = `
  plugin = "container"
  tools  = ["math.add"]
  network {
    allow = ["example.com", "api.example.com"]
    header "Authorization" {
      host  = "api.example.com"
      value = "Bearer ` + secret + `"
    }
  }`

const networkConfig = `
backend "container" {` + online + `
  config {
    %[1]s
  }
}
backend "node" {` + online + `
  config {
    language = "javascript"
    %[1]s
  }
}`

// site serves a folder, and at /who says which host was asked and whether the secret came.
func site(dir string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(dir)))
	mux.HandleFunc("/who", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "" {
			fmt.Fprintln(w, "the exec's token left the machine")
		}
		fmt.Fprintln(w, r.Host, r.Header.Get("Authorization") == "Bearer "+secret)
	})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, r.Header.Get("Authorization")) })
	return mux
}

func internet(t *testing.T, dir string) host.Options {
	n := fakenet.New(t)
	n.Serve("example.com", site(dir))
	n.Serve("api.example.com", site(dir))
	type pair struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	add := func(_ context.Context, p pair) (int, error) { return p.A + p.B, nil }
	return host.Options{
		Tools:   []host.Tool{host.NewTool("math.add", "Adds.", add), host.NewTool("math.secret", "Is not granted.", add)},
		Network: host.NetworkOptions{Resolve: n.Resolve, Dial: n.Dial, Trust: n.Trust()},
	}
}

// publish makes a git repository, an npm package and a Python wheel, as static servers hold them.
const publish = `
	git init -q work && (cd work && echo cloned >f && git add f && git -c user.name=a -c user.email=a@b commit -qm first)
	git clone -q --bare work repo.git && git -C repo.git update-server-info
	mkdir package && echo '{"name": "pkg", "version": "1.0.0"}' >package/package.json && tar -czf pkg.tgz package
	echo '{"name": "pkg", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "pkg", "version": "1.0.0",
		"dist": {"tarball": "https://api.example.com/pkg.tgz"}}}}' >pkg
	mkdir -p simple/pkg pkg-1.dist-info
	printf 'Metadata-Version: 2.1\nName: pkg\nVersion: 1\n' >pkg-1.dist-info/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >pkg-1.dist-info/WHEEL
	touch pkg-1.dist-info/RECORD && python3 -m zipfile -c simple/pkg/pkg-1-py3-none-any.whl pkg-1.dist-info`

func TestRealClientsUseTheGatewayWithNoSetUp(t *testing.T) {
	testenv.NeedProgram(t, "git")
	testenv.NeedProgram(t, "python3")
	dir := t.TempDir()
	run(t, dir, "sh", "-ec", publish)
	// The gateway forwards the first, tunnels the second, and ends the TLS of the third.
	const urls = "http://example.com/who https://example.com/who https://api.example.com/who"
	const answers = "example.com false\nexample.com false\napi.example.com true\n"
	const nodeGet = `for (const url of process.argv.slice(1)) {
		const { get } = await import(url.split(":")[0]);
		for await (const part of await new Promise((resolve) => get(url, resolve))) process.stdout.write(part);
	}`
	const python = "python3 -c 'import sys, %s\nfor url in sys.argv[1:]: print(%s, end=\"\")' " + urls
	clients := []struct{ name, probe, source, want string }{
		{"curl", "curl -V", "curl -sS " + urls, answers},
		{"wget", "wget -V", "wget -nv -O- " + urls, answers},
		{"urllib", "python3 -V", fmt.Sprintf(python, "urllib.request as r", "r.urlopen(url).read().decode()"), answers},
		{"requests", "python3 -c 'import requests'", fmt.Sprintf(python, "requests", "requests.get(url).text"), answers},
		{"node", "node -v", "node --input-type=module -e '" + nodeGet + "' " + urls, answers},
		{"git", "git version", `for h in example.com api.example.com; do git clone -q https://$h/repo.git $h && cat $h/f; done`,
			"cloned\ncloned\n"},
		{"npm", "command -v npm", `npm install --fetch-retries 0 --no-audit --no-update-notifier --registry https://example.com pkg >&2; echo node_modules/*`,
			"node_modules/pkg\n"},
		{"pip", "command -v pip", `pip download --disable-pip-version-check -i https://api.example.com/simple pkg >&2; echo *.whl`,
			"pkg-1-py3-none-any.whl\n"},
	}
	eachDriverWith(t, networkConfig, internet(t, dir), func(t *testing.T, h *hosttest.Host) {
		for _, client := range clients {
			t.Run(client.name, func(t *testing.T) {
				testenv.Need(t, h.Run(inContainer(client.probe)).Status == host.Completed, "guests have no "+client.name)
				if r := h.Run(inContainer(client.source)); r.Stdout != client.want || len(r.Network.Reached) == 0 {
					t.Errorf("got %q and %+v, want %q\n%s", r.Stdout, r.Network, client.want, r.Stderr)
				}
			})
		}
	})
}

func TestJavaScriptHasFetchAndTools(t *testing.T) {
	eachDriverWith(t, networkConfig, internet(t, t.TempDir()), func(t *testing.T, h *hosttest.Host) {
		testenv.Need(t, h.Run(inContainer("node -v")).Status == host.Completed, "guests have no node")
		expect(t, h, host.Request{Backend: "node", Source: `
			import http from "node:http";
			import { add, secret } from "tools:math";
			const local = http.createServer((_, response) => response.end("local\n")).listen(8080).unref();
			for (const url of ["http://example.com/who", "https://api.example.com/who", "http://localhost:8080"]) {
				process.stdout.write(await (await fetch(url, { method: "POST", body: "x" })).text());
			}
			local.closeAllConnections();
			await fetch("https://other.example.com").catch((e) => console.log(e.name, /refused other.example.com/.test(e.message)));
			console.log(await add({ a: 1, b: 2 }), await secret({ a: 1, b: 2 }).catch((e) => e.name));`,
		}, "example.com false\napi.example.com true\nlocal\nTypeError true\n3 ToolError\n")
		expect(t, h, inContainer(`tool math.add '{"a":1,"b":2}'; tool; tool math.add '{"a":"1"}' || tool math.secret || echo failed`),
			"3\nmath.add  Adds.\nfailed\n")
	})
}

func TestTrafficIsBookedToItsExecAndTheSecretStaysOutside(t *testing.T) {
	eachDriverWith(t, networkConfig, internet(t, t.TempDir()), func(t *testing.T, h *hosttest.Host) {
		testenv.Need(t, h.Run(inContainer("curl -V")).Status == host.Completed, "guests have no curl")
		first := start(t, h, inContainer(`curl -sS https://example.com/who; until [ -e done ]; do sleep 0.01; done`))
		second := h.Run(inContainer(`curl -sS https://api.example.com/echo; curl -sS http://other.example.com
			env; find /dev/shm /.bulkhead/lib -type f -exec cat {} +; grep : /proc/net/dev | grep -v lo: >&2; touch done`))
		if strings.Contains(second.Stdout, secret) || strings.Contains(second.Stdout, "PRIVATE KEY") ||
			!strings.Contains(second.Stdout, "refused other.example.com") || second.Stderr != "" {
			t.Errorf("the guest printed %.2000s\n%s", second.Stdout, second.Stderr)
		}
		for want, traffic := range map[string]*host.Traffic{"example.com:443": first.Wait().Network, "api.example.com:443": second.Network} {
			if !slices.Equal(traffic.Reached, []string{want}) {
				t.Errorf("the exec that reached %s has %+v", want, traffic)
			}
		}
	})
}
