// Package sed is the stream editor, with GNU's extensions.
package sed

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

// Commands returns sed.
func Commands() []command.Command {
	return []command.Command{{
		Name: "sed", Summary: "edit a stream of text", Usage: "[OPTION]... [SCRIPT] [FILE]...", Run: run,
	}}
}

// The statuses after an input that can't be read, and after any other failure with a file.
const (
	statusBadInput  command.Exit = 2
	statusFileError command.Exit = 4
)

// fileError is a failure that ends sed with statusFileError.
type fileError string

func (e fileError) Error() string { return string(e) }

type options struct {
	quiet, separate, inPlace bool
	followLinks, sandbox     bool
	unbuffered               bool
	backup                   string
	lineWidth                int
	delimiter                byte
	regex                    regex.Options
	sources                  []source
}

func (o *options) declare(ctx context.Context, call *command.Call, flags *command.Flags) {
	flags.Func("-e --expression=SCRIPT", "add SCRIPT to the commands", func(text string) error {
		o.sources = append(o.sources, source{text: text})
		return nil
	})
	flags.Func("-f --file=FILE", "add the script in FILE", func(name string) error {
		text, err := call.ReadInput(ctx, name)
		if err != nil {
			return fileError(fmt.Sprintf("couldn't open file %s: %s", name, command.Reason(err)))
		}
		o.sources = append(o.sources, source{strings.TrimSuffix(string(text), "\n"), name})
		return nil
	})
	flags.On("-E -r --regexp-extended", "use extended regular expressions", func() { o.regex.Syntax = regex.Extended })
	flags.Func("-i --in-place[=SUFFIX]", "edit the files; with SUFFIX, keep the originals", func(suffix string) error {
		o.inPlace, o.separate, o.backup = true, true, suffix
		return nil
	})
	flags.Bool(&o.followLinks, "--follow-symlinks", "with -i, edit a link's target rather than replace the link")
	flags.Int(&o.lineWidth, "-l --line-length=N", "where the l command wraps lines (default 70)")
	flags.Bool(&o.quiet, "-n --quiet --silent", "print only what a command asks for")
	flags.Bool(&o.separate, "-s --separate", "count the lines of each file by themselves")
	flags.Bool(&o.sandbox, "--sandbox", "refuse the commands e, r and w")
	flags.Bool(&o.unbuffered, "-u --unbuffered", "read no further than is needed")
	flags.Accept("-b --binary", "leave carriage returns alone")
	flags.On("-z --null-data", "lines end in NUL, not newline", func() { o.delimiter = 0 })
	flags.Notes = "Commands: { } = : a b c d D e F g G h H i l n N p P q Q r R s t T v w W x y z\n" +
		"Addresses: N $ /RE/ \\cREc FIRST~STEP, and ranges A,B A,+N A,~N 0,/RE/; ! negates."
}

func run(ctx context.Context, call *command.Call) error {
	err := edit(ctx, call)
	if _, ok := errors.AsType[fileError](err); ok {
		call.Fail(err)
		return statusFileError
	}
	return err
}

func edit(ctx context.Context, call *command.Call) error {
	o := &options{lineWidth: 70, delimiter: '\n', regex: regex.Options{Escapes: true, Bytes: !call.UTF8()}}
	flags := call.Flags()
	o.declare(ctx, call, flags)
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	if len(o.sources) == 0 {
		if len(names) == 0 {
			return call.UsageErrorf("no script was given")
		}
		o.sources, names = []source{{text: names[0]}}, names[1:]
	}
	script, err := parse(ctx, o)
	defer script.release()
	if err != nil {
		return err
	}
	if len(names) == 0 {
		names = []string{"-"}
		if o.inPlace {
			return fileError("no input files")
		}
	}
	e, err := newEditor(ctx, call, o, script)
	if err == nil {
		err = e.editAll(names)
	}
	return cmp.Or(err, e.close(), error(e.status))
}

func (e *editor) editAll(names []string) (err error) {
	if !e.separate {
		return e.edit(names)
	}
	for i := 0; i < len(names) && err == nil && !e.quit; i++ {
		if e.inPlace {
			err = e.editInPlace(names[i])
		} else {
			err = e.edit(names[i : i+1])
		}
	}
	return err
}

func (e *editor) editInPlace(name string) error {
	files := e.call.Files()
	info, err := files.Stat(name)
	if err == nil && !info.Mode().IsRegular() {
		return fileError(fmt.Sprintf("couldn't edit %s: not a regular file", name))
	}
	if err == nil && e.followLinks {
		name, err = files.Realpath(name)
	}
	if err != nil {
		e.cannotRead(name, err)
		return nil
	}
	if name == "-" {
		name = "./-"
	}
	// The file is opened first, so that one which can't be read is not replaced by nothing.
	e.input.names = []string{name}
	if !e.openNext() {
		return nil
	}
	err = replace.File(files, name, info.Mode(), func(file io.Writer) error {
		if e.fileBuffer == nil {
			e.fileBuffer = bufio.NewWriterSize(nil, 64<<10)
		}
		e.fileBuffer.Reset(file)
		e.out = &sink{Writer: e.fileBuffer}
		if err := cmp.Or(e.edit(nil), e.fileBuffer.Flush()); err != nil {
			return err
		}
		return e.keepOriginal(name)
	})
	if _, onFile := errors.AsType[*fs.PathError](err); onFile {
		return fileError(fmt.Sprintf("couldn't edit %s: %s", name, command.Reason(err)))
	}
	return err
}

func (e *editor) keepOriginal(name string) error {
	dir, base := walk.Split(name)
	backup := name + e.backup
	if strings.Contains(e.backup, "*") {
		if backup = strings.ReplaceAll(e.backup, "*", base); backup[0] != '/' {
			backup = walk.Join(dir, backup)
		}
	}
	if e.backup == "" || e.backup == "*" {
		return nil
	}
	return e.call.Files().Rename(name, backup)
}
