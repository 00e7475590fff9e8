package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var diff = command.Command{
	Name: "diff", Summary: "compare files or directories line by line", Usage: "[OPTION]... FILE1 FILE2",
	FailureStatus: int(statusTrouble), Run: runDiff,
}

type differ struct {
	ctx  context.Context
	call *command.Call
	likeness
	layout
	ignoreBlank, stripReturns, asText bool
	ignored                           *regex.Regexp

	brief, reportSame        bool
	recursive, absentIsEmpty bool
	noFollow                 bool
	excluded                 []string
	// switches are the flags as they were typed, which head each pair of files within directories.
	switches string

	// above holds the pairs of directories that the comparison is in.
	above  [][2]*confined.Info
	status command.Exit
}

func (d *differ) declare(flags *command.Flags) {
	d.layout.declare(d.ctx, d.call, flags)
	flags.Bool(&d.brief, "-q --brief", "only say whether files differ")
	flags.Bool(&d.reportSame, "-s --report-identical-files", "say when files are the same")
	flags.Bool(&d.recursive, "-r --recursive", "compare subdirectories too")
	flags.Bool(&d.absentIsEmpty, "-N --new-file", "take a file that is absent to be empty")
	flags.Bool(&d.noFollow, "--no-dereference", "compare links, not their targets")
	flags.Strings(&d.excluded, "-x --exclude=GLOB", "leave out the names that fit")
	flags.Func("-X --exclude-from=FILE", "leave out those that fit a line of FILE", func(name string) error {
		content, err := d.call.ReadInput(d.ctx, name)
		d.excluded = append(d.excluded,
			strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })...)
		return err
	})
	flags.Bool(&d.ignoreCase, "-i --ignore-case", "ignore case")
	flags.Bool(&d.ignoreSpaceAmount, "-b --ignore-space-change", "ignore how much white space there is")
	flags.Bool(&d.ignoreAllSpace, "-w --ignore-all-space", "ignore all white space")
	flags.Bool(&d.ignoreTrailingSpace, "-Z --ignore-trailing-space", "ignore white space at the end of lines")
	flags.Bool(&d.ignoreBlank, "-B --ignore-blank-lines", "ignore changes of nothing but empty lines")
	flags.Func("-I --ignore-matching-lines=REGEX", "ignore changes of nothing but lines that match",
		patternList(d.ctx, &d.ignored))
	flags.Bool(&d.stripReturns, "--strip-trailing-cr", "read CRLF as a newline")
	flags.Bool(&d.asText, "-a --text", "compare binary files as text")
	flags.Accept("-d --minimal", "look for the fewest changes")
	flags.Accept("--speed-large-files", "give up that search when it gets slow")
}

// patternList returns a flag's action, which adds one more alternative to an expression.
func patternList(ctx context.Context, re **regex.Regexp) func(string) error {
	var patterns []string
	return func(pattern string) (err error) {
		patterns = append(patterns, pattern)
		*re, err = regex.Compile(ctx, strings.Join(patterns, "\n"), regex.Options{List: true})
		return err
	}
}

// side is one of the two files of a comparison.
type side struct {
	path   string
	mode   fs.FileMode
	absent bool
}

func runDiff(ctx context.Context, call *command.Call) error {
	d := &differ{ctx: ctx, call: call, layout: layout{out: call.Stdout, context: -1, width: 130, zone: dates.Zone(call)}}
	flags := call.Flags()
	d.declare(flags)
	names, err := flags.ParseOperands(2, 2)
	if err != nil {
		return err
	}
	d.settle()
	for rest, i := names, 0; i < len(call.Args); i++ {
		if len(rest) > 0 && call.Args[i] == rest[0] {
			rest = rest[1:]
		} else {
			d.switches += " " + quote.Word(call.Args[i])
		}
	}
	pair, ok := d.describe([2]side{{path: names[0]}, {path: names[1]}}, true)
	if ok && pair[0].mode.IsDir() != pair[1].mode.IsDir() {
		// A file is compared with its namesake in the directory.
		dir := slices.IndexFunc(pair[:], func(s side) bool { return s.mode.IsDir() })
		pair[dir].path = walk.Join(pair[dir].path, path.Base(pair[1-dir].path))
		pair, ok = d.describe(pair, true)
	}
	if ok {
		err = d.compare(pair, true)
	}
	return cmp.Or[error](err, d.status)
}

func (d *differ) fail(name string, err error) {
	d.call.Warnf("%s: %s", name, command.Reason(err))
	d.status = statusTrouble
}

func (d *differ) differs(format string, args ...any) {
	fmt.Fprintf(d.call.Stdout, format+"\n", args...)
	d.status = max(d.status, statusDifferent)
}

// describe finds the types of operands, or of the targets of links. What is absent takes the type of its partner.
func (d *differ) describe(pair [2]side, operands bool) (_ [2]side, ok bool) {
	ok = true
	for i := range pair {
		s := &pair[i]
		if s.path == "-" || !operands && (s.absent || s.mode&fs.ModeSymlink == 0 || d.noFollow) {
			continue
		}
		info, err := d.call.Stat(s.path)
		if d.noFollow {
			info, err = walk.Stat(d.call, s.path, false)
		}
		switch {
		case err == nil:
			s.mode = info.Mode().Type()
		case operands && d.absentIsEmpty && errors.Is(err, fs.ErrNotExist) && !pair[1-i].absent:
			s.absent = true
		default:
			d.fail(s.path, err)
			ok = false
		}
	}
	for i := range pair {
		if pair[i].absent {
			pair[i].mode = pair[1-i].mode
		}
	}
	return pair, ok
}

func (d *differ) compare(pair [2]side, operands bool) error {
	a, b := pair[0], pair[1]
	switch {
	case a.mode.IsDir() && b.mode.IsDir() && (operands || d.recursive):
		return d.compareDirectories(pair)
	case a.mode.IsDir() && b.mode.IsDir():
		fmt.Fprintf(d.call.Stdout, "Common subdirectories: %s and %s\n", a.path, b.path)
	case a.mode != b.mode && (!operands || (a.mode|b.mode)&(fs.ModeDir|fs.ModeSymlink) != 0):
		d.differs("File %s is a %s while file %s is a %s", a.path, d.kindOf(a), b.path, d.kindOf(b))
	case a.mode&fs.ModeSymlink != 0:
		first, _ := d.call.Files().Readlink(a.path) // What is absent leads nowhere.
		if second, _ := d.call.Files().Readlink(b.path); first != second {
			d.differs("Symbolic links %s and %s differ", a.path, b.path)
		}
	default:
		return d.compareFiles(pair, operands)
	}
	return nil
}

func (d *differ) kindOf(s side) string {
	length := int64(1)
	if info, err := d.call.Stat(s.path); err == nil {
		length = info.Size()
	}
	return perm.Kind(s.mode, length)
}

func (d *differ) compareDirectories(pair [2]side) error {
	var entries [2][]confined.Entry
	var infos [2]*confined.Info
	for i, s := range pair {
		var err error
		infos[i] = confined.NewInfo(s.path, fs.ModeDir)
		if s.absent {
			continue
		}
		if infos[i], err = d.call.Stat(s.path); err == nil {
			entries[i], err = d.call.Files().ReadDir(s.path)
		}
		if err == nil && slices.ContainsFunc(d.above,
			func(above [2]*confined.Info) bool { return above[i].SameFile(infos[i]) }) {
			err = errors.New("recursive directory loop")
		}
		if err != nil {
			d.fail(s.path, err)
			return nil
		}
	}
	d.above = append(d.above, infos)
	defer func() { d.above = d.above[:len(d.above)-1] }()
	var pairs [][2]side
	for len(entries[0])+len(entries[1]) > 0 {
		if name, children := nextPair(pair, &entries); !glob.MatchAny(d.excluded, name) {
			pairs = append(pairs, children)
		}
	}
	equal := d.findEqual(pairs)
	for i, children := range pairs {
		switch lone := slices.IndexFunc(children[:], func(s side) bool { return s.absent }); {
		case equal[i]:
		case lone >= 0 && !d.absentIsEmpty:
			d.differs("Only in %s: %s", pair[1-lone].path, path.Base(children[0].path))
		default:
			if children, ok := d.describe(children, false); ok {
				if err := cmp.Or(d.compare(children, false), d.call.Stopped(d.ctx)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// nextPair takes the first name off two sorted lists.
func nextPair(parents [2]side, entries *[2][]confined.Entry) (name string, children [2]side) {
	for _, list := range entries {
		if len(list) > 0 && (name == "" || list[0].Name < name) {
			name = list[0].Name
		}
	}
	for i, list := range entries {
		children[i] = side{path: walk.Join(parents[i].path, name), absent: len(list) == 0 || list[0].Name != name}
		if !children[i].absent {
			children[i].mode, entries[i] = list[0].Type, list[1:]
		}
	}
	return name, children
}
