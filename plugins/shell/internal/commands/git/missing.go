package git

import (
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// packing gathers the objects to push.
type packing struct {
	*git
	ids  []store.ID
	seen map[store.ID]bool
}

// missingObjects returns what the updates need and the server's references don't show it to have.
func (p *pushing) missingObjects() []store.ID {
	k, w := &packing{git: p.git, seen: map[store.ID]bool{}}, &traversal{git: p.git}
	for _, ref := range p.server.refs {
		if p.repo.Has(ref.ID) {
			w.hidden = append(w.hidden, p.peel(ref.ID, store.CommitKind))
		}
	}
	for _, u := range p.Updates {
		w.tips = append(w.tips, k.addTip(u.To))
	}
	for c := range w.commits {
		k.add(c.ID)
		var earlier []store.ID
		for _, parent := range c.Parents {
			earlier = append(earlier, p.treeOf(parent))
		}
		k.addTree(c.Tree, earlier, "")
	}
	return k.ids
}

func (k *packing) add(id store.ID) {
	if !k.seen[id] {
		k.ids, k.seen[id] = append(k.ids, id), true
	}
}

// addTip adds all that a reference leads to but history, and returns the commit at which that starts, if any does.
func (k *packing) addTip(id store.ID) store.ID {
	for !id.IsZero() {
		switch o := must(k.repo.Read(id)); o.Kind {
		case store.CommitKind:
			return id
		case store.TagKind:
			k.add(id)
			id = store.ParseTag(o.Content).Target
			continue
		case store.TreeKind:
			k.addTree(id, nil, "")
		default:
			k.add(id)
		}
		break
	}
	return store.ID{}
}

// addTree adds a tree, but not what the earlier trees at its place hold. It is gone through even if it has been added,
// since it may have been compared with other trees then.
func (k *packing) addTree(tree store.ID, earlier []store.ID, prefix string) {
	k.checkStopped()
	if slices.Contains(earlier, tree) {
		return
	}
	k.add(tree)
	held, folders := map[store.ID]bool{}, map[string][]store.ID{}
	for _, id := range earlier {
		for _, e := range must(k.repo.ReadTree(id, prefix)) {
			held[e.ID] = true
			if e.Mode == store.Directory {
				folders[e.Path] = append(folders[e.Path], e.ID)
			}
		}
	}
	for _, e := range must(k.repo.ReadTree(tree, prefix)) {
		if e.Mode == store.Directory {
			k.addTree(e.ID, folders[e.Path], e.Path+"/")
		} else if e.Mode != store.Submodule && !held[e.ID] {
			k.add(e.ID)
		}
	}
}
