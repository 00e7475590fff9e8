package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
)

type options struct {
	seed                       uint64
	execs, callers, workspaces int
	// patience is the timeout of an exec that should end otherwise, and how long the host has for anything else.
	patience time.Duration
	binary   string
}

func main() {
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the execs and the blows")
	flag.IntVar(&o.execs, "execs", 100_000, "how many execs to run")
	flag.IntVar(&o.callers, "callers", 64, "how many to run at once")
	flag.IntVar(&o.workspaces, "workspaces", 200, "how many workspaces to use")
	flag.DurationVar(&o.patience, "patience", 10*time.Second, "the timeout of an exec that should end otherwise; raise it on a busy machine")
	flag.StringVar(&o.binary, "bulkhead", "", "the `program` to test, in place of one built from this tree")
	flag.Parse()
	if flag.NArg() > 0 || o.callers < 1 || o.workspaces < 1 || o.execs < rounds*o.callers || o.patience < time.Second {
		fmt.Fprintf(os.Stderr, "soak takes only flags, and needs a caller, a workspace, %d execs for each caller and 1s of patience\n", rounds)
		os.Exit(2)
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	scratch, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if o.binary == "" {
		o.binary = filepath.Join(scratch, "bulkhead")
		if _, err := peers.Output("", "go", "build", "-o", o.binary, "github.com/bulkhead-run/bulkhead/cmd/bulkhead"); err != nil {
			return err
		}
	}
	server, err := newServer(o, scratch)
	if err != nil {
		return err
	}
	defer server.close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s := &soak{options: o, server: server, findings: newFindings()}
	err = s.run(ctx)
	if !s.findings.report(os.Stdout) {
		err = errors.Join(err, errors.New("a check failed"))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "\nThe end of the host's log:\n%s\n", server.lastWords())
	}
	return err
}
