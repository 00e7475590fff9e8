package interp

import (
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

// trace prints one line of `set -x`.
func (sh *shell) trace(line string) {
	status, substituted := sh.status, sh.substituted
	sh.setOption(optXtrace, false)
	prefix := sh.characters(sh.tracePrefix())
	sh.setOption(optXtrace, true)
	sh.status, sh.substituted = status, substituted
	fd, err := strconv.Atoi(sh.text("BASH_XTRACEFD"))
	if err != nil || sh.fds.Get(fd) == nil {
		fd = 2
	}
	line = strings.Repeat(prefix.cut(1), sh.evals+1) + prefix.text + line + "\n"
	_, _ = sh.fds.At(fd).Write(sh.ctx, []byte(line)) // There is nowhere to report a failure.
}

// tracePrefix expands PS4. A mistake in it is reported, and stops nothing.
func (sh *shell) tracePrefix() (prefix string) {
	prefix = sh.text("PS4")
	sh.contain(func() { prefix = sh.expandPrompt(prefix) })
	return prefix
}

func (sh *shell) traceCommand(argv []string, arrays map[int][]arrayItem) {
	quoted := make([]string, len(argv))
	for i, arg := range argv {
		if items, ok := arrays[i]; ok {
			sh.traceArray(arg, items)
			arg = strings.TrimRight(arg, "+=")
		}
		quoted[i] = sh.quoter().Trace(arg)
	}
	sh.trace(strings.Join(quoted, " "))
	for _, arg := range argv[1:] {
		if o, ok := parseOperand(arg); ok && o.value != "" && (argv[0] == "export" || argv[0] == "readonly") {
			sh.traceAssignment(&syntax.Assign{Name: o.name, Append: o.appends}, o.value)
		}
	}
}

func (sh *shell) traceArray(head string, items []arrayItem) {
	words := make([]string, len(items))
	for i, item := range items {
		if words[i] = escape.Single(item.value); item.keyed {
			words[i] = "[" + escape.Single(item.key) + "]=" + words[i]
		}
	}
	sh.trace(head + "(" + strings.Join(words, " ") + ")")
}

func (sh *shell) traceAssignment(a *syntax.Assign, value string) {
	text := a.Name
	if a.Index != nil {
		text += "[" + a.Index.Raw + "]"
	}
	if a.Append {
		text += "+"
	}
	if value != "" {
		value = sh.quoter().Trace(value)
	}
	sh.trace(text + "=" + value)
}
