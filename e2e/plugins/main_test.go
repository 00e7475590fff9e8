// Package plugins_test runs our own backends through the plugin kit, as a third party would.
package plugins_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }
