package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/host"
)

// The targets for ten times the size: work that must grow with it takes at most 12 times as long, and other work 1.5 times.
const linear, flat = 1.0 / 12, 1 / 1.5

// sized is a host with some of everything, or with ten times as much.
type sized struct {
	*host.Host
	options host.Options
	times   int
}

const someFiles, someWorkspaces, someBackends, someRows = 2000, 100, 10, 5000

func openSized(binary, data string, times int) (*sized, error) {
	var config []byte
	for i := range someBackends * times {
		config = fmt.Appendf(config, "backend \"b%d\" { plugin = \"shell\" }\n", i)
	}
	s := &sized{times: times, options: host.Options{ConfigFile: data + ".hcl", DataDir: data, Executable: binary}}
	err := os.WriteFile(s.options.ConfigFile, append(config, `backend "js" { plugin = "module" }`...), 0o600)
	if err == nil {
		s.Host, err = bulkhead.Open(s.options)
	}
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	for i := 0; i < someWorkspaces*times && err == nil; i++ {
		err = s.Workspace(fmt.Sprint("w", i)).MkdirAll(ctx, "d", 0o755)
	}
	for i := 0; i < someRows*times && err == nil; i++ {
		_, err = s.Exec(ctx, host.Request{Workspace: "bench", Source: "echo hi"})
	}
	if err == nil {
		source := fmt.Sprintf("for d in $(seq %d); do mkdir $d; for f in $(seq 100); do echo $d $f > $d/$f; done; done", someFiles*times/100)
		_, _, err = ours(s.Host, host.Request{Workspace: "files", Source: source}).Run()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *sized) exec(req host.Request) error {
	req.Stdout = io.Discard
	_, _, err := ours(s.Host, req).Run()
	return err
}

// benchGrowth times the same work on both hosts.
func benchGrowth(scratch string) error {
	binary, err := buildCommand(scratch)
	if err != nil {
		return err
	}
	usual, err := openSized(binary, filepath.Join(scratch, "usual"), 1)
	if err != nil {
		return err
	}
	defer usual.Close()
	large, err := openSized(binary, filepath.Join(scratch, "large"), 10)
	if err != nil {
		return err
	}
	defer large.Close()

	ctx, serial := context.Background(), 0
	for _, c := range []struct {
		title  string
		target float64
		do     func(*sized) error
	}{
		{"Listing the latest 100 of 50,000 execs", flat, func(s *sized) error { _, err := s.Execs(ctx, "", 100); return err }},
		{"A warm exec with an id, among those, 1,000 workspaces and 100 backends", flat, func(s *sized) error {
			serial++
			return s.exec(host.Request{Source: "echo hi", ID: fmt.Sprint(serial)})
		}},
		{"A whole `bulkhead exec` there", linear, func(s *sized) error {
			_, _, err := running("", binary, "--config", s.options.ConfigFile, "--data", s.options.DataDir, "exec", "echo hi")()
			return err
		}},
		{"Listing the workspaces", linear, func(s *sized) error { _, err := s.Workspaces(ctx); return err }},
		{"A warm exec beside 20,000 files", flat, func(s *sized) error { return s.exec(host.Request{Workspace: "files", Source: "echo hi"}) }},
		{"The same, listing its changes", linear, func(s *sized) error {
			return s.exec(host.Request{Workspace: "files", Source: "echo >> 1/1", Changes: true})
		}},
		{"A snapshot of them", linear, func(s *sized) error { _, err := s.Workspace("files").Snapshot(ctx); return err }},
		{"A shell script of 100,000 lines", linear, func(s *sized) error {
			return s.exec(host.Request{Source: strings.Repeat("n=$((n + 1)); echo \"line $n\"\n", 10_000*s.times)})
		}},
		{"A module of 20,000 functions, not seen before", linear, func(s *sized) error {
			serial++
			var source bytes.Buffer
			for i := range 2000 * s.times {
				fmt.Fprintf(&source, "function f%d(a) { return a + %d }\nconsole.log(f%[1]d(1));\n", i, serial)
			}
			return s.exec(host.Request{Kind: "module", Source: source.String()})
		}},
		{"100 MB of output", linear, func(s *sized) error {
			return s.exec(host.Request{Source: fmt.Sprintf("yes 'a line of output' | head -c %d", 10_000_000*s.times)})
		}},
	} {
		on := func(s *sized) func() (string, error) { return func() (string, error) { return "", c.do(s) } }
		_, err := race.Run(c.title, race.Contender{Name: "Bulkhead", Run: race.Timed(on(large))},
			race.Contender{Name: "a tenth as many", Run: race.Timed(on(usual)), Target: c.target})
		if err != nil {
			return err
		}
	}
	return nil
}
