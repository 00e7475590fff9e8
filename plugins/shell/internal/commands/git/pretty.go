package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// pretty turns a commit into text.
type pretty struct {
	repository *git
	// style is a name such as "medium", or "format" or "tformat" with a template.
	style, template, dates string
	abbreviates, decorates bool
	decorations            map[store.ID][]string
}

func (p *pretty) declare(flags *command.Flags) {
	flags.On("--oneline", "give one short line for each commit", func() { p.style, p.abbreviates = "oneline", true })
	flags.Func("--pretty --format[=FORMAT]", "oneline, short, medium, full, fuller, or text with %h %an %s and so on",
		p.setStyle)
	flags.String(&p.dates, "--date=STYLE", "relative, short, iso, iso-strict, rfc, unix, raw, local or format:...")
	flags.Bool(&p.abbreviates, "--abbrev-commit", "shorten the names of commits")
	flags.Func("--decorate[=short|no]", "show the references to each commit", func(how string) error {
		p.decorates = how != "no" && how != "auto"
		return nil
	})
	flags.On("--no-decorate", "don't", func() { p.decorates = false })
	flags.Accept("--no-show-signature", "check no signatures")
}

func (p *pretty) setStyle(text string) error {
	switch style, template, _ := strings.Cut(text, ":"); {
	case style == "format", style == "tformat":
		p.style, p.template = style, template
	case slices.Contains([]string{"oneline", "short", "medium", "full", "fuller"}, text):
		p.style = text
	case text == "" && slices.Contains(p.repository.args, "--pretty"):
		p.style = "medium"
	case text == "", strings.Contains(text, "%"):
		p.style, p.template = "tformat", text
	default:
		die("invalid --pretty format: %s", text)
	}
	return nil
}

// terminates reports whether entries end with a newline, rather than being parted by one.
func (p *pretty) terminates() bool { return p.style == "oneline" || p.style == "tformat" }

func person(s store.Signature) string { return s.Name + " <" + s.Email + ">" }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// splitMessage returns the first paragraph, on one line, and the rest.
func splitMessage(message string) (subject, body string) {
	subject, body, _ = strings.Cut(strings.TrimLeft(strings.ReplaceAll(message, "\r\n", "\n"), "\n"), "\n\n")
	return strings.ReplaceAll(strings.TrimRight(subject, "\n "), "\n", " "), strings.TrimLeft(body, "\n")
}

func subject(message string) string {
	subject, _ := splitMessage(message)
	return subject
}

func (p *pretty) names(ids []store.ID, short bool) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.String()
		if short {
			names[i] = p.repository.abbreviate(id)
		}
	}
	return strings.Join(names, " ")
}

// references lists what points to a commit.
func (p *pretty) references(id store.ID) string {
	if g := p.repository; p.decorations == nil {
		p.decorations = map[store.ID][]string{}
		current, head := g.repo.Ref("HEAD")
		for edge := range g.repo.Shallow() {
			p.decorations[edge] = []string{"grafted"}
		}
		p.decorations[head] = append(p.decorations[head], choose(current == "HEAD", "HEAD", "HEAD -> "+shortRef(current)))
		for _, name := range slices.Backward(g.repo.Refs("refs/")) {
			label := choose(strings.HasPrefix(name, tags), "tag: ", "") + choose(name == stashRef, name, shortRef(name))
			if target := g.peel(g.ref(name), ""); name != current {
				p.decorations[target] = append(p.decorations[target], label)
			}
		}
	}
	return strings.Join(p.decorations[id], ", ")
}

func (p *pretty) decoration(id store.ID) string {
	return strings.TrimSuffix(" ("+p.references(id)+")", " ()")
}

func (p *pretty) format(c *store.Commit) string {
	if p.style == "format" || p.style == "tformat" {
		return p.expand(c) + choose(p.style == "tformat" && p.template != "", "\n", "")
	}
	text := p.names([]store.ID{c.ID}, p.abbreviates)
	if p.decorates {
		text += p.decoration(c.ID)
	}
	if p.style == "oneline" {
		return text + " " + subject(c.Message) + "\n"
	}
	text = "commit " + text + "\n"
	if len(c.Parents) > 1 {
		text += "Merge: " + p.names(c.Parents, true) + "\n"
	}
	message, date := strings.Trim(c.Message, "\n"), func(s store.Signature) string {
		return p.repository.formatDate(s.When, p.dates)
	}
	switch p.style {
	case "short":
		text += "Author: " + person(c.Author) + "\n"
		message, _, _ = strings.Cut(message, "\n\n")
	case "medium":
		text += "Author: " + person(c.Author) + "\nDate:   " + date(c.Author) + "\n"
	case "full":
		text += "Author: " + person(c.Author) + "\nCommit: " + person(c.Committer) + "\n"
	default:
		text += fmt.Sprintf("Author:     %s\nAuthorDate: %s\nCommit:     %s\nCommitDate: %s\n",
			person(c.Author), date(c.Author), person(c.Committer), date(c.Committer))
	}
	return text + choose(message == "", "", "\n    "+strings.ReplaceAll(message, "\n", "\n    ")+"\n")
}

func (p *pretty) expand(c *store.Commit) string {
	var out strings.Builder
	var padding string
	for rest := p.template; ; {
		literal, after, found := strings.Cut(rest, "%")
		out.WriteString(literal)
		if !found {
			return out.String()
		}
		if spec, tail, closed := strings.Cut(after, ")"); closed &&
			(strings.HasPrefix(spec, "<(") || strings.HasPrefix(spec, ">(")) {
			padding, rest = spec, tail
			continue
		}
		text, length := p.placeholder(c, after)
		rest = after[length:]
		if !strings.HasPrefix(after, "C") {
			text, padding = pad(text, padding), ""
		}
		out.WriteString(text)
	}
}

// pad applies a column such as "<(20,trunc".
func pad(text, spec string) string {
	if spec == "" {
		return text
	}
	digits, truncates := strings.CutSuffix(spec[2:], ",trunc")
	width, err := strconv.Atoi(digits)
	if err != nil || width < 2 || width > 10_000 {
		die("the column %%%s) is not supported", spec)
	}
	if runes := []rune(text); truncates && len(runes) > width {
		return string(runes[:width-2]) + ".."
	}
	fill := strings.Repeat(" ", max(width-chars.Width(text), 0))
	return choose(spec[0] == '<', text+fill, fill+text)
}

// placeholder expands what follows a "%", and says how long that is.
func (p *pretty) placeholder(c *store.Commit, spec string) (text string, length int) {
	switch key := spec[:min(len(spec), 1)]; key {
	case "H", "h":
		return p.names([]store.ID{c.ID}, key == "h"), 1
	case "T", "t":
		return p.names([]store.ID{c.Tree}, key == "t"), 1
	case "P", "p":
		return p.names(c.Parents, key == "p"), 1
	case "s":
		return subject(c.Message), 1
	case "b":
		_, body := splitMessage(c.Message)
		return body, 1
	case "B":
		return c.Message, 1
	case "d":
		return p.decoration(c.ID), 1
	case "D":
		return p.references(c.ID), 1
	case "n":
		return "\n", 1
	case "%", "":
		return "%", len(key)
	case "a", "c":
		if text, ok := p.signaturePart(choose(key == "a", c.Author, c.Committer), (spec + " ")[1]); ok {
			return text, 2
		}
	case "x":
		if code, err := strconv.ParseUint((spec + "  ")[1:3], 16, 8); err == nil {
			return string([]byte{byte(code)}), 3
		}
	case "C": // There is no terminal to color.
		for _, color := range [...]string{"Cred", "Cgreen", "Cblue", "Creset", spec[:strings.IndexByte(spec, ')')+1]} {
			if color != "" && strings.HasPrefix(spec, color) {
				return "", len(color)
			}
		}
	case "(", "G", "g", "w", "f", "N", "+", "-":
		die("the placeholder %%%s is not supported", key)
	}
	return "%", 0
}

func (p *pretty) signaturePart(s store.Signature, key byte) (string, bool) {
	switch key {
	case 'n', 'N':
		return s.Name, true
	case 'e', 'E':
		return s.Email, true
	case 'l', 'L':
		local, _, _ := strings.Cut(s.Email, "@")
		return local, true
	}
	i := strings.IndexByte("dDrtiIs", key)
	if i < 0 {
		return "", false
	}
	style := [...]string{"", "rfc", "relative", "unix", "iso", "iso-strict", "short"}[i]
	return p.repository.formatDate(s.When, cmp.Or(style, p.dates)), true
}
