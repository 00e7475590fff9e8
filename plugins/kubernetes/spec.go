package kubernetes

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

// A pod has two containers of the operator's image. In "sandbox" the agent is process 1. The plugin's stream is an exec
// in "relay", since the runtime would write an attached one to the pod's log, with guests' output and files in it. Both
// start as a shell that waits until the stream has brought the agent.
const (
	sandboxContainer, relayContainer = "sandbox", "relay"

	filesDir = "/.files"
	hostname = "sandbox"

	// awaitAgent gives up after two minutes, so that the pod of a host that died meanwhile ends too.
	awaitAgent = `n=0; until [ -e /.bulkhead/ready ]; do [ $n -lt 2400 ] || exit 1; n=$((n+1)); sleep 0.05 || sleep 1; done; ` +
		`exec /.bulkhead/bin/bulkhead-agent "$@"`
	// receiveAgent takes the agent's size. It prints a line once it has read that much, and is the relay from then on.
	receiveAgent = `set -e; cd /.bulkhead; head -c "$1" >new; chmod 755 new; ./new install .; : >new; : >ready; echo; ` +
		`exec bin/bulkhead-agent relay`
)

// The labels. Only a pod that was started for a workspace has the last.
const (
	labelManager, manager = "app.kubernetes.io/managed-by", "bulkhead"
	labelInstallation     = "bulkhead.run/installation"
	labelHost             = "bulkhead.run/host"
	labelWorkspace        = "bulkhead.run/workspace"
)

// The range of the ids that pods are given. It lies above the ranges that systems hand out.
const firstUser, lastUser = 2_000_000_000, 1<<31 - 1

// shape is what a pod is made to, besides the config.
type shape struct {
	workspace string
	roots     []string
	// memory is the limit, unless the config has one.
	memory int64
}

func (d *driver) describePod(s shape, agent *agentFile) *corev1.Pod {
	config := d.config
	// The kernel counts processes and inotify instances by user, across a node.
	user := cmp.Or(config.User, firstUser+mathrand.Int64N(lastUser-firstUser))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: "bulkhead-" + strings.ToLower(rand.Text()[:12]),
			Labels: map[string]string{
				labelManager: manager, labelInstallation: d.setup.Owner.Installation, labelHost: d.setup.Owner.Host,
			},
			Annotations: map[string]string{"bulkhead.run/backend": d.setup.Backend},
		},
		Spec: corev1.PodSpec{
			// The kubelet starts containers in this order, and each only once the one before has run its hook.
			Containers: []corev1.Container{config.relay(s), config.sandbox(s)},
			Volumes: []corev1.Volume{
				emptyDir("kit", corev1.EmptyDirVolumeSource{}), emptyDir("files", corev1.EmptyDirVolumeSource{}),
				emptyDir("shm", corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: new(resource.MustParse("256Mi"))}),
			},
			RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)), Hostname: hostname,
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: &user, RunAsGroup: &user,
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			NodeSelector: map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: agent.arch},
		},
	}
	if s.workspace != "" {
		pod.Labels[labelWorkspace] = s.workspace
	}
	config.place(&pod.Spec)
	if *config.NetworkFilter {
		pod.Spec.DNSPolicy, pod.Spec.DNSConfig = corev1.DNSNone, &corev1.PodDNSConfig{Nameservers: []string{"127.0.0.1"}}
	}
	addEtc(pod, config.etc(user))
	return pod
}

func emptyDir(name string, source corev1.EmptyDirVolumeSource) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &source}}
}

// place adds the settings that say where the pod may run, and how it gets its image there.
func (c *Config) place(spec *corev1.PodSpec) {
	maps.Copy(spec.NodeSelector, c.NodeSelector)
	if c.RuntimeClass != "" {
		spec.RuntimeClassName = &c.RuntimeClass
	}
	for _, t := range c.Tolerations {
		spec.Tolerations = append(spec.Tolerations,
			corev1.Toleration{Key: t.Key, Operator: t.Operator, Value: t.Value, Effect: t.Effect, TolerationSeconds: t.Seconds})
	}
	for _, name := range c.PullSecrets {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
}

func (c *Config) container(name string, agentArgs ...string) corev1.Container {
	policy := corev1.PullIfNotPresent
	switch c.Pull {
	case pullAlways:
		policy = corev1.PullAlways
	case pullNever:
		policy = corev1.PullNever
	}
	return corev1.Container{
		Name: name, Image: c.Image, ImagePullPolicy: policy, WorkingDir: "/",
		// The kubelet would take a single dollar for a reference of its own.
		Command:                  append([]string{"sh", "-c", strings.ReplaceAll(awaitAgent, "$", "$$"), "sh"}, agentArgs...),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func (c *Config) relay(s shape) corev1.Container {
	container := c.container(relayContainer, "anchor")
	container.VolumeMounts = []corev1.VolumeMount{{Name: "kit", MountPath: kit.Dir}, {Name: "files", MountPath: filesDir}}
	container.Env = []corev1.EnvVar{{Name: "GOMAXPROCS", Value: "1"}} // Its threads count among the guests' user's.
	// A folder that the kubelet made would be root's, which git distrusts and tar can't set the time of.
	mkdir := []string{"mkdir"}
	for i := range s.roots {
		mkdir = append(mkdir, filesDir+"/"+strconv.Itoa(i))
	}
	container.Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: mkdir}}}
	container.Resources = corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("16Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("64Mi")},
	}
	if _, limited := c.Resources.Limits[corev1.ResourceCPU]; limited { // A quota may want one of every container.
		container.Resources.Limits[corev1.ResourceCPU] = resource.MustParse("500m")
	}
	return container
}

func (c *Config) sandbox(s shape) corev1.Container {
	args := []string{"pod"}
	if c.User == 0 {
		args = append(args, "own-user")
	}
	if *c.NetworkFilter {
		args = append(args, "loopback-only")
	}
	container := c.container(sandboxContainer, args...)
	container.VolumeMounts = []corev1.VolumeMount{
		{Name: "kit", MountPath: kit.Dir, ReadOnly: true}, {Name: "shm", MountPath: "/dev/shm"},
	}
	for i, root := range s.roots {
		container.VolumeMounts = append(container.VolumeMounts,
			corev1.VolumeMount{Name: "files", SubPath: strconv.Itoa(i), MountPath: root})
	}
	container.Resources = c.Resources.withDefaults(s.memory)
	return container
}

// withDefaults asks little of the scheduler where the operator has said nothing, and always limits memory.
func (r Resources) withDefaults(memory int64) corev1.ResourceRequirements {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
	for name := range r.Limits {
		delete(requests, name) // Kubernetes then requests the limit.
	}
	maps.Copy(requests, r.Requests)
	memory = max(memory, requests.Memory().Value())
	limits := corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI)}
	maps.Copy(limits, r.Limits)
	return corev1.ResourceRequirements{Requests: requests, Limits: limits}
}

// etc returns the files of /etc that the image's own would be wrong for.
func (c *Config) etc(user int64) map[string]string {
	files := map[string]string{}
	if c.User == 0 {
		files["passwd"] = fmt.Sprintf("root:x:0:0:root:/:/bin/false\nguest:x:%d:%[1]d:guest:/home/guest:/bin/sh\n", user)
		files["group"] = fmt.Sprintf("root:x:0:\nguest:x:%d:\n", user)
	}
	if *c.NetworkFilter { // A server that was told to listen on localhost must not be sent to IPv6.
		files["hosts"] = "127.0.0.1 localhost " + hostname + "\n"
	}
	return files
}

// addEtc carries files in the pod's own annotations, which needs no right to make a ConfigMap.
func addEtc(pod *corev1.Pod, files map[string]string) {
	source, container := &corev1.DownwardAPIVolumeSource{}, &pod.Spec.Containers[1]
	for _, name := range slices.Sorted(maps.Keys(files)) {
		key := "bulkhead.run/etc-" + name
		pod.Annotations[key] = files[name]
		source.Items = append(source.Items, corev1.DownwardAPIVolumeFile{
			Path: name, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + key + "']"},
		})
		container.VolumeMounts = append(container.VolumeMounts,
			corev1.VolumeMount{Name: "etc", SubPath: name, MountPath: "/etc/" + name, ReadOnly: true})
	}
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "etc", VolumeSource: corev1.VolumeSource{DownwardAPI: source}})
}
