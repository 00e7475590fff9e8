// Command kindless is a plugin that declares nothing about itself, not even a source kind.
package main

import (
	"context"
	"fmt"

	"github.com/bulkhead-run/bulkhead/sdk"
)

type backend struct{ name string }

func main() {
	sdk.Serve(func(_ context.Context, _ struct{}, setup sdk.Setup) (sdk.Backend, error) {
		return backend{setup.Backend}, nil
	})
}

func (backend) Describe() sdk.Descriptor { return sdk.Descriptor{Type: "kindless"} }

func (b backend) Exec(_ context.Context, req *sdk.Request) (sdk.Result, error) {
	_, err := fmt.Fprintln(req.Stdout, b.name, "ran", req.Source)
	return sdk.Result{}, err
}
