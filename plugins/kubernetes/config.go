package kubernetes

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// Config is the backend's config block.
type Config struct {
	sandbox.Config

	// Kubeconfig is a file. Without it the plugin uses KUBECONFIG, or else the credentials of the pod that it runs in.
	Kubeconfig string `json:"kubeconfig"`
	// Context and Namespace default to the credentials' own.
	Context   string `json:"context"`
	Namespace string `json:"namespace"`

	// Image is required, and must have a shell.
	Image string `json:"image"`
	// Pull is "missing", which is the default, "always" or "never".
	Pull        string   `json:"pull"`
	PullSecrets []string `json:"pull_secrets"`

	RuntimeClass string            `json:"runtime_class"`
	Resources    Resources         `json:"resources"`
	NodeSelector map[string]string `json:"node_selector"`
	Tolerations  []Toleration      `json:"tolerations"`
	// ScheduleTimeout is how long a pod may wait for a node, as for one that an autoscaler adds.
	ScheduleTimeout *Duration `json:"schedule_timeout"`
	// WarmPods makes each of the pool's spare workers start its pod ahead.
	WarmPods bool `json:"warm_pods"`

	// User is the id that guests run as. By default each pod gets one of its own.
	User int64 `json:"user"`
	// NetworkFilter, unless false, has the agent keep guests on the pod's loopback.
	NetworkFilter *bool `json:"network_filter"`
	// Agent is the path of bulkhead-agent. It defaults to the one beside this executable.
	Agent string `json:"agent"`
}

// Resources are those of the guests' container.
type Resources struct {
	Requests map[corev1.ResourceName]resource.Quantity `json:"requests"`
	Limits   map[corev1.ResourceName]resource.Quantity `json:"limits"`
}

// Toleration is as in a pod's spec.
type Toleration struct {
	Key      string                    `json:"key"`
	Operator corev1.TolerationOperator `json:"operator"`
	Value    string                    `json:"value"`
	Effect   corev1.TaintEffect        `json:"effect"`
	Seconds  *int64                    `json:"seconds"`
}

// Duration is written as in "30s".
type Duration time.Duration

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Duration) UnmarshalJSON(data []byte) error {
	var text string
	_ = json.Unmarshal(data, &text) // Anything else fails below.
	parsed, err := time.ParseDuration(text)
	if *d = Duration(parsed); err != nil || parsed < 0 {
		return fmt.Errorf(`%s is not a duration such as "30s"`, data)
	}
	return nil
}

// The values of Config.Pull.
const pullMissing, pullAlways, pullNever = "missing", "always", "never"

// resolve fills in the defaults and makes paths absolute.
func (c *Config) resolve(dir string) sdk.Diagnostics {
	mistakes := slices.Concat(
		c.Resolve(), sandbox.Choose("pull", &c.Pull, pullMissing, pullAlways, pullNever), sandbox.ResolveAgent(&c.Agent, dir),
	)
	report := func(summary, detail string, path ...string) {
		mistakes = append(mistakes, sdk.Diagnostic{Path: path, Summary: summary, Detail: detail})
	}
	if c.Image == "" {
		report("Missing image", "Name an image that has a shell.", "image")
	}
	if faults := validation.IsDNS1123Label(c.Namespace); c.Namespace != "" && len(faults) > 0 {
		report("Invalid namespace", faults[0], "namespace")
	}
	if c.User < 0 || c.User > lastUser {
		report("Invalid user", "This is a numeric id other than root's.", "user")
	}
	for name, request := range c.Resources.Requests {
		if limit, ok := c.Resources.Limits[name]; ok && request.Cmp(limit) > 0 {
			report("Request above its limit", "The limit is "+limit.String()+".", "resources", "requests", string(name))
		}
	}
	for i, toleration := range c.Tolerations {
		for _, m := range slices.Concat(
			sandbox.Choose("operator", &toleration.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists),
			sandbox.Choose("effect", &toleration.Effect,
				corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute),
		) {
			report(m.Summary, m.Detail, "tolerations", strconv.Itoa(i), m.Path[0])
		}
	}
	if c.Kubeconfig != "" {
		var err error
		if c.Kubeconfig, err = sandbox.Absolute(c.Kubeconfig, dir); err != nil {
			report("Invalid kubeconfig", err.Error(), "kubeconfig")
		}
	}
	if c.NetworkFilter == nil {
		c.NetworkFilter = new(true)
	}
	if c.ScheduleTimeout == nil {
		c.ScheduleTimeout = new(Duration(10 * time.Second))
	}
	return mistakes
}

// gpu returns the name of a resource that is a GPU or a share of one, as the vendors' device plugins call them.
func (r Resources) gpu() string {
	for _, name := range slices.Sorted(maps.Keys(r.Limits)) {
		vendor, kind, extended := strings.Cut(string(name), "/")
		isGPU := kind == "gpu" || strings.HasPrefix(kind, "gpu.") || strings.HasPrefix(kind, "mig-") || vendor == "gpu.intel.com"
		if amount := r.Limits[name]; extended && isGPU && amount.Sign() > 0 {
			return string(name)
		}
	}
	return ""
}
