package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/host"
)

// app holds the flags that every command has.
type app struct {
	config, data      string
	logLevel, logFile string
}

func (a *app) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.config, "config", "", "read the config from `FILE` (default $BULKHEAD_CONFIG, else the built-in one)")
	flags.StringVar(&a.data, "data", "", "keep workspaces in `DIR` (default $BULKHEAD_DATA, else your state directory)")
	flags.StringVar(&a.logLevel, "log-level", "", "log at `LEVEL`: error, warn, info, debug or trace (default none)")
	flags.StringVar(&a.logFile, "log-file", "", "append the log to `FILE` (default bulkhead.log in the data directory)")
	completeWith(root, "log-level", "error", "warn", "info", "debug", "trace")
	_ = root.MarkPersistentFlagFilename("config", "hcl", "json") // These fail only for a flag that does not exist.
	_ = root.MarkPersistentFlagDirname("data")
}

func (a *app) options() (host.Options, error) {
	log, err := a.logger()
	return host.Options{ConfigFile: a.config, DataDir: a.data, Logger: log, OneShot: true}, err
}

// withHost runs do on a host that lives just for it.
func (a *app) withHost(do func(*host.Host) error) error {
	options, err := a.options()
	if err != nil {
		return err
	}
	h, err := bulkhead.Open(options)
	if err != nil {
		return err
	}
	defer h.Close()
	return do(h)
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
	path, err := a.logPath()
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("can't write the log: %w", err)
	}
	return hclog.New(&hclog.LoggerOptions{Name: "bulkhead", Level: level, Output: file}), nil
}

func (a *app) logPath() (path string, err error) {
	if a.logFile != "" {
		return a.logFile, nil
	}
	dir := a.data
	if dir == "" {
		if dir, err = host.DefaultDataDir(); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, "bulkhead.log"), os.MkdirAll(dir, 0o700)
}
