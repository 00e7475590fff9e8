package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

const blockSize, recordSize = 512, 20 * 512

type tarPacker struct {
	*tarJob
	out    *tar.Writer
	buffer []byte
	// archive describes the file being written, if it is one.
	archive *confined.Info
	// linked holds the first name of each file that has several.
	linked map[[2]uint64]string
	packed []string
}

func (t *tarJob) pack() error {
	for _, c := range codecs {
		if t.byName && (strings.HasSuffix(t.file, c.suffix) || strings.HasSuffix(t.file, c.tarSuffix)) {
			t.codec = c
		}
	}
	if t.codec == bzip2Codec {
		_, err := t.codec.writer(nil, 0, nil)
		return err
	}
	p := &tarPacker{tarJob: t, linked: map[[2]uint64]string{}, buffer: make([]byte, bufferSize)}
	to := t.call.Streams.Stdout
	var written int64
	if t.file == "-" {
		t.listing = t.call.Stderr
	} else {
		file, end, err := t.openForPacking()
		if err != nil {
			return fmt.Errorf("%s: Cannot open: %s", t.file, command.Reason(err))
		}
		defer file.Close()
		to, written = file, end
	}
	if file, ok := to.(command.File); ok {
		p.archive, _ = file.Stat()
	}
	if err := p.write(to, written); err != nil || !t.removeFiles || t.failed {
		return err
	}
	for _, name := range slices.Backward(p.packed) {
		if t.call.Files().Unlink(name) != nil {
			if err := t.call.Files().Rmdir(name); err != nil {
				t.fail(name, "Cannot remove", err)
			}
		}
	}
	return nil
}

// openForPacking returns the archive, at the place where new members go.
func (t *tarJob) openForPacking() (file command.File, end int64, err error) {
	if t.operation == "c" {
		file, err = t.call.OpenFile(t.file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
		return file, 0, err
	}
	if file, err = t.call.OpenFile(t.file, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return nil, 0, err
	}
	regular, ok := file.(command.RegularFile)
	var read int64
	for old := tar.NewReader(counter{Reader: file, count: &read}); ok && err == nil; {
		if _, err = old.Next(); err == nil {
			_, err = io.Copy(io.Discard, old)
			end = (read + blockSize - 1) / blockSize * blockSize
		}
	}
	if err != io.EOF || t.codec != nil {
		err = errors.New("only a plain tar archive can be added to")
	} else {
		_, err = regular.Seek(end, io.SeekStart)
	}
	if err != nil {
		_ = file.Close() // Nothing was written.
	}
	return file, end, err
}

func (p *tarPacker) write(to io.Writer, written int64) (err error) {
	buffered := bufio.NewWriterSize(to, 4*bufferSize)
	to = buffered
	if p.codec != nil {
		compressed, err := p.codec.writer(buffered, 0, nil)
		if err != nil {
			return err
		}
		to = compressed
	}
	to, compressed := counter{Writer: to, count: &written}, to
	p.out = tar.NewWriter(to)
	for i := 0; i < len(p.operands) && err == nil; i++ {
		err = p.addTree(p.operands[i])
	}
	if err = cmp.Or(err, p.out.Close()); err == nil {
		_, err = to.Write(make([]byte, (recordSize-written%recordSize)%recordSize))
	}
	if closer, ok := compressed.(io.Closer); ok {
		err = cmp.Or(err, closer.Close())
	}
	return cmp.Or(err, buffered.Flush())
}

func (p *tarPacker) addTree(o operand) error {
	prefix := ""
	if o.folder != "." && !path.IsAbs(o.name) {
		prefix = o.folder + "/"
	}
	if _, err := p.call.Stat(o.folder + "/."); err != nil {
		return fmt.Errorf("%s: Cannot open: %s", o.folder, command.Reason(err))
	}
	walker := walk.Walker{
		System: p.call,
		Fail:   func(e *walk.Entry, err error) { p.skip(e.Path[len(prefix):], "Cannot stat", err) },
		Enter: func(e *walk.Entry) (bool, error) {
			if name := e.Path[len(prefix):]; !p.excludes(name) {
				return !p.flat, p.add(e, name)
			}
			return false, nil
		},
	}
	if p.follow {
		walker.Follow = walk.FollowAll
	}
	return walker.Walk(p.ctx, prefix+o.name)
}

func (p *tarPacker) skip(name, what string, err error) {
	failed := p.failed
	p.fail(name, what, err)
	if p.tolerates {
		p.failed = failed
	}
}

func (p *tarPacker) add(e *walk.Entry, name string) error {
	var file *confined.File
	var info *confined.Info
	var err error
	if !e.Type.IsRegular() {
		info, err = e.Info()
	} else if file, err = p.call.Files().Open(e.Path); err == nil {
		defer file.Close()
		info, err = file.Stat()
	}
	switch {
	case err != nil:
		p.skip(name, "Cannot open", err)
		return nil
	case p.archive != nil && info.SameFile(p.archive):
		p.call.Warnf("%s: file is the archive; not dumped", name)
		return nil
	}
	h, err := p.header(e, info, name)
	if err != nil {
		p.skip(name, "Cannot pack", err)
		return nil
	}
	p.show(h)
	if p.removeFiles {
		p.packed = append(p.packed, e.Path)
	}
	if err := p.out.WriteHeader(h); err != nil || h.Size == 0 {
		return err
	}
	n, err := io.CopyBuffer(p.out, io.LimitReader(stoppable{p.ctx, file}, h.Size), p.buffer)
	if err == nil && n < h.Size {
		err = fmt.Errorf("%s: File shrank by %d bytes", name, h.Size-n)
	}
	return err
}

func (p *tarPacker) header(e *walk.Entry, info *confined.Info, name string) (h *tar.Header, err error) {
	if !p.absolute {
		name = cmp.Or(p.relative(name), ".")
	}
	h = &tar.Header{
		Name: name, Format: tar.FormatGNU, Mode: int64(perm.Of(info.Mode())),
		ModTime: cmp.Or(p.modified, info.ModTime()).Truncate(time.Second),
	}
	h.Uname, h.Uid = p.account(p.owner)
	h.Gname, h.Gid = p.account(p.group)
	inode := [2]uint64{info.Device, info.Inode}
	switch kind := info.Mode().Type(); {
	case kind == fs.ModeDir:
		h.Typeflag, h.Name = tar.TypeDir, strings.TrimRight(name, "/")+"/"
	case kind == fs.ModeSymlink:
		h.Typeflag = tar.TypeSymlink
		h.Linkname, err = p.call.Files().Readlink(e.Path)
	case kind != 0 || !e.Type.IsRegular():
		err = errors.New("not a file, a directory or a link")
	case p.linked[inode] != "":
		h.Typeflag, h.Linkname = tar.TypeLink, p.linked[inode]
	default:
		h.Typeflag, h.Size = tar.TypeReg, info.Size()
		if info.Links > 1 {
			p.linked[inode] = name
		}
	}
	return h, err
}

// account reads the value of --owner or --group.
func (p *tarPacker) account(text string) (name string, id int) {
	name, number, _ := strings.Cut(text, ":")
	if text == "" {
		name, id = identity.User, identity.ID
	} else if n, err := strconv.ParseUint(cmp.Or(number, name), 10, 31); err == nil {
		id = int(n)
		if number == "" {
			name = ""
		}
	}
	if p.numericOwner {
		return "", id
	} else if name == "" && id == 0 {
		return "root", 0
	}
	return name, id
}
