package server

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// rejection is why the guard turned a request away.
type rejection int

const (
	rejectedHost rejection = iota
	rejectedOrigin
	rejectedToken
	rejectedLoad
)

var rejections = [...]string{"host", "origin", "token", "load"}

// metrics counts what the host tells of its execs.
type metrics struct {
	rejected     [len(rejections)]atomic.Int64
	reloadFailed atomic.Bool

	mu       sync.Mutex
	execs    map[source]*tally
	refusals map[source]int64
}

// source is a token, and a backend or a refusal's code.
type source struct{ token, of string }

func (s source) compare(other source) int {
	return cmp.Or(cmp.Compare(s.token, other.token), cmp.Compare(s.of, other.of))
}

type tally struct {
	endings                 map[ending]int64
	duration, wait          histogram
	teardowns, egressDenied int64
}

type ending struct {
	status host.Status
	limit  sdk.Limit
}

func allEndings() []ending {
	endings := []ending{{status: host.Completed}, {status: host.Failed}, {status: host.Cancelled}, {status: host.Lost}}
	for _, limit := range sdk.AllLimits() {
		endings = append(endings, ending{host.Killed, limit})
	}
	return endings
}

func newMetrics(h *host.Host) *metrics {
	m := &metrics{execs: map[source]*tally{}, refusals: map[source]int64{}}
	h.Observe(m.observe)
	return m
}

func (m *metrics) tallyOf(s source) *tally {
	if m.execs[s] == nil {
		m.execs[s] = &tally{endings: map[ending]int64{}}
	}
	return m.execs[s]
}

func (m *metrics) observe(o host.Observation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if o.Refusal != nil {
		m.refusals[source{o.Token, string(o.Refusal.Code)}]++
		return
	}
	t := m.tallyOf(source{o.Token, o.Result.Backend})
	t.endings[ending{o.Result.Status, o.Result.Limit}]++
	t.duration.observe(o.Result.Usage.Wall)
	t.wait.observe(o.Wait)
	if o.Result.Network != nil {
		t.egressDenied += o.Result.Network.Refusals
	}
	if o.Result.TeardownError != "" {
		t.teardowns++
	}
}

// serveMetrics shows a token its own execs, and only one that says so everything else.
func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	token, stats := scopeOf(r.Context()).Token(), s.host.Stats()
	var out exposition
	s.metrics.writeExecs(&out, stats, func(name string) bool { return token.Metrics || name == token.Name })
	if token.Metrics {
		writeWorkers(&out, stats.Backends)
		s.writeHost(&out, stats)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = (*bytes.Buffer)(&out).WriteTo(w) // The caller has gone.
}

func visible[V any](series map[source]V, shown func(token string) bool) []source {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(series), source.compare), func(s source) bool { return !shown(s.token) })
}

func (m *metrics) writeExecs(out *exposition, stats host.Stats, shown func(token string) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A counter that first appears as 1 has no increase, so those that alerts watch are there from the start.
	for token, backends := range stats.Tokens {
		for _, backend := range backends {
			m.tallyOf(source{token, backend})
		}
		for _, code := range []sdk.Code{sdk.CodeQueueFull, sdk.CodeStartFailed, sdk.CodeStartTimeout, sdk.CodeUnavailable} {
			m.refusals[source{token, string(code)}] += 0
		}
	}
	sources := visible(m.execs, shown)
	each := func(f family, write func(f family, t *tally, labels ...string)) {
		for _, s := range sources {
			write(f, m.execs[s], "token", s.token, "backend", s.of)
		}
	}
	each(out.family("execs_total", counter, "Execs that have ended, by status and by the limit that killed them."),
		func(f family, t *tally, labels ...string) {
			for _, e := range allEndings() {
				f.sample(t.endings[e], append(labels, "status", string(e.status), "limit", string(e.limit))...)
			}
		})
	each(out.family("exec_duration_seconds", "histogram", "How long guests ran."),
		func(f family, t *tally, labels ...string) { f.histogram(&t.duration, labels...) })
	each(out.family("queue_wait_seconds", "histogram", "How long execs waited for their turn, a worker and memory."),
		func(f family, t *tally, labels ...string) { f.histogram(&t.wait, labels...) })
	each(out.family("teardown_failures_total", counter, "Execs after which cleaning up or rolling back failed."),
		func(f family, t *tally, labels ...string) { f.sample(t.teardowns, labels...) })
	each(out.family("egress_refused_total", counter, "Requests of guests that the gateway refused."),
		func(f family, t *tally, labels ...string) { f.sample(t.egressDenied, labels...) })
	refusals := out.family("refusals_total", counter, "Execs that were refused, by code.")
	for _, s := range visible(m.refusals, shown) {
		refusals.sample(m.refusals[s], "token", s.token, "code", s.of)
	}
}

func writeWorkers(out *exposition, backends []host.BackendStats) {
	workers := out.family("workers", gauge, "Running workers, by state.")
	for _, b := range backends {
		workers.sample(b.Busy, "backend", b.ID, "state", "busy")
		workers.sample(b.Idle, "backend", b.ID, "state", "idle")
	}
	restarts := out.family("worker_restarts_total", counter,
		"Workers that had to go: killed after an exec, or crashed with no guest to blame.")
	for _, b := range backends {
		restarts.sample(b.Killed, "backend", b.ID, "cause", "killed")
		restarts.sample(b.Crashed, "backend", b.ID, "cause", "crashed")
	}
	each := func(f family, value func(host.BackendStats) int64) {
		for _, b := range backends {
			f.sample(value(b), "backend", b.ID)
		}
	}
	each(out.family("workers_max", gauge, "The pool's max."), func(b host.BackendStats) int64 { return b.Max })
	each(out.family("worker_starts_total", counter, "Workers started."), func(b host.BackendStats) int64 { return b.Started })
	each(out.family("queue_length", gauge, "Execs waiting for a worker."), func(b host.BackendStats) int64 { return b.Waiting })
}

func (s *Server) writeHost(out *exposition, stats host.Stats) {
	out.single("memory_reserved_bytes", "The sum of the memory limits of the tokens' running execs.", stats.MemoryReserved)
	out.single("memory_max_bytes", "The ceiling on that sum, or 0 for none.", stats.MaxMemory)
	out.single("data_free_bytes", "Free space on the data directory's disk.", stats.FreeSpace)
	out.single("data_min_free_bytes", "The free space below which guests can't write.", stats.MinFree)
	out.single("goroutines", "The server's goroutines.", int64(runtime.NumGoroutine()))
	rejected := out.family("requests_rejected_total", counter,
		"Requests turned away for their Host, their Origin, their token or its load.")
	for why, name := range rejections {
		rejected.sample(s.metrics.rejected[why].Load(), "reason", name)
	}
	var failed int64
	if s.metrics.reloadFailed.Load() {
		failed = 1
	}
	out.single("config_reload_failed", "1 if the last reload was refused, so that an older config is in force.", failed)
	if s.secure {
		out.single("tls_expiry_timestamp_seconds", "When the certificate expires.", s.certificate.Load().Leaf.NotAfter.Unix())
	}
}
