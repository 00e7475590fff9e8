package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var patch = command.Command{
	Name: "patch", Summary: "apply the output of diff to files", Usage: "[OPTION]... [FILE [PATCH]]",
	FailureStatus: int(statusTrouble), Run: runPatch,
}

type patcher struct {
	ctx   context.Context
	call  *command.Call
	files *confined.FS

	target, input, output, directory string
	rejectFile, suffix               string
	strip, maxFuzz                   int
	reverse, forward, force, batch   bool
	dryRun, silent, ignoreSpace      bool
	backup, noBackup, removeEmpty    bool
	keepReturns                      bool

	// saved holds the backups and files of rejects that this run has begun. pretended is what a dry run has written.
	saved, pretended map[string]string
	status           command.Exit
}

func (p *patcher) declare(flags *command.Flags) {
	flags.Int(&p.strip, "-p --strip=N", "take N leading directories off names (default: all)")
	flags.String(&p.input, "-i --input=FILE", "read the patch from FILE")
	flags.String(&p.output, "-o --output=FILE", "write the result to FILE")
	flags.String(&p.directory, "-d --directory=DIR", "work in DIR")
	flags.Bool(&p.reverse, "-R --reverse", "undo the patch")
	flags.Bool(&p.forward, "-N --forward", "skip what seems to be applied already")
	flags.Bool(&p.force, "-f --force", "never guess that a patch is reversed")
	flags.Bool(&p.batch, "-t --batch", "undo what seems to be applied already")
	flags.Int(&p.maxFuzz, "-F --fuzz=N", "let up to N lines of context differ (default 2)")
	flags.Bool(&p.ignoreSpace, "-l --ignore-whitespace", "ignore how much white space there is")
	flags.Bool(&p.dryRun, "--dry-run", "change no file")
	flags.Bool(&p.silent, "-s --quiet --silent", "report only failures")
	flags.Bool(&p.backup, "-b --backup", "keep each original")
	flags.Bool(&p.noBackup, "--no-backup-if-mismatch", "don't keep it when the patch is not an exact fit")
	flags.String(&p.suffix, "-z --suffix=SUFFIX", "what the name of a backup ends in (default .orig)")
	flags.String(&p.rejectFile, "-r --reject-file=FILE", "put the hunks that fail in FILE; - drops them")
	flags.Bool(&p.removeEmpty, "-E --remove-empty-files", "remove files that end up empty")
	flags.Bool(&p.keepReturns, "--binary", "never read CRLF as a newline")
	flags.Accept("-u --unified -c --context -n --normal", "the format, which is recognised anyway")
}

func runPatch(ctx context.Context, call *command.Call) error {
	p := &patcher{
		ctx: ctx, call: call, files: call.Files(), input: "-", suffix: ".orig", strip: -1, maxFuzz: 2,
		saved: map[string]string{}, pretended: map[string]string{},
	}
	flags := call.Flags()
	p.declare(flags)
	operands, err := flags.ParseOperands(0, 2)
	if err != nil {
		return err
	}
	for i, operand := range operands {
		*[2]*string{&p.target, &p.input}[i] = operand
	}
	if p.directory != "" {
		if _, err := p.files.Stat(p.directory + "/"); err != nil {
			return fmt.Errorf("**** Can't change to directory %s : %s", p.directory, command.Reason(err))
		}
		p.files = p.files.At(p.files.Abs(p.directory))
		if p.input != "-" {
			p.input = p.files.Abs(p.input)
		}
	}
	text, err := call.ReadInput(ctx, p.input)
	if err != nil {
		return fmt.Errorf("**** Can't open patch file %s : %s", p.input, command.Reason(err))
	}
	// All of the patch is read first, so that one which is malformed changes nothing.
	var patches []*filePatch
	for reader := (&patchReader{lines: splitLines(string(text)), keepReturns: p.keepReturns}); ; {
		f, err := reader.next()
		if err != nil {
			return err
		}
		if f == nil {
			break
		}
		patches = append(patches, f)
	}
	if len(patches) == 0 && len(text) > 0 {
		return errors.New("**** Only garbage was found in the patch input.") //nolint:staticcheck,revive // GNU's wording.
	}
	for _, f := range patches {
		if err := cmp.Or(p.patchFile(f), ctx.Err()); err != nil {
			return err
		}
	}
	return p.status
}

// tell prints a message, where it will not be taken for the result.
func (p *patcher) tell(format string, args ...any) {
	out := io.Writer(p.call.Stdout)
	if p.output == "-" {
		out = p.call.Stderr
	}
	fmt.Fprintf(out, format, args...)
}

func (p *patcher) say(format string, args ...any) {
	if !p.silent {
		p.tell(format, args...)
	}
}

// localName strips a name from the patch, and returns "" for one that can't be used.
func (p *patcher) localName(name string) string {
	if name == "" || name == "/dev/null" {
		return ""
	}
	if p.strip < 0 {
		return path.Base(name)
	}
	for n := p.strip; n > 0 && name != ""; n-- {
		_, name, _ = strings.Cut(name, "/")
		name = strings.TrimLeft(name, "/")
	}
	if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
		p.say("Ignoring potentially dangerous file name %s\n", quote.Word(name))
		return ""
	}
	return name
}

func (p *patcher) exists(name string) bool {
	_, pretended := p.pretended[name]
	_, err := p.files.Lstat(name)
	return pretended || err == nil
}

// choose returns the file to read and the file to write, or "" if there is none.
func (p *patcher) choose(f *filePatch) (source, destination string) {
	if p.target != "" {
		return p.target, p.target
	}
	names := []string{p.localName(f.names[0]), p.localName(f.names[1]), p.localName(f.indexName)}
	if f.moved != "" && names[1] != "" && p.exists(names[0]) {
		return names[0], names[1]
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), len(a)-len(b))
	})
	if i := slices.IndexFunc(names, p.exists); i >= 0 {
		return names[i], names[i]
	}
	creates := len(f.hunks) == 1 && f.hunks[0].start[0] == 0 && len(f.hunks[0].side(0)) == 0
	if len(names) > 0 && (f.absent[0] || f.absent[1] || creates) {
		return names[0], names[0]
	}
	return "", ""
}

func (p *patcher) patchFile(f *filePatch) error {
	if p.reverse {
		f.reverse()
	}
	source, destination := p.choose(f)
	if source == "" {
		p.reportMissing(f)
		return nil
	}
	original, mode, err := p.read(source)
	exists := err == nil
	switch {
	case errors.Is(err, errNotRegular) || (f.modes[0]|f.modes[1])&fs.ModeSymlink != 0:
		p.tell("File %s is not a regular file -- refusing to patch\n", quote.Word(source))
		return p.reportRejects(f, f.hunks, "ignored", destination)
	case f.binary:
		p.status = statusDifferent
		p.tell("File %s: git binary diffs are not supported.\n", quote.Word(source))
		return nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("**** Can't open file %s : %s", quote.Word(source), command.Reason(err))
	case f.absent[0] && original != "" && !p.mayTurn(f, mismatch("create", source, "already exists")),
		f.absent[1] && !exists && !p.mayTurn(f, mismatch("delete", source, "does not exist")):
		return p.reportRejects(f, f.hunks, "ignored", "")
	}
	p.announce(f, source, destination)
	return p.applyHunks(f, source, destination, original, mode)
}

func (p *patcher) applyHunks(f *filePatch, source, destination, original string, mode fs.FileMode) error {
	file := &patching{patcher: p, lines: splitLines(original)}
	if len(f.hunks) > 0 {
		finding := "Reversed (or previously applied) patch detected!"
		if p.reverse {
			finding = "Unreversed patch detected!"
		}
		if _, _, _, file.inexact = file.place(&f.hunks[0], true); file.inexact && !p.mayTurn(f, finding) {
			return p.reportRejects(f, f.hunks, "ignored", destination)
		}
	}
	for i := range f.hunks {
		if f.absent[0] && original != "" {
			file.reject(&f.hunks[i], i+1)
		} else {
			file.apply(&f.hunks[i], i+1)
		}
	}
	if err := p.ctx.Err(); err != nil {
		return err
	}
	if p.output == "" && (p.backup || file.inexact && !p.noBackup) {
		if err := p.keepOriginal(destination, original, mode); err != nil {
			return err
		}
	}
	if err := p.store(f, source, destination, file.text(), cmp.Or(f.modes[1], mode)); err != nil {
		return err
	}
	return p.reportRejects(f, file.rejected, "FAILED", destination)
}

func mismatch(verb, name, state string) string {
	return fmt.Sprintf("The next patch would %s the file %s,\nwhich %s!", verb, quote.Word(name), state)
}

// mayTurn deals with a patch that seems to be applied already, and reports whether to go on. There is no terminal to
// ask, so the questions take their defaults.
func (p *patcher) mayTurn(f *filePatch, finding string) bool {
	question, answer := "Assume", "Assuming"
	if p.reverse {
		question, answer = "Ignore", "Ignoring"
	}
	switch {
	case p.forward:
		p.tell("%s  Skipping patch.\n", finding)
		return false
	case p.force:
		p.say("%s  Applying it anyway.\n", finding)
	case p.batch:
		p.tell("%s  %s -R.\n", finding, answer)
		f.reverse()
	default:
		p.tell("%s  %s -R? [n] \nApply anyway? [n] \n", finding, question)
		p.say("Skipping patch.\n")
		return false
	}
	return true
}

func (p *patcher) announce(f *filePatch, source, destination string) {
	verb, origin := "patching", ""
	if p.dryRun {
		verb = "checking"
	}
	if p.output != "" {
		destination, origin = p.output, " (read from "+source+")"
	} else if source != destination {
		origin = " (" + map[string]string{"rename": "renamed", "copy": "copied"}[f.moved] + " from " + source + ")"
	}
	if f.crlf {
		p.say("(Stripping trailing CRs from patch; use --binary to disable.)\n")
	}
	p.say("%s file %s%s\n", verb, quote.Word(destination), origin)
}

func (p *patcher) reportMissing(f *filePatch) {
	p.say("can't find file to patch at input line %d\n", f.number)
	if p.strip < 0 {
		p.say("Perhaps you should have used the -p or --strip option?\n")
	} else {
		p.say("Perhaps you used the wrong -p or --strip option?\n")
	}
	if rule := strings.Repeat("-", 26) + "\n"; len(f.preamble) > 0 {
		p.tell("The text leading up to this was:\n%s|%s%s", rule, strings.Join(f.preamble, "|"), rule)
	}
	if p.force || p.batch {
		p.tell("No file to patch.  Skipping patch.\n")
	} else {
		p.tell("File to patch: \nSkip this patch? [y] \n")
		p.say("Skipping patch.\n")
	}
	p.status = statusDifferent
	_ = p.reportRejects(f, f.hunks, "ignored", "") // With no name it writes no file, and so can't fail.
}
