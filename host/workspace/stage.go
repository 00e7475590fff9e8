package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/transfer"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Manifest says exactly what was staged.
type Manifest struct {
	// Digest is the SHA-256 of the rest. The receipt of each later exec in the workspace carries it.
	Digest string         `json:"digest"`
	Files  []ManifestFile `json:"files"`
	// Absent lists the paths that were checked not to exist.
	Absent []string `json:"absent,omitempty"`
}

// ManifestFile is one staged file.
type ManifestFile struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// digest hashes a line for each file and each absent path, in which the path comes last and ends in a NUL.
func (m *Manifest) digest() string {
	hash := sha256.New()
	for _, file := range m.Files {
		fmt.Fprintf(hash, "%s %d %s\x00", file.SHA256, file.Size, file.Path)
	}
	for _, name := range m.Absent {
		fmt.Fprintf(hash, "absent %s\x00", name)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Stage adds files that the workspace must not have yet, all of them or none, and checks that the absent paths don't
// exist. It follows no link on either side, reads back what it wrote, and takes the workspace alone.
func (w *Workspace) Stage(ctx context.Context, files fs.FS, absent ...string) (manifest *Manifest, err error) {
	source, err := inventory(files)
	if err != nil {
		return nil, err
	}
	if here, ok := w.Store.(*local); ok {
		return here.stage(absent, func(stage func(context.Context, *storage.Held, transfer.Source) error) error {
			return here.hold(ctx, storage.How{Create: true, Alone: true}, func(ctx context.Context, held *storage.Held) error {
				return stage(ctx, held, source)
			})
		})
	}
	err = piped(asTar(ctx, source), func(archive io.Reader) (err error) {
		manifest, err = w.StageFrom(ctx, archive, absent...)
		return err
	})
	return manifest, err
}

func (w *local) StageFrom(ctx context.Context, archive io.Reader, absent ...string) (*Manifest, error) {
	return w.stage(absent, func(stage func(context.Context, *storage.Held, transfer.Source) error) error {
		return w.unpack(ctx, archive, nil, stage)
	})
}

// stage stages the entries that supply hands over, while that holds the workspace alone.
func (w *local) stage(absent []string, supply func(func(context.Context, *storage.Held, transfer.Source) error) error) (*Manifest, error) {
	for _, name := range absent {
		if err := checkPath("stage", name); err != nil {
			return nil, err
		}
	}
	manifest := &Manifest{Files: []ManifestFile{}, Absent: absent}
	err := supply(func(ctx context.Context, held *storage.Held, source transfer.Source) error {
		return held.Receive(ctx, storage.Delivery{
			Fill: func(aside *confined.FS) error {
				return transfer.ToFolder(ctx, manifest.recording(source).Watched(w.counter()), aside)
			},
			Approve: func(incoming *confined.FS, existing *tree.View) (string, error) {
				manifest.Digest = manifest.digest()
				if err := manifest.check(ctx, incoming); err != nil {
					return "", err
				}
				return manifest.Digest, (&Manifest{Absent: absent}).check(ctx, existing.Files)
			},
		})
	})
	if err != nil {
		return nil, err
	}
	return manifest, nil
}

// makeStageable refuses what a manifest can't describe.
func makeStageable(entry *transfer.Entry) error {
	// The owner can always read and write, since a file system in memory or in a binary often says otherwise.
	switch entry.Mode |= 0o600; {
	case !utf8.ValidString(entry.Name):
		return sdk.Refuse(sdk.CodeInvalidRequest, "the name %q is not UTF-8, which a manifest can't hold", entry.Name)
	case entry.Mode.IsDir():
		entry.Mode |= 0o700
	case !entry.Mode.IsRegular() || entry.Target != "":
		return sdk.Refuse(sdk.CodeInvalidRequest, "%q is a link or a special file; only files and folders can be staged", entry.Name)
	}
	return nil
}

// inventory lists all that is to be staged before any of it is.
func inventory(files fs.FS) (transfer.Source, error) {
	var entries []transfer.Entry
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		entries = append(entries, transfer.Entry{Name: name, Mode: info.Mode() & tree.ModeBits, ModTime: info.ModTime()})
		if !info.IsDir() {
			entries[len(entries)-1].Size = info.Size()
		}
		return makeStageable(&entries[len(entries)-1])
	})
	give := func(entry transfer.Entry, take func(*transfer.Entry) error) error {
		if !entry.Mode.IsDir() {
			file, err := files.Open(entry.Name)
			if err != nil {
				return err
			}
			defer file.Close()
			entry.Content = file
		}
		return take(&entry)
	}
	return func(_ context.Context, take func(*transfer.Entry) error) (err error) {
		for i := 0; i < len(entries) && err == nil; i++ {
			err = give(entries[i], take)
		}
		return err
	}, err
}

// recording returns the source with each file added to the manifest as it is read.
func (m *Manifest) recording(source transfer.Source) transfer.Source {
	return func(ctx context.Context, take func(*transfer.Entry) error) error {
		return source(ctx, func(entry *transfer.Entry) error {
			if err := makeStageable(entry); err != nil {
				return err
			}
			if entry.Mode.IsDir() {
				return take(entry)
			}
			hash := sha256.New()
			entry.Content = io.TeeReader(entry.Content, hash)
			err := take(entry)
			m.Files = append(m.Files, ManifestFile{Path: entry.Name, Size: entry.Size, SHA256: hex.EncodeToString(hash.Sum(nil))})
			return err
		})
	}
}

func (w *local) Verify(ctx context.Context, manifest *Manifest) error {
	if manifest.digest() != manifest.Digest {
		return sdk.Refuse(sdk.CodeInvalidRequest, "the manifest does not match its own digest, so it has been changed")
	}
	return w.hold(ctx, storage.How{}, func(ctx context.Context, held *storage.Held) error {
		view, err := held.View(nil)
		if err != nil {
			return err
		}
		defer view.Files.Close()
		return manifest.check(ctx, view.Files)
	})
}

func (m *Manifest) check(ctx context.Context, files *confined.FS) error {
	const mostNamed = 10
	var faults []string
	for _, file := range m.Files {
		if fault := file.check(ctx, files); fault != "" {
			faults = append(faults, fmt.Sprintf("%q %s", file.Path, fault))
		}
	}
	for _, name := range m.Absent {
		if _, err := files.Lstat(name); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			faults = append(faults, fmt.Sprintf("%q exists, and must be absent", name))
		}
	}
	if len(faults) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if more := len(faults) - mostNamed; more > 0 {
		faults = append(faults[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	return sdk.Refuse(sdk.CodeMismatch, "%s", strings.Join(faults, "; "))
}

func (f *ManifestFile) check(ctx context.Context, files *confined.FS) (fault string) {
	info, err := files.Lstat(f.Path)
	if err != nil {
		return "is missing"
	}
	if resolved, _ := files.Realpath(f.Path); !info.Mode().IsRegular() || resolved != path.Join(files.Dir(), f.Path) {
		return "is not a plain file"
	}
	if info.Size() != f.Size {
		return "has changed"
	}
	file, err := files.Open(f.Path)
	if err != nil {
		return "can't be read"
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, tree.Interruptible(ctx, file)); err != nil || hex.EncodeToString(hash.Sum(nil)) != f.SHA256 {
		return "has changed"
	}
	return ""
}
