package sandboxtest

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Output can be read while a guest writes to it.
type Output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// Run is one exec, which is under way or over.
type Run struct {
	sdk.Result
	ID             string
	Stdout, Stderr Output
	Cancel         context.CancelFunc
	// Done is closed once Result and Err are set.
	Done chan struct{}
	Err  error

	t      testing.TB
	source string
}

// Wait returns once the exec has a result, and fails the test if it has none.
func (r *Run) Wait() *Run {
	r.t.Helper()
	<-r.Done
	if r.Err != nil {
		r.t.Fatalf("%.200s\n%v\nstderr: %.1000s", r.source, r.Err, r.Stderr.String())
	}
	return r
}

// Await returns once the guest has printed text.
func (r *Run) Await(text string) *Run {
	r.t.Helper()
	for !strings.Contains(r.Stdout.String(), text) {
		select {
		case <-r.Done:
			if !strings.Contains(r.Stdout.String(), text) {
				r.t.Fatalf("the exec ended before it printed %q: %v, %+v\n%s", text, r.Err, r.Result, r.Stderr.String())
			}
		case <-time.After(2 * time.Millisecond):
		}
	}
	return r
}

// Stop cancels the exec and waits.
func (r *Run) Stop() *Run {
	r.t.Helper()
	r.Cancel()
	return r.Wait()
}
