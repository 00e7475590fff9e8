package host

import (
	"bytes"
	"encoding/json"
	"time"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Status is how an exec ended.
type Status = journal.Status

// The statuses.
const (
	// Completed means that the guest ended with 0.
	Completed = journal.Completed
	// Failed means that the guest ended with another exit code.
	Failed = journal.Failed
	// Killed means that a budget ran out.
	Killed = journal.Killed
	// Cancelled means that the caller stopped the exec.
	Cancelled = journal.Cancelled
	// Lost means that the worker or the host died, or the plugin broke the protocol. The guest may have run in part.
	Lost = journal.Lost
	// Running shows in a [Record], and in the result of a repeated request that stopped waiting for the first.
	Running = journal.Running
)

// Result is how an exec ended. After it, the exec changes nothing more.
type Result struct {
	ID      string `json:"id"`
	Backend string `json:"backend"`
	Status  Status `json:"status"`
	// ExitCode is nil when the guest gave none.
	ExitCode *int `json:"exit_code,omitempty"`
	// Limit names the budget that ran out.
	Limit sdk.Limit `json:"limit,omitempty"`
	// Message says in one line why the exec was killed, cancelled or lost, and what to do.
	Message string `json:"message,omitempty"`

	// Stdout and Stderr hold the exact bytes of each stream that the request gave no writer for.
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	// Truncated says that the middle of a stream did not fit Request.BufferSize or, for a repeated ID, that the
	// journal no longer had its start.
	Truncated bool `json:"truncated"`
	// Value is the JSON that a callable guest returned.
	Value json.RawMessage `json:"value,omitempty"`
	Usage Usage           `json:"usage"`

	// Changes is what the exec left changed, if the request asked. It includes what other execs changed meanwhile.
	Changes []workspace.Change `json:"changes,omitzero"`
	// Leftovers names the commands that were still running when the guest ended, and were ended with it.
	Leftovers []string `json:"leftovers,omitempty"`
	// Network is nil unless the guest asked the gateway for something.
	Network *Traffic `json:"network,omitempty"`
	// Facts say what the exec ran on, such as an image's digest.
	Facts map[string]string `json:"facts,omitempty"`
	// TeardownError is a failure to clean up, to roll back or to list the changes.
	TeardownError string `json:"teardown_error,omitempty"`
}

// MarshalJSON adds stdout_base64 or stderr_base64 for a stream that is not UTF-8, which a JSON string can't carry.
func (r Result) MarshalJSON() ([]byte, error) {
	type fields Result
	exact := func(stream string) []byte {
		if utf8.ValidString(stream) {
			return nil
		}
		return []byte(stream)
	}
	return marshalPlain(struct {
		fields
		StdoutBase64 []byte `json:"stdout_base64,omitempty"`
		StderrBase64 []byte `json:"stderr_base64,omitempty"`
	}{fields(r), exact(r.Stdout), exact(r.Stderr)})
}

// marshalPlain leaves it to the caller's encoder whether to escape for HTML.
func marshalPlain(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return encoded.Bytes(), err
}

// Usage is what an exec used. What can't be measured on this system is zero.
type Usage struct {
	Wall, CPU  time.Duration
	PeakMemory int64
}

// MarshalJSON gives the times in milliseconds.
func (u Usage) MarshalJSON() ([]byte, error) {
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	return json.Marshal(struct {
		Wall       float64 `json:"wall_ms"`
		CPU        float64 `json:"cpu_ms"`
		PeakMemory int64   `json:"peak_memory_bytes"`
	}{ms(u.Wall), ms(u.CPU), u.PeakMemory})
}
