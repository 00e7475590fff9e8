package main

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk/plugintest"
)

func TestContract(t *testing.T) { plugintest.Run(t, plugintest.Plugin{}) }
