package git

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

// grep passes the tracked files to the shell's grep, whose flags git's are modelled on.
func (g *git) grep() {
	var passed []string
	hasPattern := false
	flags := g.call.Flags()
	for _, spec := range strings.Split("-i --ignore-case,-n --line-number,-l --files-with-matches --name-only,"+
		"-L --files-without-match,-w --word-regexp,-v --invert-match,-E --extended-regexp,-F --fixed-strings,"+
		"-P --perl-regexp,-o --only-matching,-q --quiet,-h,-I,-a --text,-c --count,"+
		"-A --after-context=N,-B --before-context=N,-C --context=N,-m --max-count=N,-e=PATTERN", ",") {
		flags.Func(spec, "as for grep", func(value string) error {
			passed, hasPattern = append(passed, spec[:2]), hasPattern || spec[1] == 'e'
			if strings.Contains(spec, "=") {
				passed = append(passed, value)
			}
			return nil
		})
	}
	flags.Accept("--no-color", "use no color")
	words, paths := g.parseDashed(flags)
	if words = append(words, paths...); !hasPattern && len(words) > 0 {
		passed, words = append(passed, "-e", words[0]), words[1:]
	} else if !hasPattern {
		die("no pattern given")
	}
	if revisions, _ := g.separate(words[:max(len(words)-len(paths), 0)], nil); len(revisions) > 0 {
		die("searching a revision is not supported")
	}
	argv := slices.Concat([]string{"grep", "-sH"}, passed, []string{"--"})
	count := len(argv)
	for _, e := range g.staged(g.pathspecHere(words)) {
		if info := g.lstat(e.Path); info != nil && info.Mode().IsRegular() {
			argv = append(argv, choose(g.relative(e.Path) == "-", "./-", g.relative(e.Path)))
		}
	}
	if len(argv) == count {
		exit(1)
	}
	child, counts := command.Child{Argv: argv, Dir: g.here.Dir()}, &strings.Builder{}
	if slices.Contains(passed, "-c") {
		child.Stdout = counts
	}
	status := must(g.call.Run(g.ctx, child))
	for line := range strings.Lines(counts.String()) {
		g.printf("%s", choose(strings.HasSuffix(line, ":0\n"), "", line))
	}
	exit(status)
}
