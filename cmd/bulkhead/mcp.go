package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/server/mcp"
	"github.com/bulkhead-run/bulkhead/toolset"
)

func (a *app) mcpCommand() *cobra.Command {
	var options toolset.Options
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve one workspace to an MCP client, on standard input and output",
		Long: "Give a model the tools to run code and to work on files in one workspace. An MCP client starts this command,\n" +
			"and its background execs end when the client does.",
		Example: `  bulkhead mcp --workspace notes
  bulkhead --config coding-agent.hcl mcp --dir ./project --allow-publish`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Dir == "" {
				options.Workspace = cmp.Or(options.Workspace, "default")
			}
			a.lasting = true
			return a.withHost(cmd.Context(), func(h host.API) error {
				if local, ok := h.(*host.Host); ok {
					if err := local.Check(cmd.Context()); err != nil {
						return err
					}
				}
				if onTerminal() {
					say("waiting for an MCP client on standard input; docs/mcp.md shows how to set one up")
				}
				return mcp.Serve(cmd.Context(), h, options, version(), os.Stdin, os.Stdout)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Workspace, "workspace", "", "run in the workspace `NAME` (default \"default\")")
	dirFlag(cmd, &options.Dir, "dir", "use the directory `PATH` as the workspace")
	flags.StringVar(&options.Backend, "backend", "", "offer the backend `ID` and no other")
	flags.BoolVar(&options.AllowPublish, "allow-publish", false,
		"let the model serve a background exec's ports on this machine's loopback")
	completeFrom(cmd, "backend", a.completeBackends(backendID))
	return cmd
}
