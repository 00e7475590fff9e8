package git

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/smart"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
)

// server is a remote repository that has been reached.
type server struct {
	*smart.Remote
	refs []smart.Ref
}

// connect reaches a remote, which is a name or a URL.
func (g *git) connect(remote string, service smart.Service, prefixes []string) *server {
	address := cmp.Or(choose(service == smart.Pushing, g.setting("remote."+remote+".pushurl"), ""),
		g.setting("remote."+remote+".url"), remote)
	if address = g.rewriteURL(address); !strings.ContainsAny(address, ":/.") {
		die("'%s' does not appear to be a git repository", address)
	}
	u, err := web.ParseURL(address)
	if _, otherScheme := errors.AsType[web.SchemeError](err); otherScheme || !strings.Contains(address, "://") {
		die("cannot reach '%s': this git speaks only https and http, through the host's gateway", address)
	} else if err != nil {
		die("bad URL: %s", err)
	}
	if !g.enabled("http.sslverify", true) || g.call.Getenv("GIT_SSL_NO_VERIFY") != "" || g.setting("http.proxy") != "" {
		die("http.sslVerify=false and http.proxy are refused: the host's gateway makes and checks every connection")
	}
	s := &server{Remote: &smart.Remote{Call: g.call, URL: u, Header: g.extraHeaders(web.Anonymous(u).String())}}
	s.refs = must(s.Open(g.ctx, service, prefixes))
	return s
}

// rewriteURL applies the longest url.BASE.insteadOf that matches.
func (g *git) rewriteURL(address string) string {
	rewritten, longest := address, 0
	for _, s := range g.settings {
		base, isRule := strings.CutSuffix(s.Key, ".insteadof")
		if rest, matches := strings.CutPrefix(address, s.Value); isRule && matches && len(s.Value) > longest {
			rewritten, longest = strings.TrimPrefix(base, "url.")+rest, len(s.Value)
		}
	}
	return rewritten
}

// extraHeaders returns those of http.extraHeader, and of http.URL.extraHeader for a URL at or above the address.
func (g *git) extraHeaders(address string) http.Header {
	header := http.Header{}
	for _, s := range g.settings {
		scope, isHeader := strings.CutSuffix(s.Key, ".extraheader")
		if isHeader && (scope == "http" || strings.HasPrefix("http."+address+"/", strings.TrimSuffix(scope, "/")+"/")) {
			if name, value, found := strings.Cut(s.Value, ":"); found {
				header.Add(name, strings.TrimSpace(value))
			}
		}
	}
	return header
}

// address returns the server's URL without any password.
func (s *server) address() string { return web.Anonymous(s.URL).String() }

// label is how messages about fetching name the server.
func (s *server) label() string {
	return strings.TrimSuffix(strings.TrimSuffix(s.address(), "/"), ".git")
}

// find returns the reference that a word stands for, or one with no name.
func (s *server) find(word string) smart.Ref {
	for _, name := range spellings(word) {
		if i := slices.IndexFunc(s.refs, func(ref smart.Ref) bool { return ref.Name == name }); i >= 0 {
			return s.refs[i]
		}
	}
	return smart.Ref{}
}

// usualRemote returns the remote that the current branch follows, or else the only one, or else origin.
func (g *git) usualRemote() string {
	names := g.remoteNames()
	if g.repo != nil && g.setting("branch."+g.currentBranch()+".remote") != "" {
		return g.setting("branch." + g.currentBranch() + ".remote")
	}
	return choose(len(names) == 1, itemOr(names, 0, ""), "origin")
}

func (g *git) listRemote() {
	var prefixes []string
	var onlyRefs, symbolic, failIfNone bool
	flags := g.call.Flags()
	flags.On("-h --heads --branches", "list branches", func() { prefixes = append(prefixes, heads) })
	flags.On("-t --tags", "list tags", func() { prefixes = append(prefixes, tags) })
	flags.Bool(&onlyRefs, "--refs", "leave out HEAD, and what tags lead to")
	flags.Bool(&symbolic, "--symref", "show what HEAD stands for")
	flags.Bool(&failIfNone, "--exit-code", "exit with 2 if nothing matches")
	flags.Accept("-q --quiet", "don't name the server")
	sortKey := ""
	flags.String(&sortKey, "--sort=KEY", "refname or version:refname; -KEY reverses")
	words := g.parse(flags)
	var patterns []string
	for _, word := range words[min(len(words), 1):] {
		patterns = append(patterns, "*/"+word)
	}
	s := g.connect(itemOr(words, 0, g.usualRemote()), smart.Fetching, prefixes)
	refs := slices.DeleteFunc(s.refs, func(ref smart.Ref) bool {
		holds := func(prefix string) bool { return strings.HasPrefix(ref.Name, prefix) }
		return prefixes != nil && !slices.ContainsFunc(prefixes, holds) || ref.ID.IsZero() || onlyRefs && ref.Name == "HEAD"
	})
	if key, reversed := strings.CutPrefix(sortKey, "-"); strings.HasSuffix(key, "refname") {
		compare := g.refOrder(key)
		slices.SortStableFunc(refs, func(a, b smart.Ref) int { return choose(reversed, -1, 1) * compare(a.Name, b.Name) })
	} else if key != "" {
		die("sorting by '%s' is not supported", key)
	}
	show := func(name, value string) {
		if patterns == nil || glob.MatchAny(patterns, "/"+name) {
			g.println(value + "\t" + name)
			failIfNone = false
		}
	}
	for _, ref := range refs {
		if symbolic && ref.Target != "" {
			show(ref.Name, "ref: "+ref.Target)
		}
		show(ref.Name, ref.ID.String())
		if !ref.Peeled.IsZero() && !onlyRefs {
			show(ref.Name+"^{}", ref.Peeled.String())
		}
	}
	exit(choose(failIfNone, 2, 0))
}

func (g *git) remote() {
	var verbose bool
	flags := g.call.Flags()
	flags.Bool(&verbose, "-v --verbose", "show the addresses too")
	words := g.parse(flags)
	if len(words) == 0 {
		g.listRemotes(verbose)
		return
	}
	if wanted := choose(words[0] == "add" || words[0] == "set-url", 3, 2); len(words) != wanted {
		g.misuse("usage: %s", g.usage)
	}
	section := "remote." + words[1]
	if exists := g.setting(section+".url") != ""; exists == (words[0] == "add") || !store.ValidRef(remotes+words[1]) {
		g.tell(choose(exists, "error: remote %s already exists.", "error: No such remote '%s'"), words[1])
		exit(choose(exists, 3, 2))
	}
	switch words[0] {
	case "add":
		g.setConfig(section+".url", words[2])
		g.setConfig(section+".fetch", "+"+heads+"*:"+remotes+words[1]+"/*")
	case "set-url":
		g.setConfig(section+".url", words[2])
	case "get-url":
		g.println(g.setting(section + ".url"))
	case "remove", "rm":
		g.removeSection(section)
		for _, s := range g.settings {
			if branch := strings.TrimPrefix(sectionOf(s.Key), "branch."); s.Key == "branch."+branch+".remote" &&
				s.Value == words[1] {
				g.unfollow(branch)
			}
		}
		for _, name := range g.repo.Refs(remotes + words[1] + "/") {
			check(g.repo.DeleteRef(name))
		}
	default:
		g.misuse("unknown subcommand: `%s'", words[0])
	}
}

func (g *git) remoteNames() (names []string) {
	for _, s := range g.settings {
		if key, isURL := strings.CutSuffix(s.Key, ".url"); isURL && strings.HasPrefix(key, "remote.") {
			names = append(names, key[len("remote."):])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *git) listRemotes(verbose bool) {
	for _, name := range g.remoteNames() {
		if url := g.setting("remote." + name + ".url"); verbose {
			g.printf("%s\t%s (fetch)\n%[1]s\t%[3]s (push)\n", name, url,
				cmp.Or(g.setting("remote."+name+".pushurl"), url))
		} else {
			g.println(name)
		}
	}
}
