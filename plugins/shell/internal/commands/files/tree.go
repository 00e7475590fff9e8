package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/ignore"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var tree = command.Command{
	Name: "tree", Summary: "draw the files below directories", Usage: "[OPTION]... [DIRECTORY]...", Run: runTree,
}

// branch is a file of the drawing.
type branch struct {
	name, path, note string
	info             *confined.Info
	isDir            bool
	size             int64
	children         []*branch
}

type treeDrawer struct {
	call                                      *command.Call
	all, onlyDirs, prune, gitignore, foldCase bool
	wanted, unwanted                          []string
	maxDepth, maxEntries                      int
	follow                                    walk.Follow

	sortBy                                string
	reverse, dirsFirst, filesFirst        bool
	fullPaths, flat, marks, noReport      bool
	modes, sizes, humanSizes, summedSizes bool
	charset                               string

	dirs, files int
}

func (t *treeDrawer) declare(flags *command.Flags) {
	patterns := func(list *[]string) func(string) error {
		return func(value string) error {
			*list = append(*list, strings.Split(value, "|")...)
			return nil
		}
	}
	flags.Bool(&t.all, "-a", "show hidden files")
	flags.Bool(&t.onlyDirs, "-d", "show only directories")
	flags.Int(&t.maxDepth, "-L=N", "go at most N levels down")
	flags.Func("-P=GLOBS", "show only the files that fit; | parts alternatives", patterns(&t.wanted))
	flags.Func("-I=GLOBS", "leave out what fits", patterns(&t.unwanted))
	flags.Bool(&t.foldCase, "--ignore-case", "ignore case in those")
	flags.Bool(&t.gitignore, "--gitignore", "leave out what .gitignore files list")
	flags.Bool(&t.prune, "--prune", "leave out directories that show nothing")
	flags.Int(&t.maxEntries, "--filelimit=N", "don't open directories with more than N entries")
	flags.On("-l", "follow links to directories", set(&t.follow, walk.FollowAll))
	flags.On("-t", "oldest first", set(&t.sortBy, "mtime"))
	flags.On("-v", "sort numbers within names by their value", set(&t.sortBy, "version"))
	flags.Choice(&t.sortBy, "--sort=KEY", "name, version, size or mtime",
		"name", "version", "size", "mtime")
	flags.Bool(&t.reverse, "-r", "reverse the order")
	flags.Bool(&t.dirsFirst, "--dirsfirst", "put directories before files")
	flags.Bool(&t.filesFirst, "--filesfirst", "put files before directories")
	flags.Bool(&t.fullPaths, "-f", "show whole paths")
	flags.Bool(&t.flat, "-i", "draw no lines")
	flags.Bool(&t.marks, "-F", "put one of /*|= after names, by their type")
	flags.Bool(&t.modes, "-p", "show modes")
	flags.Bool(&t.sizes, "-s", "show sizes")
	flags.Bool(&t.humanSizes, "-h", "show sizes such as 1.5K")
	flags.Bool(&t.summedSizes, "--du", "show for each directory the size of all that is shown in it")
	flags.Bool(&t.noReport, "--noreport", "don't end with the counts")
	flags.String(&t.charset, "--charset=NAME", "draw with ascii or utf-8")
	flags.Accept("-n", "use no colour")
	flags.Accept("-N", "print names as they are")
}

func runTree(ctx context.Context, call *command.Call) error {
	t := &treeDrawer{call: call, maxDepth: math.MaxInt, follow: walk.FollowRoots, charset: "utf-8"}
	if !call.UTF8() {
		t.charset = "ascii"
	}
	flags := call.Flags()
	t.declare(flags)
	roots, err := flags.Parse()
	if err != nil {
		return err
	}
	if t.maxDepth == 0 {
		return errors.New("Invalid level, must be greater than 0.") //nolint:staticcheck,revive // The original's wording.
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	var status command.Exit
	var total int64
	for _, name := range roots {
		root, err := t.read(ctx, name)
		if err != nil {
			return err
		}
		if root == nil || !root.isDir {
			call.Stdout.WriteString(name + "  [error opening dir]\n")
			status = 2
			continue
		}
		total += root.size
		if len(root.children) > 0 {
			t.dirs++
		}
		t.draw(root, "", "")
	}
	t.printReport(total)
	return status
}

func (t *treeDrawer) fits(patterns []string, e *walk.Entry) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern, dirsOnly := strings.CutSuffix(pattern, "/")
		name := e.Name
		if t.foldCase {
			pattern, name = strings.ToLower(pattern), strings.ToLower(name)
		}
		return (e.IsDir() || !dirsOnly) && glob.Match(pattern, name)
	})
}

func (t *treeDrawer) read(ctx context.Context, root string) (*branch, error) {
	var ignored *ignore.Tree
	if t.gitignore {
		ignored = ignore.NewTree(t.call.Files(), root, ignore.Options{Git: true, Parents: true})
	}
	open := []*branch{{}}
	add := func(e *walk.Entry) *branch {
		info, err := e.Info()
		leadsToDir := e.IsDir() || e.Type&fs.ModeSymlink != 0 && isDir(t.call, e.Path)
		if err != nil || e.Depth > 0 && (!t.all && e.Name[0] == '.' || t.fits(t.unwanted, e) ||
			!leadsToDir && (t.onlyDirs || len(t.wanted) > 0 && !t.fits(t.wanted, e)) ||
			ignored.Judge(e) == ignore.Ignored) {
			return nil
		}
		b := &branch{name: e.Name, path: e.Path, info: info, isDir: leadsToDir, size: info.Size()}
		open = append(open[:e.Depth+1], b)
		open[e.Depth].children = append(open[e.Depth].children, b)
		return b
	}
	walker := walk.Walker{System: t.call, Follow: t.follow}
	walker.Enter = func(e *walk.Entry) (bool, error) { return add(e) != nil && e.Depth < t.maxDepth, nil }
	walker.Fail = func(e *walk.Entry, err error) {
		if last := open[len(open)-1]; last.path == e.Path {
			last.note = "  [error opening dir]"
		} else if b := add(e); b != nil && errors.Is(err, walk.ErrLoop) {
			b.note = "  [recursive, not followed]"
		}
	}
	if err := walker.Walk(ctx, root); err != nil || len(open) == 1 {
		return nil, err
	}
	open[1].name = root
	t.arrange(open[1])
	return open[1], nil
}

func (t *treeDrawer) arrange(dir *branch) {
	if t.maxEntries > 0 && len(dir.children) > t.maxEntries {
		dir.note, dir.children = fmt.Sprintf("  [%d entries exceeds filelimit, not opening dir]", len(dir.children)), nil
	}
	dir.children = slices.DeleteFunc(dir.children, func(b *branch) bool {
		t.arrange(b)
		pruned := t.prune && b.info.IsDir() && len(b.children) == 0 && b.note == ""
		if t.summedSizes && !pruned {
			dir.size += b.size
		}
		return pruned
	})
	slices.SortStableFunc(dir.children, func(a, b *branch) int {
		switch t.sortBy {
		case "mtime":
			return a.info.ModTime().Compare(b.info.ModTime())
		case "size":
			return cmp.Compare(b.size, a.size)
		case "version":
			return compareVersions(a.name, b.name)
		}
		return 0
	})
	if t.reverse {
		slices.Reverse(dir.children)
	}
	if t.dirsFirst || t.filesFirst {
		dir.children = frontFirst(dir.children, func(b *branch) bool { return b.isDir == t.dirsFirst })
	}
}

func (t *treeDrawer) draw(b *branch, lead, below string) {
	strokes := [...]string{"├── ", "│\u00a0\u00a0 ", "└── ", "    "}
	if t.flat {
		strokes = [4]string{}
	} else if !strings.HasPrefix(strings.ToLower(t.charset), "utf") {
		strokes = [...]string{"|-- ", "|   ", "`-- ", "    "}
	}
	t.call.Stdout.WriteString(lead + t.label(b) + b.note + "\n")
	for i, child := range b.children {
		if child.isDir {
			t.dirs++
		} else {
			t.files++
		}
		stroke := strokes[:2]
		if i == len(b.children)-1 {
			stroke = strokes[2:]
		}
		t.draw(child, below+stroke[0], below+stroke[1])
	}
}

func (t *treeDrawer) label(b *branch) string {
	var facts []string
	if t.modes {
		facts = append(facts, perm.Long(b.info.Mode()))
	}
	if t.sizes || t.humanSizes || t.summedSizes {
		facts = append(facts, t.sizeText(b.size))
	}
	label, mode := b.name, b.info.Mode()
	if t.fullPaths {
		label = b.path
	}
	if len(facts) > 0 {
		label = "[" + strings.Join(facts, " ") + "]  " + label
	}
	if b.info.IsSymlink() || t.follow == walk.FollowAll {
		if target, err := t.call.Files().Readlink(b.path); err == nil {
			label, mode = label+" -> "+target, 0
			if b.isDir {
				mode = fs.ModeDir
			}
		}
	}
	if t.marks && !t.onlyDirs {
		label += indicator(mode)
	}
	return label
}

// sizeText rounds to the nearest, where ls rounds up.
func (t *treeDrawer) sizeText(n int64) string {
	switch {
	case !t.humanSizes:
		return fmt.Sprintf("%11d", n)
	case n < 1024:
		return fmt.Sprintf("%4d", n)
	}
	figures, prefix := size.Nearest(float64(n), 1024)
	return fmt.Sprintf("%3s%s", figures, prefix)
}

func (t *treeDrawer) printReport(total int64) {
	if t.noReport {
		return
	}
	count := func(n int, one, many string) string {
		if n == 1 {
			many = one
		}
		return fmt.Sprint(n, " ", many)
	}
	report := count(t.dirs, "directory", "directories")
	if !t.onlyDirs {
		report += ", " + count(t.files, "file", "files")
	}
	if t.summedSizes && t.humanSizes {
		report = " " + t.sizeText(total) + " used in " + report
	} else if t.summedSizes {
		report = " " + t.sizeText(total) + " bytes used in " + report
	}
	t.call.Stdout.WriteString("\n" + report + "\n")
}
