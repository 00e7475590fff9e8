package kubernetes

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Health asks the cluster whether it would admit a pod, without making one, and reaps the pods of dead hosts.
func (d *driver) Health(ctx context.Context) *sdk.Problem {
	agent, err := d.agent()
	if err != nil {
		return &sdk.Problem{Cause: err.Error(), Remedy: "Build it for the nodes with " +
			"`GOOS=linux go build ./cmd/bulkhead-agent`, and put it beside the plugin or name it in `agent`."}
	}
	c, err := d.connect()
	if err != nil {
		return &sdk.Problem{Cause: err.Error(), Remedy: "Set `kubeconfig`. In a pod, give the plugin " +
			`pass_env = ["KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"] instead.`}
	}
	if err = d.reap(ctx, c, metav1.ListOptions{LabelSelector: labelInstallation + "=" + d.setup.Owner.Installation}); err == nil {
		_, err = c.create(ctx, d.describePod(usualShape(), agent), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	switch _, answered := errors.AsType[*apierrors.StatusError](err); {
	case err == nil || isFull(err):
		return nil
	case !answered:
		return &sdk.Problem{Cause: refusal(err).Error(), Remedy: "Check the server's address in the kubeconfig, and the way to it."}
	case apierrors.IsUnauthorized(err):
		return &sdk.Problem{Cause: "the cluster does not accept the credentials: " + err.Error(), Remedy: "Renew them."}
	default:
		return &sdk.Problem{Cause: "the cluster refuses: " + err.Error(), Remedy: "Check `namespace` and the pod's settings, " +
			"and that the credentials have the role in deploy/kubernetes/sandboxes.yaml."}
	}
}

// reapEnded removes the pods that have ended, whoever's they were. Those of a worker that was killed end by themselves.
func (d *driver) reapEnded(ctx context.Context, c *cluster) {
	err := d.reap(ctx, c, metav1.ListOptions{
		LabelSelector: labelManager + "=" + manager + "," + labelInstallation,
		FieldSelector: "status.phase!=Pending,status.phase!=Running",
	})
	if err != nil {
		d.setup.Log.Warn("could not remove the pods that have ended", "error", err)
	}
}

// reap removes those of the selected pods that have ended, or whose host has.
func (d *driver) reap(ctx context.Context, c *cluster, selected metav1.ListOptions) error {
	var pods corev1.PodList
	if err := c.list(ctx, "pods", selected, &pods); err != nil {
		return err
	}
	owner := d.setup.Owner
	for _, p := range pods.Items {
		ended := p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
		if ended || p.Labels[labelInstallation] == owner.Installation && owner.Gone(p.Labels[labelHost]) {
			if err := c.remove(ctx, p.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
