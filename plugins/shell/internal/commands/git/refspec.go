package git

import (
	"cmp"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// refspec says which references on one side become which on the other. Both names may have a star.
type refspec struct {
	from, to string
	force    bool
}

func parseRefspecs(words []string, force bool) (specs []refspec) {
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "tag" && i+1 < len(words) {
			i++
			word = tags + words[i] + ":" + tags + words[i]
		}
		text, plus := strings.CutPrefix(word, "+")
		from, to, _ := strings.Cut(text, ":")
		stars := strings.Count(from, "*")
		fits := to == "" || stars == strings.Count(to, "*") && store.ValidRef(heads+strings.Replace(to, "*", "x", 1))
		if !fits || stars > 1 || from+to == "" || strings.HasPrefix(from, "^") || len(text) > 4096 {
			die("invalid refspec '%s'", word)
		}
		specs = append(specs, refspec{from, to, force || plus})
	}
	return specs
}

func (s refspec) hasStar() bool { return strings.Contains(s.from, "*") }

// translate returns what a full name becomes, if the refspec covers it.
func (s refspec) translate(name string) (translated string, covered bool) {
	before, after, star := strings.Cut(s.from, "*")
	if !star {
		return s.to, name == s.from
	}
	rest, starts := strings.CutPrefix(name, before)
	middle, ends := strings.CutSuffix(rest, after)
	return strings.Replace(s.to, "*", middle, 1), starts && ends
}

func (s refspec) reversed() refspec { return refspec{from: s.to, to: s.from} }

// configuredRefspecs returns what a remote fetches unless it is told otherwise.
func (g *git) configuredRefspecs(remote string) []refspec {
	return parseRefspecs(valuesOf(g.settings, "remote."+remote+".fetch"), false)
}

// trackingRef returns the reference that mirrors one of a remote's, or "", and whether it may be forced.
func trackingRef(configured []refspec, name string) (tracking string, force bool) {
	for _, spec := range configured {
		if to, covered := spec.translate(name); covered {
			return to, spec.force
		}
	}
	return "", false
}

// movement words a change of a reference as fetch and push do: a flag, a summary and perhaps a note.
type movement struct {
	flag          byte
	summary, note string
}

func rejection(note string) movement { return movement{'!', "[rejected]", note} }

// judge says what moving a reference that exists from one commit to another would be.
func (g *git) judge(from, to store.ID, force bool) movement {
	older, newer := g.peel(from, store.CommitKind), g.peel(to, store.CommitKind)
	switch {
	case !older.IsZero() && !newer.IsZero() && g.isAncestor(older, newer):
		return movement{' ', g.abbreviate(from) + ".." + g.abbreviate(to), ""}
	case force:
		return movement{'+', g.abbreviate(from) + "..." + g.abbreviate(to), "forced update"}
	}
	return rejection("non-fast-forward")
}

// kindOfRef returns "branch" or "tag", or else the given word.
func kindOfRef(name, otherwise string) string {
	return cmp.Or(choose(strings.HasPrefix(name, heads), "branch", ""),
		choose(strings.HasPrefix(name, tags), "tag", ""), otherwise)
}
