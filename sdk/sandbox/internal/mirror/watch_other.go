//go:build !linux

package mirror

import "github.com/bulkhead-run/bulkhead/sdk/confined"

// watcher notices nothing here, so every transfer starts with a scan.
type watcher struct{}

func newWatcher() *watcher { return &watcher{} }

func (*watcher) add(string, *confined.Info, rootSet) bool { return false }
func (*watcher) take() rootSet                            { return allRoots }
func (*watcher) close()                                   {}
