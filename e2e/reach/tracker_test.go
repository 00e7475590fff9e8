package reach_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// serverVariable makes the test binary an MCP server.
const serverVariable = "TEST_TRACKER"

func trackerBlock(t *testing.T, env, settings string) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("tool \"tracker\" {\ncommand = [%q]\nenv = {\n%s = 1\n%s\n}\n%s\n}\n", self, serverVariable, env, settings)
}

func serveTracker() {
	if os.Getenv("BROKEN") != "" {
		fmt.Fprintln(os.Stderr, "no database")
		os.Exit(3)
	}
	_ = newTracker().Run(context.Background(), &mcp.StdioTransport{})
	os.Exit(0)
}

func newTracker() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker"}, nil)
	text := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	add := func(name string, do func(ctx context.Context, arguments map[string]any) *mcp.CallToolResult) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				var arguments map[string]any
				err := json.Unmarshal(req.Params.Arguments, &arguments)
				return do(ctx, arguments), err
			})
	}
	type query struct {
		Q string `json:"q" jsonschema:"words to look for"`
	}
	type hits struct {
		Titles []string `json:"titles"`
	}
	mcp.AddTool(server, &mcp.Tool{Name: "search", Description: "Find tickets."},
		func(_ context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, hits, error) {
			return nil, hits{[]string{"about " + q.Q}}, nil
		})
	add("create_ticket", func(context.Context, map[string]any) *mcp.CallToolResult {
		return text(`{"id":9007199254740993,"a":1}`)
	})
	add("pid", func(context.Context, map[string]any) *mcp.CallToolResult { return text(fmt.Sprint(os.Getpid())) })
	add("hang", func(ctx context.Context, _ map[string]any) *mcp.CallToolResult { <-ctx.Done(); return text("") })
	add("grow", func(context.Context, map[string]any) *mcp.CallToolResult {
		add("grown", func(context.Context, map[string]any) *mcp.CallToolResult { return text("here") })
		return text("")
	})
	blab := "the token is " + os.Getenv("TOKEN")
	add("blab", func(_ context.Context, arguments map[string]any) *mcp.CallToolResult {
		result := text(blab)
		result.IsError = arguments["fail"] == true
		return result
	})
	add("die", func(context.Context, map[string]any) *mcp.CallToolResult {
		fmt.Fprintln(os.Stderr, blab)
		os.Exit(9)
		return nil
	})
	return server
}
