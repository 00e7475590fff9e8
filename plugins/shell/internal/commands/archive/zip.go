package archive

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

type zipJob struct {
	ctx  context.Context
	call *command.Call

	operands, excluded, included               []string
	recursive, quiet, junkPaths, links, noDirs bool
	update, remove, move, namesFromStdin       bool
	level                                      int

	log  io.Writer
	zone *time.Location
	// sources are the files to add, by their names in the archive, and order lists those names.
	sources  map[string]source
	order    []string
	deflater *flate.Writer
}

type source struct {
	path string
	info *confined.Info
}

// The statuses of zip.
const (
	zipBadArchive  = 3
	zipNothingToDo = 12
	zipCannotWrite = 15
	zipBadUsage    = 16
)

func (z *zipJob) parseFlags() error {
	list := &z.operands
	flags := z.call.Flags()
	flags.Bool(&z.recursive, "-r --recurse-paths", "add what is in directories")
	flags.Bool(&z.quiet, "-q --quiet", "list nothing")
	flags.Bool(&z.junkPaths, "-j --junk-paths", "store names without their directories")
	flags.Bool(&z.links, "-y --symlinks", "store links as links")
	flags.Bool(&z.noDirs, "-D --no-dir-entries", "store no entries for directories")
	flags.Bool(&z.update, "-u --update", "replace an entry only with a newer file")
	flags.Bool(&z.remove, "-d --delete", "delete the entries that match")
	flags.Bool(&z.move, "-m --move", "remove the files once they are added")
	flags.Bool(&z.namesFromStdin, "-@ --names-stdin", "read more names from standard input")
	flags.Accept("-X --no-extra", "store no owners")
	flags.Func("-NUM", "the level, from 0 (store) to 9", func(digits string) error {
		z.level, _ = strconv.Atoi(digits[len(digits)-1:])
		return nil
	})
	flags.On("-x --exclude", "leave out what matches the patterns that follow", func() { list = &z.excluded })
	flags.On("-i --include", "take only what matches the patterns that follow", func() { list = &z.included })
	err := flags.ParseInOrder(z.call.Args, func(word string) { *list = append(*list, word) })
	if err == nil && len(z.operands) == 0 {
		return z.call.UsageErrorf("no archive named")
	} else if err == nil && z.namesFromStdin {
		names, err := z.call.ReadInput(z.ctx, "-")
		z.operands = append(z.operands, listedNames(names, false)...)
		return err
	}
	return err
}

func runZip(ctx context.Context, call *command.Call) error {
	z := &zipJob{ctx: ctx, call: call, level: 6, log: call.Stdout, zone: dates.Zone(call), sources: map[string]source{}}
	if err := z.parseFlags(); err != nil {
		return err
	}
	name, old := z.operands[0], &zip.Reader{}
	if name == "-" {
		z.log = call.Stderr
	} else if path.Ext(name) == "" {
		name += ".zip"
	}
	itself, _ := call.Stat(name)
	if itself != nil && itself.Size() > 0 {
		in, reader, err := openZip(ctx, call, name)
		if err != nil {
			return z.fail(zipBadArchive, "Zip file structure invalid", name)
		}
		defer in.Close()
		old = reader
	}
	if err := z.collect(old, itself); err != nil {
		return err
	} else if len(z.sources) == 0 {
		return z.fail(zipNothingToDo, "Nothing to do!", name)
	}
	write := func(to io.Writer) error { return z.write(to, old) }
	if name == "-" {
		return write(call.Stdout)
	} else if err := z.save(name, len(old.File) > 0, write); err != nil {
		return z.fail(zipCannotWrite, command.Message(err), name)
	}
	return z.removeSources()
}

// save never writes over an archive whose entries are still being read.
func (z *zipJob) save(name string, hasEntries bool, write func(io.Writer) error) error {
	if !hasEntries {
		return replace.Output(z.call, name, write)
	}
	info, statErr := z.call.Stat(name)
	target, err := z.call.Files().Realpath(name)
	if err = cmp.Or(statErr, err); err != nil {
		return err
	}
	return replace.File(z.call.Files(), target, info.Mode(), write)
}

func (z *zipJob) say(format string, args ...any) {
	if !z.quiet {
		fmt.Fprintf(z.log, format+"\n", args...)
	}
}

func (z *zipJob) fail(status int, problem, subject string) error {
	fmt.Fprintf(z.log, "\nzip error: %s (%s)\n", problem, subject)
	return command.Exit(status)
}

// openZip returns an archive that can be read until the input is closed.
func openZip(ctx context.Context, call *command.Call, name string) (*command.Input, *zip.Reader, error) {
	in, err := call.Open(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	var reader *zip.Reader
	if file, info := in.Regular(); file == nil {
		err = errors.New("not a regular file")
	} else if reader, err = zip.NewReader(file, info.Size()); err == nil || errors.Is(err, zip.ErrInsecurePath) {
		return in, reader, nil
	}
	in.Close()
	return nil, nil, err
}

func matchesAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if glob.Match(strings.TrimPrefix(pattern, "./"), name) {
			return true
		}
	}
	return false
}

func (z *zipJob) collect(old *zip.Reader, itself *confined.Info) (err error) {
	if z.remove {
		for _, entry := range old.File {
			if matchesAny(z.operands[1:], entry.Name) {
				z.sources[entry.Name] = source{}
			}
		}
		return nil
	}
	walker := walk.Walker{System: z.call, Follow: walk.FollowAll}
	if z.links {
		walker.Follow = walk.FollowNone
	}
	walker.Fail = func(e *walk.Entry, _ error) { z.say("\tzip warning: name not matched: %s", e.Path) }
	walker.Enter = func(e *walk.Entry) (bool, error) {
		info, err := e.Info()
		if err != nil || !info.Mode().IsRegular() && !info.IsDir() && (!z.links || !info.IsSymlink()) {
			walker.Fail(e, err)
		} else if itself == nil || !info.SameFile(itself) {
			return z.recursive, z.addSource(source{e.Path, info})
		}
		return false, nil
	}
	for i := 1; i < len(z.operands) && err == nil; i++ {
		err = walker.Walk(z.ctx, z.operands[i])
	}
	return err
}

func (z *zipJob) addSource(s source) error {
	name := strings.TrimLeft(path.Clean(s.path), "/")
	if s.info.IsDir() {
		if name += "/"; name == "./" || name == "/" || z.noDirs || z.junkPaths {
			return nil
		}
	}
	if matchesAny(z.excluded, name) || z.included != nil && !matchesAny(z.included, name) {
		return nil
	} else if z.junkPaths {
		name = path.Base(name)
	}
	if earlier, taken := z.sources[name]; !taken {
		z.sources[name], z.order = s, append(z.order, name)
	} else if !earlier.info.SameFile(s.info) {
		return z.fail(zipBadUsage, "Invalid command arguments", "cannot repeat names in zip file")
	}
	return nil
}

func (z *zipJob) write(to io.Writer, old *zip.Reader) (err error) {
	buffered := bufio.NewWriterSize(to, bufferSize)
	archive := zip.NewWriter(buffered)
	done := map[string]bool{}
	for _, entry := range old.File {
		switch s, chosen := z.sources[entry.Name]; {
		case chosen && z.remove:
			z.say("deleting: %s", entry.Name)
		case chosen && (!z.update || s.info.ModTime().Unix() > entry.Modified.Unix()):
			err = cmp.Or(err, z.add(archive, "updating", entry.Name))
		default:
			err = cmp.Or(err, archive.Copy(entry))
		}
		done[entry.Name] = true
	}
	for _, name := range z.order {
		if err == nil && !done[name] {
			err = z.add(archive, "adding", name)
		}
	}
	return cmp.Or(err, archive.SetComment(old.Comment), archive.Close(), buffered.Flush())
}

func (z *zipJob) add(archive *zip.Writer, verb, name string) error {
	s := z.sources[name]
	h := &zip.FileHeader{Name: name, Modified: s.info.ModTime().In(z.zone)}
	h.SetMode(s.info.Mode() & (fs.ModeType | fs.ModePerm))
	var content io.Reader = strings.NewReader("")
	if s.info.IsSymlink() {
		target, err := z.call.Files().Readlink(s.path)
		content = strings.NewReader(target)
		if err != nil {
			return err
		}
	} else if !s.info.IsDir() {
		in, err := z.call.Open(z.ctx, s.path)
		content = in
		if err != nil {
			return err
		}
		defer in.Close()
		if z.level > 0 && s.info.Size() > 32 { // Less would only grow.
			h.Method = zip.Deflate
		}
	}
	var size sizes
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (_ io.WriteCloser, err error) {
		to = counter{Writer: to, count: &size.packed}
		if z.deflater == nil {
			z.deflater, err = flate.NewWriter(to, z.level)
		} else {
			z.deflater.Reset(to)
		}
		return z.deflater, err
	})
	w, err := archive.CreateHeader(h)
	if err == nil {
		err = lines.Copy(w, counter{Reader: content, count: &size.plain})
	}
	if err != nil || h.Method == zip.Store {
		z.say("%8s: %s (stored 0%%)", verb, name)
	} else if !z.quiet {
		err = z.deflater.Flush() // So that the size is known.
		z.say("%8s: %s (deflated %.0f%%)", verb, name, max(size.saving(), 0))
	}
	return err
}

func (z *zipJob) removeSources() (err error) {
	for i := len(z.order) - 1; i >= 0 && z.move; i-- {
		if s := z.sources[z.order[i]]; s.info.IsDir() {
			_ = z.call.Files().Rmdir(s.path) // It stays if something in it was left out.
		} else {
			err = cmp.Or(err, z.call.Files().Unlink(s.path))
		}
	}
	return err
}
