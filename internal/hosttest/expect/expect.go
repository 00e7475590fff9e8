// Package expect runs requests on a host, and fails the test when they don't end as expected. It links no plugin.
package expect

import (
	"errors"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Host is closed when its test ends.
type Host struct {
	*host.Host
	// DataDir is the host's data directory.
	DataDir string
	t       testing.TB
}

// Open opens a host, in a new data directory unless the options name one.
func Open(t testing.TB, options host.Options, open func(host.Options) (*host.Host, error)) *Host {
	t.Helper()
	if options.DataDir == "" {
		options.DataDir = t.TempDir()
	}
	h, err := open(options)
	if err != nil {
		t.Fatalf("open the host: %v", err)
	}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Errorf("close the host: %v", err)
		}
	})
	return &Host{Host: h, DataDir: options.DataDir, t: t}
}

// InWorkspace gives a request that names no workspace the one called "test".
func InWorkspace(req host.Request) host.Request {
	if req.Workspace == "" && req.Dir == "" {
		req.Workspace = "test"
	}
	return req
}

// Run returns the result of a request that must not be refused.
func (h *Host) Run(req host.Request) *host.Result {
	h.t.Helper()
	result, err := h.Exec(h.t.Context(), InWorkspace(req))
	if err != nil {
		h.t.Fatalf("%.80q was refused: %v", req.Source, err)
	}
	return result
}

// Output returns the standard output of a request that must complete.
func (h *Host) Output(req host.Request) string {
	h.t.Helper()
	result := h.Run(req)
	if result.Status != host.Completed {
		h.t.Fatalf("%.80q is %s: %s\nstdout: %.500q\nstderr: %.500q",
			req.Source, result.Status, result.Message, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Killed returns the result of a request that must be killed for the limit.
func (h *Host) Killed(req host.Request, limit sdk.Limit) *host.Result {
	h.t.Helper()
	result := h.Run(req)
	if result.Status != host.Killed || result.Limit != limit || result.ExitCode != nil {
		h.t.Fatalf("%.80q is %s (%s), want killed for %s\nstderr: %.500q", req.Source, result.Status, result.Message, limit, result.Stderr)
	}
	return result
}

// Refused returns the refusal of a request that must get one with the code.
func (h *Host) Refused(req host.Request, code sdk.Code) host.Refusal {
	h.t.Helper()
	result, err := h.Exec(h.t.Context(), InWorkspace(req))
	var refusal *host.Refusal
	if !errors.As(err, &refusal) || refusal.Code != code {
		h.t.Fatalf("%.80q gave %.500v and the error %#v, want the refusal %s", req.Source, result, err, code)
	}
	return *refusal
}
