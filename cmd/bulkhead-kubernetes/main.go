// Command bulkhead-kubernetes is the plugin that runs guests in pods. It is a program of its own so that bulkhead does
// not carry client-go.
package main

import (
	"github.com/bulkhead-run/bulkhead/plugins/kubernetes"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func main() { sdk.Serve(kubernetes.Open) }
