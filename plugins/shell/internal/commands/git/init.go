package git

import (
	"cmp"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) initialize() {
	var quiet, bare bool
	branch := cmp.Or(g.setting("init.defaultbranch"), "master")
	flags := g.call.Flags()
	flags.Bool(&quiet, "-q --quiet", "say nothing")
	flags.Bool(&bare, "--bare", "make no worktree")
	flags.String(&branch, "-b --initial-branch=NAME", "name the first branch")
	dir := store.Resolve(g.here.Dir(), itemOr(g.parseCounted(flags, 0, 1), 0, "."))
	dir = store.Resolve(dir, cmp.Or(g.gitDir, choose(bare, ".", ".git")))
	if !store.ValidRef(heads + branch) {
		die("invalid initial branch name: '%s'", branch)
	}
	_, err := g.here.Lstat(dir + "/HEAD")
	if info, statErr := g.here.Stat(dir); statErr == nil && !info.IsDir() {
		err = nil // It points to a repository elsewhere.
	}
	if err != nil {
		g.makeRepository(dir, branch, bare)
	}
	if !quiet {
		g.printf("%s Git repository in %s/\n", choose(err != nil, "Initialized empty", "Reinitialized existing"), dir)
	}
}

func (g *git) makeRepository(dir, branch string, bare bool) {
	for _, folder := range [...]string{"objects/info", "objects/pack", "refs/heads", "refs/tags", "info", "hooks"} {
		check(g.here.MkdirAll(dir+"/"+folder, fs.ModePerm&^g.call.Umask()))
	}
	config := "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = " +
		choose(bare, "true\n", "false\n\tlogallrefupdates = true\n")
	check(g.here.WriteFile(dir+"/config", []byte(config), 0o666&^g.call.Umask()))
	check(g.here.WriteFile(dir+"/HEAD", []byte("ref: "+heads+branch+"\n"), 0o666&^g.call.Umask()))
}
