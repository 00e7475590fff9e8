package route

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// requirement is one KEY=VALUE. A capability that a backend has not declared meets none.
type requirement struct {
	key, value string
	metBy      func(*sdk.Descriptor) bool
}

// check turns a required value into a test.
type check func(value string) (func(*sdk.Descriptor) bool, error)

// checks is keyed by a capability's name in discovery.
func checks() map[string]check {
	security := func(d *sdk.Descriptor) *sdk.Security { return &d.Capabilities.Security }
	accelerator := func(d *sdk.Descriptor) sdk.Accelerator {
		if d.Capabilities.Accelerator == nil {
			return sdk.Accelerator{}
		}
		return *d.Capabilities.Accelerator
	}
	return map[string]check{
		"callable":    flag(func(d *sdk.Descriptor) *bool { return &d.Callable }),
		"streaming":   flag(func(d *sdk.Descriptor) *bool { return d.Capabilities.Execution.Streaming }),
		"cancellable": flag(func(d *sdk.Descriptor) *bool { return d.Capabilities.Execution.Cancellable }),
		"resumable":   flag(func(d *sdk.Descriptor) *bool { return d.Capabilities.Execution.Resumable }),
		"filesystem":  flag(func(d *sdk.Descriptor) *bool { return security(d).Filesystem }),
		"network":     flag(func(d *sdk.Descriptor) *bool { return security(d).Network }),
		"native":      flag(func(d *sdk.Descriptor) *bool { return security(d).Native }),
		"type":        word(func(d *sdk.Descriptor) string { return d.Type }),
		"access":      word(func(d *sdk.Descriptor) string { return string(security(d).Access) }),
		"confinement": list(func(d *sdk.Descriptor) []string { return security(d).Confinement }),
		"commands":    list(func(d *sdk.Descriptor) []string { return d.Capabilities.Commands }),
		"imports":     list(func(d *sdk.Descriptor) []string { return d.Capabilities.Imports }),

		"accelerator.kind":          word(func(d *sdk.Descriptor) string { return accelerator(d).Kind }),
		"accelerator.quantizations": list(func(d *sdk.Descriptor) []string { return accelerator(d).Quantizations }),
		"accelerator.memory": func(value string) (func(*sdk.Descriptor) bool, error) {
			least, err := units.ParseSize(value)
			return func(d *sdk.Descriptor) bool { return accelerator(d).Memory >= max(least, 1) }, err
		},
	}
}

func flag(get func(*sdk.Descriptor) *bool) check {
	return func(value string) (func(*sdk.Descriptor) bool, error) {
		want, err := strconv.ParseBool(value)
		if err != nil {
			return nil, fmt.Errorf("%q is neither true nor false", value)
		}
		return func(d *sdk.Descriptor) bool { return get(d) != nil && *get(d) == want }, nil
	}
}

func word(get func(*sdk.Descriptor) string) check {
	return func(value string) (func(*sdk.Descriptor) bool, error) {
		return func(d *sdk.Descriptor) bool { return get(d) != "" && get(d) == value }, nil
	}
}

// list wants every one of some comma-separated items.
func list(get func(*sdk.Descriptor) []string) check {
	return func(value string) (func(*sdk.Descriptor) bool, error) {
		return func(d *sdk.Descriptor) bool {
			for item := range strings.SplitSeq(value, ",") {
				if !slices.Contains(get(d), strings.TrimSpace(item)) {
					return false
				}
			}
			return true
		}, nil
	}
}

func parseRequirements(require map[string]string) (needs []requirement, err error) {
	if len(require) == 0 {
		return nil, nil
	}
	known := checks()
	for _, key := range slices.Sorted(maps.Keys(require)) {
		check := findCheck(known, key)
		if check == nil {
			return nil, fmt.Errorf("%q is not something that can be required; a label is written labels.NAME. %s",
				key, suggest.Hint(key, slices.Collect(maps.Keys(known))))
		}
		metBy, err := check(require[key])
		if err != nil {
			return nil, fmt.Errorf("can't require %s: %w", key, err)
		}
		needs = append(needs, requirement{key, require[key], metBy})
	}
	return needs, nil
}

// findCheck takes a key with or without the path that leads to it in discovery, and a list's name in the singular.
func findCheck(known map[string]check, key string) check {
	key = strings.TrimPrefix(key, "capabilities.")
	switch group, name, _ := strings.Cut(key, "."); group {
	case "labels", "label":
		return word(func(d *sdk.Descriptor) string { return d.Capabilities.Labels[name] })
	case "execution", "security":
		key = name
	}
	for _, spelling := range []string{key, key + "s", key + ".kind"} {
		if check, ok := known[spelling]; ok {
			return check
		}
	}
	return nil
}

func firstUnmet(needs []requirement, d *sdk.Descriptor) string {
	for _, need := range needs {
		if !need.metBy(d) {
			return fmt.Sprintf("does not declare %s=%s", need.key, need.value)
		}
	}
	return ""
}
