package toolset

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bulkhead-run/bulkhead/host/workspace"
)

const (
	maxListed = 500
	// maxFolders bounds a search that finds little.
	maxFolders   = 20_000
	defaultDepth = 2
)

type listArguments struct {
	Path, Glob string
	Depth      int
}

func (s *Set) listFilesTool(backends []string) Tool {
	return newTool(
		Tool{Name: "list_files", ReadOnly: true, Description: "List files with their sizes. It does not enter .git or node_modules."},
		map[string]property{
			"path":  described("string", "A folder; default /workspace."),
			"depth": described("integer", "Default 2, or any with a glob."),
			"glob":  described("string", `Such as "*.go" or "src/**/*.ts".`),
		}, nil, func(ctx context.Context, a listArguments) (Result, error) {
			if a.Glob = strings.TrimPrefix(a.Glob, "./"); !isSimple(a.Glob) || path.IsAbs(a.Glob) {
				return Result{}, mistake("%.80q is not a simple glob that starts in the folder", a.Glob)
			}
			if a.Glob == "" {
				a.Depth = cmp.Or(a.Depth, defaultDepth)
			} else if !strings.Contains(a.Glob, "/") {
				a.Glob = "**/" + a.Glob
			}
			return s.onFile(backends, a.Path, func(files *workspace.Workspace, root string) (Result, error) {
				return list(ctx, files, root, a)
			})
		})
}

// isSimple keeps out a glob that could take long to match.
func isSimple(glob string) bool {
	const longest, mostBraces, mostStars = 256, 4, 8
	return len(glob) <= longest && strings.Count(glob, "{") <= mostBraces && strings.Count(glob, "*") <= mostStars &&
		doublestar.ValidatePattern(glob)
}

// list goes level by level, so that what it leaves out is the deepest.
func list(ctx context.Context, files fs.ReadDirFS, root string, a listArguments) (Result, error) {
	var lines []string
	folders := []string{"."}
	for visited := 0; len(folders) > 0 && len(lines) <= maxListed && visited < maxFolders; visited++ {
		folder := folders[0]
		entries, err := files.ReadDir(path.Join(root, folder))
		if folders = folders[1:]; err != nil && folder == "." || ctx.Err() != nil {
			return Result{}, cmp.Or(ctx.Err(), err)
		} else if err != nil {
			lines = append(lines, listed(folder)+"/ (can't be read)")
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if a.Glob == "" || doublestar.MatchUnvalidated(a.Glob, name) {
				lines = append(lines, describeEntry(name, entry))
			}
			shallow := a.Depth <= 0 || strings.Count(name, "/")+1 < a.Depth
			if entry.IsDir() && shallow && entry.Name() != ".git" && entry.Name() != "node_modules" {
				folders = append(folders, name)
			}
		}
	}
	cut := len(lines) > maxListed || len(folders) > 0
	lines = lines[:min(len(lines), maxListed)]
	slices.Sort(lines)
	text := cmp.Or(strings.Join(lines, "\n"), "(nothing)")
	return Result{Text: joinLines(text, when(cut, "[there is more; narrow the path or the glob]"))}, nil
}

func describeEntry(name string, entry fs.DirEntry) string {
	switch info, err := entry.Info(); {
	case entry.IsDir():
		return listed(name) + "/"
	case err == nil && info.Mode().IsRegular():
		return fmt.Sprintf("%s %d", listed(name), info.Size())
	case entry.Type()&fs.ModeSymlink != 0:
		return listed(name) + " (link)"
	}
	return listed(name)
}

// listed keeps a name on its line.
func listed(name string) string {
	if name != shown(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
