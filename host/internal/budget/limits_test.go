package budget

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestALimitThatCannotBeMeasuredIsNone(t *testing.T) {
	yes, no := func() bool { return true }, func() bool { return false }
	linux, linuxWithoutChildren, macOSOrWindows := system{true, yes}, system{true, no}, system{false, no}

	// As the shell and the module describe themselves.
	interpreter := sdk.Descriptor{Limits: map[sdk.Limit]sdk.Enforcement{sdk.LimitDisk: sdk.Hard, sdk.LimitProcesses: sdk.Hard}}
	interpreter.Capabilities.Security.Native = new(false)
	supervisor := sdk.Descriptor{Supervises: true, Limits: map[sdk.Limit]sdk.Enforcement{sdk.LimitMemory: sdk.Sampled}}

	limits := [...]sdk.Limit{sdk.LimitTimeout, sdk.LimitOutput, sdk.LimitCPU, sdk.LimitMemory, sdk.LimitDisk, sdk.LimitProcesses}
	type held = [len(limits)]sdk.Enforcement
	for name, c := range map[string]struct {
		on     system
		plugin sdk.Descriptor
		want   held
	}{
		"an interpreter on Linux":       {linux, interpreter, held{"hard", "hard", "sampled", "sampled", "hard", "hard"}},
		"an interpreter elsewhere":      {macOSOrWindows, interpreter, held{"hard", "hard", "none", "none", "hard", "hard"}},
		"an interpreter never forks":    {linuxWithoutChildren, interpreter, held{"hard", "hard", "sampled", "sampled", "hard", "hard"}},
		"a silent plugin on Linux":      {linux, sdk.Descriptor{}, held{"hard", "hard", "sampled", "sampled", "sampled", "sampled"}},
		"a silent plugin elsewhere":     {macOSOrWindows, sdk.Descriptor{}, held{"hard", "hard", "none", "none", "none", "none"}},
		"a silent plugin may fork":      {linuxWithoutChildren, sdk.Descriptor{}, held{"hard", "hard", "none", "none", "none", "none"}},
		"a supervisor measures for all": {macOSOrWindows, supervisor, held{"hard", "hard", "none", "sampled", "none", "none"}},
	} {
		var got held
		for i, limit := range limits {
			got[i] = c.on.enforcement(&c.plugin, limit)
		}
		if got != c.want {
			t.Errorf("%s: %v are %v, want %v", name, limits, got, c.want)
		}
	}
}
