package sandbox

import (
	"bytes"
	"encoding/json"
	"net"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// FuzzAgentRecords checks that whatever an agent answers an exec with, the plugin ends it with an error, or with a result
// that the host will take.
func FuzzAgentRecords(f *testing.F) {
	output := wire.Append(wire.Append(nil, wire.KindStdout, "out"), wire.KindStderr, "err")
	for _, value := range []string{`{"a": "é"}`, `{`, "\"\xff\""} {
		f.Add(append(wire.Append(slices.Clone(output), wire.KindValue, value), wire.Encode(wire.KindResult, wire.Result{})...))
	}
	for _, result := range []string{`{"Limit":"cpu","CPU":5,"Leftovers":["a"]}`, `{"Limit":"luck"}`, `{"ExitCode":4294967296}`, `{"CPU":-1}`} {
		f.Add(wire.Append(nil, wire.KindResult, result))
	}
	f.Add(wire.Append(slices.Clone(output), wire.KindFailure, "no"))
	f.Add(output[:7])
	f.Fuzz(func(t *testing.T, records []byte) {
		near, far := net.Pipe()
		agent := mux.New(far, mux.Agent, func(channel *mux.Channel) {
			defer channel.Close()
			_, _ = channel.Write(records) // The plugin may have heard enough.
		})
		defer agent.Close()
		plugin := newClient(near, func(int, sdk.Conn) { t.Error("a connection came from nowhere") })
		defer plugin.session.Close()

		var stdout, stderr bytes.Buffer
		r, err := plugin.exec(t.Context(), &sdk.Request{Stdout: &stdout, Stderr: &stderr}, true, "")
		switch {
		case stdout.Len() > len(records):
			t.Errorf("%d bytes of output came of %d", stdout.Len(), len(records))
		case err != nil:
		case r.Value != nil && (!json.Valid(r.Value) || !utf8.Valid(r.Value) || r.ExitCode != 0 || r.Limit != ""):
			t.Errorf("the value %q was kept in %+v", r.Value, r)
		case r.Limit != "" && !slices.Contains(sdk.AllLimits(), r.Limit), r.ExitCode != int(int32(r.ExitCode)), r.CPU < 0, r.PeakMemory < 0:
			t.Errorf("the result is %+v", r)
		}
	})
}
