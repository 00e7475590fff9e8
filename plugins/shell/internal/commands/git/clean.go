package git

import (
	"slices"
	"strings"
)

func (g *git) clean() {
	var force, dryRun, folders, quiet, withIgnored, onlyIgnored bool
	flags := g.call.Flags()
	flags.Bool(&force, "-f --force", "really remove")
	flags.Bool(&dryRun, "-n --dry-run", "only say what would be removed")
	flags.Bool(&folders, "-d", "remove untracked directories too")
	flags.Bool(&quiet, "-q --quiet", "say nothing")
	flags.Bool(&withIgnored, "-x", "remove ignored files too")
	flags.Bool(&onlyIgnored, "-X", "remove only ignored files")
	words := g.parse(flags)
	if !force && !dryRun && g.enabled("clean.requireforce", true) {
		die("clean.requireForce defaults to true and neither -i, -n, nor -f given; refusing to clean")
	}
	s := survey{git: g, spec: g.pathspecHere(words), unruly: withIgnored, deep: onlyIgnored}.run()
	doomed, kept := choose(onlyIgnored, s.ignored, s.others), choose(onlyIgnored, s.others, s.ignored)
	doomed = slices.DeleteFunc(doomed, func(name string) bool {
		isRepository := strings.HasSuffix(name, "/")
		if isRepository {
			kept = append(kept, name)
		}
		return isRepository
	})
	if onlyIgnored {
		kept = append(kept, s.empty...)
	} else {
		doomed = append(doomed, s.empty...)
	}
	slices.Sort(doomed)
	whole := s.collapse(doomed, nil)
	for _, name := range s.collapse(doomed, slices.Sorted(slices.Values(append(kept, g.prefix)))) {
		if _, loose := slices.BinarySearch(whole, name); (!loose || strings.HasSuffix(name, "/")) && !folders &&
			len(words) == 0 {
			continue
		}
		if !quiet {
			g.printPath(choose(dryRun, "Would remove ", "Removing "), g.relative(name), false)
		}
		if !dryRun {
			check(g.top.RemoveAll(strings.TrimSuffix(name, "/")))
		}
	}
}
