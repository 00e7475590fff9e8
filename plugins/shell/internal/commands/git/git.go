// Package git is the git command. It runs no hook, editor, pager or other configured program, and
// reads no configuration but the repository's and the guest's own.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Commands returns git.
func Commands() []command.Command {
	return []command.Command{{
		Name: "git", Summary: "work with a git repository", Usage: "[-C DIR] [-c NAME=VALUE] COMMAND [ARG]...",
		FailureStatus: statusFatal, Run: run,
	}}
}

const statusFatal, statusUsage = 128, 129

// git is one run. As in the real program, a fatal error leaves from wherever it happens, here by a panic.
type git struct {
	ctx  context.Context
	call *command.Call
	// args are the words that are still to be parsed, and usage describes them.
	args  []string
	usage string
	// here is the file system at the working directory, and top at the top of the worktree, if there is one.
	here, top *confined.FS
	// prefix leads from the top to the working directory. It is empty or ends in a slash.
	prefix string

	repo                *store.Repository
	gitDir, worktreeDir string
	settings, overrides []store.Setting
	commits             map[store.ID]*store.Commit
	worktree
}

type death struct{ error }

func die(format string, args ...any) { panic(death{fmt.Errorf(format, args...)}) }

func exit(status int) { panic(death{command.Exit(status)}) }

func check(err error) {
	if err != nil {
		panic(death{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func (g *git) checkStopped() { check(g.call.Stopped(g.ctx)) }

func (g *git) printf(format string, args ...any) { fmt.Fprintf(g.call.Stdout, format, args...) }

func (g *git) println(text string) { g.call.Stdout.WriteString(text + "\n") }

// tell writes a line to standard error.
func (g *git) tell(format string, args ...any) { g.call.Tellf(format+"\n", args...) }

// refuse reports an error that is not fatal in git's terms, and ends with status 1.
func (g *git) refuse(format string, args ...any) {
	g.tell("error: "+format, args...)
	exit(1)
}

func (g *git) misuse(format string, args ...any) {
	g.tell("error: "+format, args...)
	exit(statusUsage)
}

func run(ctx context.Context, call *command.Call) (err error) {
	g := &git{ctx: ctx, call: call, here: call.Files(), commits: map[store.ID]*store.Commit{}}
	defer func() {
		if g.repo != nil {
			g.repo.Close()
		}
		switch fault := recover().(type) {
		case nil:
		case death:
			err = fault.error
			if _, silent := errors.AsType[command.Exit](err); !silent && call.Stopped(ctx) == nil {
				g.tell("fatal: %s", command.Message(err))
				err = command.Exit(statusFatal)
			}
		default:
			panic(fault)
		}
	}()
	chosen := g.parseGlobalFlags()
	g.discover()
	if len(g.args) == 1 && (g.args[0] == "--help" || g.args[0] == "-h") {
		chosen.need = needNothing
	}
	g.loadSettings()
	if chosen.need >= needRepository {
		g.requireRepository()
	}
	if chosen.need == needWorktree {
		g.requireWorktree()
	}
	chosen.run(g)
	return nil
}

func (g *git) requireRepository() {
	if g.repo == nil {
		die("not a git repository (or any of the parent directories): .git")
	}
}

func (g *git) requireWorktree() {
	if g.top == nil {
		die("this operation must be run in a work tree")
	}
}

func (g *git) parseGlobalFlags() subcommand {
	all := subcommands()
	g.gitDir, g.worktreeDir = g.call.Getenv("GIT_DIR"), g.call.Getenv("GIT_WORK_TREE")
	flags := g.call.Flags()
	flags.StopAtOperand, flags.Notes = true, "Commands, each with its own --help:"
	for row := range slices.Chunk(all, 8) {
		flags.Notes += "\n "
		for _, s := range row {
			flags.Notes += " " + s.name
		}
	}
	flags.Func("-C=DIR", "start in DIR", g.changeDirectory)
	flags.Func("-c=NAME=VALUE", "override a setting", func(text string) error {
		key, value, assigned := strings.Cut(text, "=")
		key, _ = store.NormalKey(key)
		if !assigned {
			value = "true"
		}
		g.overrides = append(g.overrides, store.Setting{Key: key, Value: value})
		return nil
	})
	flags.String(&g.gitDir, "--git-dir=DIR", "the git directory")
	flags.String(&g.worktreeDir, "--work-tree=DIR", "the top of the worktree")
	flags.Accept("-P --no-pager", "use no pager")
	flags.Accept("--no-optional-locks", "never wait for a lock")
	flags.On("-v --version", "show the version", g.version)
	g.args = g.call.Args
	words := g.parse(flags)
	if len(words) == 0 || words[0] == "help" {
		check(flags.Help())
	} else if words[0] == "version" {
		g.version()
	}
	i := slices.IndexFunc(all, func(s subcommand) bool { return s.name == words[0] })
	if i < 0 {
		g.call.Warnf("'%s' is not a git command of this shell. See 'git --help'.", words[0])
		exit(1)
	}
	g.args, g.usage = words[1:], "git "+all[i].name+" [OPTION]... "+all[i].operands
	return all[i]
}

func (g *git) version() {
	g.println("git version 2.39.5 (Bulkhead virtual shell)")
	exit(0)
}

func (g *git) changeDirectory(dir string) error {
	resolved, err := g.here.Realpath(g.here.Abs(dir) + "/.")
	if err != nil {
		die("cannot change to '%s': %s", dir, command.Reason(err))
	}
	g.here = g.here.At(resolved)
	return nil
}

// parse applies the flags, and returns the operands.
func (g *git) parse(flags *command.Flags) []string {
	flags.Notes = cmp.Or(g.usage, flags.Notes)
	if slices.Equal(g.args, []string{"-h"}) {
		check(flags.Help())
	}
	operands, err := flags.ParseArgs(g.args)
	if _, done := errors.AsType[command.Exit](err); done {
		check(err)
	} else if err != nil {
		problem, _, _ := strings.Cut(err.Error(), "\n")
		g.misuse("%s", problem)
	}
	return operands
}

// parseDashed is parse for a command in which "--" parts revisions from paths. Without it, paths is nil.
func (g *git) parseDashed(flags *command.Flags) (operands, paths []string) {
	if i := slices.Index(g.args, "--"); i >= 0 {
		g.args, paths = g.args[:i], g.args[i+1:]
	}
	return g.parse(flags), paths
}

func (g *git) parseCounted(flags *command.Flags, least, most int) []string {
	operands := g.parse(flags)
	if err := g.call.CheckOperands(operands, least, most); err != nil {
		g.misuse("%s", err)
	}
	return operands
}

// readInput returns a file that the user named, or standard input for "-".
func (g *git) readInput(name string) []byte {
	resolved := name
	if name != "-" {
		resolved = g.here.Abs(name)
	}
	content, err := g.call.ReadInput(g.ctx, resolved)
	if err != nil {
		die("could not read '%s': %s", name, command.Reason(err))
	}
	return content
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// itemOr returns the item at an index, or a fallback if the list is too short.
func itemOr[T any](list []T, i int, fallback T) T {
	if i < len(list) {
		return list[i]
	}
	return fallback
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
