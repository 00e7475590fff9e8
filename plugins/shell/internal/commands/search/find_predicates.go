package search

import (
	"cmp"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/pattern"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Each of the functions here parses the operands of the words it knows, and returns nil for any other word.

func (f *finder) option(name string) test {
	switch name {
	case "-maxdepth", "-mindepth":
		value := f.operand(name)
		n, err := strconv.ParseUint(value, 10, 31)
		switch {
		case err != nil:
			return f.fail("Expected a positive decimal integer argument to %s, but got %s", name, quote.Curly(value))
		case name == "-maxdepth":
			f.maxDepth = int(n)
		default:
			f.minDepth = int(n)
		}
	case "-depth", "-d":
		f.childrenFirst, f.depthWanted = true, true
	case "-follow":
		f.follow = walk.FollowAll
	case "-xdev", "-mount":
		f.oneDevice = true
	case "-daystart":
		year, month, day := time.Now().In(dates.Zone(f.call)).Date()
		f.now = time.Date(year, month, day+1, 0, 0, 0, 0, dates.Zone(f.call))
	case "-regextype":
		f.regexType = f.operand(name)
	case "-help", "--help":
		flags := f.call.Flags()
		flags.Notes = findHelp
		return f.fail("%w", flags.Help())
	case "-version", "--version":
		return f.fail("%w", f.call.Version())
	case "-false", "-nouser", "-nogroup":
		return never
	case "-true", "-noleaf", "-nowarn", "-warn", "-ignore_readdir_race", "-noignore_readdir_race":
	default:
		return nil
	}
	return always
}

func (f *finder) nameTest(name string) test {
	subject := func(e *walk.Entry) (string, bool) { return e.Path, true }
	kind, fold := strings.CutPrefix(name, "-i")
	if fold {
		kind = "-" + kind
	}
	switch kind {
	case "-name":
		subject = func(e *walk.Entry) (string, bool) { return e.Name, true }
	case "-lname":
		subject = func(e *walk.Entry) (string, bool) { return f.linkTarget(e), e.Type&fs.ModeSymlink != 0 }
	case "-path", "-wholename":
	case "-regex":
		return f.regexTest(f.operand(name), fold)
	default:
		return nil
	}
	wanted := pattern.Compile(f.operand(name), pattern.Options{Fold: fold})
	return func(e *walk.Entry) bool {
		text, ok := subject(e)
		return ok && wanted.Match(text)
	}
}

func (f *finder) linkTarget(e *walk.Entry) (target string) {
	if e.Type&fs.ModeSymlink != 0 {
		target, _ = f.call.Files().Readlink(e.Path) // A link that has gone leads nowhere.
	}
	return target
}

func (f *finder) regexTest(expression string, fold bool) test {
	options := regex.Options{IgnoreCase: fold, Whole: true}
	switch f.regexType {
	case "emacs", "findutils-default":
		expression = strings.NewReplacer(`\\`, `\\`, `\+`, `+`, `\?`, `?`, `+`, `\+`, `?`, `\?`).Replace(expression)
	case "posix-extended", "egrep", "posix-egrep", "awk", "gnu-awk", "posix-awk":
		options.Syntax = regex.Extended
	case "posix-basic", "grep", "sed", "ed":
	default:
		return f.fail("Unknown regular expression type %s", quote.Curly(f.regexType))
	}
	re, err := regex.Compile(f.ctx, expression, options)
	if err != nil {
		return f.fail("failed to compile regular expression '%s': %w", expression, err)
	}
	f.finishers = append(f.finishers, re.Release)
	return func(e *walk.Entry) bool {
		matched := re.Match(regex.View(e.Path))
		f.err = cmp.Or(f.err, re.Err())
		return matched
	}
}

// comparison reads N, +N or -N, and returns the sign that a value less N must have.
func (f *finder) comparison(name, value string) (n float64, sign int) {
	digits := strings.TrimLeft(value, "+-")
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || len(value)-len(digits) > 1 || strings.Trim(digits, "0123456789.") != "" {
		f.fail("invalid argument `%s' to `%s'", value, name)
		return 0, 0
	}
	return n, strings.Count(value, "+") - strings.Count(value, "-")
}

func (f *finder) numberTest(name, value string, measure func(*confined.Info) int64) test {
	n, sign := f.comparison(name, value)
	return func(e *walk.Entry) bool { return cmp.Compare(float64(measure(f.info(e))), n) == sign }
}

func (f *finder) fileTest(name string) test {
	switch name {
	case "-type", "-xtype":
		return f.typeTest(name, f.operand(name))
	case "-size":
		value, unit := f.operand(name), int64(512)
		if i := strings.Index("cwbkMG", value[max(len(value)-1, 0):]); i >= 0 && value != "" {
			value, unit = value[:len(value)-1], [...]int64{1, 2, 512, 1 << 10, 1 << 20, 1 << 30}[i]
		}
		return f.numberTest(name, value, func(info *confined.Info) int64 { return size.Units(info.Size(), unit) })
	case "-links":
		return f.numberTest(name, f.operand(name), func(info *confined.Info) int64 { return int64(info.Links) })
	case "-inum":
		return f.numberTest(name, f.operand(name), func(info *confined.Info) int64 { return int64(info.Inode) })
	case "-uid", "-gid":
		return f.numberTest(name, f.operand(name), func(*confined.Info) int64 { return identity.ID })
	case "-user", "-group":
		owns := identity.Is(f.operand(name))
		return func(*walk.Entry) bool { return owns }
	case "-empty":
		return f.isEmpty
	case "-perm":
		return f.permissionTest(f.operand(name))
	case "-readable":
		return f.accessTest(confined.Readable)
	case "-writable":
		return f.accessTest(confined.Writable)
	case "-executable":
		return f.accessTest(confined.Executable)
	case "-samefile":
		other := f.reference(f.operand(name))
		return func(e *walk.Entry) bool { return f.info(e).SameFile(other) }
	}
	return nil
}

func (f *finder) reference(name string) *confined.Info {
	info, err := walk.Stat(f.call, name, f.follow != walk.FollowNone)
	if err != nil {
		f.fail("%s: %s", quote.Curly(name), command.Reason(err))
		return confined.NewInfo(name, 0)
	}
	return info
}

func (f *finder) typeTest(name, letters string) test {
	for letter := range strings.SplitSeq(letters, ",") {
		if len(letter) != 1 || !strings.Contains("fdlpsbc", letter) {
			return f.fail("Unknown argument to %s: %s", name, letter)
		}
	}
	return func(e *walk.Entry) bool {
		mode := e.Type
		if name == "-xtype" {
			if info, err := walk.Stat(f.call, e.Path, f.follow != walk.FollowAll); err == nil {
				mode = info.Mode()
			}
		}
		return strings.IndexByte(letters, perm.Letter(mode)) >= 0
	}
}

func (f *finder) isEmpty(e *walk.Entry) bool {
	if !e.IsDir() {
		return e.Type.IsRegular() && f.info(e).Size() == 0
	}
	children, err := f.call.Files().ReadDir(e.Path)
	if err != nil {
		f.report(e, err)
	}
	return err == nil && len(children) == 0
}

func (f *finder) accessTest(want confined.Permission) test {
	return func(e *walk.Entry) bool { return f.call.Files().Access(e.Path, want) == nil }
}

func (f *finder) permissionTest(value string) test {
	mode, all := strings.CutPrefix(value, "-")
	mode, some := strings.CutPrefix(mode, "/")
	change, ok := perm.Parse(mode)
	if !ok {
		return f.fail("invalid mode %s", quote.Curly(value))
	}
	return func(e *walk.Entry) bool {
		has, want := perm.Of(f.info(e).Mode()), change.Apply(0, e.IsDir(), 0)
		return has == want || all && has&want == want || some && (has&want != 0 || want == 0)
	}
}

// timeOf returns the time that a letter names: a for access, c for change, and any other for modification.
func timeOf(info *confined.Info, letter byte) time.Time {
	switch letter {
	case 'a':
		return info.AccessTime
	case 'c':
		return info.ChangeTime
	}
	return info.ModTime()
}

func (f *finder) timeTest(name string) test {
	switch name {
	case "-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin":
		n, sign := f.comparison(name, f.operand(name))
		now := f.now
		return func(e *walk.Entry) bool {
			age := now.Sub(timeOf(f.info(e), name[1])).Minutes()
			if strings.HasSuffix(name, "time") {
				// Whole days are counted down, where whole minutes are counted up.
				age /= 24 * 60
				if sign >= 0 {
					age = math.Nextafter(age-1, math.Inf(1))
				}
			}
			return sign == 0 && n-1 < age && age <= n || sign != 0 && cmp.Compare(age, n) == sign
		}
	case "-newer", "-anewer", "-cnewer":
		return f.newerTest(name[1], f.reference(f.operand(name)).ModTime())
	}
	letters, ok := strings.CutPrefix(name, "-newer")
	if !ok || len(letters) != 2 || !strings.Contains("acm", letters[:1]) || !strings.Contains("acmt", letters[1:]) {
		return nil
	}
	value := f.operand(name)
	if letters[1] != 't' {
		return f.newerTest(letters[0], timeOf(f.reference(value), letters[1]))
	}
	when, ok := timefmt.Parse(value, time.Now().In(dates.Zone(f.call)))
	if !ok {
		return f.fail("I cannot figure out how to interpret %s as a date or time", quote.Curly(value))
	}
	return f.newerTest(letters[0], when)
}

func (f *finder) newerTest(letter byte, than time.Time) test {
	return func(e *walk.Entry) bool { return timeOf(f.info(e), letter).After(than) }
}
