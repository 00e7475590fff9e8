package files

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/order"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var ls = command.Command{
	Name: "ls", Summary: "list files and the contents of directories", Usage: "[OPTION]... [FILE]...",
	FailureStatus: 2, Run: runLs,
}

// listed is a file in a listing. Its info is there only if the listing needs more than names and types.
type listed struct {
	name, path string
	mode       fs.FileMode
	info       *confined.Info
}

type lister struct {
	lsOptions
	ctx    context.Context
	call   *command.Call
	zone   *time.Location
	now    time.Time
	status command.Exit
	// above holds the directories that a recursive listing is in.
	above             []*confined.Info
	started, coloured bool
}

func runLs(ctx context.Context, call *command.Call) error {
	l := &lister{ctx: ctx, call: call, zone: dates.Zone(call), now: time.Now()}
	flags := call.Flags()
	l.declare(call, flags)
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	var plain, directories []listed
	for _, name := range names {
		switch item, err := l.operand(name); {
		case err != nil:
			l.fail(cannot("access", name, err), 2)
		case item.mode.IsDir() && !l.directoriesOnly:
			directories = append(directories, item)
		default:
			plain = append(plain, item)
		}
	}
	l.sort(plain)
	l.sort(directories)
	l.print(plain, directories)
	l.started = len(plain) > 0
	for _, dir := range directories {
		if err := l.listDirectory(dir, len(names) > 1 || l.recursive, 2); err != nil {
			return err
		}
	}
	return l.status
}

func (l *lister) fail(err error, status command.Exit) {
	l.call.Fail(err)
	l.status = max(l.status, status)
}

func (l *lister) operand(name string) (listed, error) {
	info, err := walk.Stat(l.call, name, false)
	if err == nil && info.IsSymlink() {
		target, targetErr := l.call.Stat(name)
		if l.follow != walk.FollowNone {
			info, err = target, targetErr
		} else if targetErr == nil && target.IsDir() && l.layout != 'l' && !l.directoriesOnly && l.marks != "classify" {
			info = target
		}
	}
	if err != nil {
		return listed{}, err
	}
	return listed{name, name, info.Mode(), info}, nil
}

func (l *lister) shows(name string) bool {
	showsHidden := l.all || l.almostAll
	return (showsHidden || name[0] != '.' && !glob.MatchAny(l.hidden, name)) && !glob.MatchAny(l.ignored, name)
}

func (l *lister) read(dir string) (items []listed, err error) {
	entries, err := l.call.Files().ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if l.all {
		entries = append(entries, confined.Entry{Name: ".", Type: fs.ModeDir},
			confined.Entry{Name: "..", Type: fs.ModeDir})
	}
	needsInfo := l.layout == 'l' || l.inodes || l.blocks || l.colour || l.marks == "classify" || l.sortBy == "time" ||
		l.sortBy == "size" || l.follow == walk.FollowAll
	entries = slices.DeleteFunc(entries, func(entry confined.Entry) bool { return !l.shows(entry.Name) })
	infos := make([]*confined.Info, len(entries))
	if needsInfo && l.follow != walk.FollowAll {
		infos = l.call.Files().LstatEntries(dir, entries)
	}
	for i, entry := range entries {
		item := listed{entry.Name, walk.Join(dir, entry.Name), entry.Type, infos[i]}
		if needsInfo && item.info == nil {
			if item.info, err = walk.Stat(l.call, item.path, l.follow == walk.FollowAll); err != nil {
				l.fail(cannot("access", item.path, err), 1)
				continue
			}
		}
		if needsInfo {
			item.mode = item.info.Mode()
		}
		items = append(items, item)
	}
	l.sort(items)
	return items, nil
}

func (l *lister) listDirectory(dir listed, titled bool, severity command.Exit) error {
	if err := l.call.Stopped(l.ctx); err != nil {
		return err
	}
	if l.follow == walk.FollowAll {
		if slices.ContainsFunc(l.above, dir.info.SameFile) {
			l.call.Warnf("%s: not listing already-listed directory", quote.IfNeeded(dir.path))
			l.status = 2
			return nil
		}
		l.above = append(l.above, dir.info)
		defer func() { l.above = l.above[:len(l.above)-1] }()
	}
	items, err := l.read(dir.path)
	if err != nil {
		l.fail(cannot("open directory", dir.path, err), severity)
		return nil
	}
	if l.started {
		l.call.Stdout.WriteByte('\n')
	}
	l.started = true
	if titled {
		l.call.Stdout.WriteString(l.quote(dir.path) + ":\n")
	}
	if l.layout == 'l' || l.blocks {
		l.printTotal(items)
	}
	l.print(items, nil)
	for _, item := range items {
		if l.recursive && item.mode.IsDir() && item.name != "." && item.name != ".." {
			if err := l.listDirectory(item, true, 1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lister) timeOf(item listed) time.Time {
	switch l.timeKind {
	case "atime", "access", "use":
		return item.info.AccessTime
	case "ctime", "status":
		return item.info.ChangeTime
	}
	return item.info.ModTime()
}

func compareVersions(a, b string) int {
	return slices.Compare(order.Version(nil, []byte(a)), order.Version(nil, []byte(b)))
}

func (l *lister) sort(items []listed) {
	if l.sortBy == "none" {
		return
	}
	slices.SortFunc(items, func(a, b listed) (result int) {
		switch l.sortBy {
		case "time":
			result = l.timeOf(b).Compare(l.timeOf(a))
		case "size":
			result = cmp.Compare(b.info.Size(), a.info.Size())
		case "extension":
			result = strings.Compare(path.Ext(a.name), path.Ext(b.name))
		case "version":
			result = compareVersions(a.name, b.name)
		}
		return cmp.Or(result, strings.Compare(a.name, b.name))
	})
	if l.reverse {
		slices.Reverse(items)
	}
	if l.directoriesFirst {
		leadsToDir := func(item listed) bool {
			return item.mode.IsDir() || item.mode&fs.ModeSymlink != 0 && isDir(l.call, item.path)
		}
		copy(items, frontFirst(items, leadsToDir))
	}
}

// frontFirst returns the items for which front holds and then the others, each in their order.
func frontFirst[T any](items []T, front func(T) bool) []T {
	var first, rest []T
	for _, item := range items {
		if front(item) {
			first = append(first, item)
		} else {
			rest = append(rest, item)
		}
	}
	return append(first, rest...)
}
