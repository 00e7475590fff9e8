package main

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/host"
)

//go:embed testdata/mcp
var mcpDrivers embed.FS

// mcpRoute is how the client reaches a server: by starting Command, or at URL. With both HTTP and Command, the command
// prints its URL.
type mcpRoute struct {
	Command []string `json:"command,omitempty"`
	HTTP    bool     `json:"http"`
	URL     string   `json:"url"`
	Token   string   `json:"token"`
}

func startMCPClient(route mcpRoute) (*peers.Resident, error) {
	dir, err := peers.NPM(justBash, "@modelcontextprotocol/sdk@1.32.3", "zod@4.6.7")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"client.mjs", "server.mjs"} {
		driver, _ := fs.ReadFile(mcpDrivers, "testdata/mcp/"+name) // It is embedded.
		if err := os.WriteFile(filepath.Join(dir, name), driver, 0o644); err != nil {
			return nil, err
		}
	}
	encoded, _ := json.Marshal(route)
	return peers.StartResident(peers.Command(dir, "node", "--no-warnings", "client.mjs", string(encoded)))
}

func callingTool(name string, client *peers.Resident, times int, tool string, arguments map[string]string) race.Contender {
	return race.Contender{Name: name, Times: times, Run: client.Asking(map[string]any{"times": times, "name": tool, "arguments": arguments})}
}

// benchMCP has the same client call Bulkhead, and a minimal Node server that wraps just-bash.
func benchMCP(scratch string) error {
	binary, err := buildCommand(scratch)
	if err != nil {
		return err
	}
	files, data := filepath.Join(scratch, "files"), filepath.Join(scratch, "data")
	if err := copyLibrary(files); err != nil {
		return err
	}
	h, err := bulkhead.Open(host.Options{DataDir: data})
	if err != nil {
		return err
	}
	defer h.Close()
	if err := h.Workspace("bench").Import(context.Background(), files); err != nil {
		return err
	}
	s, err := startServer(binary, data)
	if err != nil {
		return err
	}
	defer s.stop()

	overStdio := mcpRoute{Command: []string{binary, "--data", data, "mcp", "--workspace", "bench"}}
	if err := raceMCP("stdio", 2, overStdio, mcpRoute{Command: []string{"node", "server.mjs", "stdio", files}}); err != nil {
		return err
	}
	overHTTP := mcpRoute{HTTP: true, URL: s.url + "/mcp/bench", Token: s.token}
	return raceMCP("HTTP", 0, overHTTP, mcpRoute{HTTP: true, Command: []string{"node", "server.mjs", "http", files}})
}

func raceMCP(transport string, echoTarget float64, ourRoute, theirRoute mcpRoute) error {
	us, err := startMCPClient(ourRoute)
	if err != nil {
		return err
	}
	defer us.Close()
	them, err := startMCPClient(theirRoute)
	if err != nil {
		return err
	}
	defer them.Close()
	for _, c := range []struct {
		source string
		times  int
		target float64
	}{{"echo hi", 20, echoTarget}, {"grep -rn 'context.Context' src | wc -l", 1, 10}} {
		arguments := map[string]string{"source": c.source}
		peer := callingTool("a Node server with just-bash", them, c.times, "exec", arguments)
		peer.Target = c.target
		if _, err := race.Run("`"+c.source+"` over "+transport, callingTool("Bulkhead", us, c.times, "exec", arguments), peer); err != nil {
			return err
		}
	}
	return nil
}
