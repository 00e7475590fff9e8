package transfer

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// maxDepth bounds the work for one entry, which grows with the square of its depth.
const maxDepth = 256

// FromArchive reads a tar, tar.gz or zip, whichever its first bytes say. A zip is read from its end, so seekable is asked
// for the same bytes as a file.
func FromArchive(archive io.Reader, exclude tree.Exclude, seekable func(io.Reader) (*io.SectionReader, error)) Source {
	return func(ctx context.Context, take func(*Entry) error) error {
		clean := func(e *Entry) (err error) {
			if e.Name, err = localName(e.Name); err != nil || e.Name == "." || exclude.Covers(e.Name, e.Mode.IsDir()) {
				return err
			}
			switch {
			case e.Mode.IsRegular() && e.Target != "":
				e.Target, err = localName(e.Target)
			case e.Mode.IsRegular():
				e.Content = blaming{e.Content}
			case !e.Mode.IsDir() && !e.isSymlink():
				err = sdk.Refuse(sdk.CodeInvalidRequest, "%q is a device or a FIFO; leave it out with --exclude", e.Name)
			}
			if err != nil {
				return err
			}
			return take(e)
		}
		stream := bufio.NewReaderSize(tree.Interruptible(ctx, archive), 64<<10)
		switch magic, _ := stream.Peek(4); {
		case len(magic) == 0:
			return damaged(cmp.Or(ctx.Err(), errors.New("it is empty")))
		case string(magic) == "PK\x03\x04" || string(magic) == "PK\x05\x06":
			file, err := seekable(stream)
			if err != nil {
				return err
			}
			return readZip(file, clean)
		case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
			return readCompressedTar(stream, clean)
		default:
			return readTar(stream, clean)
		}
	}
}

func localName(name string) (string, error) {
	if path.IsAbs(name) || strings.ContainsRune(name, 0) || slices.Contains(strings.Split(name, "/"), "..") {
		return "", sdk.Refuse(sdk.CodeInvalidRequest, "the entry %.200q leads outside the archive, so none of it was taken", name)
	}
	if name = path.Clean(name); strings.Count(name, "/") >= maxDepth {
		return "", sdk.Refuse(sdk.CodeInvalidRequest, "the entry %.200q is more than %d folders deep", name, maxDepth)
	}
	return name, nil
}

func damaged(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return sdk.Refuse(sdk.CodeInvalidRequest, "this is not a whole tar, tar.gz or zip archive: %s", err)
}

// blaming tells a failure to read the archive from a failure to write its files.
type blaming struct{ io.Reader }

func (b blaming) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = damaged(err)
	}
	return n, err
}

func readCompressedTar(stream *bufio.Reader, take func(*Entry) error) error {
	plain, err := gzip.NewReader(stream)
	if err != nil {
		return damaged(err)
	}
	if err := readTar(plain, take); err != nil {
		return err
	}
	// The checksum comes after tar's own end and its padding. Some tools pad the compressed stream too.
	const mostPadding = 16 << 20
	if _, err := io.CopyN(io.Discard, plain, mostPadding); err != nil && err != io.EOF && err != gzip.ErrHeader {
		return damaged(err)
	}
	return nil
}

func readTar(stream io.Reader, take func(*Entry) error) error {
	watched := &endWatcher{Reader: stream}
	archive := tar.NewReader(watched)
	for {
		header, err := archive.Next()
		switch {
		case err == io.EOF && watched.ended:
			return damaged(errors.New("it stops short of its end marker"))
		case err == io.EOF:
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return damaged(err)
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		e := &Entry{Name: header.Name, Mode: header.FileInfo().Mode() & tree.ModeBits, ModTime: header.ModTime}
		if header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeSymlink {
			e.Target = cmp.Or(header.Linkname, "/")
		} else if e.Mode.IsRegular() {
			e.Size, e.Content = header.Size, archive
		}
		if err := take(e); err != nil {
			return err
		}
	}
}

// endWatcher notes a read that found nothing. Package tar takes a stream that is cut between two entries for a whole one.
type endWatcher struct {
	io.Reader
	ended bool
}

func (w *endWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.ended = n == 0 && err == io.EOF
	return n, err
}

func readZip(file *io.SectionReader, take func(*Entry) error) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged(err)
	}
	for _, member := range archive.File {
		if err := readZipMember(member, take); err != nil {
			return err
		}
	}
	return nil
}

func readZipMember(member *zip.File, take func(*Entry) error) error {
	const madeOnUnix, madeOnMacOS, encrypted = 3, 19, 1
	if member.Flags&encrypted != 0 {
		return sdk.Refuse(sdk.CodeInvalidRequest, "%q is encrypted; make the archive with no password", member.Name)
	}
	e := &Entry{Name: member.Name, Mode: member.Mode() & tree.ModeBits, ModTime: member.Modified}
	if maker := member.CreatorVersion >> 8; maker != madeOnUnix && maker != madeOnMacOS || e.Mode.Perm() == 0 {
		// Windows tools keep no permissions, and some write its separator and code page.
		if member.NonUTF8 && !utf8.ValidString(e.Name) {
			e.Name, _ = charmap.CodePage437.NewDecoder().String(e.Name)
		}
		if e.Name, e.Mode = strings.ReplaceAll(e.Name, `\`, "/"), e.Mode.Type()|0o644; e.Mode.IsDir() || strings.HasSuffix(e.Name, "/") {
			e.Mode = fs.ModeDir | 0o755
		}
	}
	if e.Mode.IsDir() {
		return take(e)
	}
	content, err := member.Open()
	if err != nil {
		return damaged(err)
	}
	defer content.Close()
	if e.isSymlink() {
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		if err != nil {
			return damaged(err)
		}
		e.Target = string(target)
	} else {
		e.Size, e.Content = int64(member.UncompressedSize64), content
	}
	return take(e)
}
