package git

import (
	"fmt"
	"strings"
)

// distance counts the commits that only a branch has, and those that only its upstream has.
func (g *git) distance(branch string) (ahead, behind int, gone bool) {
	ours, theirs := g.ref(heads+branch), g.ref(g.upstream(branch))
	if theirs.IsZero() {
		return 0, 0, true
	}
	return len(g.onlyIn(ours, theirs)), len(g.onlyIn(theirs, ours)), false
}

func (g *git) distanceText(branch string) string {
	ahead, behind, gone := g.distance(branch)
	text := choose(ahead > 0, fmt.Sprintf("ahead %d, ", ahead), "") +
		choose(behind > 0, fmt.Sprintf("behind %d", behind), "")
	return choose(gone, "gone", strings.TrimSuffix(text, ", "))
}

// tracking says how a branch stands to its upstream, or is empty if it has none.
func (g *git) tracking(branch string) string {
	name := shortRef(g.upstream(branch))
	if name == "" || g.head().IsZero() {
		return ""
	}
	switch ahead, behind, gone := g.distance(branch); {
	case gone:
		return fmt.Sprintf("Your branch is based on '%s', but the upstream is gone.\n"+
			"  (use \"git branch --unset-upstream\" to fixup)\n", name)
	case ahead > 0 && behind > 0:
		return fmt.Sprintf("Your branch and '%s' have diverged,\nand have %d and %d different commits each, respectively.\n"+
			"  (use \"git pull\" to merge the remote branch into yours)\n", name, ahead, behind)
	case ahead > 0:
		return fmt.Sprintf("Your branch is ahead of '%s' by %s.\n"+
			"  (use \"git push\" to publish your local commits)\n", name, plural(ahead, "commit"))
	case behind > 0:
		return fmt.Sprintf("Your branch is behind '%s' by %s, and can be fast-forwarded.\n"+
			"  (use \"git pull\" to update your local branch)\n", name, plural(behind, "commit"))
	}
	return fmt.Sprintf("Your branch is up to date with '%s'.\n", name)
}
