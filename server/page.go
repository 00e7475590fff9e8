package server

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/internal/utf8cut"

	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

const (
	pageSize = 4 << 20
	maxWait  = time.Minute
	pagePoll = 50 * time.Millisecond
)

var errPageFull = errors.New("the page is full")

// page gathers the events of one ReadOutput.
type page struct {
	stdout, stderr bytes.Buffer
	// last is the stream that the latest run bytes were on.
	last       *bytes.Buffer
	run        int
	from, next int64
	result     *api.Result
}

func (s *service) ReadOutput(ctx context.Context, m *api.ReadOutputRequest) (*api.OutputPage, error) {
	var q wire.Quantities
	deadline := time.Now().Add(min(q.Duration("wait", m.Wait), maxWait))
	if q.Err != nil {
		return nil, q.Err
	}
	if j := s.jobs.find(ctx, m.Id); j != nil {
		j.hold()
		defer j.release()
		j.advance(m.Offset)
	}
	for {
		p := &page{from: m.Offset, next: m.Offset}
		err := readJournal(ctx, scopeOf(ctx), &api.AttachRequest{Id: m.Id, NoFollow: true}, m.Offset, p.add)
		if err != nil && p.next == p.from {
			return nil, err
		}
		if p.holdBackHalfCharacter(); p.next > p.from || p.result != nil || !time.Now().Before(deadline) {
			return p.reply(), nil
		}
		if err := pause.For(ctx, pagePoll); err != nil {
			return nil, err
		}
	}
}

func (p *page) add(event *api.Event) error {
	output := event.GetOutput()
	switch {
	case output == nil:
		p.result = event.GetResult()
		return nil
	case p.next-p.from >= pageSize:
		return errPageFull
	}
	to := &p.stdout
	if output.Stderr {
		to = &p.stderr
	}
	if to != p.last {
		p.last, p.run = to, 0
	}
	to.Write(output.Data)
	p.next, p.run = p.next+int64(len(output.Data)), p.run+len(output.Data)
	return nil
}

// holdBackHalfCharacter leaves it to the next page, so that text is still text on both.
func (p *page) holdBackHalfCharacter() {
	if p.last == nil || p.result != nil {
		return
	}
	run := p.last.Bytes()[p.last.Len()-p.run:]
	half := len(run) - len(utf8cut.TrimEnd(run))
	p.last.Truncate(p.last.Len() - half)
	p.next -= int64(half)
}

func (p *page) reply() *api.OutputPage {
	reply := &api.OutputPage{NextOffset: p.next, Result: p.result}
	reply.Stdout, reply.StdoutBase64 = wire.Text(p.stdout.String())
	reply.Stderr, reply.StderrBase64 = wire.Text(p.stderr.String())
	return reply
}
