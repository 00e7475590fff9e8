package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// Start implements [sandbox.Driver].
func (d *driver) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Sandbox, error) {
	s := shape{workspace: spec.Binding.Workspace, roots: sandbox.RemoteRoots(spec.Binding), memory: spec.Ceiling.Memory}
	if _, set := d.config.Resources.Limits[corev1.ResourceMemory]; set {
		s.memory = 0
	}
	var err error
	p := d.warm.take(ctx, s)
	if p == nil {
		if p, err = d.launch(ctx, s, spec.Progress); p == nil {
			return nil, err
		}
	}
	if err != nil {
		return &sandbox.Sandbox{Stop: p.remove}, err
	}
	end := sync.OnceValue(func() fate {
		f := p.awaitFate()
		// The host kills a worker that has lost an exec, which would leave the pod to the next reaping.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = p.remove(ctx)
		return f
	})
	seen := p.last()
	return &sandbox.Sandbox{
		Stream: p.stream, Stop: p.remove, Remote: true,
		Facts: map[string]string{
			"pod": p.name, "namespace": seen.Namespace, "node": seen.Spec.NodeName,
			"image": d.config.Image, "image_id": seen.container(sandboxContainer).ImageID,
		},
		Outdated:    p.outdated,
		LastWords:   func() string { return end().reason },
		OutOfMemory: func() bool { return end().outOfMemory },
	}, nil
}

func (p *pod) outdated() bool { return p.stream.failure() != nil || p.last().fate().reason != "" }

// launch returns a pod whose agent waits for its greeting. With an error it returns what must be removed, if anything.
func (d *driver) launch(ctx context.Context, s shape, progress func(string)) (*pod, error) {
	c, err := d.connect()
	if err != nil {
		return nil, err
	}
	agent, err := d.agent()
	if err != nil {
		return nil, err
	}
	d.reapEnded(ctx, c) // First, since they may be what fills a quota.
	wanted := d.describePod(s, agent)
	// Giving up on this call could leave a pod that is made only after it has been removed.
	created, err := c.create(context.WithoutCancel(ctx), wanted, metav1.CreateOptions{})
	if err != nil {
		return nil, refusal(err)
	}
	p := follow(c, created)
	if *d.config.NetworkFilter && len(created.Spec.Containers)+len(created.Spec.InitContainers) > len(wanted.Spec.Containers) {
		return p, fmt.Errorf("the cluster added a container to the pod, which guests could reach on the loopback: "+
			"turn sidecar injection off in the namespace %s", c.namespace)
	}
	if err := p.awaitRunning(ctx, time.Duration(*d.config.ScheduleTimeout), progress); err != nil {
		return p, err
	}
	return p, p.sendAgent(ctx, agent.path)
}

func unavailable(format string, args ...any) error {
	return sdk.RefuseForNow(sdk.CodeUnavailable, format, args...)
}

// refusal tells a cluster that is full or away from one that won't ever take the pod.
func refusal(err error) error {
	if _, answered := errors.AsType[*apierrors.StatusError](err); !answered {
		return unavailable("the cluster can't be reached: %s", err)
	}
	for _, passing := range []func(error) bool{
		isFull, apierrors.IsTooManyRequests, apierrors.IsServiceUnavailable, apierrors.IsInternalError,
		apierrors.IsTimeout, apierrors.IsServerTimeout,
		apierrors.IsConflict,      // Pods that are made at once contend for their quota's record.
		apierrors.IsAlreadyExists, // The client repeats a call that is answered with Retry-After.
	} {
		if passing(err) {
			return unavailable("the cluster can't take a pod now: %s", err)
		}
	}
	return sdk.Refuse(sdk.CodeStartFailed, "the cluster refused the pod: %s", err)
}

// isFull has only the text to go by: the API gives a quota no reason or cause of its own.
func isFull(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}

// awaitRunning returns as soon as the cluster has said that the pod won't run, but gives the scheduler and the node's
// runtime some time to change their minds.
func (p *pod) awaitRunning(ctx context.Context, patience time.Duration, progress func(string)) error {
	const recheck = 2 * time.Second
	overdue, timer := false, time.NewTimer(patience)
	defer timer.Stop()
	for told := ""; ; {
		seen, changed := p.look()
		if seen.container(relayContainer).State.Running != nil && seen.container(sandboxContainer).State.Running != nil {
			return nil
		}
		if err := seen.obstacle(overdue); err != nil {
			return err
		}
		if step := seen.step(); step != told {
			progress(step)
			told = step
		}
		select {
		case <-changed:
		case <-timer.C:
			if err := p.troubleOnNode(ctx); err != nil {
				return err
			}
			overdue = true
			timer.Reset(recheck)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s sighting) step() string {
	if s.Spec.NodeName != "" {
		return fmt.Sprintf("starting the pod %s on %s", s.Name, s.Spec.NodeName)
	}
	return strings.TrimSuffix("waiting for a node: "+s.condition(corev1.PodScheduled).Message, ": ")
}

func (s sighting) obstacle(overdue bool) error {
	underWay := []string{"", "ContainerCreating", "PodInitializing"}
	for _, status := range s.Status.ContainerStatuses {
		if waiting := status.State.Waiting; waiting != nil && !slices.Contains(underWay, waiting.Reason) {
			return sdk.Refuse(sdk.CodeStartFailed, "the pod %s can't start with the image %s (%s): %s",
				s.Name, s.Spec.Containers[0].Image, waiting.Reason, waiting.Message)
		}
	}
	scheduled := s.condition(corev1.PodScheduled)
	switch f := s.fate(); {
	case f.reason != "" && (s.deleted || s.DeletionTimestamp != nil || s.Status.Reason != ""):
		return unavailable("%s", f.reason)
	case f.reason != "":
		return sdk.Refuse(sdk.CodeStartFailed, "%s; an image needs sh, sleep, mkdir, head and chmod", f.reason)
	case overdue && scheduled.Status == corev1.ConditionFalse:
		return unavailable("no node can take the pod %s (%s): %s", s.Name, scheduled.Reason, scheduled.Message)
	case overdue && s.unreachable != nil:
		return refusal(s.unreachable)
	}
	return nil
}

// troubleOnNode finds what a pod's status never shows: that the node can't set up its runtime, network or volumes.
func (p *pod) troubleOnNode(ctx context.Context) error {
	var events corev1.EventList
	options := metav1.ListOptions{FieldSelector: "involvedObject.name=" + p.name}
	_ = p.cluster.list(ctx, "events", options, &events) // Then the start merely times out.
	return troubleIn(events.Items)
}

// troubleIn forgives what the node has got over. It tries again by itself, and turns to the image only once all is set up.
func troubleIn(events []corev1.Event) (trouble error) {
	for _, event := range events {
		switch event.Reason {
		case "Pulling", "Pulled":
			return nil
		case "FailedCreatePodSandBox", "FailedMount":
			trouble = sdk.RefuseForNow(sdk.CodeStartFailed,
				"the node can't set up the pod %s (%s): %s", event.InvolvedObject.Name, event.Reason, event.Message)
		}
	}
	return trouble
}
