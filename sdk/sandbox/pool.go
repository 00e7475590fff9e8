package sandbox

import (
	"slices"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	// maxSandboxes is how many one workspace may have for its overlapping execs.
	maxSandboxes = 32
	// spareLife is how long a sandbox that overlapping execs needed is kept after the last of them.
	spareLife = time.Minute
)

// lease chooses the exec's sandbox, which may have yet to start.
func (s *Supervisor) lease(req *sdk.Request) (in *instance, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, sdk.RefuseForNow(sdk.CodeUnavailable, "the backend is closing")
	}
	for _, old := range slices.Clone(s.pool) {
		if old.spent() || old.users == 0 && !old.ceiling.fits(req.Limits) {
			s.retire(old)
		}
	}
	if s.options.Lifecycle == PerExec && !s.options.Cells {
		in = s.fresh(req.Limits)
	} else if in, err = s.shared(req.Limits); err != nil {
		return nil, err
	}
	in.users++
	s.execs[req] = in
	return in, nil
}

// fresh takes a sandbox out of the pool, and starts the next ahead.
func (s *Supervisor) fresh(limits sdk.Limits) *instance {
	wanted := 2
	if s.served++; s.served == 1 { // A worker that runs only one exec would never use another.
		wanted = 1
	}
	for len(s.pool) < wanted {
		s.pool = append(s.pool, s.launch(ceilingFor(limits)))
	}
	in := s.pool[0]
	s.pool = slices.Delete(s.pool, 0, 1)
	return in
}

// shared finds room in the pool, or adds to it.
func (s *Supervisor) shared(limits sdk.Limits) (*instance, error) {
	for _, in := range s.pool {
		// Only its agent can tell whether a sandbox separates execs, so until one has said no they all wait for the first.
		roomy := !s.solitary
		if in.ready() {
			roomy = in.separates
		}
		if in.users == 0 || roomy && in.ceiling.fits(limits) {
			return in, nil
		}
	}
	if len(s.pool) >= maxSandboxes && s.options.Lifecycle == PerWorkspace {
		return nil, sdk.RefuseForNow(sdk.CodeUnavailable, "execs that overlap need a sandbox each here, "+
			"and the workspace has the most that it may, %d: try again when one has ended", maxSandboxes)
	}
	in := s.launch(ceilingFor(limits))
	s.pool = append(s.pool, in)
	return in, nil
}

// claim reports whether an exec may run in the sandbox that it has leased, which has now started. If not, the lease ends.
func (s *Supervisor) claim(req *sdk.Request, in *instance) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.solitary = !in.separates
	if in.separates || in.users == 1 {
		return true
	}
	in.users-- // The last to come here has the sandbox.
	delete(s.execs, req)
	return false
}

// release returns a channel that closes when the exec's sandbox has been dealt with, or nil if it lives on.
func (s *Supervisor) release(req *sdk.Request) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.execs[req]
	delete(s.execs, req)
	in.users--
	switch place := slices.Index(s.pool, in); {
	case place < 0:
		return s.retire(in)
	case place > 0 && in.users == 0:
		s.expire(in)
	}
	return nil
}

// expire retires a spare sandbox unless it is used again soon.
func (s *Supervisor) expire(in *instance) {
	if in.expiry != nil {
		in.expiry.Reset(spareLife)
		return
	}
	in.expiry = time.AfterFunc(spareLife, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if in.users == 0 && slices.Index(s.pool, in) > 0 {
			s.retire(in)
		}
	})
}

// retire gives a sandbox no more execs, and stops it unless some still run in it. The last to end calls it again.
func (s *Supervisor) retire(in *instance) <-chan struct{} {
	s.pool = slices.DeleteFunc(s.pool, func(other *instance) bool { return other == in })
	if in.users > 0 {
		return nil
	}
	return s.cleanup.add(in.stop)
}

// busy lists the sandboxes that have started and have an exec, in a steady order.
func (s *Supervisor) busy() (found []*instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range s.execs {
		if in.ready() && in.err == nil && !slices.Contains(found, in) {
			found = append(found, in)
		}
	}
	slices.SortFunc(found, func(a, b *instance) int { return a.number - b.number })
	return found
}
