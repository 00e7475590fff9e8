package git

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/ignore"
)

// survey lists what is in the worktree and not in the index. A name that ends in a slash stands for a whole folder.
type survey struct {
	*git
	spec pathspec
	// unruly has no ignore rules apply, and deep lists the files of an ignored folder one by one.
	unruly, deep bool
	// others are files and nested repositories, and empty are folders with nothing in them.
	others, ignored, empty []string
}

// rulesOf returns the rules of a folder's .gitignore, which for the top come after the user's and the repository's.
func (g *git) rulesOf(folder string) (rules ignore.Rules) {
	names := []string{folder + "/.gitignore"}
	if folder == "" {
		own := cmp.Or(g.setting("core.excludesfile"), "~/.config/git/ignore")
		names = []string{strings.Replace(own, "~", g.call.Getenv("HOME"), 1), g.repo.Common + "/info/exclude", ".gitignore"}
	}
	for _, name := range names {
		content, _ := g.top.ReadFile(name) // What can't be read has no rules.
		rules.AddLines(string(content))
	}
	return rules
}

// judge applies the rules of each folder above a path, the deepest first.
func judge(levels []ignore.Rules, elements []string, isDir bool) bool {
	for i, rules := range slices.Backward(levels) {
		if verdict := rules.Judge(elements[i:], isDir); verdict != ignore.Undecided {
			return verdict == ignore.Ignored
		}
	}
	return false
}

// ignoredPart returns the path, or the folder above it, that is ignored, or "".
func (g *git) ignoredPart(name string, isDir bool) string {
	var levels []ignore.Rules
	elements := strings.Split(name, "/")
	for i := range elements {
		levels = append(levels, g.rulesOf(strings.Join(elements[:i], "/")))
		if name != "" && judge(levels, elements[:i+1], isDir || i < len(elements)-1) {
			return strings.Join(elements[:i+1], "/")
		}
	}
	return ""
}

func (s survey) run() survey {
	s.scan(nil, nil, false)
	slices.Sort(s.others)
	slices.Sort(s.ignored)
	return s
}

func (s *survey) scan(elements []string, levels []ignore.Rules, ignoredAbove bool) {
	s.checkStopped()
	folder := strings.Join(elements, "/")
	children, err := s.top.ReadDir(cmp.Or(folder, "."))
	if err != nil {
		s.tell("warning: could not open directory '%s/'", folder)
	} else if len(children) == 0 && s.spec.matches(folder) && !ignoredAbove {
		s.empty = append(s.empty, folder+"/")
	}
	levels = append(levels, nil)
	for _, child := range children {
		if !s.unruly && (folder == "" || child.Name == ".gitignore") && levels[len(levels)-1] == nil {
			levels[len(levels)-1] = s.rulesOf(folder)
		}
	}
	for _, child := range children {
		name, below := strings.TrimPrefix(folder+"/"+child.Name, "/"), append(elements, child.Name)
		tracked := s.stagesOf(name)
		switch {
		case child.Name == ".git", child.Type&^(fs.ModeDir|fs.ModeSymlink) != 0:
		case len(tracked) > 0 && (!child.IsDir() || tracked[0].Mode == store.Submodule):
		case !child.IsDir():
			s.note(name, ignoredAbove || judge(levels, below, false))
		case s.spec.reaches(name):
			ignored := ignoredAbove || judge(levels, below, true)
			if !s.tracksBelow(name) && (ignored && !s.deep || s.top.Access(name+"/.git", 0) == nil) {
				s.note(name+"/", ignored)
			} else {
				s.scan(below, levels, ignored)
			}
		}
	}
}

func (s *survey) note(name string, ignored bool) {
	if !ignored && s.spec.matches(name) {
		s.others = append(s.others, name)
	} else if ignored && s.selects(name) {
		s.ignored = append(s.ignored, name)
	}
}

// selects is pathspec.matches without marking any pattern as used.
func (s survey) selects(name string) bool {
	matches := func(p *pattern) bool { return p.matches(strings.TrimSuffix(name, "/")) }
	return (len(s.spec.included) == 0 || slices.ContainsFunc(s.spec.included, matches)) &&
		!slices.ContainsFunc(s.spec.excluded, matches)
}

// collapse replaces names by the highest selected folder that holds nothing tracked, and none of the sorted keepers.
func (s survey) collapse(names, keepers []string) (collapsed []string) {
	for _, name := range names {
		if n := len(collapsed); n > 0 && strings.HasSuffix(collapsed[n-1], "/") &&
			strings.HasPrefix(name, collapsed[n-1]) {
			continue
		}
		for folder := parentOf(name); folder != "" && !s.tracksBelow(folder) &&
			s.selects(folder); folder = parentOf(folder) {
			if i, _ := slices.BinarySearch(keepers, folder+"/"); i < len(keepers) &&
				strings.HasPrefix(keepers[i], folder+"/") {
				break
			}
			name = folder + "/"
		}
		collapsed = append(collapsed, name)
	}
	return collapsed
}

func (g *git) checkIgnore() {
	var quiet bool
	flags := g.call.Flags()
	flags.Bool(&quiet, "-q --quiet", "only set the status")
	status := 1
	for _, word := range g.parseCounted(flags, 1, -1) {
		name := g.fromTop(word, g.prefix)
		if g.ignoredPart(name, strings.HasSuffix(word, "/") || g.isRealFolder(name)) != "" && len(g.stagesOf(name)) == 0 {
			status = 0
			if !quiet {
				g.println(g.quoted(word))
			}
		}
	}
	exit(status)
}
