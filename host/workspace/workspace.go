// Package workspace is the host's own way into a workspace: its files, imports and exports, staging and snapshots. All
// of it works alike for every backend. Get a [Workspace] from a host.
//
// Paths are relative to the workspace and slash-separated. The host obeys the same rules as a guest: links resolve as
// they would for one, nothing leads outside, an adopted repository's .git is read-only, and no set-id bit is set.
//
// An error about a path is a [*fs.PathError]. Any other is a [*sdk.Refusal], and then nothing was changed.
package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Workspace is a name or a directory, and holds nothing open. It is safe for concurrent use.
type Workspace struct {
	gate     gate
	ref      catalog.Ref
	progress func(files int, size int64)
}

// gate runs a call inside a host. Outside says that the call may write outside the data directory.
type gate = func(ctx context.Context, outside bool, do func(context.Context, *storage.Storage) error) error

// New is for package host.
func New(gate gate, ref catalog.Ref) *Workspace { return &Workspace{gate: gate, ref: ref} }

// WithProgress returns the same workspace, whose long calls report how many files and bytes they have reached so far.
func (w *Workspace) WithProgress(report func(files int, size int64)) *Workspace {
	return &Workspace{gate: w.gate, ref: w.ref, progress: report}
}

// counter returns the function that one call tells of each file.
func (w *Workspace) counter() func(size int64) {
	if w.progress == nil {
		return func(int64) {}
	}
	var mu sync.Mutex
	var files int
	var total int64
	return func(size int64) {
		mu.Lock()
		defer mu.Unlock()
		files, total = files+1, total+size
		w.progress(files, total)
	}
}

// hold runs do while the workspace is locked.
func (w *Workspace) hold(ctx context.Context, how storage.How, do func(context.Context, *storage.Held) error) error {
	return w.gate(ctx, w.ref.Dir != "", func(ctx context.Context, s *storage.Storage) error {
		held, err := s.Hold(ctx, w.ref, how)
		if err != nil {
			return storage.Explain(err)
		}
		defer held.Release()
		return explain(do(ctx, held))
	})
}

func explain(err error) error {
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) && !storage.IsFull(err) {
		return err
	}
	return storage.Explain(err)
}

// Options are fixed when a workspace is made.
type Options struct {
	// TTL deletes the workspace once it has gone unused for so long. Zero is never.
	TTL time.Duration
	// Quota is the most that it may store: files, /tmp, HOME and snapshots. Zero is the config's.
	Quota int64
	// Capacity names a pool of which it holds a slot for as long as it exists. If none is free that is refused as
	// busy, unless Wait is set.
	Capacity string
	Wait     bool
}

// Create makes a named workspace with options. One that exists is refused.
func (w *Workspace) Create(ctx context.Context, options Options) error {
	return w.gate(ctx, false, func(ctx context.Context, s *storage.Storage) error {
		if w.ref.Dir != "" {
			return sdk.Refuse(sdk.CodeInvalidWorkspace, "an adopted directory takes no options; create a named workspace")
		}
		return storage.Explain(create(ctx, s, w.ref.Name, options, nil))
	})
}

func create(ctx context.Context, s *storage.Storage, name string, o Options, fill func(*storage.Held) error) error {
	if o.TTL < 0 || o.Quota < 0 {
		return sdk.Refuse(sdk.CodeInvalidRequest, "a ttl or a quota can't be negative")
	}
	return s.Create(ctx, name, catalog.Options{TTL: o.TTL, Quota: o.Quota, Capacity: o.Capacity}, o.Wait, fill)
}

// Delete removes the workspace with its snapshots, and ends its sandboxes. An adopted directory's own files stay.
func (w *Workspace) Delete(ctx context.Context) error {
	ref := w.ref
	ref.MayBeGone = true
	return New(w.gate, ref).hold(ctx, storage.How{Alone: true, AsItIs: true}, func(_ context.Context, held *storage.Held) error {
		return held.Delete()
	})
}

// Info describes a workspace.
type Info struct {
	// Name is set for a named workspace, and Dir for an adopted directory.
	Name    string    `json:"name,omitempty"`
	Dir     string    `json:"dir,omitempty"`
	Created time.Time `json:"created"`
	// Expires is when its TTL runs out unless it is used.
	TTL      time.Duration `json:"-"`
	Expires  time.Time     `json:"expires,omitzero"`
	Quota    int64         `json:"quota"`
	Capacity string        `json:"capacity,omitempty"`
}

// MarshalJSON gives the TTL in milliseconds.
func (i Info) MarshalJSON() ([]byte, error) {
	type fields Info
	return json.Marshal(struct {
		fields
		TTL int64 `json:"ttl_ms,omitempty"`
	}{fields(i), i.TTL.Milliseconds()})
}

// List is for package host.
func List(ctx context.Context, gate gate) ([]Info, error) {
	infos := []Info{}
	err := gate(ctx, false, func(_ context.Context, s *storage.Storage) error {
		workspaces, err := s.List()
		for _, w := range workspaces {
			info := Info{Name: w.Name, Created: w.Created, TTL: w.TTL, Expires: w.Expires(), Quota: s.QuotaOf(w.Quota), Capacity: w.Capacity}
			if w.Adopted {
				info.Name, info.Dir = "", w.Name
			}
			infos = append(infos, info)
		}
		return storage.Explain(err)
	})
	return infos, err
}
