package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// fatePatience is how long the cluster may take to say why a stream broke. A kubelet looks once a second.
const fatePatience = 10 * time.Second

// fate is why a pod can run nothing more.
type fate struct {
	reason      string
	outOfMemory bool
}

// fate returns nothing for a pod that nobody has ended.
func (s sighting) fate() fate {
	because := func(what, reason, message string) fate {
		text := fmt.Sprintf("the pod %s %s (%s): %.600s", s.Name, what, reason, strings.TrimSpace(message))
		return fate{reason: strings.TrimSuffix(text, ": ")}
	}
	if disruption := s.condition(corev1.DisruptionTarget); disruption.Status == corev1.ConditionTrue {
		return because("was evicted", disruption.Reason, disruption.Message)
	}
	switch {
	case s.Status.Reason == "Evicted":
		return because("was evicted", s.Status.Reason, s.Status.Message)
	case s.Status.Phase == corev1.PodFailed && s.Status.Reason != "":
		return because("was ended by its node", s.Status.Reason, s.Status.Message)
	}
	// A runtime also reports OOMKilled for a container that outlived the kill of another of its processes.
	const killed = 137
	ended := s.container(sandboxContainer).State.Terminated
	if ended != nil && ended.Reason == "OOMKilled" && ended.ExitCode == killed && s.DeletionTimestamp == nil {
		return fate{reason: fmt.Sprintf("the pod %s ran out of memory, and its changes to files are lost", s.Name), outOfMemory: true}
	}
	if s.deleted || s.DeletionTimestamp != nil {
		return fate{reason: fmt.Sprintf("the pod %s was deleted", s.Name)}
	}
	for _, name := range []string{relayContainer, sandboxContainer} {
		if ended := s.container(name).State.Terminated; ended != nil && ended.ExitCode != 0 {
			return because("ended", fmt.Sprintf("%s: %s, exit code %d", name, ended.Reason, ended.ExitCode), ended.Message)
		}
	}
	return fate{}
}

// awaitFate explains a stream that has broken.
func (p *pod) awaitFate() fate {
	ctx, cancel := context.WithTimeout(context.Background(), fatePatience)
	defer cancel()
	for {
		seen, changed := p.look()
		if f := seen.fate(); f.reason != "" {
			return f
		}
		// An agent that has only lost its stream exits with 0.
		if seen.unreachable != nil || seen.container(sandboxContainer).State.Terminated != nil || ctx.Err() != nil {
			cause := cmp.Or(seen.unreachable, p.stream.failure())
			return fate{reason: fmt.Sprintf("the connection to the pod %s broke: %v", p.name, cause)}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
