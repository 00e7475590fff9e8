// Package ignore applies .gitignore files, and others of that syntax, during a walk.
package ignore

import (
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Verdict is what the rules say of a file.
type Verdict uint8

// The verdicts. Kept comes from a rule that starts with "!".
const (
	Undecided Verdict = iota
	Ignored
	Kept
)

type rule struct {
	elements                 []string
	anchored, dirsOnly, fold bool
	verdict                  Verdict
}

// Rules are the lines of one file, of which the last that fits decides.
type Rules []rule

// AddLines adds the rules in the content of a file.
func (r *Rules) AddLines(content string) {
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		trimmed := strings.TrimRight(line, " \r\n")
		if strings.HasSuffix(trimmed, `\`) && strings.HasPrefix(line[len(trimmed):], " ") {
			trimmed += " "
		}
		if trimmed != "" && trimmed[0] != '#' {
			r.Add(trimmed, false)
		}
	}
}

// Add adds one rule, which with fold ignores case.
func (r *Rules) Add(pattern string, fold bool) {
	added := rule{fold: fold, verdict: Ignored}
	if rest, negated := strings.CutPrefix(pattern, "!"); negated {
		pattern, added.verdict = rest, Kept
	}
	if fold {
		pattern = strings.ToLower(pattern)
	}
	pattern, added.dirsOnly = strings.CutSuffix(pattern, "/")
	added.anchored = strings.Contains(pattern, "/")
	added.elements = strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	*r = append(*r, added)
}

// Judge takes the elements of a path below the directory of the rules.
func (r Rules) Judge(elements []string, isDir bool) Verdict {
	for _, rule := range slices.Backward(r) {
		subject := elements
		if !rule.anchored {
			subject = elements[len(elements)-1:]
		}
		if rule.fold {
			subject = strings.Split(strings.ToLower(strings.Join(subject, "/")), "/")
		}
		if (isDir || !rule.dirsOnly) && glob.MatchPath(rule.elements, subject) {
			return rule.verdict
		}
	}
	return Undecided
}

// Options say which files hold rules.
type Options struct {
	// Git reads .gitignore and .git/info/exclude, and with RequireRepository only where git would.
	Git, RequireRepository bool
	// Parents reads the files of the directories above the root too.
	Parents bool
	// Others names further files, whose rules come before git's.
	Others []string
}

// level is a directory on the way down from "/".
type level struct {
	entry       *walk.Entry
	git, others Rules
	// isRepository is set if the directory holds .git, and inRepository also if one above it does.
	isRepository, inRepository bool
}

// Tree keeps the rules that are in force as a walk goes on. A nil Tree decides nothing.
type Tree struct {
	Options
	files *confined.FS
	// elements is the path of the deepest level, and levels has one more, for "/".
	elements []string
	levels   []level
	root     int
}

// NewTree prepares for a walk from root.
func NewTree(files *confined.FS, root string, options Options) *Tree {
	t := &Tree{Options: options, files: files}
	if resolved, err := files.Realpath(root); err == nil && resolved != "/" {
		t.elements = strings.Split(resolved[1:], "/")
	}
	t.root = len(t.elements)
	for i := range t.elements {
		dir := "/" + path.Join(t.elements[:i]...)
		t.push(nil, dir, func(name string) bool {
			return (name == ".git" || t.Parents) && files.Access(path.Join(dir, name), 0) == nil
		})
	}
	return t
}

func (t *Tree) push(entry *walk.Entry, dir string, has func(name string) bool) {
	l := level{entry: entry, isRepository: has(".git")}
	l.inRepository = l.isRepository || len(t.levels) > 0 && t.levels[len(t.levels)-1].inRepository
	read := func(rules *Rules, name string) {
		content, _ := t.files.ReadFile(walk.Join(dir, name)) // What can't be read has no rules.
		rules.AddLines(string(content))
	}
	if t.Git && l.isRepository {
		read(&l.git, ".git/info/exclude")
	}
	if t.Git && (l.inRepository || !t.RequireRepository) && has(".gitignore") {
		read(&l.git, ".gitignore")
	}
	for _, name := range t.Others {
		if has(name) {
			read(&l.others, name)
		}
	}
	t.levels = append(t.levels, l)
}

// Judge takes the entries below the root in the order of the walk.
func (t *Tree) Judge(e *walk.Entry) Verdict {
	if t == nil {
		return Undecided
	}
	depth := t.root + e.Depth
	if len(t.levels) < depth || t.levels[depth-1].entry != e.Parent {
		t.levels = t.levels[:depth-1]
		t.push(e.Parent, e.Parent.Path, func(name string) bool {
			return slices.ContainsFunc(e.Parent.Children, func(child confined.Entry) bool { return child.Name == name })
		})
	}
	t.levels, t.elements = t.levels[:depth], append(t.elements[:depth-1], e.Name)
	byGit, outside := Undecided, false
	for i, l := range slices.Backward(t.levels) {
		if verdict := l.others.Judge(t.elements[i:], e.IsDir()); verdict != Undecided {
			return verdict
		}
		if byGit == Undecided && !outside {
			byGit = l.git.Judge(t.elements[i:], e.IsDir())
		}
		outside = outside || l.isRepository
	}
	return byGit
}
