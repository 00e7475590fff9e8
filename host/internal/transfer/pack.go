package transfer

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"
)

// Format is a kind of archive.
type Format string

// The formats.
const (
	Tar   Format = "tar"
	TarGz Format = "tar.gz"
	Zip   Format = "zip"
)

// FormatOf goes by a file's extension, and returns "" for one that is no archive's.
func FormatOf(name string) Format {
	for extension, format := range map[string]Format{".tar": Tar, ".tar.gz": TarGz, ".tgz": TarGz, ".zip": Zip} {
		if strings.HasSuffix(strings.ToLower(name), extension) {
			return format
		}
	}
	return ""
}

// ToArchive writes the entries as an archive. After an error it writes no end, so no tool takes a part for the whole.
func ToArchive(ctx context.Context, source Source, format Format, to io.Writer) error {
	buffered := bufio.NewWriterSize(to, 64<<10)
	var begin func(*Entry) (io.Writer, error)
	var closers []io.Closer
	switch format {
	case Tar:
		archive := tar.NewWriter(buffered)
		begin, closers = tarEntry(archive), []io.Closer{archive}
	case TarGz:
		compressed := gzip.NewWriter(buffered)
		archive := tar.NewWriter(compressed)
		begin, closers = tarEntry(archive), []io.Closer{archive, compressed}
	case Zip:
		archive := zip.NewWriter(buffered)
		begin, closers = zipEntry(archive), []io.Closer{archive}
	default:
		return fmt.Errorf("%q is not a format; use tar, tar.gz or zip", format)
	}
	err := source(ctx, func(e *Entry) error {
		defer e.close()
		body, err := begin(e)
		if err != nil || e.Content == nil {
			return err
		}
		if _, err = io.CopyN(body, e.Content, e.Size); errors.Is(err, io.EOF) {
			return fmt.Errorf("%s shrank while it was read; try again when no exec is writing it", e.Name)
		}
		return err
	})
	for i := 0; i < len(closers) && err == nil; i++ {
		err = closers[i].Close()
	}
	if err != nil {
		return err
	}
	return buffered.Flush()
}

func (e *Entry) archiveName() string {
	if e.Mode.IsDir() {
		return e.Name + "/"
	}
	return e.Name
}

func tarEntry(archive *tar.Writer) func(*Entry) (io.Writer, error) {
	return func(e *Entry) (io.Writer, error) {
		header := &tar.Header{
			Typeflag: tar.TypeReg, Name: e.archiveName(), Linkname: e.Target, Size: e.Size, Mode: int64(e.Mode.Perm()),
			ModTime: e.ModTime.Truncate(time.Second), // Rounding could put it in the future.
		}
		if e.Mode&fs.ModeSticky != 0 {
			header.Mode |= 0o1000
		}
		if e.Mode.IsDir() {
			header.Typeflag = tar.TypeDir
		} else if e.isSymlink() {
			header.Typeflag = tar.TypeSymlink
		}
		return archive, archive.WriteHeader(header)
	}
}

func zipEntry(archive *zip.Writer) func(*Entry) (io.Writer, error) {
	return func(e *Entry) (io.Writer, error) {
		header := &zip.FileHeader{Name: e.archiveName(), Modified: e.ModTime}
		if header.SetMode(e.Mode); e.Size > 0 {
			header.Method = zip.Deflate
		}
		body, err := archive.CreateHeader(header)
		if err == nil && e.isSymlink() {
			_, err = io.WriteString(body, e.Target)
		}
		return body, err
	}
}
