package testweb

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Tools is an [sdk.Tools] with the group "kit". Its echo and say-it return their arguments, meet returns only when two
// calls are in it at once, and hang only when its context ends.
type Tools struct {
	prepare       sync.Once
	meeting, hung chan struct{}
}

func (k *Tools) ready() {
	k.prepare.Do(func() { k.meeting, k.hung = make(chan struct{}), make(chan struct{}, 1) })
}

// List implements [sdk.Tools].
func (*Tools) List(context.Context) (tools []sdk.Tool, err error) {
	for _, name := range []string{"echo", "say-it", "meet", "hang"} {
		tools = append(tools, sdk.Tool{Name: "kit." + name, Description: "Do " + name + ".", InputSchema: json.RawMessage(`{}`)})
	}
	return tools, nil
}

// Call implements [sdk.Tools].
func (k *Tools) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	switch k.ready(); name {
	case "kit.echo", "kit.say-it":
		return arguments, nil
	case "kit.meet":
		select {
		case k.meeting <- struct{}{}:
		case <-k.meeting:
		case <-ctx.Done():
		}
		return json.RawMessage(`"met"`), ctx.Err()
	case "kit.hang":
		<-ctx.Done()
		k.hung <- struct{}{}
		return nil, ctx.Err()
	}
	return nil, errors.New("no such tool is granted")
}

// AwaitHung fails the test unless a call of hang ends.
func (k *Tools) AwaitHung(t testing.TB) {
	t.Helper()
	k.ready()
	select {
	case <-k.hung:
	case <-time.After(time.Minute):
		t.Error("the call outlived its guest")
	}
}
