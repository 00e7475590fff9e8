package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
)

// app holds the flags that every command has.
type app struct {
	config, data      string
	logLevel, logFile string
	// lasting is set by a command whose host serves many calls, and so keeps spare workers.
	lasting bool
	remote
}

func (a *app) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.config, "config", "", "read the config from `FILE` (default $BULKHEAD_CONFIG, else the built-in one)")
	flags.StringVar(&a.data, "data", "", "keep workspaces in `DIR` (default $BULKHEAD_DATA, else your state directory)")
	flags.StringVar(&a.logLevel, "log-level", "", "log at `LEVEL`: error, warn, info, debug or trace (default none)")
	flags.StringVar(&a.logFile, "log-file", "",
		"append the log to `FILE`, or - for standard error (default bulkhead.log in the data directory)")
	a.remote.addFlags(root)
	completeWith(root, "log-level", "error", "warn", "info", "debug", "trace")
	_ = root.MarkPersistentFlagFilename("config", "hcl", "json") // These fail only for a flag that does not exist.
	_ = root.MarkPersistentFlagDirname("data")
}

// options are for a host of this process's own.
func (a *app) options() (host.Options, error) {
	switch {
	case a.url != "":
		return host.Options{}, errors.New("this command works on this machine's config; leave out --server")
	case a.remote != remote{}: // The guest must not run here if it was meant for a server.
		return host.Options{}, errors.New("--token-file, --ca-file and --plain-text are for calling a server; name one with --server")
	}
	log, err := a.logger()
	return host.Options{ConfigFile: a.config, DataDir: a.data, Logger: log, OneShot: !a.lasting}, err
}

// withHost runs do on the server, if one is named, or else on a host that lives just for it.
func (a *app) withHost(ctx context.Context, do func(host.API) error) error {
	if a.server() != "" {
		return a.withClient(ctx, func(c *client.Client) error { return do(c) })
	}
	return a.withOwnHost(ctx, func(h *host.Host, _ hclog.Logger) error { return do(h) })
}

func (a *app) withOwnHost(ctx context.Context, do func(*host.Host, hclog.Logger) error) error {
	options, err := a.options()
	if err != nil {
		return err
	}
	if a.lasting {
		// A host's heap is so small that it would be collected every few dozen calls. This is never touched, so it takes no
		// memory itself, and unlike a higher GOGC it does not multiply a heap that is large.
		ballast := make([]byte, 16<<20)
		defer runtime.KeepAlive(ballast)
		flushSpans, err := exportSpans(ctx, cmp.Or(options.Logger, hclog.NewNullLogger()))
		if err != nil {
			return err
		}
		defer flushSpans()
	} else {
		delayFirstCollection()
	}
	h, err := bulkhead.Open(options)
	if err != nil {
		return err
	}
	defer h.Close()
	return do(h, options.Logger)
}

// delayFirstCollection lets a short command end before any. After one, the heap is collected as usual.
func delayFirstCollection() {
	runtime.AddCleanup(new([64]byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(400))
}

// logger writes to a file, because standard error is the guest's.
func (a *app) logger() (hclog.Logger, error) {
	if a.logLevel == "" && a.logFile == "" {
		return nil, nil
	}
	level := hclog.LevelFromString(cmp.Or(a.logLevel, "info"))
	if level == hclog.NoLevel {
		return nil, fmt.Errorf("%q is not a log level; use error, warn, info, debug or trace", a.logLevel)
	}
	file, err := a.openLog()
	if err != nil {
		return nil, fmt.Errorf("can't write the log: %w", err)
	}
	return hclog.New(&hclog.LoggerOptions{Name: "bulkhead", Level: level, Output: file}), nil
}

func (a *app) openLog() (*os.File, error) {
	path := a.logFile
	switch path {
	case "-":
		return os.Stderr, nil
	case "":
		dir, err := a.dataDir()
		if err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return nil, err
		}
		path = filepath.Join(dir, "bulkhead.log")
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func (a *app) dataDir() (string, error) {
	if a.data != "" {
		return a.data, nil
	}
	return host.DefaultDataDir()
}
