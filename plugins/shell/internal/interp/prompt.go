package interp

import (
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

// expandPrompt decodes the escapes of a prompt and then expands it.
func (sh *shell) expandPrompt(prompt string) string {
	var decoded strings.Builder
	for {
		text, rest, found := strings.Cut(prompt, `\`)
		if decoded.WriteString(text); !found {
			break
		}
		text, length := sh.promptEscape(rest)
		decoded.WriteString(text)
		prompt = rest[length:]
	}
	word, err := syntax.ParseText(decoded.String())
	if err != nil {
		sh.errorf("%v", err)
		return decoded.String()
	}
	return sh.expandString(word)
}

// promptEscape decodes what follows a backslash, and returns how much of it that took.
func (sh *shell) promptEscape(rest string) (text string, length int) {
	if rest == "" {
		return `\`, 0
	}
	if n, err := strconv.ParseUint(rest[:min(len(rest), 3)], 8, 16); err == nil {
		return beforeNUL(string([]byte{byte(n)})), min(len(rest), 3)
	}
	if format, _, closed := strings.Cut(rest, "}"); closed && strings.HasPrefix(format, "D{") {
		return sh.formatTime(format[2:], time.Now()), len(format) + 1
	}
	if i := strings.IndexByte("dtT@A", rest[0]); i >= 0 {
		return sh.formatTime([...]string{"%a %b %d", "%T", "%I:%M:%S", "%I:%M %p", "%R"}[i], time.Now()), 1
	}
	switch c := rest[0]; c {
	case 'a', 'e', 'n', 'r', '\\':
		decoded, _, _ := escape.Echo.Next(nil, `\`+rest[:1])
		return string(decoded), 1
	case '[', ']':
	case '$':
		text = "$"
	case 'u':
		text = identity.User
	case 'h', 'H':
		text = identity.Host
	case 's':
		text = path.Base(sh.name)
	case 'v':
		text = "5.2"
	case 'V':
		text = "5.2.15"
	case 'l':
		text = "tty"
	case '!', '#':
		text = "1"
	case 'j':
		text = strconv.Itoa(len(sh.listedJobs()))
	case 'w':
		text = sh.abbreviate(sh.text("PWD"))
	case 'W':
		text = path.Base(sh.abbreviate(sh.text("PWD")))
	default:
		return `\`, 0
	}
	return escape.Backslashed(text, "$`\\"), 1
}
