package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var rg = command.Command{
	Name: "rg", Summary: "search a tree for a pattern, skipping what is hidden, binary or ignored by git",
	Usage: "[OPTION]... PATTERN [PATH]...", FailureStatus: 2, Run: runRg,
}

func runRg(ctx context.Context, call *command.Call) error {
	r := &rgOptions{query: query{ripgrep: true, binary: binarySkip, options: regex.Options{Syntax: regex.Perl}}}
	flags := call.Flags()
	r.declare(call, flags)
	flags.Func("-h", "the same as --help", func(string) error { return flags.Help() })
	paths, err := flags.Parse()
	switch {
	case err != nil:
		return err
	case r.listTypes:
		r.printTypes(call)
		return nil
	case !r.listFiles:
		if paths, err = r.takePatterns(ctx, call, paths); err != nil {
			return err
		}
	}
	if err := r.prepare(ctx, call); err != nil {
		return err
	}
	r.applyImplications(len(paths))
	if r.options.Lines && r.options.Syntax == regex.Perl && hasNewline(r.pattern) {
		return errors.New(`the literal "\n" is not allowed in a regex; to match across lines, use -U`)
	}
	return r.search(ctx, call, func(ctx context.Context, c *crew) error {
		defer r.addHeld(c)
		return r.addPaths(ctx, c, paths)
	})
}

func (r *rgOptions) addPaths(ctx context.Context, c *crew, paths []string) error {
	if len(paths) == 0 && (r.listFiles || !isPiped(c.call)) {
		return r.addTree(ctx, c, ".", "./")
	}
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	for _, path := range paths {
		if path == "-" {
			c.add(target{path: path, label: "<stdin>", showName: r.named})
		} else if err := r.addTree(ctx, c, path, ""); err != nil {
			return err
		}
	}
	return nil
}

type heldTarget struct {
	target
	when time.Time
}

func (r *rgOptions) add(c *crew, t target, e *walk.Entry) {
	byTime := r.sortKey == "modified" || r.sortKey == "accessed"
	if !byTime && !r.sortReversed {
		c.add(t)
		return
	}
	held := heldTarget{target: t}
	if info, err := e.Info(); err == nil && byTime {
		held.when = timeOf(info, r.sortKey[0])
	}
	r.held = append(r.held, held)
}

func (r *rgOptions) addHeld(c *crew) {
	slices.SortStableFunc(r.held, func(a, b heldTarget) int { return a.when.Compare(b.when) })
	if r.sortReversed {
		slices.Reverse(r.held)
	}
	for _, held := range r.held {
		c.add(held.target)
	}
}

func (r *rgOptions) applyImplications(paths int) {
	r.noIgnore, r.hidden = r.noIgnore || r.unrestricted > 0, r.hidden || r.unrestricted > 1
	if r.unrestricted > 2 && r.binary == binarySkip {
		r.binary = binaryMention
	}
	if r.smartCase {
		r.options.IgnoreCase = !hasCapital(r.pattern)
	}
	r.options.Multiline = r.spansLines
	if r.spansLines && r.dotAll && r.options.Syntax == regex.Perl {
		r.pattern = "(?s)" + strings.ReplaceAll(r.pattern, "\n", "\n(?s)")
	}
	if r.report == reportCount && r.onlyMatching {
		r.report = reportMatchCount
	}
	if r.passThrough {
		r.before, r.after, r.groupSeparator = 0, math.MaxInt, ""
	}
	r.numbers = r.numbers || r.json
	r.named = r.named || paths > 1 && !r.unnamed
}

// hasCapital looks for a capital letter that is not part of an escape such as \W.
func hasCapital(pattern string) bool {
	escaped := false
	for _, r := range pattern {
		if !escaped && unicode.IsUpper(r) {
			return true
		}
		escaped = !escaped && r == '\\'
	}
	return false
}

// hasNewline looks for \n outside brackets, which can never match within a line.
func hasNewline(pattern string) bool {
	inBrackets := false
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '[', ']':
			inBrackets = pattern[i] == '['
		case '\\':
			if i++; !inBrackets && strings.HasPrefix(pattern[min(i, len(pattern)):], "n") {
				return true
			}
		}
	}
	return false
}

// isPiped reports whether standard input is a file or a pipe that is meant to be searched.
func isPiped(call *command.Call) bool {
	file, ok := call.Streams.Stdin.(command.File)
	if outer, can := file.(interface{ Unfed() bool }); !ok || can && outer.Unfed() {
		return false
	}
	info, err := file.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeNamedPipe != 0)
}

func (r *rgOptions) addTree(ctx context.Context, c *crew, root, implied string) error {
	tree := r.enter(c.files, root)
	walker := walk.Walker{System: c.call, Follow: r.follow}
	walker.Enter = func(e *walk.Entry) (bool, error) {
		if e.Depth > 0 && !tree.picks(e) {
			return false, nil
		}
		if e.IsDir() {
			return e.Depth < r.maxDepth, nil
		}
		r.add(c, r.targetOf(e, implied), e)
		return false, nil
	}
	walker.Fail = func(e *walk.Entry, err error) {
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			err = fmt.Errorf("%s (os error %d)", command.Reason(err), int(errno))
		}
		c.add(target{label: strings.TrimPrefix(e.Path, implied), found: true, problem: err})
	}
	return walker.Walk(ctx, root)
}
