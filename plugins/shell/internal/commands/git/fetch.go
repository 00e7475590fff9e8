package git

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/smart"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// fetching is a fetch, by itself or as part of a clone or a pull.
type fetching struct {
	*git
	depth, deepen                int
	unshallow, allTags, noTags   bool
	prune, force, quiet, cloning bool

	server *server
	items  []fetched
}

// fetched is a reference of the server's, and the one here that is to have its value, if any is.
type fetched struct {
	smart.Ref
	local string
	force bool
	// forMerge marks what pull takes, and incidental what only keeps a tracking branch up to date.
	forMerge, incidental bool
}

func (f *fetching) declare(flags *command.Flags) {
	flags.Int(&f.depth, "--depth=N", "keep only the last N commits")
	flags.Int(&f.deepen, "--deepen=N", "add N commits to a shallow history")
	flags.Bool(&f.unshallow, "--unshallow", "add all of them")
	flags.Bool(&f.allTags, "-t --tags", "fetch every tag")
	flags.Bool(&f.noTags, "--no-tags", "fetch no tag that is not named")
	flags.Bool(&f.prune, "-p --prune", "delete the tracking branches that the remote no longer has")
	flags.Bool(&f.force, "-f --force", "update references even if commits are lost")
	flags.Bool(&f.quiet, "-q --quiet", "say nothing")
	flags.Accept("--progress --no-progress -v --verbose --no-recurse-submodules", "accepted")
}

func (g *git) fetchCommand() {
	f, all, flags := &fetching{git: g}, false, g.call.Flags()
	f.declare(flags)
	flags.Bool(&all, "--all", "fetch from every remote")
	words := g.parse(flags)
	names, ok := []string{itemOr(words, 0, g.usualRemote())}, true
	if all {
		names = g.remoteNames()
	} else if len(words) == 0 && len(g.remoteNames()) == 0 {
		return
	}
	for _, remote := range names {
		if len(names) > 1 && !f.quiet {
			g.println("Fetching " + remote)
		}
		ok = f.run(remote, words[min(len(words), 1):]) && ok
	}
	exit(choose(ok, 0, 1))
}

// run fetches what some refspecs name, or else what the remote is set to, and reports whether no update was rejected.
func (f *fetching) run(remote string, words []string) bool {
	if f.unshallow && len(f.repo.Shallow()) == 0 {
		die("--unshallow on a complete repository does not make sense")
	}
	configured, specs := f.configuredRefspecs(remote), parseRefspecs(words, f.force)
	merged := choose(f.setting("branch."+f.currentBranch()+".remote") == remote,
		f.setting("branch."+f.currentBranch()+".merge"), "")
	if len(words) == 0 {
		specs = choose(configured == nil, []refspec{{from: "HEAD"}}, configured)
	}
	f.noTags = f.noTags || f.setting("remote."+remote+".tagopt") == "--no-tags"
	f.server, f.items = f.connect(remote, smart.Fetching, append(prefixesOf(specs), tags)), nil
	f.choose(specs)
	followTags := !f.noTags && slices.ContainsFunc(f.items, func(item fetched) bool { return item.local != "" })
	for i, item := range f.items {
		f.items[i].forMerge = choose(len(words) > 0 || configured == nil, item.forMerge, item.Name == merged)
		if tracking, force := trackingRef(configured, item.Name); tracking != "" && tracking != item.local {
			f.items = append(f.items, fetched{Ref: item.Ref, local: tracking, force: force, incidental: true})
		}
	}
	if f.allTags {
		f.choose([]refspec{{tags + "*", tags + "*", f.force}})
	}
	for _, item := range f.items {
		if item.local == heads+f.currentBranch() && f.top != nil {
			die("refusing to fetch into branch '%s' checked out at '%s'", item.local, f.top.Dir())
		}
	}
	f.download(followTags)
	f.recordFetched()
	return f.updateRefs(choose(f.prune || f.enabled("fetch.prune", false), specs, nil))
}

func prefixesOf(specs []refspec) (prefixes []string) {
	for _, spec := range specs {
		before, _, star := strings.Cut(spec.from, "*")
		prefixes = append(prefixes, choose(star, []string{before}, spellings(cmp.Or(before, "HEAD")))...)
	}
	return prefixes
}

// choose adds the references that some refspecs cover.
func (f *fetching) choose(specs []refspec) {
	for _, spec := range specs {
		if spec.hasStar() {
			for _, ref := range f.server.refs {
				if local, covered := spec.translate(ref.Name); covered && !ref.ID.IsZero() &&
					(local == "" || store.ValidRef(local)) {
					f.items = append(f.items, fetched{Ref: ref, local: local, force: spec.force})
				}
			}
			continue
		}
		ref := f.server.find(cmp.Or(spec.from, "HEAD"))
		if id, isID := store.ParseID(spec.from); isID {
			ref = smart.Ref{Name: spec.from, ID: id}
		} else if ref.ID.IsZero() {
			die("couldn't find remote ref %s", spec.from)
		}
		local := choose(spec.to == "" || strings.HasPrefix(spec.to, "refs/"), "", heads) + spec.to
		f.items = append(f.items, fetched{Ref: ref, local: local, force: spec.force, forMerge: true})
	}
}

// download gets the objects of the items, and with followTags adds the tags that lead to what is here.
func (f *fetching) download(followTags bool) {
	order := smart.Order{Depth: cmp.Or(choose(f.unshallow, math.MaxInt32, 0), f.deepen, f.depth),
		Relative: f.deepen > 0, Tags: followTags}
	f.order(order, f.items)
	if !followTags {
		return
	}
	known, count := f.locals(), len(f.items)
	for _, ref := range f.server.refs {
		if strings.HasPrefix(ref.Name, tags) && !known[ref.Name] && f.repo.Has(cmp.Or(ref.Peeled, ref.ID)) &&
			f.ref(ref.Name).IsZero() {
			f.items = append(f.items, fetched{Ref: ref, local: ref.Name})
		}
	}
	f.order(smart.Order{}, f.items[count:]) // An old commit may have a new tag.
}

func (f *fetching) order(order smart.Order, items []fetched) {
	seen := map[store.ID]bool{}
	for _, item := range items {
		if !seen[item.ID] && (order.Depth > 0 || !f.repo.Has(item.ID)) {
			order.Want = append(order.Want, item.ID)
		}
		seen[item.ID] = true
	}
	if len(order.Want) > 0 {
		order.Have = f.likelyShared()
		check(f.server.Fetch(f.ctx, f.repo, order))
		clear(f.commits) // Their parents may have come or gone.
	}
}

// likelyShared returns the commits to tell the server of: its own tips that are here, the branches, and recent history.
func (f *fetching) likelyShared() (ids []store.ID) {
	const recent = 256
	w := &traversal{git: f.git}
	for _, name := range slices.Concat(f.repo.Refs(remotes), f.repo.Refs(heads), []string{"HEAD"}) {
		w.tips = append(w.tips, f.peel(f.ref(name), store.CommitKind))
	}
	for c := range w.commits {
		if ids = append(ids, c.ID); len(ids) == recent {
			break
		}
	}
	for _, ref := range f.server.refs {
		if id := cmp.Or(ref.Peeled, ref.ID); !id.IsZero() && f.repo.Has(id) {
			ids = append(ids, id)
		}
	}
	return slices.DeleteFunc(append(ids, w.tips...), store.ID.IsZero)
}

// describe words an item for FETCH_HEAD and for the message of a merge.
func (f *fetching) describe(item fetched) string {
	if item.Name == "HEAD" {
		return f.server.label()
	} else if kind := kindOfRef(item.Name, ""); kind != "" {
		return fmt.Sprintf("%s '%s' of %s", kind, shortRef(item.Name), f.server.label())
	}
	return fmt.Sprintf("'%s' of %s", item.Name, f.server.label())
}

func (f *fetching) recordFetched() {
	var first, rest strings.Builder
	for _, item := range f.items {
		if !item.incidental {
			fmt.Fprintf(choose(item.forMerge, &first, &rest), "%s\t%s\t%s\n", item.ID,
				choose(item.forMerge, "", "not-for-merge"), f.describe(item))
		}
	}
	f.setState("FETCH_HEAD", first.String()+rest.String())
}

// updateRefs deletes what the pruned refspecs no longer find, moves the items' references, and reports whether it could.
func (f *fetching) updateRefs(pruned []refspec) (ok bool) {
	type row struct {
		movement
		from, to string
	}
	var rows []row
	for _, name := range f.stale(pruned) {
		check(f.repo.DeleteRef(name))
		rows = append(rows, row{movement{'-', "[deleted]", ""}, "(none)", shortRef(name)})
	}
	rank := func(item fetched) int { return choose(item.forMerge, 0, 1) + choose(item.incidental, 1, 0) }
	width, ok := 10, true
	for _, item := range slices.SortedStableFunc(slices.Values(f.items),
		func(a, b fetched) int { return rank(a) - rank(b) }) {
		if item.local == "" || f.ref(item.local) != item.ID {
			r := row{f.updateRef(item), shortRef(item.Name), shortRef(cmp.Or(item.local, "FETCH_HEAD"))}
			rows, ok = append(rows, r), ok && r.flag != '!'
			width = max(width, choose(len(r.from+r.to) < 55, len(r.from), 0)) // A long line does not widen the others.
		}
	}
	rows = slices.DeleteFunc(rows, func(r row) bool { return (f.quiet || f.cloning) && r.flag != '!' })
	if len(rows) > 0 {
		f.tell("From %s", f.server.label())
	}
	for _, r := range rows {
		f.tell(" %c %-17s %-*s -> %s%s", r.flag, r.summary, width, r.from, r.to,
			choose(r.note == "", "", "  ("+r.note+")"))
	}
	return ok
}

// stale returns the references that some refspecs would make, and that no item stands for.
func (f *fetching) stale(specs []refspec) []string {
	if specs == nil {
		return nil
	}
	kept := f.locals()
	return slices.DeleteFunc(f.repo.Refs("refs/"), func(name string) bool {
		return kept[name] || strings.HasSuffix(name, "/HEAD") || !slices.ContainsFunc(specs, func(spec refspec) bool {
			_, covered := spec.reversed().translate(name)
			return covered && spec.hasStar()
		})
	})
}

func (f *fetching) locals() map[string]bool {
	names := map[string]bool{}
	for _, item := range f.items {
		names[item.local] = true
	}
	return names
}

func (f *fetching) updateRef(item fetched) (m movement) {
	old, isTag, reason := f.ref(item.local), strings.HasPrefix(item.local, tags), "storing head"
	switch force := item.force || f.force; {
	case item.local == "":
		return movement{'*', kindOfRef(item.Name, "branch"), ""}
	case strings.HasPrefix(item.local, heads) && f.peel(item.ID, store.CommitKind) != item.ID:
		return rejection("not a commit")
	case old.IsZero():
		m = movement{'*', "[new " + kindOfRef(item.Name, "ref") + "]", ""}
	case isTag:
		m = choose(force, movement{'t', "[tag update]", ""}, rejection("would clobber existing tag"))
	default:
		m = f.judge(old, item.ID, force)
		reason = choose(m.flag == '+', "forced-update", "fast-forward")
	}
	if target, _ := f.repo.Ref(item.local); m.flag != '!' {
		move := store.Move{From: old, To: item.ID, By: f.identity("COMMITTER"),
			Reason: choose(isTag || f.cloning, "", "fetch: "+reason)}
		if err := f.repo.SetRef(target, move); err != nil {
			f.tell("error: %s", command.Message(err))
			return movement{'!', m.summary, "unable to update local ref"}
		}
	}
	return m
}
