package interp

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

func (sh *shell) runPipeline(stmt *syntax.Stmt, c *syntax.Pipeline) {
	if c.Timed {
		defer sh.reportTime(time.Now(), c.Portable)
	}
	// Within a negated command, failures are ignored only if `set -e` was on when it began.
	tested := oneIf(c.Negated && sh.option(optErrexit))
	sh.tested += tested
	switch len(c.Stages) {
	case 0:
		sh.status = 0
	case 1:
		if c.Negated {
			sh.excused = c.Stages[0]
		}
		sh.run(c.Stages[0])
	default:
		if sh.runStages(c.Stages); !c.Negated {
			sh.checkFailure(stmt, true)
		}
	}
	if sh.tested -= tested; c.Negated && sh.flow != flowReturn {
		sh.status = statusOf(sh.status != 0)
	}
}

// runStages runs all stages at once. The last one uses this goroutine.
func (sh *shell) runStages(stages []*syntax.Stmt) {
	for _, stage := range stages {
		if _, simple := stage.Command.(*syntax.Simple); simple {
			sh.announce(stage)
		}
	}
	statuses := make([]int, len(stages))
	func() {
		var others sync.WaitGroup
		var input *stream.File
		defer func() {
			input.Release()
			others.Wait()
		}()
		last, inPlace := len(stages)-1, sh.option(optLastpipe)
		for i, stage := range stages[:last] {
			child := sh.forkStage(input)
			if inPlace {
				child.separate(sh)
			}
			reader, writer := stream.Pipe()
			child.fds.Set(1, writer)
			input = reader
			others.Go(func() { statuses[i] = child.runStage(stage) })
		}
		if inPlace {
			undo := redirections{{0, sh.fds.Swap(0, input)}}
			input = nil
			defer sh.restore(&undo)
			sh.run(stages[last])
			statuses[last] = sh.status
			return
		}
		child := sh.forkStage(input)
		input = nil
		statuses[last] = child.runStage(stages[last])
	}()
	sh.pipeStatus, sh.status = statuses, statuses[len(statuses)-1]
	for _, status := range statuses {
		if status != 0 && sh.option(optPipefail) {
			sh.status = status
		}
	}
}

// forkStage takes over the input, if there is any.
func (sh *shell) forkStage(input *stream.File) *shell {
	child := sh.fork(attached)
	if input != nil {
		child.fds.Set(0, input)
	}
	return child
}

func (sh *shell) runStage(stage *syntax.Stmt) int {
	defer sh.machine.dismiss()
	return sh.live(func() { sh.runForked(stage) })
}

// runForked runs a command in a subshell that was made for it, where ( ) needs no other.
func (sh *shell) runForked(stmt *syntax.Stmt) {
	loops := sh.loops
	sh.loops = 0
	switch c := stmt.Command.(type) {
	case *syntax.Subshell:
		stmt = &syntax.Stmt{Command: &syntax.Group{Body: c.Body}, Redirects: stmt.Redirects, Line: stmt.Line}
	case *syntax.Simple:
		// The parent runs the DEBUG and ERR traps for it.
		sh.loops, sh.subshells, sh.announced, sh.excused = loops, sh.subshells-1, stmt, stmt
	}
	sh.run(stmt)
}

// reportTime prints what `time` measured. Processor time is not known for one command, and shows as zero.
func (sh *shell) reportTime(start time.Time, portable bool) {
	format, set := sh.get("TIMEFORMAT")
	switch {
	case portable:
		format = "real %2R\nuser %2U\nsys %2S"
	case !set:
		format = "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS"
	case format == "":
		return
	}
	var out strings.Builder
	for {
		text, rest, found := strings.Cut(format, "%")
		if out.WriteString(text); !found || rest == "" {
			break
		}
		precision := 3
		if rest[0] >= '0' && rest[0] <= '9' && len(rest) > 1 {
			precision, rest = min(int(rest[0]-'0'), 3), rest[1:]
		}
		long := rest[0] == 'l' && len(rest) > 1
		if long {
			rest = rest[1:]
		}
		var spent time.Duration
		if rest[0] == 'R' {
			spent = time.Since(start).Truncate(time.Duration(math.Pow10(9 - precision)))
		}
		switch format = rest[1:]; {
		case rest[0] == '%':
			out.WriteByte('%')
		case long:
			fmt.Fprintf(&out, "%dm%.*fs", spent/time.Minute, precision, (spent % time.Minute).Seconds())
		default:
			fmt.Fprintf(&out, "%.*f", precision, spent.Seconds())
		}
	}
	sh.printError(out.String() + "\n")
}
