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

const download = "curl -fsS %s -o big; wc -c < big; rm big"

// fileServer gives 200 MB to whoever asks files.test or keyed.test, on a made-up net.
type fileServer struct {
	cleanups
	network           host.NetworkOptions
	scratch, loopback string
}

// serveFiles leaves the certificate to trust in the scratch folder, as ca.pem.
func serveFiles(scratch string) (*fileServer, error) {
	s := &fileServer{scratch: scratch}
	n, content := fakenet.New(s), make([]byte, 200e6)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // It never fails.
	files := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = bytes.NewReader(content).WriteTo(w) // The client checks the length.
	})
	n.Serve("keyed.test", files)
	s.loopback = n.ServeAt("files.test", netip.MustParseAddr("11.1.1.1"), files)
	s.network = host.NetworkOptions{Resolve: n.Resolve, Dial: n.Dial, Trust: n.Trust()}
	return s, os.WriteFile(filepath.Join(scratch, "ca.pem"), n.Trust(), 0o644)
}

func (s *fileServer) directly(scheme string) race.Contender {
	arguments := "--noproxy '*' --cacert ca.pem --connect-to ::" + s.loopback + " " + scheme + "://files.test/"
	return race.Contender{
		Name: "curl, directly", Target: 0.5, Run: running(s.scratch, "bash", "-c", fmt.Sprintf(download, arguments)),
	}
}

// benchNetwork times the gateway against a server on loopback, which leaves nothing to hide its cost, and a tool call.
func benchNetwork(scratch string) error {
	server, err := serveFiles(scratch)
	defer server.run()
	if err != nil {
		return err
	}
	var config []byte
	for _, plugin := range []string{"shell", "module", "container"} {
		config = fmt.Appendf(config, networkBackend, plugin)
	}
	h, err := bulkhead.Open(host.Options{
		DataDir: filepath.Join(scratch, "data"), ConfigText: config,
		Network: server.network,
		Tools:   []host.Tool{host.NewTool("bench.nothing", "", func(context.Context, struct{}) (any, error) { return nil, nil })},
	})
	if err != nil {
		return err
	}
	defer h.Close()
	for _, c := range []struct{ title, scheme, host string }{
		{"HTTPS", "https", "files.test"}, {"HTTPS with a secret header", "https", "keyed.test"}, {"plain HTTP", "http", "files.test"},
	} {
		url, direct := c.scheme+"://"+c.host+"/", server.directly(c.scheme)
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
