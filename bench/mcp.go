package main

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"time"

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
	return peers.StartResident(peers.Command(dir, "node", "client.mjs", string(encoded)))
}

// each is a contender's Run for one that does its work so many times.
func each(times int, run func() (string, time.Duration, error)) func() (string, time.Duration, error) {
	return func() (string, time.Duration, error) {
		output, took, err := run()
		return output, took / time.Duration(times), err
	}
}

func callingTool(client *peers.Resident, times int, name string, arguments map[string]string) func() (string, time.Duration, error) {
	return each(times, client.Asking(map[string]any{"times": times, "name": name, "arguments": arguments}))
}

// benchMCP has the same client call Bulkhead, and a minimal Node server that wraps just-bash.
func benchMCP(scratch string) error {
	binary, err := buildCommand(scratch)
	if err != nil {
		return err
	}
	files, data := filepath.Join(scratch, "files"), filepath.Join(scratch, "data")
	if err := copyGoSource(files); err != nil {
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
		_, err := race.Run("`"+c.source+"` over "+transport,
			race.Contender{Name: "Bulkhead", Run: callingTool(us, c.times, "exec", arguments)},
			race.Contender{Name: "a Node server with just-bash", Run: callingTool(them, c.times, "exec", arguments), Target: c.target})
		if err != nil {
			return err
		}
	}
	return nil
}
