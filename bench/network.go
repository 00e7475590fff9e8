package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/fakenet"
)

const networkBackend = `backend %[1]q {
  plugin = %[1]q
  tools  = ["bench.*"]
  network {
    allow = ["files.test", "keyed.test"]
    header "Authorization" {
      host  = "keyed.test"
      value = "Bearer a-token-of-the-usual-length-0123456789"
    }
  }
}
`

// cleanups owns a made-up net for the length of a suite.
type cleanups []func()

func (c *cleanups) Cleanup(do func()) { *c = append(*c, do) }

func (*cleanups) Fatal(args ...any) { log.Fatal(args...) }

func (c *cleanups) run() {
	for _, do := range *c {
		do()
	}
}

// benchNetwork times the gateway against a server on loopback, which leaves nothing to hide its cost, and a tool call.
func benchNetwork(scratch string) error {
	var owner cleanups
	defer owner.run()
	n, content := fakenet.New(&owner), make([]byte, 200e6)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // It never fails.
	files := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = bytes.NewReader(content).WriteTo(w) // The client checks the length.
	})
	n.Serve("keyed.test", files)
	loopback := n.ServeAt("files.test", netip.MustParseAddr("11.1.1.1"), files)
	if err := os.WriteFile(filepath.Join(scratch, "ca.pem"), n.Trust(), 0o644); err != nil {
		return err
	}

	var config []byte
	for _, plugin := range []string{"shell", "module", "container"} {
		config = fmt.Appendf(config, networkBackend, plugin)
	}
	h, err := bulkhead.Open(host.Options{
		DataDir: filepath.Join(scratch, "data"), ConfigText: config,
		Network: host.NetworkOptions{Resolve: n.Resolve, Dial: n.Dial, Trust: n.Trust()},
		Tools:   []host.Tool{host.NewTool("bench.nothing", "", func(context.Context, struct{}) (any, error) { return nil, nil })},
	})
	if err != nil {
		return err
	}
	defer h.Close()
	for _, c := range []struct{ title, scheme, host string }{
		{"HTTPS", "https", "files.test"}, {"HTTPS with a secret header", "https", "keyed.test"}, {"plain HTTP", "http", "files.test"},
	} {
		const download = "curl -fsS %s -o big; wc -c < big; rm big"
		url := c.scheme + "://" + c.host + "/"
		direct := race.Contender{Name: "curl, directly", Target: 0.5, Run: race.Timed(func() (string, error) {
			return peers.Output(scratch, "bash", "-c",
				fmt.Sprintf(download, "--noproxy '*' --cacert ca.pem --connect-to ::"+loopback+" "+c.scheme+"://files.test/"))
		})}
		for _, req := range []host.Request{
			{Backend: "shell", Source: fmt.Sprintf(download, url)},
			{Backend: "module", Source: fmt.Sprintf(`import fs from "node:fs";
				const file = fs.openSync("big", "w");
				for await (const chunk of (await fetch(%q)).body) fs.writeSync(file, chunk);
				fs.closeSync(file); console.log(fs.statSync("big").size); fs.rmSync("big")`, url)},
			{Backend: "container", Source: fmt.Sprintf(download, url)},
		} {
			if _, err := race.Run(fmt.Sprintf("200 MB to a file over %s: %s", c.title, req.Backend), ours(h, req), direct); err != nil {
				return err
			}
		}
	}
	return benchToolCall(h, scratch)
}

func benchToolCall(h *host.Host, scratch string) error {
	const times = 500
	node, err := startMCPClient(mcpRoute{Command: []string{"node", "server.mjs", "stdio", scratch}})
	if err != nil {
		return err
	}
	defer node.Close()
	us := ours(h, host.Request{
		Backend: "module", Source: fmt.Sprintf(`import { nothing } from "tools:bench"; for (let i = 0; i < %d; i++) await nothing({})`, times),
	})
	peer := callingTool("an empty call from Node to a Node MCP server", node, times, "nothing", map[string]string{})
	us.Times, peer.Target = times, 0.5
	_, err = race.Run("One of 500 calls of a Go tool from a module", us, peer)
	return err
}
