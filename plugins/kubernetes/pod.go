package kubernetes

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// pod follows one pod for as long as it is in use. Once a pod has been deleted, only a watch can have seen why.
type pod struct {
	cluster *cluster
	name    string
	unwatch context.CancelFunc
	stream  *stream

	mu      sync.Mutex
	seen    sighting
	changed chan struct{}
}

// sighting is the last that is known of a pod.
type sighting struct {
	*corev1.Pod
	deleted bool
	// unreachable is why the cluster could not be asked, if it could not the last time.
	unreachable error
}

func follow(c *cluster, created *corev1.Pod) *pod {
	p := &pod{cluster: c, name: created.Name, seen: sighting{Pod: created}, changed: make(chan struct{})}
	var ctx context.Context
	ctx, p.unwatch = context.WithCancel(context.Background())
	go func() {
		const firstRetry, lastRetry = 100 * time.Millisecond, 10 * time.Second
		for retry := firstRetry; !p.last().deleted; retry = min(2*retry, lastRetry) {
			start := time.Now()
			if err := p.watch(ctx); err != nil {
				p.update(func(s *sighting) { s.unreachable = err })
			}
			if time.Since(start) > lastRetry {
				retry = firstRetry
			}
			select {
			case <-time.After(retry):
			case <-ctx.Done():
				return
			}
		}
	}()
	return p
}

// watch returns nil when the server ends the watch, as it does from time to time.
func (p *pod) watch(ctx context.Context) error {
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + p.name}
	var list corev1.PodList
	if err := p.cluster.list(ctx, "pods", options, &list); err != nil {
		return err
	}
	if len(list.Items) == 0 {
		p.update(func(s *sighting) { s.deleted, s.unreachable = true, nil })
		return nil
	}
	p.update(func(s *sighting) { *s = sighting{Pod: &list.Items[0]} })
	options.Watch, options.ResourceVersion = true, list.ResourceVersion
	events, err := p.cluster.request("GET", "pods", &options).Watch(ctx)
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		state, ok := event.Object.(*corev1.Pod)
		if !ok { // An error, such as that the version is too old. The next list starts afresh.
			break
		}
		p.update(func(s *sighting) { *s = sighting{Pod: state, deleted: event.Type == watch.Deleted} })
	}
	return nil
}

func (p *pod) update(change func(*sighting)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.seen)
	close(p.changed)
	p.changed = make(chan struct{})
}

// look returns the last sighting, and a channel that closes at the next.
func (p *pod) look() (sighting, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen, p.changed
}

func (p *pod) last() sighting {
	seen, _ := p.look()
	return seen
}

// remove may be called again after it has failed.
func (p *pod) remove(ctx context.Context) error {
	p.unwatch()
	if p.stream != nil {
		_ = p.stream.Close()
	}
	return p.cluster.remove(ctx, p.name)
}

func (s sighting) container(name string) corev1.ContainerStatus {
	for _, status := range s.Status.ContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func (s sighting) condition(kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range s.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}
