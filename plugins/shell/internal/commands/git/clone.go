package git

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/smart"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// cloner is one clone.
type cloner struct {
	fetching
	origin, branchName, filter string
	single, notSingle          bool
	bare, mirror, noCheckout   bool
	given                      []string
}

func (g *git) clone() {
	c, flags := &cloner{fetching: fetching{git: g, cloning: true}, origin: "origin"}, g.call.Flags()
	flags.String(&c.branchName, "-b --branch=NAME", "check out this branch or tag")
	flags.Int(&c.depth, "--depth=N", "take only the last N commits, of one branch")
	flags.Bool(&c.single, "--single-branch", "take only one branch")
	flags.Bool(&c.notSingle, "--no-single-branch", "with --depth, take them all")
	flags.Bool(&c.noTags, "--no-tags", "take no tags")
	flags.String(&c.origin, "-o --origin=NAME", "name the remote")
	flags.Bool(&c.noCheckout, "-n --no-checkout", "leave the worktree empty")
	flags.Bool(&c.bare, "--bare", "make no worktree")
	flags.On("--mirror", "the same, with every reference", func() { c.bare, c.mirror = true, true })
	flags.Strings(&c.given, "-c --config=NAME=VALUE", "add a setting to the new repository")
	flags.String(&c.filter, "--filter=SPEC", "accepted; every object is taken all the same")
	flags.Bool(&c.quiet, "-q --quiet", "say nothing")
	flags.Accept("--progress --no-progress -v --verbose --no-recurse-submodules", "accepted")
	words := g.parseCounted(flags, 1, 2)
	c.single = (c.single || c.depth > 0) && !c.notSingle
	if !store.ValidRef(remotes + c.origin) {
		die("'%s' is not a valid remote name", c.origin)
	}
	name := itemOr(words, 1, folderFor(words[0], c.bare))
	dir := store.Resolve(g.here.Dir(), name)
	_, err := g.here.Lstat(dir)
	existed := err == nil
	if entries, err := g.here.ReadDir(dir); existed && (err != nil || len(entries) > 0) {
		die("destination path '%s' already exists and is not an empty directory.", name)
	} else if !c.quiet {
		g.tell("Cloning into %s'%s'...", choose(c.bare, "bare repository ", ""), name)
	}
	done := false
	defer func() {
		if !done {
			c.removeAll(dir, existed)
		}
	}()
	c.start(dir, words[0])
	c.fill()
	done = true
}

// folderFor returns the name that a clone gets from its URL.
func folderFor(address string, bare bool) string {
	name := strings.TrimSuffix(strings.TrimRight(address, "/"), "/.git")
	name = strings.TrimSuffix(path.Base(name), ".git")
	if name = name[strings.LastIndexAny(name, "@:")+1:]; !store.ValidPath(name) {
		die("No directory name could be guessed.\nPlease specify a directory on the command line")
	}
	return name + choose(bare, ".git", "")
}

// removeAll takes away what a clone that failed has made.
func (c *cloner) removeAll(dir string, keepFolder bool) {
	entries, _ := c.here.ReadDir(dir)
	for _, entry := range entries {
		_ = c.here.RemoveAll(dir + "/" + entry.Name) // The failure to report is the first.
	}
	if !keepFolder {
		_ = c.here.Rmdir(dir)
	}
}

// start makes the repository, and leaves any that the command was run in.
func (c *cloner) start(dir, address string) {
	if c.repo != nil {
		c.repo.Close()
	}
	gitDir := choose(c.bare, dir, dir+"/.git")
	c.makeRepository(gitDir, cmp.Or(c.setting("init.defaultbranch"), "master"), c.bare)
	c.repo, c.top, c.prefix = nil, c.here.At(dir), ""
	if !c.open(gitDir) {
		die("could not open '%s'", gitDir)
	}
	for _, setting := range c.given {
		spelling, value, assigned := strings.Cut(setting, "=")
		key, valid := store.NormalKey(spelling)
		if !valid {
			die("invalid key: %s", spelling)
		}
		c.changeSetting("", key, []string{spelling, choose(assigned, value, "true")}, true)
	}
	c.setConfig("remote."+c.origin+".url", address)
	if c.noTags {
		c.setConfig("remote."+c.origin+".tagopt", "--no-tags")
	}
	c.loadSettings()
}

func (c *cloner) fill() {
	c.server = c.connect(c.origin, smart.Fetching, choose(c.mirror, nil, []string{"HEAD", heads, tags}))
	if c.filter != "" && !c.quiet {
		c.tell("warning: --filter is ignored: this git takes every object")
	}
	start, spec := c.startingPoint(), refspec{heads + "*", choose(c.bare, heads, remotes+c.origin+"/") + "*", true}
	if c.mirror {
		spec = refspec{"refs/*", "refs/*", true}
	} else if local, isBranch := spec.translate(start.Name); c.single && start.Name != "HEAD" && !start.ID.IsZero() {
		spec = refspec{start.Name, choose(isBranch, local, start.Name), true}
	}
	c.choose([]refspec{spec})
	if !c.single && !c.noTags && !c.mirror {
		c.choose([]refspec{{from: tags + "*", to: tags + "*"}})
	}
	if !start.ID.IsZero() {
		c.items = append(c.items, fetched{Ref: start, local: choose(strings.HasPrefix(start.Name, tags), start.Name, "")})
	}
	c.download(!c.noTags)
	if !c.updateRefs(nil) {
		die("could not store the remote's references")
	}
	if !c.bare || c.mirror {
		c.setConfig("remote."+c.origin+".fetch", "+"+spec.from+":"+spec.to)
	}
	if c.mirror {
		c.setConfig("remote."+c.origin+".mirror", "true")
	}
	if usual, covered := spec.translate(c.server.find("HEAD").Target); covered && !c.bare && !c.ref(usual).IsZero() {
		check(c.repo.SetSymbolic(remotes+c.origin+"/HEAD", usual))
	}
	c.checkOutStart(start)
}

// startingPoint returns the branch or tag to check out. It has no commit if the repository is empty, and is HEAD
// itself if that is on no branch.
func (c *cloner) startingPoint() smart.Ref {
	if c.branchName != "" {
		start := cmp.Or(c.server.find(heads+c.branchName), c.server.find(tags+c.branchName))
		if start.Name == "" {
			die("Remote branch %s not found in upstream %s", c.branchName, c.origin)
		}
		return start
	}
	head := c.server.find("HEAD")
	if strings.HasPrefix(head.Target, heads) {
		return smart.Ref{Name: head.Target, ID: head.ID}
	}
	isHere := func(ref smart.Ref) bool { return ref.ID == head.ID && strings.HasPrefix(ref.Name, heads) }
	if i := slices.IndexFunc(c.server.refs, isHere); i >= 0 {
		return c.server.refs[i]
	}
	return choose(head.ID.IsZero(), smart.Ref{Name: heads + c.currentBranch()}, head)
}

func (c *cloner) checkOutStart(start smart.Ref) {
	commit, reason := c.peel(start.ID, store.CommitKind), "clone: from "+c.server.address()
	if commit.IsZero() && !start.ID.IsZero() {
		die("%s is not a commit", start.Name)
	}
	if branch, isBranch := strings.CutPrefix(start.Name, heads); !isBranch {
		c.setState("HEAD", commit.String()+"\n")
		c.logHead(store.ID{}, commit, reason)
	} else {
		check(c.repo.SetSymbolic("HEAD", start.Name))
		if !c.bare {
			c.follow(branch, remotes+c.origin+"/"+branch, true)
		}
		if !c.bare && !commit.IsZero() {
			c.moveHead(store.ID{}, commit, reason)
		}
	}
	switch {
	case len(c.items) == 0:
		c.tell("warning: You appear to have cloned an empty repository.")
	case commit.IsZero():
		c.tell("warning: remote HEAD refers to nonexistent ref, unable to checkout")
	case !c.bare && !c.noCheckout:
		c.lockIndex()
		c.stage(c.checkOut(c.filesOf(c.treeOf(commit), pathspec{})))
		c.saveIndex()
	}
}
