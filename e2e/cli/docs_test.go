package cli_test

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// block is a fenced block of a page.
type block struct {
	page, language, text string
	// prints is the text block that comes next under the same heading.
	prints string
}

func readBlocks(t *testing.T, page string) (blocks []*block) {
	t.Helper()
	var open, last *block
	for line := range strings.Lines(readRepository(t, page)) {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case open == nil && fence:
			open = &block{page: page, language: language}
		case open == nil && strings.HasPrefix(line, "#"):
			last = nil
		case open == nil:
		case !fence:
			open.text += line
		case open.language == "text" && last != nil && last.language != "text":
			last.prints, open, last = open.text, nil, nil
		default:
			blocks, last, open = append(blocks, open), open, nil
		}
	}
	if open != nil {
		t.Fatalf("%s never closes a block", page)
	}
	return blocks
}

// pages lists all the Markdown that is ours.
func pages(t *testing.T) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." &&
			(entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "testdata", "dist"}, entry.Name())) {
			return fs.SkipDir
		}
		if filepath.Ext(name) == ".md" {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// TestEveryBlockInTheDocs tries each block in the way that its language calls for, with what its entry in examples adds.
func TestEveryBlockInTheDocs(t *testing.T) {
	t.Parallel()
	uses := make([]int, len(examples))
	for _, page := range pages(t) {
		if slices.Contains(pagesWithATestOfTheirOwn, page) {
			continue
		}
		for _, b := range readBlocks(t, page) {
			var e example
			if i := slices.IndexFunc(examples, func(e example) bool { return e.page == page && strings.Contains(b.text, e.has) }); i >= 0 {
				e = examples[i]
				uses[i]++
			}
			if e.notRun == "" {
				t.Run(page+" "+b.language, func(t *testing.T) { t.Parallel(); e.try(t, *b) })
			} else {
				checkPaths(t, b)
			}
		}
	}
	for i, e := range examples {
		if uses[i] != 1 {
			t.Errorf("%d blocks of %s have %q, not one", uses[i], e.page, e.has)
		}
	}
}

// checkPaths finds the files and packages of the repository's that a block names.
func checkPaths(t *testing.T, b *block) {
	for word := range strings.FieldsSeq(b.text) {
		path, _, _ := strings.Cut(word, "...")
		ours := slices.Contains([]string{".", ".ci", "bench", "deploy"}, strings.Split(path, "/")[0]) && strings.Contains(path, "/")
		if _, err := os.Stat(filepath.Join("../..", path)); ours && err != nil {
			t.Errorf("%s names %s: %v", b.page, word, err)
		}
	}
}

// example says what one block takes for granted. A block that stands on its own needs none.
type example struct {
	// The block is the one of the page that has this text.
	page, has string
	// notRun says why no test can run it.
	notRun string
	// programs must be installed, and setUp is a script that makes the files.
	programs []string
	setUp    string
	// before and after go around the block, and swap has pairs of an old text and a new.
	before, after string
	swap          []string
	// prints is what it must print, if the page does not show that.
	prints string
	// way replaces that of the block's language.
	way func(*session, block)
}

func (e example) try(t *testing.T, b block) {
	s := newReader(t, e.programs)
	s.run(step{script: "set -e; " + e.setUp})
	swap := append([]string{"/home/me", s.dir}, e.swap...)
	b.text, b.prints = e.before+strings.NewReplacer(swap...).Replace(b.text)+e.after, cmp.Or(b.prints, e.prints, "…")
	way := e.way
	if way == nil {
		way = ways[b.language]
	}
	if way == nil {
		t.Fatalf("no test tries this block of %q; give it an entry in examples:\n%s", b.language, b.text)
	}
	way(s, b)
}
