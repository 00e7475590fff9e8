package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/smart"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// pushing is one push.
type pushing struct {
	*git
	smart.Shipment
	remoteName                                      string
	force, remove, all, allTags, followTags, dryRun bool
	setUpstream, quiet                              bool
	// leases holds the values of --force-with-lease.
	leases []string

	server *server
	items  []*pushed
}

// pushed is an update, with the word that it came from and how it went.
type pushed struct {
	smart.Update
	source string
	force  bool
	movement
}

func (g *git) push() {
	p, flags := &pushing{git: g}, g.call.Flags()
	flags.Bool(&p.setUpstream, "-u --set-upstream", "make each branch follow what it is pushed to")
	flags.Bool(&p.force, "-f --force", "update references even if commits are lost")
	flags.Strings(&p.leases, "--force-with-lease[=NAME[:COMMIT]]",
		"the same, if they are still as they were last fetched")
	flags.Bool(&p.remove, "-d --delete", "delete the references that are named")
	flags.Bool(&p.all, "--all", "push every branch")
	flags.Bool(&p.allTags, "--tags", "push every tag")
	flags.Bool(&p.followTags, "--follow-tags", "push the annotated tags of what is pushed")
	flags.Bool(&p.Atomic, "--atomic", "make all of the updates or none")
	flags.Strings(&p.Options, "-o --push-option=TEXT", "pass TEXT to the server")
	flags.Bool(&p.dryRun, "-n --dry-run", "only say what would happen")
	flags.Bool(&p.quiet, "-q --quiet", "say nothing")
	flags.Accept("--no-verify --progress --no-progress -v --verbose", "accepted")
	words := g.parse(flags)
	if len(words) == 0 && len(g.remoteNames()) == 0 {
		die("No configured push destination.")
	}
	p.remoteName = itemOr(words, 0, cmp.Or(g.setting("branch."+g.currentBranch()+".pushremote"),
		g.setting("remote.pushdefault"), g.usualRemote()))
	specs := p.refspecs(words[min(len(words), 1):])
	p.server = g.connect(p.remoteName, smart.Pushing, nil)
	for _, spec := range specs {
		p.choose(spec)
	}
	if p.followTags {
		p.chooseTags()
	}
	p.send()
	p.conclude()
}

func (p *pushing) refspecs(words []string) []refspec {
	specs := parseRefspecs(words, p.force)
	for i := range specs {
		if p.remove {
			specs[i] = refspec{to: specs[i].from}
		}
	}
	if p.all {
		specs = append(specs, refspec{heads + "*", heads + "*", p.force})
	}
	if p.allTags {
		specs = append(specs, refspec{tags + "*", tags + "*", p.force})
	}
	if len(specs) > 0 {
		return specs
	} else if p.remove {
		die("--delete doesn't make sense without any refs")
	}
	branch, mode := p.currentBranch(), p.setting("push.default")
	merged := p.setting("branch." + branch + ".merge")
	switch {
	case branch == "":
		die("You are not currently on a branch.\n"+
			"To push this commit, use\n\n    git push %s HEAD:<name-of-remote-branch>\n", p.remoteName)
	case mode == "current", p.remoteName != p.usualRemote():
		merged = heads + branch
	case merged == "" && p.enabled("push.autosetupremote", false):
		merged, p.setUpstream = heads+branch, true
	case merged == "":
		die("The current branch %s has no upstream branch.\n"+
			"To push it and set that, use\n\n    git push --set-upstream %s %[1]s\n", branch, p.remoteName)
	case merged != heads+branch && mode != "upstream":
		die("The upstream branch of your current branch does not match its name. Use one of\n\n"+
			"    git push %s HEAD:%s\n    git push %[1]s HEAD\n", p.remoteName, shortRef(merged))
	}
	return []refspec{{heads + branch, merged, p.force}}
}

func (p *pushing) add(source, name string, to store.ID, force bool) {
	if !store.ValidRef(name) || !strings.HasPrefix(name, "refs/") {
		die("invalid refspec '%s:%s'", source, name)
	} else if !slices.ContainsFunc(p.items, func(item *pushed) bool { return item.Name == name }) {
		p.items = append(p.items, &pushed{Update: smart.Update{Name: name, From: p.server.find(name).ID, To: to},
			source: source, force: force})
	}
}

func (p *pushing) choose(spec refspec) {
	if spec.hasStar() {
		for _, name := range p.repo.Refs("refs/") {
			if to, covered := spec.translate(name); covered {
				p.add(name, cmp.Or(to, name), p.ref(name), spec.force)
			}
		}
		return
	}
	var id store.ID
	source := p.fullRef(spec.from)
	if spec.from != "" {
		if id = p.lookup(spec.from); id.IsZero() {
			p.fail("src refspec %s does not match any", spec.from)
		}
	}
	local, _ := p.repo.Ref(source)
	name := cmp.Or(spec.to, local)
	switch kind := kindOfRef(local, ""); {
	case strings.HasPrefix(name, "refs/"):
	case spec.to != "" && p.server.find(name).Name != "":
		name = p.server.find(name).Name
	case spec.from == "":
		p.fail("unable to delete '%s': remote ref does not exist", name)
	case kind == "":
		p.fail("The destination you provided is not a full refname (i.e., starting with \"refs/\").")
	default:
		name = choose(kind == "tag", tags, heads) + name
	}
	p.add(cmp.Or(source, spec.from), name, id, spec.force)
}

func (p *pushing) chooseTags() {
	tips := slices.Clone(p.items)
	for _, name := range p.repo.Refs(tags) {
		id := p.ref(name)
		commit := p.peel(id, store.CommitKind)
		holds := func(item *pushed) bool {
			return !item.To.IsZero() && p.isAncestor(commit, p.peel(item.To, store.CommitKind))
		}
		if commit != id && !commit.IsZero() && p.server.find(name).Name == "" && slices.ContainsFunc(tips, holds) {
			p.add(name, name, id, false)
		}
	}
}

func (p *pushing) fail(format string, args ...any) {
	p.tell("error: "+format, args...)
	p.refuse("failed to push some refs to '%s'", p.server.address())
}

// lease returns the value that --force-with-lease expects a reference to have, if it covers that one.
func (p *pushing) lease(name string) (expected store.ID, covered bool) {
	for _, lease := range p.leases {
		word, revision, stated := strings.Cut(lease, ":")
		if word != "" && !slices.Contains(spellings(word), name) {
			continue
		} else if !stated {
			tracking, _ := trackingRef(p.configuredRefspecs(p.remoteName), name)
			expected = p.ref(tracking)
		} else if revision != "" {
			expected = p.resolve(revision, "object")
		}
		return expected, true
	}
	return expected, false
}

func (p *pushing) verdict(item *pushed) movement {
	expected, leased := p.lease(item.Name)
	switch force := item.force || leased; {
	case item.From == item.To:
		return movement{'=', "[up to date]", ""}
	case leased && expected != item.From && !item.force:
		return rejection("stale info")
	case item.To.IsZero():
		return movement{'-', "[deleted]", ""}
	case item.From.IsZero():
		return movement{'*', "[new " + kindOfRef(item.Name, "reference") + "]", ""}
	case strings.HasPrefix(item.Name, tags) && !force:
		return rejection("already exists")
	case p.repo.Has(item.From) && (!force || !strings.HasPrefix(item.Name, tags)):
		return p.judge(item.From, item.To, force)
	case force:
		return movement{'+', p.abbreviate(item.From) + "..." + p.abbreviate(item.To), "forced update"}
	}
	return rejection("fetch first")
}

func (p *pushing) send() {
	for _, item := range p.items {
		item.movement = p.verdict(item)
	}
	doomed := p.Atomic && slices.ContainsFunc(p.items, func(item *pushed) bool { return item.flag == '!' })
	for _, item := range p.items {
		if item.flag == '!' || item.flag == '=' {
			continue
		} else if doomed {
			item.movement = rejection("atomic push failed")
		} else {
			p.Updates = append(p.Updates, &item.Update)
		}
	}
	if len(p.Updates) == 0 || p.dryRun {
		return
	}
	p.Objects = p.missingObjects()
	check(p.server.Push(p.ctx, p.repo, p.Shipment))
	for _, item := range p.items {
		if item.Refusal != "" {
			item.movement = movement{'!', "[remote rejected]", item.Refusal}
		}
	}
}

// conclude reports each update, and notes here those that were made.
func (p *pushing) conclude() {
	failed := slices.ContainsFunc(p.items, func(item *pushed) bool { return item.flag == '!' })
	changed := slices.ContainsFunc(p.items, func(item *pushed) bool { return item.flag != '=' })
	if failed || !p.quiet {
		p.tell("%s", choose(changed, "To "+p.server.address(), "Everything up-to-date"))
	}
	rank := func(item *pushed) int { return choose(item.flag == '!', 2, 0) + choose(item.From.IsZero(), 1, 0) }
	slices.SortStableFunc(p.items, func(a, b *pushed) int { return rank(a) - rank(b) })
	for _, item := range p.items {
		if (failed || !p.quiet) && item.flag != '=' {
			p.tell(" %c %-17s %s%s%s", item.flag, item.summary,
				choose(item.To.IsZero(), "", shortRef(item.source)+" -> "),
				shortRef(item.Name), choose(item.note == "", "", " ("+item.note+")"))
		}
		if item.flag != '!' && !p.dryRun {
			p.record(item)
		}
	}
	if failed {
		p.refuse("failed to push some refs to '%s'", p.server.address())
	}
}

func (p *pushing) record(item *pushed) {
	switch tracking, _ := trackingRef(p.configuredRefspecs(p.remoteName), item.Name); {
	case tracking == "" || p.ref(tracking) == item.To:
	case item.To.IsZero():
		check(p.repo.DeleteRef(tracking))
	default:
		p.setRef(tracking, p.ref(tracking), item.To, "update by push")
	}
	local, _ := p.repo.Ref(item.source)
	if branch, isBranch := strings.CutPrefix(local, heads); p.setUpstream && isBranch &&
		strings.HasPrefix(item.Name, heads) {
		p.setConfig("branch."+branch+".remote", p.remoteName)
		p.setConfig("branch."+branch+".merge", item.Name)
		if !p.quiet {
			p.printf("branch '%s' set up to track '%s/%s'.\n", branch, p.remoteName, shortRef(item.Name))
		}
	}
}
