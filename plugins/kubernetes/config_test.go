package kubernetes

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-run/bulkhead/sdk"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestEveryMistakeIsReportedWithItsPath(t *testing.T) {
	_, err := Open(t.Context(), decode[Config](t, `{
		"pull": "alway", "namespace": "Not_One", "user": -1, "kubeconfig": "~/.kube/config",
		"tolerations": [{"key": "fine"}, {"operator": "exists"}],
		"resources": {"requests": {"memory": "2Gi"}, "limits": {"memory": "1Gi"}}}`), sdk.Setup{ConfigDir: t.TempDir()})
	for _, want := range []string{
		"image: Missing", `"always"`, "namespace: Invalid", "user: Invalid", "kubeconfig: Invalid", "tolerations.1.operator: Unknown",
		"resources.requests.memory: Request above",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in:\n%v", want, err)
		}
	}
	for _, text := range []string{`30`, `"soon"`, `"-1s"`} {
		if json.Unmarshal([]byte(text), new(Duration)) == nil {
			t.Errorf("%s passed for a duration", text)
		}
	}
}

func TestOnlyAGPUIsAnAccelerator(t *testing.T) {
	for limits, want := range map[string]string{
		`{"nvidia.com/gpu": 1, "cpu": 2}`: "nvidia.com/gpu", `{"amd.com/gpu": "2"}`: "amd.com/gpu",
		`{"nvidia.com/mig-1g.5gb": 1}`: "nvidia.com/mig-1g.5gb", `{"gpu.intel.com/i915": 1}`: "gpu.intel.com/i915",
		`{"nvidia.com/gpu": 0}`: "", `{"example.com/dongle": 1, "memory": "1Gi"}`: "",
	} {
		if got := decode[Resources](t, `{"limits": `+limits+`}`).gpu(); got != want {
			t.Errorf("%s: got %q, want %q", limits, got, want)
		}
	}
}

func TestMemoryIsAlwaysLimitedAndNeverBelowItsRequest(t *testing.T) {
	for resources, want := range map[string]string{
		`{}`:                              `{"limits":{"memory":"4Gi"},"requests":{"cpu":"50m","memory":"64Mi"}}`,
		`{"requests": {"memory": "8Gi"}}`: `{"limits":{"memory":"8Gi"},"requests":{"cpu":"50m","memory":"8Gi"}}`,
		`{"limits": {"memory": "32Mi"}}`:  `{"limits":{"memory":"32Mi"},"requests":{"cpu":"50m"}}`,
	} {
		if got, _ := json.Marshal(decode[Resources](t, resources).withDefaults(4 << 30)); string(got) != want {
			t.Errorf("%s: got %s, want %s", resources, got, want)
		}
	}
}

// The test bed's node has cgroup v1, where the kernel kills one process and not the whole container.
func TestOnlyAContainerThatWasKilledForItRanOutOfMemory(t *testing.T) {
	ended := func(reason, code string) string {
		return `"containerStatuses": [{"name": "sandbox", "state": {"terminated": {"reason": "` + reason + `", "exitCode": ` + code + `}}}]`
	}
	for status, want := range map[string]fate{
		ended("OOMKilled", "137"): {"ran out of memory", true},
		ended("OOMKilled", "0"):   {},
		ended("Error", "137"):     {"exit code 137", false},
		`"reason": "Evicted", "message": "low on disk", ` + ended("OOMKilled", "137"): {"was evicted (Evicted): low on disk", false},
		`"phase": "Failed", "reason": "Terminated", "message": "node shutdown"`:       {"node shutdown", false},
	} {
		got := sighting{Pod: decode[*corev1.Pod](t, `{"status": {`+status+`}}`)}.fate()
		if !strings.Contains(got.reason, want.reason) || got.outOfMemory != want.outOfMemory || want.reason == "" && got.reason != "" {
			t.Errorf("%s: got %+v, want %+v", status, got, want)
		}
	}
}
