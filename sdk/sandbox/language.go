package sandbox

import (
	_ "embed" // For the launchers.
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Language is what guests are written in.
type Language string

// The languages.
const (
	Shell      Language = "shell"
	JavaScript Language = "javascript"
	Python     Language = "python"
)

// The launchers find the source on descriptor 3 and the input on 4, and write the value to 5.
var (
	//go:embed launchers/launch.mjs
	javaScriptLauncher string
	//go:embed launchers/launch.py
	pythonLauncher string
)

// bashLauncher keeps the source in the variable where bash -c has it, and leaves the script every descriptor.
const bashLauncher = `IFS= read -rd '' -u 3 BASH_EXECUTION_STRING; exec 3<&-; eval -- "$BASH_EXECUTION_STRING"`

// SourceKind is the kind that a backend of this language declares.
func (l Language) SourceKind() string {
	switch l {
	case JavaScript:
		return sdk.KindModule
	case Python:
		return string(Python)
	default:
		return sdk.KindShell
	}
}

// Callable reports whether guests take an input and return a value.
func (l Language) Callable() bool { return l == JavaScript || l == Python }

// Programs names what can run the language, best first.
func (l Language) Programs() (names []string) {
	for _, command := range l.commands() {
		names = append(names, command[0])
	}
	return names
}

func (l Language) commands() [][]string {
	switch l {
	case JavaScript:
		return [][]string{{"node", "--input-type=module", "--eval", javaScriptLauncher}}
	case Python:
		return [][]string{{"python3", "-u", "-c", pythonLauncher}}
	default:
		return [][]string{{"bash", "-c", bashLauncher}, {"sh", "-c", ". /dev/fd/3"}}
	}
}

// readable returns the source as its interpreter must get it, or refuses what would run wrongly. Node and Python read
// files as editors save them, and a shell doesn't.
func (l Language) readable(source string) (string, error) {
	if l.Callable() {
		return source, nil
	}
	if strings.Contains(source, "\x00") {
		return "", sdk.Refuse(sdk.CodeInvalidRequest, "the source holds a NUL byte, which a shell can't read: save it as UTF-8")
	}
	source = strings.TrimPrefix(source, "\ufeff")
	if first, _, ended := strings.Cut(source, "\n"); !ended || !strings.HasSuffix(first, "\r") {
		return source, nil
	}
	if strings.Count(source, "\r\n") != strings.Count(source, "\n") {
		return "", sdk.Refuse(sdk.CodeInvalidRequest, "the source mixes CRLF and LF line endings: save it with one kind")
	}
	return strings.ReplaceAll(source, "\r\n", "\n"), nil
}
