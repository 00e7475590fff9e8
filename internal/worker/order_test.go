package worker

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// FuzzOrder checks a plugin's events against the protocol written as a regular expression: Order passes them for exactly
// as long as they match.
func FuzzOrder(f *testing.F) {
	type event = protocol.ExecResponse
	result := func(r *protocol.Result) *event { return &event{Event: &protocol.ExecResponse_Result{Result: r}} }
	var (
		progress = &event{Event: &protocol.ExecResponse_Progress{Progress: "pulling"}}
		refusal  = &event{Event: &protocol.ExecResponse_Refusal{Refusal: &protocol.Refusal{Code: "too_deep"}}}
		started  = &event{Event: &protocol.ExecResponse_Started{Started: &protocol.Started{}}}
		output   = &event{Event: &protocol.ExecResponse_Output{Output: &protocol.Output{Data: []byte("hi")}}}
		wanted   = &event{Event: &protocol.ExecResponse_InputWanted{InputWanted: &protocol.InputWanted{}}}
		value    = result(&protocol.Result{ExitCode: new(int32(0)), ValueJson: []byte(`{"a": ["é", 1]}`)})
	)
	for _, events := range [][]*event{
		{progress, started, output, wanted, output, value, output}, {progress, refusal, started}, {output}, {{}},
		{started, wanted, wanted}, {started, started}, {started, value, value},
		{started, result(&protocol.Result{Limit: "cpu", CpuNanos: 5})}, {started, result(&protocol.Result{Limit: "luck"})},
		{started, result(&protocol.Result{ValueJson: []byte("\"\xff\"")})},
	} {
		f.Add(delimited(f, events...), true)
		f.Add(delimited(f, events...), false)
	}
	allowed := regexp.MustCompile(`^p*(n|so*(wo*)?r?)?$`)
	f.Fuzz(func(t *testing.T, stream []byte, callable bool) {
		order, letters := &Order{Callable: callable}, ""
		for in := bytes.NewReader(stream); ; {
			var e event
			if !next(in, &e) {
				return
			}
			letters += letter(&e, callable)
			fault := order.Check(&e)
			if (fault == "") != allowed.MatchString(letters) {
				t.Fatalf("after %s, the fault with %v is %q", letters, &e, fault)
			}
			if fault != "" {
				return
			}
		}
	})
}

// letter is "?" for an event that is never allowed.
func letter(e *protocol.ExecResponse, callable bool) string {
	switch e.GetEvent().(type) {
	case *protocol.ExecResponse_Progress:
		return "p"
	case *protocol.ExecResponse_Refusal:
		return "n"
	case *protocol.ExecResponse_Started:
		return "s"
	case *protocol.ExecResponse_Output:
		return "o"
	case *protocol.ExecResponse_InputWanted:
		return "w"
	case *protocol.ExecResponse_Result:
		value, limit := e.GetResult().GetValueJson(), sdk.Limit(e.GetResult().GetLimit())
		if (len(value) == 0 || callable && json.Valid(value) && utf8.Valid(value)) && (limit == "" || slices.Contains(sdk.AllLimits(), limit)) {
			return "r"
		}
	}
	return "?"
}
