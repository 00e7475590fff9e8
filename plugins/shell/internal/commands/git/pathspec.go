package git

import (
	"fmt"
	"path"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

// pathspec selects paths, which are relative to the top. The zero value selects all.
type pathspec struct{ included, excluded []*pattern }

type pattern struct {
	typed, text string
	// literal is the start of the text that has no wildcard.
	literal string
	used    bool
}

// exactly returns the pattern for a path in which nothing is special.
func exactly(name string) *pattern { return &pattern{text: name, literal: name} }

func (g *git) pathspec(words []string) (spec pathspec) {
	for _, word := range words {
		text, magic := word, ""
		if rest, ok := strings.CutPrefix(word, ":("); ok {
			magic, text, _ = strings.Cut(rest, ")")
		} else if rest, ok := strings.CutPrefix(word, ":"); ok {
			text = strings.TrimLeft(rest, "!^/")
			magic = strings.NewReplacer("!", "exclude,", "^", "exclude,", "/", "top,").Replace(rest[:len(rest)-len(text)])
		} else if word == "" {
			die("empty string is not a valid pathspec. please use . instead if you meant to match all paths")
		}
		unknown := strings.NewReplacer("exclude", "", "top", "", "literal", "", ",", "").Replace(magic)
		if unknown != "" {
			die("pathspec magic '%s' in '%s' is not supported", unknown, word)
		}
		p := &pattern{typed: word, text: g.fromTop(text, choose(strings.Contains(magic, "top"), "", g.prefix))}
		p.literal = p.text
		if !strings.Contains(magic, "literal") {
			p.literal = p.text[:strings.IndexAny(p.text+"*", `*?[\`)]
		}
		if strings.Contains(magic, "exclude") {
			spec.excluded = append(spec.excluded, p)
		} else {
			spec.included = append(spec.included, p)
		}
	}
	return spec
}

// pathspecHere is pathspec, but with no words it selects the working directory.
func (g *git) pathspecHere(words []string) pathspec {
	return g.pathspec(choose(len(words) == 0, []string{":(literal)."}, words))
}

// fromTop turns a name that the user typed into a path from the top, which is empty for the top itself.
func (g *git) fromTop(name, prefix string) string {
	top := "/top"
	if g.top != nil {
		top = strings.TrimSuffix(g.top.Dir(), "/")
	}
	below, inside := strings.CutPrefix(store.Resolve(top+"/"+prefix, name)+"/", top+"/")
	if !inside {
		die("%s: '%[1]s' is outside repository at '%s'", name, top)
	}
	return strings.TrimSuffix(below, "/")
}

func isWithin(name, folder string) bool {
	return folder == "" || strings.HasPrefix(name, folder) && (len(name) == len(folder) || name[len(folder)] == '/')
}

func (p *pattern) matches(name string) bool {
	return isWithin(name, p.text) || p.literal != p.text && glob.Match(p.text, name)
}

// matches reports whether a path is selected, and marks the patterns that select it as used.
func (s pathspec) matches(name string) bool {
	name = strings.TrimSuffix(name, "/")
	found := len(s.included) == 0
	for _, p := range s.included {
		if p.matches(name) {
			p.used, found = true, true
		}
	}
	for _, p := range s.excluded {
		found = found && !p.matches(name)
	}
	return found
}

// reaches reports whether anything in a folder could be selected.
func (s pathspec) reaches(folder string) bool {
	for _, p := range s.included {
		if isWithin(p.text, folder) || isWithin(folder, p.text) ||
			p.literal != p.text && strings.HasPrefix(folder, p.literal) {
			return true
		}
	}
	return len(s.included) == 0
}

// unused returns the patterns that have selected nothing so far.
func (s pathspec) unused() (unused []*pattern) {
	for _, p := range s.included {
		if !p.used {
			unused = append(unused, p)
		}
	}
	return unused
}

// relative returns a path as seen from the working directory.
func (g *git) relative(name string) string {
	up := ""
	for prefix := g.prefix; ; prefix, up = strings.TrimPrefix(path.Dir(path.Clean(prefix))+"/", "./"), up+"../" {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return choose(up+rest == "", "./", up+rest)
		}
	}
}

// quoted writes a path as C would if it holds anything unusual.
func (g *git) quoted(name string) string {
	var out []byte
	for _, c := range []byte(name) {
		switch {
		case c == '"', c == '\\':
			out = append(out, '\\', c)
		case c < ' ', c == 0x7f:
			out = append(out, quote.Byte(c)...)
		case c > 0x7f && g.enabled("core.quotepath", true):
			out = fmt.Appendf(out, `\%03o`, c)
		default:
			out = append(out, c)
		}
	}
	return choose(len(out) == len(name), name, `"`+string(out)+`"`)
}

// printPath ends a line with a path, or with nul ends a record with it as it is.
func (g *git) printPath(before, name string, nul bool) {
	if nul {
		g.call.Stdout.WriteString(before + name + "\x00")
	} else {
		g.println(before + g.quoted(name))
	}
}
