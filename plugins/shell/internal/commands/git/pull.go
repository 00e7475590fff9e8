package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) pull() {
	f, flags := &fetching{git: g}, g.call.Flags()
	var o merging
	rebase, forward, autostash := g.setting("pull.rebase"), g.setting("pull.ff"), g.enabled("rebase.autostash", false)
	var forwardFlag string
	f.declare(flags)
	flags.Func("--rebase[=BOOLEAN]", "put your commits on top of what is fetched", func(value string) error {
		rebase, forward = cmp.Or(value, "true"), ""
		return nil
	})
	flags.On("-r", "the same", func() { rebase, forward = "true", "" })
	flags.On("--no-rebase", "merge instead", func() { rebase, forward = "false", "" })
	flags.On("--ff-only", "only fast-forward", func() { forwardFlag = "only" })
	flags.On("--ff", "fast-forward when possible", func() { forwardFlag = "true" })
	flags.On("--no-ff", "always make a merge commit", func() { forwardFlag = "false" })
	flags.Bool(&autostash, "--autostash", "with --rebase, put local changes away meanwhile")
	flags.Bool(&o.unrelated, "--allow-unrelated-histories", "merge without a common ancestor")
	flags.Accept("--no-edit", "start no editor")
	favorFlag(flags, &o.favor)
	words := g.parseCounted(flags, 0, 2)
	forward = cmp.Or(forwardFlag, forward)
	o.quiet, o.onlyForward, o.noForward = f.quiet, forward == "only", forward == "false"
	g.refuseConflicts("Pulling")
	remote, ours := itemOr(words, 0, g.usualRemote()), g.head()
	merged := choose(len(words) == 2, heads+itemOr(words, 1, ""), g.setting("branch."+g.currentBranch()+".merge"))
	tracking, _ := trackingRef(g.configuredRefspecs(remote), merged)
	former := g.ref(tracking)
	item := f.pulled(remote, words[min(len(words), 1):], merged)
	theirs := g.peel(item.ID, store.CommitKind)
	diverged := !ours.IsZero() && !g.isAncestor(ours, theirs) && !g.isAncestor(theirs, ours)
	switch {
	case diverged && isTrue(rebase) && !o.onlyForward:
		r := &rebasing{git: g, favor: o.favor, quiet: o.quiet}
		// What the upstream once had is not ours, even if it has been rewritten there since.
		r.start(theirs, []store.ID{theirs, former}, theirs.String(), autostash)
	case diverged && rebase == "" && forward == "":
		g.tell("hint: Your branch and the remote's have diverged. Pass --rebase, --no-rebase or --ff-only,\n" +
			"hint: or set pull.rebase or pull.ff.")
		die("Need to specify how to reconcile divergent branches.")
	default:
		var stashed store.ID
		if autostash {
			stashed = g.putAway()
		}
		defer g.bringBack(stashed)
		g.startMerge(theirs.String(), g.mergeTitle(f.describe(item)), o)
	}
}

// pulled fetches, and returns what is to be merged.
func (f *fetching) pulled(remote string, words []string, merged string) fetched {
	if len(words) == 0 && merged == "" && !strings.Contains(remote, "://") {
		f.tell("%s\nName a remote and a branch, or set them with: git branch --set-upstream-to=<remote>/<branch>",
			choose(f.currentBranch() == "", "You are not currently on a branch.",
				"There is no tracking information for the current branch."))
		exit(1)
	} else if !f.run(remote, words) {
		exit(1)
	}
	i := slices.IndexFunc(f.items, func(item fetched) bool { return item.forMerge })
	if i < 0 {
		f.tell("Your configuration specifies to merge with the ref '%s'\nfrom the remote, but no such ref was fetched.",
			merged)
		exit(1)
	}
	return f.items[i]
}
