package archive

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/klauspost/compress/flate"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

type unzipJob struct {
	ctx  context.Context
	call *command.Call

	name, folder                     string
	patterns, excluded               []string
	list, test, toStdout, info, bare bool
	overwrite, keepOld, junkPaths    bool
	quiet, status                    int
}

// The statuses of unzip.
const (
	unzipWarned     = 1
	unzipBadEntry   = 2
	unzipBadArchive = 9
	unzipNoMatch    = 11
	unzipBomb       = 12
)

func (z *unzipJob) parseFlags() error {
	list := &z.patterns
	flags := z.call.Flags()
	flags.String(&z.folder, "-d=DIR", "unpack into DIR")
	flags.Bool(&z.list, "-l", "list the entries")
	flags.Bool(&z.info, "-Z", "with -1, list only their names")
	flags.Bool(&z.bare, "-1", "see -Z")
	flags.Bool(&z.test, "-t", "only check that the entries are whole")
	flags.Bool(&z.toStdout, "-p", "write their content to standard output")
	flags.Bool(&z.overwrite, "-o", "replace files that exist")
	flags.Bool(&z.keepOld, "-n", "pass over files that exist")
	flags.Bool(&z.junkPaths, "-j", "drop the directories from names")
	flags.On("-q", "say less; twice, less still", func() { z.quiet++ })
	flags.On("-x", "leave out what matches the patterns that follow", func() { list = &z.excluded })
	if err := flags.ParseInOrder(z.call.Args, func(word string) { *list = append(*list, word) }); err != nil {
		return err
	} else if z.info != z.bare {
		return z.call.UsageErrorf("-Z is supported only as -Z1")
	} else if len(z.patterns) == 0 {
		return z.call.UsageErrorf("no archive named")
	}
	z.name, z.patterns = z.patterns[0], z.patterns[1:]
	if z.toStdout || z.bare {
		z.quiet = 2
	}
	if _, err := z.call.Stat(z.name + ".zip"); err == nil {
		if info, err := z.call.Stat(z.name); err != nil || info.IsDir() {
			z.name += ".zip"
		}
	}
	return nil
}

func runUnzip(ctx context.Context, call *command.Call) error {
	z := &unzipJob{ctx: ctx, call: call}
	if err := z.parseFlags(); err != nil {
		return err
	}
	in, archive, err := openZip(ctx, call, z.name)
	if errors.Is(err, fs.ErrNotExist) {
		call.Warnf(" cannot find or open %s, %[1]s.zip or %[1]s.ZIP.", z.name)
		return command.Exit(unzipBadArchive)
	}
	z.say(0, "Archive:  %s", z.name)
	if err != nil {
		call.Warnf(" cannot find zipfile directory in %s: %s", z.name, command.Reason(err))
		return command.Exit(unzipBadArchive)
	}
	defer in.Close()
	archive.RegisterDecompressor(zip.Deflate, inflater())
	entries := slices.DeleteFunc(slices.Clone(archive.File), func(entry *zip.File) bool {
		return len(z.patterns) > 0 && !glob.MatchAny(z.patterns, entry.Name) || glob.MatchAny(z.excluded, entry.Name)
	})
	if z.list || z.bare {
		z.listEntries(entries)
	} else if overlap(entries) {
		z.complain(unzipBomb, "error: invalid zip file with overlapped components (possible zip bomb)")
	} else if err := z.unpackAll(entries); err != nil {
		return err
	}
	for _, pattern := range z.patterns {
		if !slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return glob.Match(pattern, entry.Name) }) {
			z.complain(unzipNoMatch, "caution: filename not matched:  %s", pattern)
		}
	}
	return command.Exit(z.status)
}

// inflater reuses one decompressor for entry after entry.
func inflater() zip.Decompressor {
	var r io.ReadCloser
	return func(from io.Reader) io.ReadCloser {
		if r == nil || r.(flate.Resetter).Reset(from, nil) != nil {
			r = flate.NewReader(from)
		}
		return r
	}
}

// overlap reports whether entries share their data, which is how a small archive is made to unpack without end.
func overlap(entries []*zip.File) bool {
	var ranges [][2]uint64
	for _, entry := range entries {
		if start, err := entry.DataOffset(); err == nil {
			ranges = append(ranges, [2]uint64{uint64(start), entry.CompressedSize64})
		}
	}
	slices.SortFunc(ranges, func(a, b [2]uint64) int { return cmp.Compare(a[0], b[0]) })
	for i := 1; i < len(ranges); i++ {
		if ranges[i][0]-ranges[i-1][0] < ranges[i-1][1] {
			return true
		}
	}
	return false
}

func (z *unzipJob) say(quietest int, format string, args ...any) {
	if z.quiet <= quietest {
		fmt.Fprintf(z.call.Stdout, format+"\n", args...)
	}
}

func (z *unzipJob) complain(status int, format string, args ...any) {
	z.call.Tellf(format+"\n", args...)
	z.status = max(z.status, status)
}

func (z *unzipJob) listEntries(entries []*zip.File) {
	z.say(1, "  Length      Date    Time    Name\n---------  ---------- -----   ----")
	total, zone := uint64(0), dates.Zone(z.call)
	for _, entry := range entries {
		total += entry.UncompressedSize64
		if !z.bare {
			fmt.Fprintf(z.call.Stdout, "%9d  %s   ", entry.UncompressedSize64, entry.Modified.In(zone).Format(listedTime))
		}
		fmt.Fprintln(z.call.Stdout, quote.Escaped(entry.Name, ""))
	}
	noun := "files"
	if len(entries) == 1 {
		noun = "file"
	}
	z.say(1, "---------                     -------\n%9d                     %d %s", total, len(entries), noun)
}

func (z *unzipJob) unpackAll(entries []*zip.File) (err error) {
	var u *unpacker
	if folder := cmp.Or(z.folder, "."); !z.test && !z.toStdout {
		_ = z.call.Files().MkdirAll(folder, fs.ModePerm&^z.call.Umask()) // The next line fails if it matters.
		if u, err = newUnpacker(z.call.Files(), folder, z.call.Umask()); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, u.finish()) }()
	}
	for _, entry := range entries {
		err := z.unpack(u, entry)
		if stopped := z.call.Stopped(z.ctx); stopped != nil || errors.Is(err, syscall.ENOSPC) {
			return cmp.Or(stopped, err)
		} else if err != nil {
			z.complain(unzipBadEntry, "error:  %s: %s", quote.Escaped(entry.Name, ""), explain(err))
		}
	}
	if z.test && z.status == 0 {
		z.say(1, "No errors detected in compressed data of %s.", z.name)
	}
	return nil
}

func (z *unzipJob) unpack(u *unpacker, entry *zip.File) error {
	if entry.Flags&1 != 0 {
		return errors.New("encrypted entries are not supported")
	}
	opened, err := entry.Open()
	if err != nil {
		return err
	}
	defer opened.Close()
	content := stoppable{z.ctx, opened}
	if z.toStdout {
		return lines.Copy(z.call.Stdout, content)
	} else if !z.test {
		return z.create(u, entry, content)
	}
	if err = lines.Copy(io.Discard, content); err == nil {
		z.say(0, "    testing: %-22s   OK", entry.Name)
	}
	return err
}

// memberOf returns where an entry goes. Folders above the destination are dropped from its name.
func (z *unzipJob) memberOf(entry *zip.File) member {
	const unix, darwin = 3, 19
	m := member{entry.Name, entry.Mode(), entry.Modified}
	if maker := entry.CreatorVersion >> 8; maker != unix && maker != darwin || m.mode.Perm() == 0 {
		m.name, m.mode = strings.ReplaceAll(m.name, `\`, "/"), 0o666
		if strings.HasSuffix(m.name, "/") {
			m.mode = fs.ModeDir | fs.ModePerm
		}
		m.mode &^= z.call.Umask()
	}
	if climbs(m.name) {
		z.complain(unzipWarned, `warning:  skipped "../" path component(s) in %s`, entry.Name)
	} else if path.IsAbs(m.name) {
		z.complain(unzipWarned, "warning:  stripped absolute path spec from %s", entry.Name)
	}
	elements := slices.DeleteFunc(strings.Split(m.name, "/"), func(element string) bool { return element == ".." })
	m.name = path.Join(elements...)
	if z.junkPaths {
		m.name = path.Base(m.name)
	}
	return m
}

func (z *unzipJob) create(u *unpacker, entry *zip.File, content io.Reader) error {
	m := z.memberOf(entry)
	shown := m.name
	if z.folder != "" {
		shown = strings.TrimSuffix(z.folder, "/") + "/" + m.name
	}
	switch exists := u.exists(m.name); {
	case m.mode.IsDir() && (exists || z.junkPaths):
		return nil
	case m.mode.IsDir():
		z.say(0, "   creating: %s/", shown)
		return u.folder(m)
	case exists && z.keepOld:
		return nil
	case exists && !z.overwrite:
		z.complain(unzipWarned, "%s exists and was not replaced; use -o to replace files", shown)
		return nil
	case m.mode&fs.ModeSymlink != 0:
		target, err := io.ReadAll(io.LimitReader(content, 4097))
		z.say(0, "    linking: %-22s  -> %s ", shown, target)
		return cmp.Or(err, u.symlink(m, string(target)))
	case entry.Method == zip.Store:
		z.say(0, " extracting: %-22s  ", shown)
	default:
		z.say(0, "  inflating: %-22s  ", shown)
	}
	return u.file(m, content)
}
