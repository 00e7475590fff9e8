package sdk

import (
	"encoding/json"
	"io"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Request is one exec.
type Request struct {
	ID string
	// Source is any bytes, and need not be UTF-8.
	Source string
	// Input is valid JSON, or nil. Only a callable backend gets any.
	Input json.RawMessage
	// Cwd is the absolute guest path of a directory.
	Cwd string
	// Env holds the guest's variables, each NAME=value with no name twice. They go over the backend's defaults.
	Env []string
	// Limits.Timeout is for the guest's information: the host keeps the clock, and may pause it.
	Limits Limits

	// Stdin is fetched from the caller only as it is read. A read returns when the exec's context ends.
	Stdin io.Reader
	// Stdout and Stderr are safe for concurrent use, keep the order of writes between them, and batch small
	// writes, so they need no buffer. They block while the caller is behind.
	Stdout, Stderr io.Writer

	// Files is the guest's view of the mounts. It counts against Limits.Disk: going over ends the exec's context
	// and reports the limit. It stops working, and closes the files left open, when Exec returns.
	Files *confined.FS
	// Network is the guest's way out, or nil if the operator grants none. Tools is never nil. Both end with the exec.
	Network Network
	Tools   Tools
	// Progress reports a step of start-up from Prepare. Call it before any work that may take a second.
	Progress func(step string)
	// Log is tagged with the exec.
	Log hclog.Logger
}

// Result is how a guest ended.
type Result struct {
	// ExitCode is ignored if Limit is set or the exec's context has ended.
	ExitCode int
	// Value is the JSON that a callable guest returned, or nil.
	Value json.RawMessage
	// Limit names the budget that the backend ended the guest for.
	Limit Limit

	// CPU and PeakMemory are the guest's usage, from a backend that supervises.
	CPU        time.Duration
	PeakMemory int64
	// Facts say what the exec ran on, such as an image's digest.
	Facts map[string]string
	// Leftovers names the commands that were still running when the guest ended, and were ended with it.
	Leftovers []string
	// TeardownError is a failure to clean up. It is reported beside the result.
	TeardownError error
}
