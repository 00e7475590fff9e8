package store

import (
	"fmt"
	"slices"
	"strings"
)

// Setting is one value of a configuration. In its key the section and the name are in lower case.
type Setting struct {
	Key, Value string
	// start and end bound its text.
	start, end int
}

// Config is a configuration file, which can be edited without disturbing the rest of its text.
type Config struct {
	Text     string
	Settings []Setting
	// sections holds each section's name as a Key, and the bounds of its header.
	sections []Setting
}

// NormalKey returns a key as settings have it, and whether it is valid.
func NormalKey(key string) (string, bool) {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first <= 0 || last == len(key)-1 || strings.ContainsAny(key, "\n\x00") {
		return key, false
	}
	section, name := strings.ToLower(key[:first]), strings.ToLower(key[last+1:])
	return section + key[first:last+1] + name, strings.Trim(section+name, keyLetters) == ""
}

const keyLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

// ParseConfig reads a configuration. It follows no includes.
func ParseConfig(text string) (*Config, error) {
	c, section := &Config{Text: text}, ""
	for rest := strings.TrimPrefix(text, "\uFEFF"); ; {
		start := len(text) - len(strings.TrimLeft(rest, "\r\n"))
		if rest = strings.TrimLeft(rest, " \t\r\n"); rest == "" {
			return c, nil
		}
		ok := true
		switch name := rest[:len(rest)-len(strings.TrimLeft(rest, keyLetters))]; {
		case rest[0] == '#', rest[0] == ';':
			_, rest, _ = strings.Cut(rest, "\n")
		case rest[0] == '[':
			section, rest, ok = parseSection(rest[1:])
			c.sections = append(c.sections, Setting{Key: section, start: start, end: len(text) - len(rest)})
		case name == "":
			ok = false
		default:
			value := "true"
			if after, assigned := strings.CutPrefix(strings.TrimLeft(rest[len(name):], " \t"), "="); assigned {
				value, rest, ok = parseValue(after)
			} else {
				_, rest, _ = strings.Cut(rest, "\n")
			}
			key := section + "." + strings.ToLower(name)
			c.Settings = append(c.Settings, Setting{key, value, start, len(text) - len(rest)})
		}
		if !ok {
			return nil, fmt.Errorf("bad config line %d", strings.Count(text[:start], "\n")+1)
		}
	}
}

func parseSection(text string) (section, rest string, ok bool) {
	rest = strings.TrimLeft(text, keyLetters+".")
	section = strings.ToLower(text[:len(text)-len(rest)])
	if quoted, found := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`); found {
		var sub string
		sub, _, _ = strings.Cut(quoted, `"]`)
		section, rest = section+"."+strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(sub),
			strings.TrimPrefix(quoted[len(sub):], `"`)
	}
	rest, ok = strings.CutPrefix(rest, "]")
	return section, strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"), ok
}

func parseValue(text string) (value, rest string, ok bool) {
	var out []byte
	quoted, kept := false, 0
	for rest = strings.TrimLeft(text, " \t"); rest != "" && rest[0] != '\n'; rest = rest[1:] {
		c := rest[0]
		if !quoted && (c == '#' || c == ';') {
			break
		}
		switch {
		case c == '"':
			quoted = !quoted
		case c == '\\' && len(rest) > 1:
			rest = rest[1:]
			if i := strings.IndexByte(`ntb\"`, rest[0]); i >= 0 {
				out = append(out, "\n\t\b\\\""[i])
			}
		default:
			out = append(out, c)
		}
		if quoted || c > ' ' {
			kept = len(out)
		}
	}
	_, rest, _ = strings.Cut(rest, "\n")
	return string(out[:kept]), rest, !quoted
}

// Set returns the text with a normal key set to a value: in the place of its value, or with add beside it.
func (c *Config) Set(key, spelling, value string, add bool) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(value)
	if strings.ContainsAny(value, "#;\r") || strings.TrimSpace(value) != value {
		escaped = `"` + escaped + `"`
	}
	dot := strings.LastIndexByte(key, '.')
	section, line := key[:dot], "\t"+spelling[dot+1:]+" = "+escaped+"\n"
	start, end := -1, -1
	for _, s := range slices.Concat(c.sections, c.Settings) {
		if s.Key == key && !add {
			start, end = s.start, s.end
			break
		} else if s.Key == section || strings.HasPrefix(s.Key, key[:dot+1]) && !strings.Contains(s.Key[dot+1:], ".") {
			start, end = max(end, s.end), max(end, s.end)
		}
	}
	if start < 0 {
		if name, sub, found := strings.Cut(section, "."); found {
			section = name + ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(sub) + `"`
		}
		start, end, line = len(c.Text), len(c.Text), "["+section+"]\n"+line
	}
	if start > 0 && c.Text[start-1] != '\n' {
		line = "\n" + line
	}
	return c.Text[:start] + line + c.Text[end:]
}

// Without returns the text without the settings and the section headers whose keys match.
func (c *Config) Without(match func(key string) bool) string {
	all := slices.Concat(c.sections, c.Settings)
	slices.SortFunc(all, func(a, b Setting) int { return a.start - b.start })
	var text strings.Builder
	at := 0
	for _, s := range all {
		if match(s.Key) {
			text.WriteString(c.Text[at:s.start])
			at = s.end
		}
	}
	return text.String() + c.Text[at:]
}
