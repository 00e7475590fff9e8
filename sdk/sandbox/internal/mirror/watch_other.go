//go:build !linux

package mirror

import (
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// watcher notices nothing here, so every transfer starts with a scan.
type watcher struct{}

func newWatcher() *watcher { return &watcher{} }

func (*watcher) add(_, _ string, _ *confined.Info, _ rootSet, _ time.Time) bool { return false }
func (*watcher) take(n *news)                                                   { n.whole = allRoots }
func (*watcher) close()                                                         {}
