package docker

import (
	"path"
	"path/filepath"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// trail is when a mount's source, and each folder above it that guests can reach, last changed.
//
// The daemon follows links, so a guest could swap one in while a container starts, and swap back. No guest can set these
// times, and moving anything changes both its own and its folder's.
type trail []time.Time

func trace(m confined.Mount) (t trail) {
	for source, target := m.Source, m.Path; ; source, target = filepath.Dir(source), path.Dir(target) {
		// A part of a workspace has the same name inside as outside, up to the workspace itself.
		if t = append(t, changeTime(source)); target == "/" || len(t) > 1 && filepath.Base(source) != path.Base(target) {
			return t
		}
	}
}

func (t trail) moved(now trail) bool {
	for i := 1; i < len(t); i++ {
		if !t[i-1].Equal(now[i-1]) && !t[i].Equal(now[i]) {
			return true
		}
	}
	return false
}
