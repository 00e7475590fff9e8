package storage

import (
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
)

// watchExpiry sees to it that this host will wake when a workspace with a ttl is due.
func (s *Storage) watchExpiry(w *catalog.Workspace) {
	if w.TTL == 0 {
		return
	}
	s.mu.Lock()
	watched := s.leased[w.ID]
	s.mu.Unlock()
	if !watched {
		s.expire()
	}
}

// expire deletes the workspaces that have lapsed, and sets a timer for the next one. What fails is tried again then.
func (s *Storage) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	workspaces, err := s.Catalog.Leased()
	if err != nil {
		return
	}
	leased := map[string]bool{}
	var next time.Duration
	for _, w := range workspaces {
		left := time.Until(w.Expires())
		if left <= 0 {
			if s.deleteIfLapsed(w) {
				continue
			}
			left = w.TTL
		}
		if leased[w.ID] = true; next == 0 || left < next {
			next = left
		}
	}
	for id := range s.leased {
		if !leased[id] {
			s.removed(id) // Perhaps by another host.
		}
	}
	if s.leased = leased; s.expiry != nil {
		s.expiry.Stop()
	}
	if next > 0 {
		s.expiry = time.AfterFunc(max(next, 10*time.Millisecond), s.expire)
	}
}

func (s *Storage) deleteIfLapsed(w *catalog.Workspace) bool {
	hold, err := s.Catalog.TryLock(w, true)
	if err != nil {
		return false
	}
	defer hold.Unlock()
	return hold.Lapsed() && (&Held{Hold: hold, storage: s}).Delete() == nil
}
