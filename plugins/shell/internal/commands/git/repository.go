package git

import (
	"path"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// discover finds the repository that holds the working directory, if any does.
func (g *git) discover() {
	check(g.changeDirectory("."))
	dir, top := g.here.Dir(), ""
	if g.gitDir != "" {
		top = dir
		g.open(store.Resolve(dir, g.gitDir))
	}
	for ; g.gitDir == "" && g.repo == nil; dir = path.Dir(dir) {
		marker := path.Join(dir, ".git")
		if pointer, err := g.here.ReadFile(marker); err == nil {
			marker = store.Resolve(dir, strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:")))
			if !g.open(marker) {
				die("not a git repository: %s", marker)
			}
		}
		if g.repo != nil || g.open(marker) {
			top = dir
		} else if g.open(dir) || dir == "/" {
			break
		}
	}
	if g.worktreeDir != "" {
		top = must(g.here.Realpath(g.worktreeDir))
	}
	if g.repo != nil && top != "" {
		g.top = g.here.At(top)
		if below, inside := strings.CutPrefix(g.here.Dir()+"/", strings.TrimSuffix(top, "/")+"/"); inside {
			g.prefix = strings.TrimPrefix(below, "/")
		}
	}
}

func (g *git) open(dir string) bool {
	repo, ok := store.Open(g.here, dir, g.call.Umask())
	if ok {
		g.repo = repo
	}
	return ok
}

// state returns a file of the git directory, such as MERGE_MSG, or "".
func (g *git) state(name string) string {
	content, _ := g.here.ReadFile(g.repo.Dir + "/" + name)
	return string(content)
}

func (g *git) setState(name, content string) { check(g.repo.Replace(g.repo.Dir+"/"+name, content)) }

// removeState removes those of some files of the git directory that are there.
func (g *git) removeState(names ...string) {
	for _, name := range names {
		_ = g.here.Unlink(g.repo.Dir + "/" + name) // Most are absent.
	}
}

// saveIDs keeps a word and some objects in a file of the git directory, for an operation that has to stop.
func (g *git) saveIDs(name, word string, ids []store.ID) {
	lines := []string{word}
	for _, id := range ids {
		lines = append(lines, id.String())
	}
	g.setState(name, strings.Join(lines, "\n")+"\n")
}

func (g *git) savedIDs(name string) (word string, ids []store.ID) {
	word, rest, _ := strings.Cut(g.state(name), "\n")
	for text := range strings.FieldsSeq(rest) {
		id, _ := store.ParseID(text)
		ids = append(ids, id)
	}
	return word, ids
}
