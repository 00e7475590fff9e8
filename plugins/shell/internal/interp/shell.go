package interp

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/arith"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/pattern"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// The statuses that the shell itself gives.
const (
	statusUsage     = 2
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128
	// statusCrashed is what a bug of ours gives, as if by SIGABRT.
	statusCrashed = 134
)

// shell is a shell or a subshell. One goroutine uses it at a time.
type shell struct {
	inherited
	ctx     context.Context
	process *process
	vars    vars.Table
	fds     stream.Table
	arith   arith.Evaluator

	flow flow
	// flowLevels is how many loops a break or continue has yet to leave.
	flowLevels int
	// aborting says that an abort is being thrown, and exiting that the exit builtin has run.
	aborting, exiting bool
	// substituted says that the command being expanded has run a command substitution.
	substituted bool
	// substitutions lists the descriptors of process substitutions, which close when their command ends.
	substitutions []int
	// arrays holds the compound values among the arguments of a builtin such as declare, by position.
	arrays map[int][]arrayItem
	// misused says that the last builtin was called wrongly, which in POSIX mode can end the shell.
	misused bool
	// asProgram says that the shell only runs a builtin as a program, and keeps its own name out of messages.
	asProgram bool
	// keepRedirects is set by exec.
	keepRedirects bool
	// running has a bit for each of DEBUG, ERR and RETURN whose trap is running.
	running uint8

	scratch
}

// scratch only saves work. A shell lends it to a subshell that runs on the same goroutine.
type scratch struct {
	ifs      separators
	output   []byte
	builders []*builder
	patterns map[patternKey]*pattern.Pattern
}

// inherited is the state that a subshell starts with a copy of. Its slices and maps are replaced, never changed.
type inherited struct {
	machine *machine
	// files has the physical working directory, and dir is the logical one.
	files    *confined.FS
	dir      string
	dirStack []string
	umask    fs.FileMode
	// stdin is what the shell was started with, which jobs do not get.
	stdin  *stream.File
	limits map[byte]resourceLimit

	options options
	inert   map[string]bool
	// mode is 'c' or 's' for a shell that was started so.
	mode      byte
	name      string
	params    []string
	functions shared[*function]
	aliases   shared[string]
	hashed    shared[hashedPath]
	disabled  shared[bool]
	traps     map[signals.Signal]string
	// parentTraps are shown by `trap` until a subshell sets one of its own.
	parentTraps map[signals.Signal]string

	pid, parentPID int
	jobs           []*job
	lastJob        *process

	status       int
	pipeStatus   []int
	lastArgument string
	line         int
	command      *syntax.Stmt
	// file is the script being run, if it has a name.
	file   string
	frames []frame
	// localScope is the scope of the function being run, or zero.
	localScope int
	// bindingScope is the scope of the assignments in front of the builtin being run, or zero.
	bindingScope int

	// depth counts the commands in progress, subshells is BASH_SUBSHELL, and evals is the depth that xtrace shows.
	depth, subshells, evals int
	loops                   int
	// tested is above zero where a failure is being tested, so that `set -e` and the ERR trap ignore it.
	tested int
	// excused is a command, such as one after !, whose own failure is no error either.
	excused *syntax.Stmt
	// announced is a command that the DEBUG trap has already run for.
	announced *syntax.Stmt
	trap      trapState

	started      time.Time
	random       randomState
	optionOffset int
}

// shared is a map that a subshell copies only when it changes it.
type shared[V any] struct {
	entries map[string]V
	owned   bool
}

func (s *shared[V]) get(name string) (V, bool) {
	value, ok := s.entries[name]
	return value, ok
}

func (s *shared[V]) edit() map[string]V {
	if !s.owned {
		entries := make(map[string]V, len(s.entries))
		maps.Copy(entries, s.entries)
		s.entries, s.owned = entries, true
	}
	return s.entries
}

func (s *shared[V]) names() []string { return slices.Sorted(maps.Keys(s.entries)) }

// fork returns a subshell, which must be run by live. Unless it is detached, sh must wait for it.
func (sh *shell) fork(kind detachment) *shell {
	if !sh.machine.admit() {
		panic(killed{})
	}
	child := &shell{inherited: sh.inherited, ctx: sh.ctx, fds: sh.fds.Clone()}
	child.process = &process{pid: sh.machine.nextPID(), parent: sh.ctx, kind: kind}
	child.arith = sh.arith.Nested(arithVariables{child})
	child.running = sh.running
	child.subshells++
	child.random = randomState{}
	child.frames, child.jobs = slices.Clip(sh.frames), slices.Clip(sh.jobs)
	child.pipeStatus = slices.Clone(sh.pipeStatus)
	child.shareMaps()
	if kind == asJob {
		child.jobs = nil
	}
	if kind == attached {
		child.vars = sh.vars.Overlay()
	} else {
		child.separate(sh)
		child.process.parent, child.process.done = sh.machine.ctx, make(chan struct{})
	}
	child.inheritTraps(sh)
	return child
}

// separate makes a subshell independent of a parent that goes on running.
func (sh *shell) separate(parent *shell) {
	sh.vars, sh.frames = parent.vars.Snapshot(), slices.Clone(parent.frames)
	sh.jobs = slices.Clone(sh.jobs)
	sh.functions.edit()
	sh.aliases.edit()
	sh.hashed.edit()
	sh.disabled.edit()
}

func (sh *shell) shareMaps() {
	sh.functions.owned, sh.aliases.owned, sh.hashed.owned, sh.disabled.owned = false, false, false, false
}

func (sh *shell) inSubshell() bool { return sh.process.pid != sh.pid }

// subshell runs body in a subshell and returns its status.
func (sh *shell) subshell(body func(child *shell)) int {
	child := sh.fork(attached)
	child.scratch = sh.scratch
	status := child.live(func() { body(child) })
	sh.scratch = child.scratch
	sh.machine.dismiss()
	return status
}

// position is how a message starts.
func (sh *shell) position(origin string) string {
	if sh.asProgram {
		return ""
	}
	name := sh.name
	if sh.file != "" {
		name = sh.file
	}
	if origin != "" {
		name += ": " + origin
	}
	if sh.line == 0 {
		return name + ": "
	}
	return name + ": line " + strconv.Itoa(sh.line) + ": "
}

func (sh *shell) printError(text string) {
	_, _ = sh.fds.At(2).Write(sh.ctx, []byte(text)) // There is nowhere to report a failure.
}

func (sh *shell) errorf(format string, args ...any) {
	sh.printError(sh.position("") + fmt.Sprintf(format, args...) + "\n")
}

// failf is errorf, and returns the status.
func (sh *shell) failf(status int, format string, args ...any) int {
	sh.errorf(format, args...)
	return status
}

func statusOf(success bool) int { return oneIf(!success) }

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
