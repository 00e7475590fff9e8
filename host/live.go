package host

import (
	"errors"
	"io"

	"github.com/bulkhead-run/bulkhead/sdk"
)

var errExecOver = errors.New("the exec has ended")

// Input returns the standard input of a background exec that this host is running. A write waits until the guest has
// asked for it, and Close is the end of the input.
func (h *Host) Input(owner, id string) (io.WriteCloser, error) {
	e := h.findLive(owner, id)
	if e == nil || e.input == nil {
		return nil, sdk.Refuse(sdk.CodeNotFound, "this host is running no background exec %.80q whose input is open", id)
	}
	return e.input, nil
}

// execName is what a caller knows an exec by.
type execName struct{ owner, id string }

func (h *Host) findLive(owner, id string) *Execution {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.live[execName{owner, id}]
}

func (h *Host) setLive(e *Execution, live bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if name := (execName{e.entry.Owner, e.entry.ID}); live {
		h.live[name] = e
	} else if h.live[name] == e {
		delete(h.live, name)
	}
}
