package git

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// The folders of references.
const heads, tags, remotes = "refs/heads/", "refs/tags/", "refs/remotes/"

func shortRef(name string) string {
	for _, prefix := range [...]string{heads, tags, remotes, "refs/"} {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			return short
		}
	}
	return name
}

func (g *git) ref(name string) store.ID {
	_, id := g.repo.Ref(name)
	return id
}

// head returns the current commit, or the zero ID before the first.
func (g *git) head() store.ID { return g.ref("HEAD") }

// currentBranch returns the short name of the branch that HEAD is on, or "".
func (g *git) currentBranch() string {
	name, _ := g.repo.Ref("HEAD")
	return choose(name == "HEAD", "", shortRef(name))
}

func (g *git) abbreviate(id store.ID) string { return g.repo.Abbreviate(id, 0) }

func (g *git) commit(id store.ID) *store.Commit {
	g.checkStopped()
	if g.commits[id] == nil {
		g.commits[id] = must(g.repo.ReadCommit(id))
	}
	return g.commits[id]
}

// treeOf returns a commit's tree, or for the zero ID the zero ID.
func (g *git) treeOf(commit store.ID) store.ID {
	if commit.IsZero() {
		return commit
	}
	return g.commit(commit).Tree
}

func firstParent(c *store.Commit) (id store.ID) {
	if len(c.Parents) > 0 {
		id = c.Parents[0]
	}
	return id
}

// upstream returns the reference that a branch follows, or "".
func (g *git) upstream(branch string) string {
	remote, merged := g.setting("branch."+branch+".remote"), g.setting("branch."+branch+".merge")
	if remote == "." || merged == "" {
		return merged
	}
	return remotes + remote + "/" + strings.TrimPrefix(merged, heads)
}

// previousBranch returns what was checked out n switches ago, or "".
func (g *git) previousBranch(n int) string {
	for _, move := range g.repo.Moves("HEAD") {
		if rest, ok := strings.CutPrefix(move.Reason, "checkout: moving from "); ok {
			if n--; n == 0 {
				name, _, _ := strings.Cut(rest, " to ")
				return name
			}
		}
	}
	return ""
}

// fullRef returns the reference that a word stands for, or "".
func (g *git) fullRef(word string) string {
	switch name, selector, _ := strings.Cut(word, "@{"); {
	case word == "@":
		return "HEAD"
	case selector == "u}", selector == "upstream}":
		if name == "" || name == "HEAD" {
			name = g.currentBranch()
		}
		if g.upstream(name) == "" {
			die("no upstream configured for branch '%s'", name)
		}
		return g.upstream(name)
	case name == "" && strings.HasPrefix(selector, "-"):
		n, _ := strconv.Atoi(strings.TrimSuffix(selector[1:], "}"))
		word = g.previousBranch(n)
	}
	for _, name := range spellings(word) {
		if !g.ref(name).IsZero() {
			return name
		}
	}
	return ""
}

// spellings returns the references that a word may stand for, the likeliest first.
func spellings(word string) []string {
	return []string{word, "refs/" + word, tags + word, heads + word, remotes + word, remotes + word + "/HEAD"}
}

// lookup returns the object that a revision names, or the zero ID.
func (g *git) lookup(revision string) store.ID {
	if holder, name, found := strings.Cut(revision, ":"); found {
		return g.lookupPath(holder, name)
	}
	end := strings.IndexAny(revision+"~", "~^")
	id, rest := g.lookupName(revision[:end]), revision[end:]
	for rest != "" && !id.IsZero() {
		if kind, after, ok := strings.Cut(rest, "}"); ok && strings.HasPrefix(kind, "^{") {
			id, rest = g.peel(id, store.Kind(kind[2:])), after
			continue
		}
		operator, after := rest[0], strings.TrimLeft(rest[1:], "0123456789")
		n, err := strconv.Atoi(rest[1 : len(rest)-len(after)])
		id = g.peel(id, store.CommitKind)
		if len(after) == len(rest)-1 {
			n = 1
		} else if err != nil {
			return store.ID{}
		}
		id, rest = g.ancestor(id, operator, n), after
	}
	return id
}

func (g *git) ancestor(id store.ID, operator byte, n int) store.ID {
	switch {
	case operator == '~':
		for ; n > 0 && !id.IsZero(); n-- {
			id = firstParent(g.commit(id))
		}
		return id
	case operator != '^' || id.IsZero() || n > len(g.commit(id).Parents):
		return store.ID{}
	case n == 0:
		return id
	}
	return g.commit(id).Parents[n-1]
}

func (g *git) lookupName(word string) store.ID {
	if id, ok := store.ParseID(word); ok {
		return id
	} else if name := g.fullRef(word); name != "" {
		return g.ref(name)
	}
	if name, selector, found := strings.Cut(word, "@{"); found {
		moves := g.repo.Moves(g.fullRef(cmp.Or(name, g.currentBranch(), "HEAD")))
		if n, err := strconv.Atoi(strings.TrimSuffix(selector, "}")); err == nil && n >= 0 && n < len(moves) {
			return moves[n].To
		}
	} else if len(word) >= 4 {
		if ids := g.repo.Expand(strings.ToLower(word)); len(ids) == 1 {
			return ids[0]
		} else if len(ids) > 1 {
			g.tell("error: short object ID %s is ambiguous", word)
		}
	}
	return store.ID{}
}

// lookupPath resolves "revision:path", and with no revision "[stage:]path" in the index.
func (g *git) lookupPath(revision, name string) store.ID {
	stage := 0
	if revision == "" && len(name) > 2 && name[1] == ':' {
		stage, name = int(name[0]-'0'), name[2:]
	}
	if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		name = strings.TrimPrefix(path.Clean("/"+g.prefix+name), "/")
	}
	if revision == "" {
		for _, s := range g.stagesOf(name) {
			if s.Stage == stage {
				return s.ID
			}
		}
		return store.ID{}
	}
	return g.versionIn(g.peel(g.lookup(revision), store.TreeKind), name).ID
}

// versionIn returns what a tree holds at a path.
func (g *git) versionIn(tree store.ID, name string) store.Version {
	at := store.Version{Mode: store.Directory, ID: tree}
	for element := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		if at.Mode != store.Directory {
			return store.Version{}
		}
		entries := must(g.repo.ReadTree(at.ID, ""))
		at = store.Version{}
		for _, e := range entries {
			if e.Path == element {
				at = e.Version
			}
		}
	}
	return at
}

// peel follows tags and commits to an object of a kind, or to any but a tag if that is empty. It may find none.
func (g *git) peel(id store.ID, kind store.Kind) store.ID {
	for !id.IsZero() {
		g.checkStopped()
		switch o := must(g.repo.Read(id)); {
		case o.Kind == kind, kind == "" && o.Kind != store.TagKind, kind == "object":
			return id
		case o.Kind == store.TagKind:
			id = store.ParseTag(o.Content).Target
		case o.Kind == store.CommitKind && kind == store.TreeKind:
			return g.commit(id).Tree
		default:
			return store.ID{}
		}
	}
	return id
}

func (g *git) lookupCommit(revision string) store.ID {
	return g.peel(g.lookup(revision), store.CommitKind)
}

// resolve is lookup for a revision that must name an object of a kind.
func (g *git) resolve(revision string, kind store.Kind) store.ID {
	id := g.peel(g.lookup(revision), kind)
	if holder, name, found := strings.Cut(revision, ":"); id.IsZero() && found && !g.lookup(holder).IsZero() {
		die("path '%s' does not exist in '%s'", name, holder)
	} else if id.IsZero() {
		die("ambiguous argument '%s': unknown revision or path not in the working tree.\n"+
			"Use '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'",
			revision)
	}
	return id
}

// splitRange parts "a..b" or "a...b". A side that is left out is HEAD.
func splitRange(word string) (left, dots, right string) {
	for _, dots := range [...]string{"...", ".."} {
		if left, right, found := strings.Cut(word, dots); found && !strings.Contains(word, ":") && word != ".." {
			return choose(left == "", "HEAD", left), dots, choose(right == "", "HEAD", right)
		}
	}
	return word, "", word
}

// separate parts operands into revisions and the paths after them, if no "--" has done so.
func (g *git) separate(operands, paths []string) ([]string, []string) {
	for i := 0; i < len(operands) && paths == nil; i++ {
		left, _, right := splitRange(strings.TrimPrefix(operands[i], "^"))
		if !g.lookup(left).IsZero() && !g.lookup(right).IsZero() {
			continue
		}
		for _, name := range operands[i:] {
			if _, err := g.here.Lstat(name); err != nil && !strings.ContainsAny(name, "*?[") &&
				!strings.HasPrefix(name, ":") {
				g.resolve(name, "object")
			}
		}
		return operands[:i], operands[i:]
	}
	return operands, paths
}

func (g *git) setRef(name string, from, to store.ID, reason string) {
	check(g.repo.SetRef(name, store.Move{From: from, To: to, By: g.identity("COMMITTER"), Reason: reason}))
}

// moveHead moves the current branch, or a detached HEAD.
func (g *git) moveHead(from, to store.ID, reason string) {
	name, _ := g.repo.Ref("HEAD")
	g.setRef(name, from, to, reason)
	if name != "HEAD" {
		g.logHead(from, to, reason)
	}
}

func (g *git) logHead(from, to store.ID, reason string) {
	check(g.repo.Log("HEAD", store.Move{From: from, To: to, By: g.identity("COMMITTER"), Reason: reason}))
}
