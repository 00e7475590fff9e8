package storage

import (
	"context"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
)

// Gate runs a call on a workspace inside a host, which may refuse it.
type Gate func(ctx context.Context, use Use, do func(context.Context, Inside) error) error

// Use is what such a call is about to do.
type Use struct {
	Name string
	// Backend is the one through whose mounts it goes, if any.
	Backend string
	// Makes says that the call makes the workspace if there is none, and Outside that it may write outside the data directory.
	Writes, Makes, Outside bool
	// Quota is the one that it asks for.
	Quota int64
}

// Inside is what a call that has been let in gets.
type Inside struct {
	*Storage
	// Backend is the block of Use.Backend.
	Backend *config.Backend
}
