package search

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/screen"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

func grep(name, summary string) command.Command {
	return command.Command{
		Name: name, Summary: summary, Usage: "[OPTION]... PATTERNS [FILE]...", FailureStatus: 2, Run: runGrep,
	}
}

type nameFilter struct {
	pattern string
	include bool
}

type grepOptions struct {
	query
	directories        string
	follow             walk.Follow
	filters            []nameFilter
	skippedDirectories []string
	stdinLabel         string
	colour             bool
}

func (g *grepOptions) declare(ctx context.Context, call *command.Call, flags *command.Flags) {
	syntax := func(s regex.Syntax) func() { return func() { g.options.Syntax = s } }
	flags.On("-G --basic-regexp", "patterns are basic regular expressions (default)", syntax(regex.Basic))
	flags.On("-E --extended-regexp", "patterns are extended regular expressions", syntax(regex.Extended))
	flags.On("-P --perl-regexp", "patterns are in Perl's style", syntax(regex.Perl))
	flags.Bool(&g.options.IgnoreCase, "-i -y --ignore-case", "ignore case")
	flags.On("--no-ignore-case", "undo -i", func() { g.options.IgnoreCase = false })
	g.query.declare(flags)
	flags.Func("-NUM", "the same as -C NUM", contextLength(&g.around))
	flags.Func("--group-separator=TEXT", "put TEXT between runs of lines (default --)", func(text string) error {
		g.groupSeparator = text + "\n"
		return nil
	})
	flags.On("--no-group-separator", "put nothing there", func() { g.groupSeparator = "" })
	flags.On("-L --files-without-match", "print only the names of files that don't", func() {
		g.report = reportIfUnmatched
	})
	flags.On("-h --no-filename", "never put the file's name before a line", func() { g.named, g.unnamed = false, true })
	flags.String(&g.stdinLabel, "--label=NAME", "call standard input NAME")
	flags.Bool(&g.aligned, "-T --initial-tab", "put a tab before the text of each line")
	flags.Bool(&g.nullAfter, "-Z --null", "put a NUL after each file name")
	flags.On("-z --null-data", "lines end in NUL, not newline", func() { g.delimiter = 0 })
	flags.Bool(&g.noMessages, "-s --no-messages", "don't report files that can't be read")
	flags.Func("--color --colour[=WHEN]", "colour the output: always, never or auto",
		screen.Colour(call, &g.colour, "auto"))
	flags.On("-I", "binary files never match", func() { g.binary = binarySkip })
	flags.Accept("-U --binary", "leave carriage returns alone")
	flags.Func("--binary-files=KIND", "binary, text or without-match", func(kind string) error {
		policy := slices.Index([]string{"binary", "text", "without-match"}, kind)
		g.binary = binaryPolicy(policy)
		if policy < 0 {
			return errors.New("unknown binary-files type")
		}
		return nil
	})
	g.declareFileChoice(ctx, call, flags)
}

func (g *grepOptions) declareFileChoice(ctx context.Context, call *command.Call, flags *command.Flags) {
	filter := func(include bool) func(string) error {
		return func(pattern string) error {
			g.filters = append(g.filters, nameFilter{pattern, include})
			return nil
		}
	}
	flags.On("-r --recursive", "search directories", func() { g.directories = "recurse" })
	flags.On("-R --dereference-recursive", "the same, following every link", func() {
		g.directories, g.follow = "recurse", walk.FollowAll
	})
	flags.Choice(&g.directories, "-d --directories=ACTION", "read, recurse or skip", "read", "recurse", "skip")
	flags.Accept("-D --devices=ACTION", "no effect: a search comes upon no devices")
	flags.Func("--include=GLOB", "search only the files whose names fit", filter(true))
	flags.Func("--exclude=GLOB", "skip the files whose names fit", filter(false))
	flags.Func("--exclude-from=FILE", "skip those that fit a line of FILE", func(name string) error {
		content, err := call.ReadInput(ctx, name)
		for line := range strings.Lines(string(content)) {
			g.filters = append(g.filters, nameFilter{pattern: strings.TrimRight(line, " \t\r\n")})
		}
		return err
	})
	flags.Func("--exclude-dir=GLOB", "skip the directories whose names fit", func(pattern string) error {
		g.skippedDirectories = append(g.skippedDirectories, strings.TrimRight(pattern, "/"))
		return nil
	})
}

func runGrep(ctx context.Context, call *command.Call) error {
	g := &grepOptions{directories: "read", follow: walk.FollowRoots, stdinLabel: "(standard input)"}
	switch call.Name {
	case "egrep":
		g.options.Syntax = regex.Extended
	case "fgrep":
		g.options.Syntax = regex.Fixed
	}
	flags := call.Flags()
	g.declare(ctx, call, flags)
	flags.Func("-V", "the same as --version", func(string) error { return call.Version() })
	names, err := flags.Parse()
	if err == nil {
		names, err = g.takePatterns(ctx, call, names)
	}
	if err != nil {
		return err
	}
	if g.colour {
		g.palette = palette{"\x1b[35m\x1b[K", "\x1b[32m\x1b[K", "\x1b[36m\x1b[K", "\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"}
	}
	g.options.Bytes = !call.UTF8()
	g.named = g.named || len(names) > 1 && !g.unnamed
	return g.search(ctx, call, func(ctx context.Context, c *crew) error {
		if len(names) == 0 && g.directories == "recurse" {
			return g.addTree(ctx, c, ".", "./")
		}
		if len(names) == 0 {
			names = []string{"-"}
		}
		for _, name := range names {
			if name == "-" {
				c.add(target{path: name, label: g.stdinLabel, showName: g.named})
			} else if g.directories == "read" && len(g.filters) == 0 {
				c.add(target{path: name, label: name, showName: g.named})
			} else if err := g.addTree(ctx, c, name, ""); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g *grepOptions) addTree(ctx context.Context, c *crew, root, implied string) error {
	walker := walk.Walker{System: c.call, Follow: g.follow}
	walker.Enter = func(e *walk.Entry) (bool, error) {
		fits := func(pattern string) bool {
			return glob.Match(pattern, e.Name) || e.Depth == 0 && glob.MatchAnyTail([]string{pattern}, e.Path)
		}
		switch {
		case e.IsDir() && g.directories != "read":
			isImplied := e.Depth == 0 && implied != ""
			return g.directories == "recurse" && (isImplied || !slices.ContainsFunc(g.skippedDirectories, fits)), nil
		case e.Depth > 0 && e.Type&fs.ModeType != 0:
		case e.IsDir() || g.wants(fits):
			c.add(g.targetOf(e, implied))
		}
		return false, nil
	}
	walker.Fail = func(e *walk.Entry, err error) {
		t := g.targetOf(e, implied)
		t.problem, t.found = err, true
		if errors.Is(err, walk.ErrLoop) {
			t.problem = warning("warning: recursive directory loop")
		}
		c.add(t)
	}
	return walker.Walk(ctx, root)
}

// wants goes by the last filter that fits. If none does, a file is wanted unless the first filter includes.
func (g *grepOptions) wants(fits func(pattern string) bool) bool {
	for _, filter := range slices.Backward(g.filters) {
		if fits(filter.pattern) {
			return filter.include
		}
	}
	return len(g.filters) == 0 || !g.filters[0].include
}
