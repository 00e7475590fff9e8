//go:build linux && !amd64

package agent

import "github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"

// legacySetIDRules has nothing to cover on arm64, the only other architecture that package seccomp accepts.
func legacySetIDRules() []seccomp.Rule { return nil }
