package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

// read lists or unpacks the archive.
func (t *tarJob) read() (err error) {
	in, err := t.call.Open(t.ctx, t.file)
	if err != nil {
		return fmt.Errorf("%s: Cannot open: %s", t.file, command.Reason(err))
	}
	defer in.Close()
	content, err := t.decompressed(bufio.NewReaderSize(in, bufferSize))
	if err != nil {
		return errors.New(explain(err))
	}
	defer content.Close()
	if t.operation == "t" {
		t.verbosity++
	} else if t.toStdout {
		t.listing = t.call.Stderr
	}
	unpackers := map[string]*unpacker{}
	err = t.eachMember(content, func(h *tar.Header, folder string, content io.Reader) (err error) {
		if t.operation == "t" {
			t.show(h)
			return nil
		}
		if unpackers[folder] == nil {
			u, err := newUnpacker(t.call.Files(), folder, t.call.Umask())
			if err != nil {
				return fmt.Errorf("%s: Cannot open: %s", folder, command.Reason(err))
			}
			unpackers[folder] = u
		}
		return t.extract(unpackers[folder], h, content)
	})
	for _, u := range unpackers {
		err = cmp.Or(err, u.finish())
	}
	for _, o := range t.operands {
		if !o.found && err == nil {
			t.call.Warnf("%s: Not found in archive", o.name)
			t.failed = true
		}
	}
	return err
}

func (t *tarJob) decompressed(in *bufio.Reader) (io.ReadCloser, error) {
	start, _ := in.Peek(blockSize)
	plain := len(start) == blockSize && string(start[257:262]) == "ustar"
	for _, c := range codecs {
		if c.starts(in) && !plain {
			t.codec = c
		}
	}
	if t.codec == nil {
		return io.NopCloser(in), nil
	}
	return t.codec.open(t.ctx, in)
}

func (t *tarJob) eachMember(content io.Reader, use func(h *tar.Header, folder string, content io.Reader) error) error {
	for archive, first := tar.NewReader(content), true; ; first = false {
		h, err := archive.Next()
		if err == nil || errors.Is(err, tar.ErrInsecurePath) {
			err = nil
			if h.Typeflag != tar.TypeXGlobalHeader {
				if folder, wanted := t.selects(h.Name); wanted {
					err = use(h, folder, stoppable{t.ctx, io.NopCloser(archive)})
				}
			}
		}
		switch {
		case err == nil:
		case err == io.EOF: // A checksum may follow, and a writer on a pipe wants to finish.
			return lines.Copy(io.Discard, content)
		case first && h == nil && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			t.call.Warnf("This does not look like a tar archive")
			t.failed = true
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New("Unexpected EOF in archive") //nolint:staticcheck // GNU's wording.
		default:
			return err
		}
	}
}

// selects reports whether a member is wanted, and into which folder.
func (t *tarJob) selects(name string) (folder string, wanted bool) {
	name = strings.TrimRight(name, "/")
	folder, wanted = t.folder, len(t.operands) == 0
	for i, o := range t.operands {
		pattern := strings.TrimRight(o.name, "/")
		below := strings.HasPrefix(name, pattern+"/") || t.wildcards && glob.Match(pattern+"/*", name)
		if name == pattern || t.wildcards && glob.Match(pattern, name) || below && !t.flat {
			t.operands[i].found, folder, wanted = true, o.folder, true
		}
	}
	return folder, wanted && !t.excludes(name)
}

func (t *tarJob) stripped(name string) string {
	for i := 0; i < t.strip && name != ""; i++ {
		_, name, _ = strings.Cut(name, "/")
		name = strings.TrimLeft(name, "/")
	}
	return name
}

func (t *tarJob) extract(u *unpacker, h *tar.Header, content io.Reader) (err error) {
	m := member{name: t.stripped(t.relative(h.Name)), mode: fs.FileMode(h.Mode).Perm()}
	if climbs(h.Name) {
		t.call.Warnf("%s: Member name contains '..'", h.Name)
		t.failed = true
		return nil
	} else if m.name == "" {
		return nil
	}
	t.show(h)
	if !t.samePermissions {
		m.mode &^= t.call.Umask()
	}
	if !t.touch {
		m.modified = h.ModTime
	}
	switch {
	case t.toStdout:
		return lines.Copy(t.call.Stdout, content)
	case (t.skipOld || t.keepOld) && u.exists(m.name):
		if !t.skipOld && h.Typeflag != tar.TypeDir {
			err = syscall.EEXIST
		}
	case h.Typeflag == tar.TypeDir:
		err = u.folder(m)
	case h.Typeflag == tar.TypeSymlink:
		err = u.symlink(m, h.Linkname)
	case h.Typeflag == tar.TypeLink:
		err = u.hardLink(m, t.stripped(h.Linkname))
	case h.FileInfo().Mode().IsRegular():
		err = u.file(m, content)
	default:
		err = errors.New("devices and pipes can't be made")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ENOSPC) || t.ctx.Err() != nil {
		return err
	} else if err != nil {
		t.fail(m.name, "Cannot open", err)
	}
	return nil
}
