package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// A transfer has a channel of its own. After the plugin's request the sender writes its changes, and if there are any
// the receiver answers with a receipt. An interrupt tells the sender that the rest of the content is not wanted.

// Request starts a transfer.
type Request struct {
	Roots []string
	// Pull makes the agent the sender.
	Pull bool
	// Plain forbids links to files that the receiver is thought to have.
	Plain bool
}

type receipt struct {
	// Again says that a link could not be made. Nothing has changed, and the transfer must be repeated as a plain one.
	Again  bool
	Report Report
}

// Unlimited is the budget of a transfer that has none.
const Unlimited = math.MaxInt64 / 4

// maxReceipt has room for the most notes with the longest paths, however those are escaped.
const maxReceipt = 1 << 20

var errAgain = errors.New("a link could not be made")

// Push sends the host's changes. After an error the two sides may be out of step, and the sandbox must go.
func (s *Side) Push(session *mux.Session) (report Report, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err = twice(func(plain bool) error {
		report = Report{}
		changes, unwatched, err := s.changes(&report)
		if err != nil {
			return err
		}
		if len(changes.children) == 0 {
			s.news.sent(unwatched)
			return nil
		}
		c, err := session.Open(wire.Encode(wire.KindFiles, Request{Roots: Roots(s.mounts), Plain: plain}))
		if err != nil {
			return err
		}
		defer c.Close()
		return s.send(c, changes, unwatched, plain, &report)
	})
	return report, err
}

// Pull fetches the sandbox's changes: all of them, or none if they add more than budget bytes, if ctx ends before
// they have come, or if there is an error. After an error the sandbox must go.
func (s *Side) Pull(ctx context.Context, session *mux.Session, budget int64) (report Report, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err = twice(func(plain bool) error {
		c, err := session.Open(wire.Encode(wire.KindFiles, Request{Roots: Roots(s.mounts), Pull: true, Plain: plain}))
		if err != nil {
			return err
		}
		defer c.Close()
		report, err = s.receive(ctx, c, budget)
		return err
	})
	return report, err
}

func twice(transfer func(plain bool) error) error {
	err := transfer(false)
	if errors.Is(err, errAgain) {
		return transfer(true)
	}
	return err
}

// Serve is the agent's end of a transfer. The caller reports an error to the plugin as a Failure record.
func (s *Side) Serve(c *mux.Channel, request Request) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		if err := s.openRoots(request.Roots); err != nil {
			return err
		}
	}
	if !request.Pull {
		_, err = s.receive(context.Background(), c, Unlimited)
	} else if changes, unwatched, scanErr := s.changes(&Report{}); scanErr != nil {
		// The plugin expects changes, not a record.
		_, _ = (&blockWriter{to: c}).Write(appendText([]byte{byte(opFail)}, scanErr.Error()))
	} else {
		err = s.send(c, changes, unwatched, request.Plain, &Report{})
	}
	if errors.Is(err, errAgain) {
		return nil
	}
	return err
}

// awaitReceipt takes from an agent's report only what an agent can know.
func awaitReceipt(c *mux.Channel, report *Report) error {
	payload, err := (&wire.Reader{From: c, Limit: maxReceipt}).Expect(wire.KindReceipt)
	if err != nil {
		return err
	}
	var r receipt
	if err := json.Unmarshal(payload, &r); err != nil {
		return fmt.Errorf("read the receipt: %w", err)
	}
	if r.Again {
		return errAgain
	}
	report.Add(Report{Notes: r.Report.Notes, Omitted: r.Report.Omitted})
	return nil
}
