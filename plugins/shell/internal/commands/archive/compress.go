package archive

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"syscall"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// compression is one run of gzip or one of its kin.
type compression struct {
	*codec
	ctx  context.Context
	call *command.Call

	decompress, toStdout, test, list       bool
	keep, force, recursive, quiet, verbose bool
	anonymous                              bool
	level                                  int
	suffix, output                         string

	warned bool
	listed []sizes
}

type sizes struct{ packed, plain int64 }

func compressor(c *codec, inverse, cat string) []command.Command {
	variant := func(name, summary string, preset compression) command.Command {
		return command.Command{
			Name: name, Summary: fmt.Sprintf(summary, c.name), Usage: "[OPTION]... [FILE]...",
			Run: func(ctx context.Context, call *command.Call) error {
				job := preset
				job.codec, job.ctx, job.call, job.suffix, job.keep = c, ctx, call, c.suffix, c == zstdCodec
				return job.run()
			},
		}
	}
	return []command.Command{
		variant(c.name, "compress or decompress files in %s format", compression{}),
		variant(inverse, "decompress files in %s format", compression{decompress: true}),
		variant(cat, "write the content of files in %s format", compression{decompress: true, toStdout: true}),
	}
}

func (c *compression) parseFlags() ([]string, error) {
	flags := c.call.Flags()
	flags.Bool(&c.toStdout, "-c --stdout --to-stdout", "write to standard output, and keep the files")
	flags.Bool(&c.decompress, "-d --decompress --uncompress", "decompress")
	flags.Bool(&c.test, "-t --test", "only check that the files are whole")
	flags.Bool(&c.keep, "-k --keep", "keep the input files")
	flags.Bool(&c.force, "-f --force", "overwrite files; with -dc, copy data that is not compressed")
	flags.Bool(&c.recursive, "-r --recursive", "go through directories")
	flags.Bool(&c.quiet, "-q --quiet", "give no warnings")
	flags.Bool(&c.verbose, "-v --verbose", "report on each file")
	flags.Func("-NUM", "the level, from 1 (fastest) up", func(digits string) error {
		level, _ := strconv.Atoi(digits)
		c.level = max(level, 1)
		return nil
	})
	flags.On("--fast", "the same as -1", func() { c.level = 1 })
	flags.On("--best", "the same as -9", func() { c.level = 9 })
	flags.String(&c.suffix, "-S --suffix=SUFFIX", "the ending of compressed files' names")
	if c.codec == gzipCodec {
		flags.Bool(&c.list, "-l --list", "list the sizes of compressed files")
		flags.Bool(&c.anonymous, "-n --no-name", "store no name or time")
	} else {
		flags.On("-z --compress", "compress", func() { c.decompress = false })
		flags.Accept("-T --threads=N", "the result is the same for any number")
		flags.On("-e --extreme --ultra", "compress as well as possible", func() { c.level = 22 })
	}
	if c.codec == zstdCodec {
		flags.String(&c.output, "-o=FILE", "write to FILE")
		flags.On("--rm", "remove the input files", func() { c.keep = false })
		flags.Accept("--no-progress", "show no progress")
	}
	return flags.Parse()
}

func (c *compression) run() error {
	names, err := c.parseFlags()
	c.decompress = c.decompress || c.test || c.list
	switch {
	case err != nil:
		return err
	case c.suffix == "":
		return errors.New("invalid suffix ''")
	case c.output != "" && (len(names) > 1 || c.recursive):
		return errors.New("-o takes a single input")
	case len(names) == 0:
		names = []string{"-"}
	}
	if c.codec == gzipCodec {
		c.call.Name = c.name // gunzip and zcat speak as gzip.
	}
	failed := false
	fail := func(e *walk.Entry, err error) {
		name := e.Path
		failed = true
		if name == "-" {
			name = "stdin"
		}
		c.call.Failf("%s: %s", name, explain(err))
	}
	walker := walk.Walker{System: c.call, Follow: walk.FollowRoots, Fail: fail, Enter: func(e *walk.Entry) (bool, error) {
		if e.IsDir() && !c.recursive {
			c.warn("%s is a directory -- ignored", e.Path)
		} else if !e.IsDir() {
			if err := c.file(e); err != nil && c.call.Stopped(c.ctx) == nil {
				fail(e, err)
			}
		}
		return c.recursive, c.call.Stopped(c.ctx)
	}}
	for _, name := range names {
		if name == "-" {
			_, err = walker.Enter(&walk.Entry{Path: name})
		} else {
			err = walker.Walk(c.ctx, c.complete(name))
		}
		if err != nil {
			return err
		}
	}
	c.listTotals()
	if c.warned && !failed {
		return command.Exit(2)
	}
	return nil
}

// complete adds the suffix to a name that was typed without it.
func (c *compression) complete(name string) string {
	if _, err := c.call.Stat(name); err != nil && c.decompress && c.codec == gzipCodec &&
		!strings.HasSuffix(name, c.suffix) {
		return name + c.suffix
	}
	return name
}

func (c *compression) warn(format string, args ...any) {
	c.warned = true
	if !c.quiet {
		c.call.Warnf(format, args...)
	}
}

func explain(err error) string {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "unexpected end of file"
	case errors.Is(err, gzip.ErrChecksum):
		return "invalid compressed data--crc error"
	case corrupt:
		return "invalid compressed data--format violated"
	}
	return command.Reason(err)
}

// target returns the name of the file to make from one, or "" if its name rules that out.
func (c *compression) target(name string) string {
	plain, compressed := strings.CutSuffix(name, c.suffix)
	if stem, ok := strings.CutSuffix(name, c.tarSuffix); ok {
		plain, compressed = stem+".tar", true
	}
	switch {
	case c.output != "":
		return c.output
	case c.decompress && compressed:
		return plain
	case !c.decompress && (!compressed || c.force):
		return name + c.suffix
	}
	return ""
}

func (c *compression) file(e *walk.Entry) error {
	name, target := e.Path, c.target(e.Path)
	streams := c.toStdout || c.test || c.list || name == "-" && c.output == ""
	switch {
	case e.Depth > 0 && (target == "" || !e.Type.IsRegular()):
		return nil
	case target == "" && !streams && c.decompress:
		c.warn("%s: unknown suffix -- ignored", name)
		return nil
	case target == "" && !streams:
		c.call.Warnf("%s already has %s suffix -- unchanged", name, c.suffix)
		return nil
	}
	if !streams && !c.force && c.output == "" {
		if info, err := c.call.Files().Lstat(name); err == nil && info.IsSymlink() {
			return syscall.ELOOP
		}
	}
	in, err := c.call.Open(c.ctx, name)
	if err != nil {
		return err
	}
	defer in.Close()
	if !streams {
		return c.toFile(in, target)
	}
	var to io.Writer = c.call.Stdout
	if c.test || c.list {
		to = io.Discard
	}
	size, err := c.convert(in, to)
	if err == nil && c.list {
		c.listLine(size, cmp.Or(target, name))
	} else if err == nil && c.test && c.verbose {
		fmt.Fprintf(c.call.Stderr, "%s:\t OK\n", name)
	}
	return err
}

func (c *compression) toFile(in *command.Input, target string) error {
	files := c.call.Files()
	if _, err := files.Lstat(target); err == nil && !c.force {
		if c.codec != gzipCodec {
			return fmt.Errorf("%s already exists; not overwritten", target)
		}
		c.warn("%s already exists;\tnot overwritten", target)
		return nil
	}
	var size sizes
	write := func(to io.Writer) (err error) { size, err = c.convert(in, to); return err }
	_, source := in.Regular()
	if source == nil || c.output != "" {
		if err := replace.Output(c.call, target, write); err != nil || source == nil {
			return err
		}
	} else if err := replace.File(files, target, source.Mode()&fs.ModePerm, write); err != nil {
		return err
	}
	_ = files.Chtimes(target, source.AccessTime, source.ModTime()) // A device has no times to set.
	verb := "replaced with"
	if c.keep {
		verb = "created"
	}
	if c.verbose {
		fmt.Fprintf(c.call.Stderr, "%s:\t%5.1f%% -- %s %s\n", in.Name, size.saving(), verb, target)
	}
	if c.keep || in.Name == target || in.Name == "-" {
		return nil
	}
	return files.Unlink(in.Name)
}

func (c *compression) convert(in *command.Input, to io.Writer) (size sizes, err error) {
	if !c.decompress {
		var source *confined.Info
		if !c.anonymous && in.Name != "-" {
			_, source = in.Regular()
		}
		// The compressor may write from another goroutine, which must not share Stdout with the input's flushes.
		if to == c.call.Stdout {
			to, err = c.call.Streams.Stdout, c.call.Stdout.Flush()
		}
		buffered := bufio.NewWriterSize(counter{Writer: to, count: &size.packed}, bufferSize)
		w, openErr := c.writer(buffered, c.level, source)
		if openErr != nil {
			return size, openErr
		}
		err = cmp.Or(err, lines.Copy(w, counter{Reader: in, count: &size.plain}), w.Close(), buffered.Flush())
		return size, err
	}
	buffered := bufio.NewReaderSize(counter{Reader: in, count: &size.packed}, bufferSize)
	if c.force && c.toStdout && !c.starts(buffered) {
		return size, lines.Copy(to, buffered)
	}
	content, err := c.open(c.ctx, buffered)
	if err != nil {
		return size, err
	}
	defer content.Close()
	err = lines.Copy(counter{Writer: to, count: &size.plain}, content)
	if members, ok := content.(stoppable).ReadCloser.(*gzipMembers); ok && members.garbage {
		c.warn("%s: decompression OK, trailing garbage ignored", in.Name)
	}
	return size, err
}

func (s sizes) saving() float64 {
	if s.plain == 0 {
		return 0
	}
	return 100 * float64(s.plain-s.packed) / float64(s.plain)
}

func (c *compression) listLine(size sizes, name string) {
	if c.listed == nil && !c.quiet {
		fmt.Fprintf(c.call.Stdout, "%19s %19s  ratio uncompressed_name\n", "compressed", "uncompressed")
	}
	c.listed = append(c.listed, size)
	fmt.Fprintf(c.call.Stdout, "%19d %19d %5.1f%% %s\n", size.packed, size.plain, size.saving(), name)
}

func (c *compression) listTotals() {
	var total sizes
	for _, size := range c.listed {
		total = sizes{total.packed + size.packed, total.plain + size.plain}
	}
	if len(c.listed) > 1 && !c.quiet {
		c.listLine(total, "(totals)")
	}
}
