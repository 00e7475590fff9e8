package worker

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Order holds the events of one exec to the protocol.
type Order struct {
	// Callable is the descriptor's.
	Callable bool

	started, refused, resulted bool
	wantsInput                 atomic.Bool
}

// Check takes the next event, and returns how it broke the protocol, if it did.
func (o *Order) Check(event *protocol.ExecResponse) (fault string) {
	switch {
	case o.resulted && event.GetResult() != nil:
		return "it sent two results"
	case o.resulted || o.refused:
		return "it went on after its last word"
	}
	switch event.GetEvent().(type) {
	case *protocol.ExecResponse_Progress, *protocol.ExecResponse_Refusal, *protocol.ExecResponse_Started:
		if o.started {
			return "it went back to starting after it had started"
		}
		o.started, o.refused = event.GetStarted() != nil, event.GetRefusal() != nil
		return ""
	case nil:
		return "it sent an event that this host does not know"
	}
	switch {
	case !o.started:
		return "it did not say that it had started"
	case event.GetInputWanted() != nil && o.wantsInput.Swap(true):
		return "it asked for input again before it had any"
	case event.GetResult() != nil:
		o.resulted = true
		return o.checkResult(event.GetResult())
	}
	return ""
}

// Answering lets the plugin ask for input again. Any goroutine may call it, before it sends the input.
func (o *Order) Answering() { o.wantsInput.Store(false) }

func (o *Order) checkResult(result *protocol.Result) (fault string) {
	switch value, limit := result.GetValueJson(), sdk.Limit(result.GetLimit()); {
	case limit != "" && !slices.Contains(sdk.AllLimits(), limit):
		return fmt.Sprintf("it named a limit %.40q that does not exist", limit)
	case len(value) > 0 && !o.Callable:
		return "it returned a value although it is not callable"
	case len(value) > 0 && (!json.Valid(value) || !utf8.Valid(value)):
		return "its value is not JSON"
	}
	return ""
}
