// Package ways does the same work through each of Bulkhead's interfaces.
package ways

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/race"
)

// Workspace is the one that all the work is in.
const Workspace = "bench"

// Run does the work once, as a [race.Contender] does.
type Run = func() (output string, took time.Duration, err error)

// Way is one interface. Each function prepares some work, and is nil if the interface does not offer it.
type Way struct {
	Name string
	// Exec gives the output, and then the value.
	Exec  func(Exec) Run
	Write func(name, content string) Run
	Read  func(name string) Run
	// List gives the number of entries.
	List     func(folder string) Run
	Edit     func(name, oldText, newText string) Run
	Snapshot func() Run
}

// Exec is a request, with the names that both the API and MCP use.
type Exec struct {
	Backend string          `json:"backend,omitempty"`
	Source  string          `json:"source"`
	Stdin   string          `json:"stdin,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
}

// silent times work that has no output.
func silent(do func() error) Run {
	return race.Timed(func() (string, error) { return "", do() })
}

// into times work whose output goes to a buffer, which keeps its room from one run to the next.
func into(output *bytes.Buffer, do func() error) Run {
	return func() (string, time.Duration, error) {
		output.Reset()
		_, took, err := silent(do)()
		return output.String(), took, err
	}
}

// decoding reads a reply in JSON once the clock has stopped.
func decoding[Reply any](run Run, output func(Reply) (string, error)) Run {
	return func() (string, time.Duration, error) {
		var reply Reply
		text, took, err := run()
		if err == nil {
			err = json.Unmarshal([]byte(text), &reply)
		}
		if err == nil {
			text, err = output(reply)
		}
		return text, took, err
	}
}

// result is the object of `bulkhead exec --json`.
type result struct {
	Stdout string
	Value  json.RawMessage
}

func (r result) output() (string, error) { return r.Stdout + string(r.Value), nil }

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // It is all plain data.
	return encoded
}

func editArguments(name, oldText, newText string) map[string]string {
	return map[string]string{"path": name, "old_text": oldText, "new_text": newText}
}
