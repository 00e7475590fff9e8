// Command accelerated is a plugin that declares the accelerator in its config, if there is one.
package main

import (
	"context"
	"fmt"

	"github.com/bulkhead-run/bulkhead/sdk"
)

type backend struct {
	Accelerator *sdk.Accelerator `json:"accelerator"`
	name        string
}

func main() {
	sdk.Serve(func(_ context.Context, b backend, setup sdk.Setup) (sdk.Backend, error) {
		b.name = setup.Backend
		return b, nil
	})
}

func (b backend) Describe() sdk.Descriptor {
	return sdk.Descriptor{Type: "model", SourceKind: "prompt", Capabilities: sdk.Capabilities{Accelerator: b.Accelerator}}
}

func (b backend) Exec(_ context.Context, req *sdk.Request) (sdk.Result, error) {
	_, err := fmt.Fprintln(req.Stdout, b.name, "ran", req.Source)
	return sdk.Result{}, err
}
