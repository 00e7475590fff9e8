package host

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// FuzzDescriptor checks that a plugin's first answer is taken only if it confirms the authority that the operator wrote, and
// that nothing shown of it repeats a secret.
func FuzzDescriptor(f *testing.F) {
	const secret = "hush-hush"
	f.Setenv("HUSH", secret)
	parsed, mistakes := config.Parse(config.Source{Name: "c.hcl", Text: []byte(`backend "a" {
  plugin = "p"
  access = "read"
  env    = { KEY = env("HUSH") }
  network { allow = ["a.example"] }
}`)}, []*config.Plugin{{Name: "p"}})
	if len(mistakes) > 0 {
		f.Fatal(mistakes)
	}
	sound := func(text string) *protocol.Descriptor {
		return &protocol.Descriptor{
			Type: text, Description: text, SourceKind: "sql", Gateway: true, Limits: map[string]string{"disk": "hard", text: "hard"},
			Capabilities: &protocol.Capabilities{Access: "read", Commands: []string{text}, Labels: map[string]string{text: text}},
		}
	}
	for _, reply := range []*protocol.DescribeResponse{
		{}, {Descriptor_: &protocol.Descriptor{}}, {Descriptor_: sound("plain")}, {Descriptor_: sound(secret)},
		{Diagnostics: []*protocol.Diagnostic{{Summary: secret, Detail: secret, Path: []string{secret}}}},
	} {
		encoded, err := proto.Marshal(reply)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(encoded)
	}
	b := &backend{Backend: parsed.Backends[0], config: parsed}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var reply protocol.DescribeResponse
		if proto.Unmarshal(encoded, &reply) != nil {
			return
		}
		d, mistakes := b.confirm(&reply)
		shown, err := json.Marshal(mistakes)
		if len(mistakes) == 0 {
			if d == nil || d.Capabilities.Security.Access != sdk.AccessRead || !d.Gateway || d.SourceKind != "" && !naming.Valid(d.SourceKind) {
				t.Fatalf("%v was taken as %+v", &reply, d)
			}
			shown, err = json.Marshal([]any{d.Type, d.Description, d.Capabilities})
		}
		if err != nil || strings.Contains(string(shown), secret) {
			t.Errorf("%v is shown as %s, %v", &reply, shown, err)
		}
	})
}
