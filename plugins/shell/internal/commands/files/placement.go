package files

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

const placeUsage = "[OPTION]... SOURCE... DESTINATION"

// placement is what cp, mv, ln and install share: where each source goes, and what becomes of a file that is there.
type placement struct {
	call *command.Call

	directory                     string
	noDirectory, keepPath         bool
	backup, suffix                string
	verbose                       bool
	force, ask, noClobber, update bool
}

func (p *placement) declare(flags *command.Flags) {
	flags.String(&p.directory, "-t --target-directory=DIR", "put every operand in DIR")
	flags.Bool(&p.noDirectory, "-T --no-target-directory", "the destination is the new name, even if it is a directory")
	flags.On("-b", "keep what is replaced, under a name that ends in ~", func() { p.backup = "existing" })
	flags.Func("--backup[=HOW]", "the same: simple, numbered, existing or none", func(how string) (err error) {
		p.backup, err = p.call.Choose("backup type", cmp.Or(how, "existing"),
			"none", "off", "simple", "never", "existing", "nil", "numbered", "t")
		return err
	})
	flags.String(&p.suffix, "-S --suffix=SUFFIX", "the same as -b, with SUFFIX for ~")
	flags.Bool(&p.verbose, "-v --verbose", "name each one")
}

func (p *placement) declareOverwriting(flags *command.Flags) {
	flags.On("-i --interactive", "ask before replacing a file", func() { p.ask, p.noClobber = true, false })
	flags.On("-n --no-clobber", "never replace a file", func() { p.ask, p.noClobber = false, true })
	flags.Bool(&p.update, "-u --update", "replace only files that are older")
}

// each calls place for each source, with the name that it is to have.
func (p *placement) each(operands []string, place func(source, destination string) error) error {
	call, directory := p.call, p.directory
	switch last := len(operands) - 1; {
	case last < 0:
		return call.UsageErrorf("missing file operand")
	case directory != "" && p.noDirectory:
		return errors.New("cannot combine --target-directory (-t) and --no-target-directory (-T)")
	case directory != "":
		if err := p.checkDirectory("target directory", directory); err != nil {
			return err
		}
	case last == 0:
		return call.UsageErrorf("missing destination file operand after %s", quote.Always(operands[0]))
	case last > 1 && p.noDirectory:
		return call.UsageErrorf("extra operand %s", quote.Always(operands[2]))
	case last == 1 && !p.keepPath && (p.noDirectory || !isDir(call, operands[1])):
		return place(operands[0], operands[1])
	default:
		directory, operands = operands[last], operands[:last]
		if !isDir(call, directory) {
			return p.checkDirectory("target", directory)
		}
	}
	placed := map[string]string{}
	return forEach(call, operands, func(source string) error {
		_, base := walk.Split(source)
		if p.keepPath {
			base = strings.TrimLeft(source, "/")
		} else if base == ".." {
			base = "."
		}
		destination := walk.Join(directory, base)
		if earlier, taken := placed[base]; taken && earlier != source && !p.keepsBackups() && !p.noClobber &&
			!isDir(call, source) {
			return fmt.Errorf("will not overwrite just-created %s with %s", quote.Always(destination),
				quote.Always(source))
		}
		err := place(source, destination)
		if err == nil {
			placed[base] = source
		}
		return err
	})
}

func (p *placement) checkDirectory(role, name string) error {
	info, err := p.call.Stat(name)
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return failure(role, name, err)
	}
	return nil
}

// mayReplace says whether a source is to take the place of what exists at the destination.
func (p *placement) mayReplace(source, destination string, from, existing *confined.Info) (bool, error) {
	switch {
	case p.noClobber:
		return false, nil
	case from.SameFile(existing):
		return false, sameFile(source, destination)
	case from.IsDir() && !existing.IsDir():
		return false, fmt.Errorf("cannot overwrite non-directory %s with directory %s",
			quote.Always(destination), quote.Always(source))
	case !from.IsDir() && existing.IsDir():
		return false, fmt.Errorf("cannot overwrite directory %s with non-directory", quote.Always(destination))
	case p.update && !from.IsDir() && !from.ModTime().After(existing.ModTime()):
		return false, nil
	}
	return !p.ask || confirm(p.call, "overwrite %s", quote.Always(destination)), nil
}

func (p *placement) keepsBackups() bool {
	return p.backup != "none" && p.backup != "off" && p.backup+p.suffix != ""
}

// makeBackup moves a file out of the way if that was asked for, and returns its new name.
func (p *placement) makeBackup(source, name string) (string, error) {
	if !p.keepsBackups() {
		return "", nil
	}
	backup := name + cmp.Or(p.suffix, "~")
	if p.backup != "simple" && p.backup != "never" {
		if highest := p.highestBackup(name); highest > 0 || p.backup == "numbered" || p.backup == "t" {
			backup = fmt.Sprintf("%s.~%d~", name, highest+1)
		}
	}
	if older, err := p.call.Files().Lstat(backup); err == nil {
		if from, err := p.call.Stat(source); err == nil && from.SameFile(older) {
			return "", fmt.Errorf("backing up %s would destroy the source %s", quote.Always(name), quote.Always(source))
		}
	}
	if err := p.call.Files().Rename(name, backup); err != nil {
		return "", cannot("backup", name, err)
	}
	return backup, nil
}

func (p *placement) highestBackup(name string) (highest int) {
	dir, base := walk.Split(name)
	entries, _ := p.call.Files().ReadDir(dir) // The rename will meet the same trouble.
	for _, entry := range entries {
		if number, ok := strings.CutPrefix(entry.Name, base+".~"); ok {
			n, _ := strconv.Atoi(strings.TrimSuffix(number, "~"))
			highest = max(highest, n)
		}
	}
	return highest
}

func (p *placement) announce(prefix, source, destination, backup string) {
	if !p.verbose {
		return
	}
	if backup != "" {
		backup = " (backup: " + quote.Always(backup) + ")"
	}
	fmt.Fprintf(p.call.Stdout, "%s%s -> %s%s\n", prefix, quote.Always(source), quote.Always(destination), backup)
}
