// Package plugins_test does what a plugin's author does, with the command and the kit.
package plugins_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }
