package peers

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/race"
)

// Resident is a peer that stays running and times itself, so that it is measured warm, as a library in its own
// language. For each line of JSON on its input it prints one: {"output": "...", "ms": 1.5}, or {"gave_up": "why"}.
type Resident struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
}

// StartResident starts the command.
func StartResident(cmd *exec.Cmd) (*Resident, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = os.Stderr
	return &Resident{cmd: cmd, input: input, replies: json.NewDecoder(output)}, cmd.Start()
}

// Asking returns a contender's Run that sends the request each time.
func (r *Resident) Asking(request any) func() (string, time.Duration, error) {
	return func() (string, time.Duration, error) {
		var reply struct {
			Output string  `json:"output"`
			MS     float64 `json:"ms"`
			GaveUp string  `json:"gave_up"`
		}
		if err := json.NewEncoder(r.input).Encode(request); err != nil {
			return "", 0, err
		}
		if err := r.replies.Decode(&reply); err != nil {
			return "", 0, err
		}
		if reply.GaveUp != "" {
			return "", 0, fmt.Errorf("%w: %.60s", race.ErrGaveUp, reply.GaveUp)
		}
		return reply.Output, time.Duration(reply.MS * float64(time.Millisecond)), nil
	}
}

// Close ends the peer's input, on which it must exit, and kills it if it does not.
func (r *Resident) Close() error {
	_ = r.input.Close()
	kill := time.AfterFunc(2*time.Second, func() { _ = r.cmd.Process.Kill() })
	defer kill.Stop()
	return r.cmd.Wait()
}
