package git

// need is what a subcommand must have before it starts.
type need uint8

const (
	needNothing need = iota
	needRepository
	needWorktree
)

type subcommand struct {
	name, operands string
	need           need
	run            func(*git)
}

func subcommands() []subcommand {
	return []subcommand{
		{"add", "[PATH]...", needWorktree, (*git).add},
		{"apply", "[PATCH]...", needNothing, (*git).apply},
		{"blame", "[COMMIT] FILE", needRepository, (*git).blame},
		{"branch", "[NAME [START]]", needRepository, (*git).branch},
		{"cat-file", "[TYPE] OBJECT", needRepository, (*git).catFile},
		{"check-ignore", "PATH...", needWorktree, (*git).checkIgnore},
		{"checkout", "[BRANCH | COMMIT] [-- PATH...]", needWorktree, (*git).checkout},
		{"cherry-pick", "COMMIT...", needWorktree, (*git).cherryPick},
		{"clean", "[PATH]...", needWorktree, (*git).clean},
		{"clone", "URL [DIR]", needNothing, (*git).clone},
		{"commit", "[PATH]...", needWorktree, (*git).commitCommand},
		{"config", "NAME [VALUE]", needNothing, (*git).configure},
		{"describe", "[COMMIT]", needRepository, (*git).describe},
		{"diff", "[COMMIT [COMMIT]] [-- PATH...]", needNothing, (*git).diff},
		{"diff-tree", "-r COMMIT [COMMIT]", needRepository, (*git).diffTree},
		{"fetch", "[REMOTE [REFSPEC]...]", needRepository, (*git).fetchCommand},
		{"for-each-ref", "[PATTERN]...", needRepository, (*git).forEachRef},
		{"grep", "PATTERN [-- PATH...]", needWorktree, (*git).grep},
		{"hash-object", "[FILE]...", needNothing, (*git).hashObject},
		{"init", "[DIR]", needNothing, (*git).initialize},
		{"log", "[REVISION]... [-- PATH...]", needRepository, (*git).log},
		{"ls-files", "[PATH]...", needWorktree, (*git).listFiles},
		{"ls-remote", "[REMOTE [PATTERN]...]", needNothing, (*git).listRemote},
		{"ls-tree", "TREE [PATH]...", needRepository, (*git).listTree},
		{"merge", "COMMIT", needWorktree, (*git).merge},
		{"merge-base", "COMMIT COMMIT", needRepository, (*git).mergeBaseCommand},
		{"mv", "SOURCE... DESTINATION", needWorktree, (*git).move},
		{"pull", "[REMOTE [REFSPEC]]", needWorktree, (*git).pull},
		{"push", "[REMOTE [REFSPEC]...]", needRepository, (*git).push},
		{"rebase", "[UPSTREAM [BRANCH]]", needWorktree, (*git).rebase},
		{"reflog", "[REFERENCE]", needRepository, (*git).reflog},
		{"remote", "[add | set-url | get-url | remove] [NAME [URL]]", needRepository, (*git).remote},
		{"reset", "[COMMIT] [-- PATH...]", needWorktree, (*git).reset},
		{"restore", "PATH...", needWorktree, (*git).restore},
		{"rev-list", "REVISION... [-- PATH...]", needRepository, (*git).listRevisions},
		{"rev-parse", "[REVISION]...", needRepository, (*git).parseRevisions},
		{"revert", "COMMIT...", needWorktree, (*git).revert},
		{"rm", "PATH...", needWorktree, (*git).remove},
		{"shortlog", "[REVISION]...", needRepository, (*git).shortlog},
		{"show", "[OBJECT]... [-- PATH...]", needRepository, (*git).show},
		{"show-ref", "[NAME]...", needRepository, (*git).showRefs},
		{"stash", "[push | pop | apply | list | show | drop | clear]", needWorktree, (*git).stash},
		{"status", "[PATH]...", needWorktree, (*git).status},
		{"switch", "BRANCH", needWorktree, (*git).switchCommand},
		{"symbolic-ref", "NAME [TARGET]", needRepository, (*git).symbolicRef},
		{"tag", "[NAME [COMMIT]]", needRepository, (*git).tag},
	}
}
