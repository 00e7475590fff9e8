// Package transfer moves trees of files between folders and archives, one entry at a time. What it reads is hostile: no
// entry and no link may lead outside the tree.
package transfer

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Entry is a file, a folder or a link.
type Entry struct {
	// Name is clean, relative and slash-separated.
	Name    string
	Mode    fs.FileMode
	ModTime time.Time
	// Target is a symbolic link's text or, for a regular file, the Name of an earlier entry that it is a hard link to.
	Target string

	Size    int64
	Content io.Reader
	// Closer is set if Content stays readable after the next entry has come. Whoever takes the entry closes it.
	Closer io.Closer
}

func (e *Entry) isSymlink() bool { return e.Mode&fs.ModeSymlink != 0 }

func (e *Entry) close() {
	if e.Closer != nil {
		_ = e.Closer.Close() // It was only read.
	}
}

// Source gives its entries, until take fails.
type Source func(ctx context.Context, take func(*Entry) error) error

// Watched returns the source with each file counted as it goes by.
func (s Source) Watched(progress func(size int64)) Source {
	return func(ctx context.Context, take func(*Entry) error) error {
		return s(ctx, func(e *Entry) error {
			if e.Content != nil {
				e.Content = tree.Interruptible(ctx, e.Content)
				progress(e.Size)
			}
			if err := take(e); err != nil {
				return err
			}
			return ctx.Err()
		})
	}
}

// Contained returns the source with every link checked to stay inside the tree. One that starts at the workspace's guest
// path is made relative, so that it means the same anywhere.
func (s Source) Contained() Source {
	return func(ctx context.Context, take func(*Entry) error) error {
		return s(ctx, func(e *Entry) error {
			if !e.isSymlink() {
				return take(e)
			}
			depth, target := strings.Count(e.Name, "/"), e.Target
			if inside, ok := strings.CutPrefix(target+"/", sdk.WorkspaceDir+"/"); ok {
				target = cmp.Or(strings.TrimSuffix(strings.Repeat("../", depth)+inside, "/"), ".")
			}
			if !staysInside(target, depth) {
				return sdk.Refuse(sdk.CodeInvalidRequest,
					"the link %q may lead outside, to %q; leave it out with --exclude, or make it relative", e.Name, e.Target)
			}
			e.Target = target
			return take(e)
		})
	}
}

// staysInside allows ".." only at the start, where it climbs real folders. After a name, which may be a link, it could
// end up anywhere.
func staysInside(target string, depth int) bool {
	if target == "" || path.IsAbs(target) || strings.ContainsRune(target, 0) {
		return false
	}
	for element := range strings.SplitSeq(target, "/") {
		switch element {
		case "", ".":
		case "..":
			if depth--; depth < 0 {
				return false
			}
		default:
			depth = 0
		}
	}
	return true
}
