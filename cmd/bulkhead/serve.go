package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/server"
	"github.com/bulkhead-run/bulkhead/server/mcp"
)

func (a *app) serveCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the host over the network: gRPC, JSON over HTTP, and MCP",
		Long: "Serve the host to callers with a token. With no token block in the config, one is made in a private file.\n" +
			"An address beyond loopback needs TLS, or behind_proxy, in the config's server block.\n\n" +
			"SIGHUP reloads the config. SIGTERM or Ctrl-C lets the running execs end, and then stops.",
		Example: `  bulkhead serve
  bulkhead --server http://` + server.DefaultAddress + ` exec 'echo hi'
  bulkhead --config server.hcl serve --listen :7171`,
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return a.serve(address) },
	}
	cmd.Flags().StringVar(&address, "listen", server.DefaultAddress, "listen on `ADDRESS`; port 0 takes a free one")
	return cmd
}

func (a *app) serve(address string) error {
	// Unlike every other command's, this context outlives a SIGHUP.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)

	a.lasting, a.logLevel, a.logFile = true, cmp.Or(a.logLevel, "warn"), cmp.Or(a.logFile, "-")
	return a.withOwnHost(ctx, func(h *host.Host, log hclog.Logger) error {
		if err := checkBackends(ctx, h); err != nil {
			return err
		}
		s, err := server.Listen(h, server.Options{Address: address, Logger: log, MCP: mcp.NewHandler(version()).Serve})
		if err != nil {
			return err
		}
		sayTokenFile(s)
		say("serving at " + s.URL())
		go func() {
			for {
				select {
				case <-reloads:
					reload(ctx, s)
				case <-ctx.Done():
					stop() // A second signal ends the program at once.
					say("stopping, once the running execs have ended")
					return
				}
			}
		}()
		return s.Serve(ctx)
	})
}

// checkBackends starts each backend's first worker. It fails on a mistake in the config, and only tells of one that this
// machine can't run.
func checkBackends(ctx context.Context, h *host.Host) error {
	if err := h.Check(ctx); err != nil {
		return err
	}
	backends, err := h.Backends(ctx)
	for _, b := range backends {
		if b.Problem != nil && !b.Disabled {
			say("backend " + b.ID + " can't work here: " + explain(b.Problem))
		}
	}
	return err
}

func sayTokenFile(s *server.Server) {
	if path := s.TokenFile(); path != "" {
		say("the config has no token block, so the token is in " + path)
	}
}

func reload(ctx context.Context, s *server.Server) {
	err := s.Reload(ctx)
	switch {
	case err == nil:
		sayTokenFile(s)
		say("reloaded the config")
	case !errors.Is(err, context.Canceled):
		sayLines(err.Error())
		say("the config was not reloaded, and the old one stays in force")
	}
}
