package interp

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Check returns an error if source nests too deeply to run. Any other mistake is left for Run, which like bash
// reports it only on reaching it.
func Check(ctx context.Context, source string) error {
	if len(source) < syntax.MaxDepth {
		return nil
	}
	text, _ := scriptText(source)
	parser := syntax.NewParser(text, 1)
	parser.ExtendedGlob = true
	for ctx.Err() == nil {
		_, err := parser.Next()
		mistake, ok := errors.AsType[*syntax.Error](err)
		if ok && mistake.TooDeep {
			return mistake
		}
		if err != nil && (!ok || !mistake.Skipped) {
			break
		}
	}
	return nil
}

// Run runs a request's source, and returns when nothing of it is left running.
func (in *Interpreter) Run(ctx context.Context, req *sdk.Request) sdk.Result {
	m := newMachine(ctx, in, req)
	var stdout, stderr stream.Loan
	root := &system{
		machine: m, ctx: m.ctx, files: req.Files, umask: 0o022, pid: 1,
		fds: stream.NewTable(stream.Reader(req.Stdin), stdout.Writer(req.Stdout), stderr.Writer(req.Stderr)),
	}
	sh := root.newShell(&in.usual, req.Env)
	root.fds.Close()
	result := sdk.Result{ExitCode: sh.live(func() { sh.runScript(req.Source) })}
	result.Leftovers = m.shutDown()
	if m.overLimit.Load() {
		result.Limit = sdk.LimitProcesses
	}
	return result
}

// scriptText undoes what editors add to a file: a byte-order mark, and CRLF if every line ends in it. Like bash it
// drops NUL. It reports a file that starts with CRLF and goes on with LF, where a CR may or may not be meant.
func scriptText(source string) (text string, mixed bool) {
	text = strings.ReplaceAll(strings.TrimPrefix(source, "\ufeff"), "\x00", "")
	if first, _, _ := strings.Cut(text, "\n"); !strings.HasSuffix(first, "\r") {
		return text, false
	}
	if strings.Count(text, "\r\n") != strings.Count(text, "\n") {
		return text, true
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), false
}

func isUTF16(source string) bool {
	return strings.HasPrefix(source, "\xff\xfe") || strings.HasPrefix(source, "\xfe\xff")
}

// runScript runs the content of a file.
func (sh *shell) runScript(source string) (parsed bool) {
	if isUTF16(source) {
		sh.status = sh.failf(statusCannotRun, "cannot run a script that is saved as UTF-16: save it as UTF-8")
		return false
	}
	text, mixed := scriptText(source)
	if mixed {
		sh.errorf("warning: some lines end in CRLF and some in LF, so each CR counts as text")
	}
	return sh.runSource(text, 1, "")
}

// runSource reads and runs one command at a time, and reports whether it met no syntax error. The origin, such as
// "eval", is for that error's message.
func (sh *shell) runSource(source string, line int, origin string) (parsed bool) {
	parser := syntax.NewParser(source, line)
	parser.Warn = sh.parserWarning
	for empty := true; sh.flow == flowOn; empty = false {
		parser.ExtendedGlob, parser.Alias = sh.option(optExtglob), nil
		if len(sh.aliases.entries) > 0 && sh.option(optExpandAliases) {
			parser.Alias = sh.aliases.get
		}
		list, err := parser.Next()
		if sh.option(optVerbose) {
			sh.printError(parser.Consumed())
		}
		if err == io.EOF {
			if empty {
				sh.status = 0
			}
			break
		}
		if mistake, ok := errors.AsType[*syntax.Error](err); ok {
			if sh.reportSyntax(mistake, origin); !mistake.Skipped || sh.option(optPosix) {
				return false
			}
			sh.status = 1
		}
		if sh.inSubshell() {
			sh.runList(list)
		} else {
			sh.stopAbort(func() { sh.runList(list) })
		}
	}
	return true
}

func (sh *shell) parserWarning(line int, message string) {
	sh.line = line
	sh.errorf("warning: %s", message)
}

func (sh *shell) reportSyntax(mistake *syntax.Error, origin string) {
	sh.line, sh.status = mistake.Line, statusUsage
	sh.printError(sh.position(origin) + mistake.Message + "\n")
	if mistake.Context != "" {
		sh.printError(sh.position(origin) + "`" + mistake.Context + "'\n")
	}
}
