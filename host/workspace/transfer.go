package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/transfer"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Format is a kind of archive.
type Format = transfer.Format

// The formats.
const (
	Tar   = transfer.Tar
	TarGz = transfer.TarGz
	Zip   = transfer.Zip
)

// Import adds a folder or an archive of the host's to the workspace, all of it or none, and replaces the files of the same
// names. It keeps permissions, times, links and empty folders, and refuses an entry or link that leads outside. It takes
// the workspace alone.
//
// Here and elsewhere, exclude holds globs as .gitignore has them.
func (w *Workspace) Import(ctx context.Context, path string, exclude ...string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return w.ImportFrom(ctx, file, exclude...)
	}
	folder := func(s *storage.Storage, use func(transfer.Source) error) error {
		view, err := s.ForeignView(path, false, exclude)
		if err != nil {
			return err
		}
		defer view.Files.Close()
		return use(transfer.FromFolder(view))
	}
	if here, ok := w.Store.(*local); ok {
		return here.hold(ctx, storage.How{Create: true, Alone: true}, func(ctx context.Context, held *storage.Held) error {
			return folder(held.Storage(), func(source transfer.Source) error { return here.receive(ctx, held, source) })
		})
	}
	return explain(folder(storage.Detached(), func(source transfer.Source) error {
		return piped(asTar(ctx, source), func(archive io.Reader) error { return w.ImportFrom(ctx, archive) })
	}))
}

func asTar(ctx context.Context, source transfer.Source) func(io.Writer) error {
	return func(to io.Writer) error { return transfer.ToArchive(ctx, source, Tar, to) }
}

// piped has read read what write writes. An error of write's goes first, since it is the cause of read's.
func piped(write func(io.Writer) error, read func(io.Reader) error) error {
	from, to := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(to)
		written <- err
		to.CloseWithError(err)
	}()
	err := read(from)
	if err == nil {
		_, err = io.Copy(io.Discard, from)
	}
	select {
	case writeErr := <-written:
		return cmp.Or(writeErr, err)
	default:
		from.CloseWithError(err)
		<-written
		return err
	}
}

func (w *local) ImportFrom(ctx context.Context, archive io.Reader, exclude ...string) error {
	return w.unpack(ctx, archive, exclude, w.receive)
}

// unpack takes the workspace alone, and hands use an archive's entries.
func (w *local) unpack(ctx context.Context, archive io.Reader, exclude []string, use func(context.Context, *storage.Held, transfer.Source) error) error {
	if err := tree.Exclude(exclude).Check(); err != nil {
		return err
	}
	return w.hold(ctx, storage.How{Create: true, Alone: true}, func(ctx context.Context, held *storage.Held) error {
		scratch, err := held.NewScratch()
		if err != nil {
			return err
		}
		defer scratch.Remove()
		return use(ctx, held, transfer.FromArchive(archive, exclude, func(stream io.Reader) (*io.SectionReader, error) {
			return seekable(held, scratch, archive, stream)
		}))
	})
}

// seekable returns the archive itself if it is a file, and otherwise a copy of its stream.
func seekable(held *storage.Held, scratch *storage.Scratch, archive, stream io.Reader) (*io.SectionReader, error) {
	if file, ok := archive.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, 0, info.Size()), nil
		}
	}
	err := held.Metered(scratch.Files, func(files *confined.FS) error { return tree.CreateFile(files, "zip", 0o600, stream) })
	if err != nil {
		return nil, err
	}
	file, err := scratch.Files.Open("zip")
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	return io.NewSectionReader(file, 0, size), err
}

func (w *local) receive(ctx context.Context, held *storage.Held, source transfer.Source) error {
	return held.Receive(ctx, storage.Delivery{Replace: true, Fill: func(files *confined.FS) error {
		return transfer.ToFolder(ctx, source.Contained().Watched(w.counter()), files)
	}})
}

// ExportOptions narrow an export.
type ExportOptions struct {
	Exclude []string
	// Overwrite lets it replace files that are there.
	Overwrite bool
}

// Export writes the workspace to a path of the host's: an archive if that ends in .tar, .tar.gz, .tgz or .zip, and
// otherwise a folder. It writes nothing if anything is in the way, or if a link leads outside.
func (w *Workspace) Export(ctx context.Context, path string, options ExportOptions) error {
	dir, format := path, transfer.FormatOf(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		format = ""
	}
	if format != "" {
		dir = filepath.Dir(path)
	}
	err := w.entries(ctx, options.Exclude, func(ctx context.Context, s *storage.Storage, source transfer.Source) error {
		return deliver(s, dir, options.Overwrite, func(files *confined.FS) error {
			if format == "" {
				return transfer.ToFolder(ctx, source, files)
			}
			archive, err := files.OpenFile(filepath.Base(path), os.O_WRONLY|os.O_CREATE, 0o644)
			if err != nil {
				return err
			}
			return errors.Join(transfer.ToArchive(ctx, source, format, archive), archive.Close())
		})
	})
	if refusal, ok := errors.AsType[*sdk.Refusal](err); ok && refusal.Code == sdk.CodeExists && !options.Overwrite {
		refusal.Message += "; export elsewhere, or with --overwrite"
	}
	return err
}

// entries hands use the workspace's entries, and the storage that guards this machine's files.
func (w *Workspace) entries(ctx context.Context, exclude []string, use func(context.Context, *storage.Storage, transfer.Source) error) error {
	if here, ok := w.Store.(*local); ok {
		return here.gate(ctx, storage.Use{Name: here.ref.Name, Outside: true}, func(ctx context.Context, in storage.Inside) error {
			return here.send(ctx, exclude, func(ctx context.Context, source transfer.Source) error { return use(ctx, in.Storage, source) })
		})
	}
	// What a server sends is checked like any other archive.
	return explain(piped(func(to io.Writer) error { return w.ExportTo(ctx, to, Tar, exclude...) }, func(archive io.Reader) error {
		return use(ctx, storage.Detached(), transfer.FromArchive(archive, nil, func(io.Reader) (*io.SectionReader, error) {
			return nil, errors.New("the server sent a zip in place of a tar")
		}).Contained())
	}))
}

func (w *local) ExportTo(ctx context.Context, to io.Writer, format Format, exclude ...string) error {
	return w.send(ctx, exclude, func(ctx context.Context, source transfer.Source) error {
		return transfer.ToArchive(ctx, source, format, to)
	})
}

func (w *local) send(ctx context.Context, exclude []string, write func(context.Context, transfer.Source) error) error {
	return w.hold(ctx, storage.How{}, func(ctx context.Context, held *storage.Held) error {
		view, err := held.Readable(exclude)
		if err != nil {
			return err
		}
		defer view.Files.Close()
		return write(ctx, transfer.FromFolder(view).Contained().Watched(w.counter()))
	})
}

// deliver fills a scratch folder inside dir, and moves its entries out if none of them is in the way.
func deliver(s *storage.Storage, dir string, overwrite bool, fill func(*confined.FS) error) (err error) {
	if _, statErr := os.Stat(dir); errors.Is(statErr, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				_ = os.Remove(dir)
			}
		}()
	}
	if dir, err = datadir.Resolve(dir); err != nil {
		return err
	}
	view, err := s.ForeignView(dir, true, nil)
	if err != nil {
		return err
	}
	defer view.Files.Close()
	scratch, err := s.NewScratch(dir, "")
	if err != nil {
		return err
	}
	defer scratch.Remove()
	merge := &transfer.Merge{From: scratch.Files, Into: view, Replace: overwrite}
	for _, step := range []func() error{func() error { return fill(scratch.Files) }, merge.Check, merge.Apply} {
		if err := step(); err != nil {
			return err
		}
	}
	return datadir.SyncDisk(dir)
}
