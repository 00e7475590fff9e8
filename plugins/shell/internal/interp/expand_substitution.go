package interp

import (
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

// substitute is $(body).
func (sh *shell) substitute(body syntax.List) string {
	return sh.capture(func(child *shell) {
		if len(body) == 0 {
			child.status = 0
		} else if redirect := loneInput(body); redirect != nil {
			child.copyFile(redirect)
		} else {
			child.runList(body)
		}
	})
}

func (sh *shell) runBackquoted(source string) {
	if strings.HasPrefix(strings.TrimSpace(source), "<") {
		if body, err := syntax.NewParser(source, sh.line).Next(); err == nil && loneInput(body) != nil {
			sh.copyFile(loneInput(body))
			return
		}
	}
	sh.runSource(source, sh.line, "command substitution")
}

// loneInput returns the redirection of $(<file), or nil.
func loneInput(body syntax.List) *syntax.Redirect {
	simple, ok := body[0].Command.(*syntax.Simple)
	if !ok || len(body) > 1 || simple.Words != nil || simple.Assigns != nil || len(body[0].Redirects) != 1 {
		return nil
	}
	if r := body[0].Redirects[0]; r.Op == "<" && r.FD <= 0 && r.Variable == "" {
		return r
	}
	return nil
}

func (sh *shell) copyFile(input *syntax.Redirect) {
	var undo redirections
	defer sh.restore(&undo)
	if sh.status = statusOf(sh.redirect([]*syntax.Redirect{input}, &undo)); sh.status == 0 {
		text, _ := sh.fds.At(0).ReadAll(sh.ctx) // Like bash, give nothing for a directory.
		sh.print("", text)
	}
}

// capture runs body in a subshell on this goroutine, and returns its output.
func (sh *shell) capture(body func(child *shell)) string {
	reader, writer := stream.Collector()
	defer reader.Release()
	sh.status, sh.substituted = sh.subshell(func(child *shell) {
		child.fds.Set(1, writer)
		child.evals++
		child.setOption(optVerbose, false)
		if !child.option(optInheritErrexit) {
			child.setOption(optErrexit, false)
		}
		body(child)
	}), true
	text, _ := reader.ReadAll(sh.ctx) // Only the end of the context fails it.
	if sh.poll(); strings.Contains(text, "\x00") {
		sh.errorf("warning: command substitution: ignored null byte in input")
		text = strings.ReplaceAll(text, "\x00", "")
	}
	return strings.TrimRight(text, "\n")
}

func (sh *shell) substituteProcess(part *syntax.ProcessSubstitution) string {
	kind, fd := asProducer, 1
	ours, theirs := stream.Pipe()
	if part.Output {
		kind, fd, ours, theirs = asConsumer, 0, theirs, ours
	}
	child := sh.fork(kind)
	child.fds.Set(fd, theirs)
	child.evals++
	sh.detach(child, 0, func() { child.runList(part.Body) })
	fd = sh.openHigh(ours)
	sh.substitutions = append(sh.substitutions, fd)
	return "/dev/fd/" + strconv.Itoa(fd)
}

// closeSubstitutions closes all but the first few.
func (sh *shell) closeSubstitutions(keep int) {
	for _, fd := range sh.substitutions[keep:] {
		sh.fds.Set(fd, nil)
	}
	sh.substitutions = sh.substitutions[:keep]
}
