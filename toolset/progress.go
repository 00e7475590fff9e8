package toolset

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
)

type progressKey struct{}

// WithProgress returns a context for a call that reports what it is waiting for, and once a second its latest output.
func WithProgress(ctx context.Context, report func(message string)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

func progressOf(ctx context.Context) func(string) {
	report, _ := ctx.Value(progressKey{}).(func(string))
	return report
}

// execReporting also keeps a client that times out in silence from giving up.
func (s *Set) execReporting(ctx context.Context, req host.Request) (*host.Result, error) {
	execution, err := s.host.Start(ctx, req)
	if err != nil {
		return nil, err
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for latest, offset := new(lastLine), int64(0); ; {
		select {
		case <-execution.Done():
			return execution.Wait(), nil
		case <-ticker.C:
			// Output that can't be read now still comes with the result.
			offset, _, _ = s.readFrom(ctx, execution.ID(), offset, latest)
			req.Progress(cmp.Or(latest.String(), "running"))
		}
	}
}

// lastLine keeps the end of the last line that has any text.
type lastLine struct{ end []byte }

func (l *lastLine) Write(p []byte) (int, error) {
	const longest = 200
	l.end = append(l.end, p[max(0, len(p)-longest):]...)
	l.end = l.end[max(0, len(l.end)-longest):]
	return len(p), nil
}

func (l *lastLine) String() string {
	text := strings.TrimSpace(shown(string(l.end)))
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}
