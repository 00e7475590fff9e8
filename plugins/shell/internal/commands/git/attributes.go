package git

import (
	"bytes"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/ignore"
)

// attributeLine is a line of a .gitattributes file.
type attributeLine struct {
	pattern ignore.Rules
	words   []string
}

// attributes are those that change a file's content between the worktree and the repository.
type attributes struct {
	// text is "set", "auto", or "" for a file that is left alone.
	text, eol, filter string
}

func (g *git) attributeLines(file string) []attributeLine {
	parsed, known := g.attributeFiles[file]
	if known {
		return parsed
	}
	content, _ := g.top.ReadFile(file) // What can't be read has no attributes.
	for line := range strings.Lines(string(content)) {
		if words := strings.Fields(line); len(words) > 1 && words[0][0] != '#' {
			parsed = append(parsed, attributeLine{words: words[1:]})
			parsed[len(parsed)-1].pattern.Add(words[0], false)
		}
	}
	if g.attributeFiles == nil {
		g.attributeFiles = map[string][]attributeLine{}
	}
	g.attributeFiles[file] = parsed
	return parsed
}

func (g *git) attributesOf(name string) attributes {
	if g.repo == nil {
		return attributes{}
	}
	automatic := g.setting("core.autocrlf")
	a := attributes{text: choose(isTrue(automatic), "auto", ""),
		eol: choose(isTrue(automatic) && automatic != "input", "crlf", "")}
	elements, chosen := strings.Split(name, "/"), false
	apply := func(file string, below []string) {
		for _, line := range g.attributeLines(file) {
			for _, word := range choose(line.pattern.Judge(below, false) == ignore.Ignored, line.words, nil) {
				switch key, value, _ := strings.Cut(word, "="); key {
				case "text":
					a.text, chosen = choose(value == "auto", value, "set"), true
				case "-text", "binary":
					a.text, chosen = "", true
				case "eol":
					a.eol, a.text = value, choose(chosen, a.text, "set")
				case "filter", "-filter", "!filter":
					a.filter = value
				}
			}
		}
	}
	for i := range elements {
		apply(strings.Join(append(elements[:i:i], ".gitattributes"), "/"), elements[i:])
	}
	apply(g.repo.Common+"/info/attributes", elements)
	return a
}

var crlf, lf = []byte("\r\n"), []byte("\n")

// toRepository gives a file's content the line endings that it is stored with.
func (g *git) toRepository(name string, content []byte) []byte {
	if !bytes.Contains(content, crlf) {
		return content
	}
	if a := g.attributesOf(name); a.text == "" || a.text == "auto" && (isBinary(content) || g.stagedWithCRLF(name)) {
		return content
	}
	return bytes.ReplaceAll(content, crlf, lf)
}

func (g *git) stagedWithCRLF(name string) bool {
	staged := g.stagedVersion(name)
	return staged.Mode.Type() == store.Regular.Type() &&
		bytes.Contains(must(g.repo.ReadAs(staged.ID, store.BlobKind)), crlf)
}

// toWorktree is the inverse of toRepository.
func (g *git) toWorktree(name string, content []byte) []byte {
	a := g.attributesOf(name)
	if a.eol != "crlf" || a.text == "" || a.text == "auto" && (isBinary(content) || bytes.Contains(content, crlf)) {
		return content
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(content, crlf, lf), lf, crlf)
}
