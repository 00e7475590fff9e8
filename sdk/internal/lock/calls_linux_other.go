//go:build linux && !amd64 && !arm64

package lock

import "github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"

// rules is never used here, where seccomp.Supported is false.
func rules() []seccomp.Rule { return nil }
