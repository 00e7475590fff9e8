package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/ignore"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// fileTypes has a type on each line: its names, and then its patterns, where ".x" is short for "*.x".
const fileTypes = `asm: .asm .s .S
c: .c .h .H
clojure: .clj .cljc .cljs
cmake: .cmake CMakeLists.txt
config: .cfg .conf .config .ini
cpp: .cpp .cc .cxx .C .h .hh .hpp .hxx .H .inl
cs csharp: .cs
css: .css .scss
csv: .csv
dart: .dart
docker: *Dockerfile*
elixir: .ex .exs .eex .heex
erlang: .erl .hrl
go: .go
gradle: .gradle
graphql: .graphql .graphqls
h: .h .hpp
haskell: .hs .lhs
html: .html .htm .ejs
java: .java .jsp .jspx .properties
js: .js .jsx .mjs .cjs .vue
json: .json composer.lock
jsonl: .jsonl
julia: .jl
jupyter: .ipynb
kotlin: .kt .kts
less: .less
lock: .lock package-lock.json
log: .log
lua: .lua
make: [Mm]akefile GNUmakefile .mk .mak
markdown md: .md .markdown .mdx .mdown .mkdn
nix: .nix
ocaml: .ml .mli
perl: .pl .pm .t
php: .php .phtml
protobuf: .proto
py python: .py .pyi
r: .R .r .Rmd
readme: README* *README
rst: .rst
ruby: .rb .gemspec Gemfile Rakefile
rust: .rs
sass: .sass .scss
scala: .scala .sbt
sh: .sh .bash .zsh .ksh .bashrc .profile
sql: .sql .psql
svelte: .svelte
svg: .svg
swift: .swift
tex: .tex .sty .cls .bib
tf: .tf .tfvars
toml: .toml Cargo.lock
ts typescript: .ts .tsx .mts .cts
txt: .txt
vue: .vue
xml: .xml .xsd .xsl .xslt .dtd
yaml: .yaml .yml
zig: .zig`

// picker chooses the files that rg searches.
type picker struct {
	hidden, noIgnore, noGit, noParents, noRepository bool
	follow                                           walk.Follow
	maxDepth                                         int
	maxSize                                          int64
	types, notTypes, addedTypes, ignoreFiles         []string

	// globs is read the other way round from a .gitignore: what it would ignore is what is wanted.
	globs             ignore.Rules
	onlyGlobs         bool
	extra             ignore.Rules
	wanted, notWanted []string
}

func (p *picker) declare(flags *command.Flags) {
	p.maxDepth, p.follow = math.MaxInt, walk.FollowRoots
	addGlob := func(fold bool) func(string) error {
		return func(pattern string) error {
			p.onlyGlobs = p.onlyGlobs || !strings.HasPrefix(pattern, "!")
			for _, alternative := range glob.ExpandBraces(pattern) {
				p.globs.Add(alternative, fold)
			}
			return nil
		}
	}
	flags.Func("-g --glob=GLOB", "search only what fits GLOB, or with !GLOB, skip it", addGlob(false))
	flags.Func("--iglob=GLOB", "the same, ignoring case", addGlob(true))
	flags.Strings(&p.types, "-t --type=TYPE", "search only files of this type")
	flags.Strings(&p.notTypes, "-T --type-not=TYPE", "skip files of this type")
	flags.Strings(&p.addedTypes, "--type-add=TYPE:GLOB", "add a pattern to a type")
	flags.Bool(&p.hidden, "-. --hidden", "search hidden files too")
	flags.On("--no-hidden", "undo --hidden", func() { p.hidden = false })
	flags.Bool(&p.noIgnore, "--no-ignore", "don't read .gitignore, .ignore or .rgignore")
	flags.Bool(&p.noGit, "--no-ignore-vcs", "don't read .gitignore")
	flags.Bool(&p.noParents, "--no-ignore-parent", "don't read those of the directories above")
	flags.Bool(&p.noRepository, "--no-require-git", "read .gitignore outside a repository too")
	flags.Strings(&p.ignoreFiles, "--ignore-file=FILE", "also ignore what FILE lists")
	flags.On("-L --follow", "follow links", func() { p.follow = walk.FollowAll })
	flags.Int(&p.maxDepth, "-d --max-depth --maxdepth=N", "go at most N levels down")
	flags.Func("--max-filesize=SIZE", "skip larger files", func(value string) error {
		var ok bool
		if p.maxSize, ok = size.Parse(value); !ok {
			return fmt.Errorf("invalid size: %s", value)
		}
		return nil
	})
}

func (p *picker) knownTypes() map[string][]string {
	known := map[string][]string{}
	for line := range strings.Lines(fileTypes) {
		names, patterns, _ := strings.Cut(line, ":")
		for name := range strings.FieldsSeq(names) {
			known[name] = strings.Fields(strings.ReplaceAll(patterns, " .", " *."))
		}
	}
	for _, added := range p.addedTypes {
		name, pattern, _ := strings.Cut(added, ":")
		known[name] = append(known[name], glob.ExpandBraces(pattern)...)
	}
	return known
}

func (p *picker) printTypes(call *command.Call) {
	known := p.knownTypes()
	for _, name := range slices.Sorted(maps.Keys(known)) {
		fmt.Fprintf(call.Stdout, "%s: %s\n", name, strings.Join(slices.Sorted(slices.Values(known[name])), ", "))
	}
}

func (p *picker) prepare(ctx context.Context, call *command.Call) error {
	for _, name := range p.ignoreFiles {
		content, err := call.ReadInput(ctx, name)
		if err != nil {
			return err
		}
		p.extra.AddLines(string(content))
	}
	if len(p.types)+len(p.notTypes) == 0 {
		return nil
	}
	known := p.knownTypes()
	for i, name := range slices.Concat(p.types, p.notTypes) {
		switch {
		case known[name] == nil:
			return fmt.Errorf("unrecognized file type: %s", name)
		case i < len(p.types):
			p.wanted = append(p.wanted, known[name]...)
		default:
			p.notWanted = append(p.notWanted, known[name]...)
		}
	}
	return nil
}

// pickedTree is a picker at work below one root.
type pickedTree struct {
	*picker
	ignored *ignore.Tree
	dir     string
}

func (p *picker) enter(files *confined.FS, root string) *pickedTree {
	t := &pickedTree{picker: p, dir: walk.Join(files.Dir(), "")}
	if !p.noIgnore {
		t.ignored = ignore.NewTree(files, root, ignore.Options{
			Git: !p.noGit, RequireRepository: !p.noRepository, Parents: !p.noParents,
			Others: []string{".ignore", ".rgignore"},
		})
	}
	return t
}

func (t *pickedTree) picks(e *walk.Entry) bool {
	if !e.IsDir() && !e.Type.IsRegular() {
		return false
	}
	if t.maxSize > 0 && !e.IsDir() {
		if info, err := e.Info(); err == nil && info.Size() > t.maxSize {
			return false
		}
	}
	var elements []string
	if len(t.globs)+len(t.extra) > 0 {
		elements = strings.Split(strings.TrimPrefix(path.Clean(e.Path), t.dir), "/")
	}
	if verdict := t.globs.Judge(elements, e.IsDir()); verdict != ignore.Undecided || t.onlyGlobs && !e.IsDir() {
		return verdict == ignore.Ignored
	}
	verdict := cmp.Or(t.ignored.Judge(e), t.extra.Judge(elements, e.IsDir()))
	switch {
	case verdict == ignore.Ignored, !e.IsDir() && glob.MatchAny(t.notWanted, e.Name):
		return false
	case len(t.wanted) > 0 && !e.IsDir():
		return glob.MatchAny(t.wanted, e.Name)
	}
	return t.hidden || e.Name[0] != '.' || verdict == ignore.Kept
}
