package sandbox

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

const (
	// Rounds come further apart, up to slowestRounds, where one costs more than a twentieth of the time between them.
	fastestRounds, slowestRounds = 25 * time.Millisecond, 500 * time.Millisecond
	// stepTimeout keeps a sandbox that is stalled from holding up execs in the others.
	stepTimeout = 5 * time.Second
)

// bridge gives the sandboxes of one workspace one loopback, as far as TCP goes. In each round it asks where their guests
// listen, and has the other agents listen on the same ports.
type bridge struct {
	life context.Context
	busy func() []*instance

	// servers says in which sandbox each port's real server is.
	servers atomic.Pointer[map[int]*instance]
	begun   atomic.Int64

	mu sync.Mutex // Held for a round.
	// next is the round that finds what running guests do. It is set only while several sandboxes are busy.
	next *time.Timer
}

// portState is a sandbox's part in the bridge. Only a round changes it.
type portState struct {
	listening, mirrored []int
	// mirroring says that the agent may be listening on a port for another sandbox.
	mirroring atomic.Bool
}

// enter makes the servers that are listening now reachable from an exec that is about to start.
func (b *bridge) enter(in *instance) {
	if in.ports.mirroring.Load() || len(b.busy()) > 1 {
		b.update()
	}
}

// leave frees the ports of an exec that has ended.
func (b *bridge) leave(in *instance) {
	if servers := b.servers.Load(); servers != nil && slices.Contains(slices.Collect(maps.Values(*servers)), in) {
		b.update()
	}
}

// update returns after a round that began after the call. Those who wait together share one.
func (b *bridge) update() {
	before := b.begun.Load()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.begun.CompareAndSwap(before, before+1) {
		return
	}
	if b.next != nil {
		b.next.Stop()
	}
	start, busy := time.Now(), b.busy()
	b.round(busy)
	if len(busy) > 1 && b.life.Err() == nil {
		b.next = time.AfterFunc(min(max(20*time.Since(start), fastestRounds), slowestRounds), b.update)
	}
}

// round leaves an agent that fails as it was. Its exec reports that.
func (b *bridge) round(busy []*instance) {
	servers := map[int]*instance{}
	if len(busy) > 1 {
		b.each(busy, func(ctx context.Context, in *instance) {
			if found, err := in.client.ports(ctx, wire.KindSurvey, nil); err == nil {
				in.ports.listening = found
			}
		})
		for _, in := range slices.Backward(busy) {
			for _, port := range in.ports.listening {
				servers[port] = in
			}
		}
	}
	b.servers.Store(&servers)
	all := slices.Sorted(maps.Keys(servers))
	b.each(busy, func(ctx context.Context, in *instance) {
		own := func(port int) bool { return slices.Contains(in.ports.listening, port) }
		wanted := slices.DeleteFunc(slices.Clone(all), own)
		if slices.Equal(wanted, in.ports.mirrored) {
			return
		}
		in.ports.mirrored = []int{0} // Unknown, so that the next round tries again.
		in.ports.mirroring.Store(true)
		if mirrored, err := in.client.ports(ctx, wire.KindMirror, wanted); err == nil {
			in.ports.mirrored = mirrored
			in.ports.mirroring.Store(len(mirrored) > 0)
		}
	})
}

func (b *bridge) each(busy []*instance, step func(context.Context, *instance)) {
	ctx, cancel := context.WithTimeout(b.life, stepTimeout)
	defer cancel()
	var steps sync.WaitGroup
	for _, in := range busy {
		steps.Go(func() { step(ctx, in) })
	}
	steps.Wait()
}

// carry takes a connection that was made to a mirror in one sandbox to the server in another.
func (b *bridge) carry(from *instance, port int, conn sdk.Conn) {
	servers := b.servers.Load()
	if servers == nil || (*servers)[port] == nil || (*servers)[port] == from {
		return
	}
	if server, err := (*servers)[port].client.dial(b.life, port); err == nil {
		defer server.Close()
		join(conn, server)
	}
}

// join copies both ways until both have ended, or either fails.
func join(a, b sdk.Conn) {
	forward := func(to, from sdk.Conn) {
		if _, err := mux.Copy(to, from); err != nil || to.CloseWrite() != nil {
			_, _ = a.Close(), b.Close()
		}
	}
	var back sync.WaitGroup
	back.Go(func() { forward(a, b) })
	forward(b, a)
	back.Wait()
}
