// Package hosttest opens real hosts with the built-in plugins, as real worker processes, for tests.
package hosttest

import (
	"os"
	"testing"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
)

// Main is a TestMain that lets the test binary serve as the built-in plugins.
func Main(m *testing.M) {
	bulkhead.Main()
	_ = os.Unsetenv("BULKHEAD_CONFIG") // The developer's own is not what is under test.
	os.Exit(m.Run())
}

// Host adds Run, Output, Killed and Refused to a host, and is closed when its test ends.
type Host = expect.Host

// Open returns a host with a new data directory. An empty config is the default one.
func Open(t testing.TB, config string) *Host {
	t.Helper()
	var options host.Options
	if config != "" {
		options.ConfigText = []byte(config)
	}
	return OpenWith(t, options)
}

// OpenWith is Open with all the options.
func OpenWith(t testing.TB, options host.Options) *Host {
	t.Helper()
	return expect.Open(t, options, bulkhead.Open)
}
