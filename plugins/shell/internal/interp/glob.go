package interp

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/pattern"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// cachedPatterns is how many compiled patterns a shell keeps.
const cachedPatterns = 256

type patternKey struct {
	text    string
	options pattern.Options
}

type poller struct{ *shell }

func (p poller) Poll() { p.poll() }

func (sh *shell) compile(text string, extended, fold bool) *pattern.Pattern {
	key := patternKey{text, pattern.Options{Extended: extended, Fold: fold, Bytes: sh.bytesLocale()}}
	compiled, ok := sh.patterns[key]
	if !ok {
		if sh.patterns == nil || len(sh.patterns) >= cachedPatterns {
			sh.patterns = map[patternKey]*pattern.Pattern{}
		}
		compiled = pattern.Compile(text, key.options)
		sh.patterns[key] = compiled
	}
	compiled.Poller = poller{sh}
	return compiled
}

func (sh *shell) expandPattern(word *syntax.Word, fold bool) *pattern.Pattern {
	return sh.compile(sh.expandAs(asPattern, word), sh.option(optExtglob), fold)
}

// matchesWord matches as `case` and [[ do.
func (sh *shell) matchesWord(subject string, word *syntax.Word, extended bool) bool {
	if word.Plain && !sh.option(optNocasematch) {
		return subject == word.Text
	}
	return sh.compile(sh.expandAs(asPattern, word), extended, sh.option(optNocasematch)).Match(subject)
}

// glob returns the sorted paths that match, and whether text has a wildcard at all.
func (sh *shell) glob(text string) (matches []string, wild bool) {
	elements := strings.Split(strings.ReplaceAll(text, `\/`, "/"), "/")
	// Each path is the start of a match, and ends in a slash unless it is whole.
	paths := []string{""}
	for i, element := range elements {
		last := i == len(elements)-1
		name, literal := sh.compile(element, sh.option(optExtglob), false).Literal()
		switch {
		case literal && !last:
			name += "/"
			fallthrough
		case literal:
			for j := range paths {
				paths[j] += name
			}
			if last && wild {
				paths = slices.DeleteFunc(paths, func(path string) bool { return !sh.exists(path) })
			}
		case element == "**" && sh.option(optGlobstar):
			if !last && elements[i+1] == "**" {
				continue
			}
			paths, wild = sh.globTree(paths, last, i == len(elements)-2 && elements[i+1] == ""), true
		default:
			paths, wild = sh.globLevel(paths, sh.compile(element, sh.option(optExtglob), sh.option(optNocaseglob)), last), true
		}
	}
	if !wild {
		return nil, false
	}
	slices.Sort(paths)
	return sh.withoutIgnored(paths), true
}

func (sh *shell) exists(path string) bool {
	_, err := sh.files.Lstat(path)
	return err == nil
}

func (sh *shell) entries(dir string) []confined.Entry {
	sh.poll()
	entries, _ := sh.files.ReadDir(cmp.Or(dir, ".")) // What can't be read matches nothing.
	return entries
}

func (sh *shell) globLevel(dirs []string, p *pattern.Pattern, last bool) (paths []string) {
	dots := p.StartsWithDot()
	for _, dir := range dirs {
		entries := sh.entries(dir)
		if dots && !sh.option(optGlobskipdots) && sh.text("GLOBIGNORE") == "" && sh.exists(dir+".") {
			entries = append(entries, confined.Entry{Name: ".", Type: fs.ModeDir}, confined.Entry{Name: "..", Type: fs.ModeDir})
		}
		for _, entry := range entries {
			switch {
			case entry.Name[0] == '.' && !dots && !sh.option(optDotglob) || !p.Match(entry.Name):
			case last:
				paths = append(paths, dir+entry.Name)
			case entry.IsDir() || entry.Type&fs.ModeSymlink != 0:
				paths = append(paths, dir+entry.Name+"/")
			}
		}
	}
	return paths
}

// globTree matches **, which is every directory below, and if it comes last every file too. It enters no link.
func (sh *shell) globTree(dirs []string, last, linksToo bool) (paths []string) {
	var walk func(dir string)
	walk = func(dir string) {
		for _, entry := range sh.entries(dir) {
			if entry.Name[0] == '.' && !sh.option(optDotglob) {
				continue
			}
			if last {
				paths = append(paths, dir+entry.Name)
			} else if entry.IsDir() || linksToo && entry.Type&fs.ModeSymlink != 0 {
				paths = append(paths, dir+entry.Name+"/")
			}
			if entry.IsDir() {
				walk(dir + entry.Name + "/")
			}
		}
	}
	for _, dir := range dirs {
		if !last || sh.exists(dir) {
			paths = append(paths, dir)
		}
		walk(dir)
	}
	return paths
}

// withoutIgnored drops what GLOBIGNORE matches, in which a wildcard matches no slash.
func (sh *shell) withoutIgnored(paths []string) []string {
	for rest := sh.text("GLOBIGNORE"); rest != ""; {
		end := 0
		for ; end < len(rest) && rest[end] != ':'; end++ {
			if rest[end] == '[' {
				end += max(syntax.Closer(rest[end:]), 0)
			}
		}
		elements := strings.Split(rest[:end], "/")
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return slices.EqualFunc(elements, strings.Split(path, "/"), func(element, name string) bool {
				return sh.compile(element, sh.option(optExtglob), sh.option(optNocaseglob)).Match(name)
			})
		})
		rest = rest[min(end+1, len(rest)):]
	}
	return paths
}
