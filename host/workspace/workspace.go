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
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// local is the store of this process's own host.
type local struct {
	gate     storage.Gate
	ref      catalog.Ref
	token    string
	backend  string
	progress func(files int, size int64)
}

func (w *local) WithProgress(report func(files int, size int64)) *Workspace {
	reporting := *w
	reporting.progress = report
	return &Workspace{&reporting}
}

func (w *local) SeenBy(backend string) *Workspace {
	seen := *w
	if seen.backend = backend; backend == "" {
		return refused(sdk.Refuse(sdk.CodeUnknownBackend, "no backend is named to see the workspace through"))
	}
	return &Workspace{&seen}
}

// counter returns the function that one call tells of each file.
func (w *local) counter() func(size int64) {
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
func (w *local) hold(ctx context.Context, how storage.How, do func(context.Context, *storage.Held) error) error {
	if w.backend != "" {
		return ErrNotSeenBy(w.backend)
	}
	use := storage.Use{Writes: how.Create || how.Alone || how.Writes}
	return w.lock(ctx, use, how, func(ctx context.Context, _ storage.Inside, held *storage.Held) error { return do(ctx, held) })
}

// holdFiles is hold for a call on single paths. It leaves the files for do to close.
func (w *local) holdFiles(ctx context.Context, writes bool, do func(context.Context, *storage.Held, *confined.FS) error) error {
	how := storage.How{Create: writes || w.backend != ""}
	return w.lock(ctx, storage.Use{Writes: writes}, how, func(ctx context.Context, in storage.Inside, held *storage.Held) error {
		files, err := held.SeenBy(in.Backend)
		if err != nil {
			return err
		}
		return do(ctx, held, files)
	})
}

func (w *local) lock(ctx context.Context, use storage.Use, how storage.How, do func(context.Context, storage.Inside, *storage.Held) error) error {
	use.Name, use.Backend, use.Makes, use.Outside, how.Token = w.ref.Name, w.backend, how.Create, w.ref.Dir != "", w.token
	return w.gate(ctx, use, func(ctx context.Context, in storage.Inside) error {
		held, err := in.Hold(ctx, w.ref, how)
		if err != nil {
			return storage.Explain(err)
		}
		defer held.Release()
		return explain(do(ctx, in, held))
	})
}

func explain(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok && !storage.IsFull(err) {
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

func (w *local) Create(ctx context.Context, options Options) error {
	if w.backend != "" {
		return ErrNotSeenBy(w.backend)
	}
	if w.ref.Dir != "" {
		return sdk.Refuse(sdk.CodeInvalidWorkspace, "an adopted directory takes no options; create a named workspace")
	}
	return storage.Explain(w.create(ctx, w.ref.Name, options, nil))
}

func (w *local) create(ctx context.Context, name string, o Options, fill func(*storage.Held) error) error {
	if o.TTL < 0 || o.Quota < 0 {
		return sdk.Refuse(sdk.CodeInvalidRequest, "a ttl or a quota can't be negative")
	}
	return w.gate(ctx, storage.Use{Name: name, Writes: true, Makes: true, Quota: o.Quota}, func(ctx context.Context, s storage.Inside) error {
		return s.Create(ctx, name, catalog.Options{TTL: o.TTL, Quota: o.Quota, Capacity: o.Capacity}, o.Wait, fill)
	})
}

func (w *local) Delete(ctx context.Context) error {
	doomed := *w
	doomed.ref.MayBeGone = true
	return doomed.hold(ctx, storage.How{Alone: true, AsItIs: true}, func(_ context.Context, held *storage.Held) error {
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
func List(ctx context.Context, gate storage.Gate) ([]Info, error) {
	infos := []Info{}
	err := gate(ctx, storage.Use{}, func(_ context.Context, s storage.Inside) error {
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
