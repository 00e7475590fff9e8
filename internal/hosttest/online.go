package hosttest

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/fakenet"
)

// Secret is what the gateway of [Online] adds to requests for api.example.com.
const Secret = "planted-5c07be91a4"

// ApprovalTime is how long the approver of [Online] takes to say yes.
const ApprovalTime = 2 * time.Second

// Online returns a host whose one backend may reach example.com and api.example.com, and not other.example.org, all of
// which serve the pages. It may call math.add at once and math.guarded with approval, and not math.hidden.
func Online(t testing.TB, plugin string, pages http.Handler) *Host {
	t.Helper()
	internet := fakenet.New(t)
	for _, name := range []string{"example.com", "api.example.com", "other.example.org"} {
		internet.Serve(name, pages)
	}
	type pair struct {
		A int64 `json:"a"`
		B int64 `json:"b"`
	}
	add := func(_ context.Context, p pair) (int64, error) { return p.A + p.B, nil }
	return OpenWith(t, host.Options{
		ConfigText: []byte(`backend "online" {
			plugin  = "` + plugin + `"
			tools   = ["math.add", "math.guarded"]
			approve = ["math.guarded"]
			network {
				allow = ["example.com", "api.example.com"]
				header "Authorization" {
					host  = "api.example.com"
					value = "Bearer ` + Secret + `"
				}
			}
		}`),
		Network: host.NetworkOptions{Resolve: internet.Resolve, Dial: internet.Dial, Trust: internet.Trust()},
		Tools: []host.Tool{host.NewTool("math.add", "Add.", add), host.NewTool("math.guarded", "", add),
			host.NewTool("math.hidden", "", add)},
		Approve: func(context.Context, host.Approval) (bool, error) {
			time.Sleep(ApprovalTime)
			return true, nil
		},
	})
}
