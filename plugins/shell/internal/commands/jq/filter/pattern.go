package filter

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

type patternKey struct{ source, flags string }

const maxPatterns = 1000

// search is one text and the expression to look for in it.
type search struct {
	*regex.Regexp
	text, flags string
}

func (m *machine) patternFunction(signature string) Function {
	var use func(search) any
	switch signature {
	case "test/2":
		use = func(s search) any { return s.Match(regex.View(s.text)) }
	case "_match/2":
		use = search.describeAll
	case "_cut/2":
		use = search.cut
	case "split/2":
		use = func(s search) any {
			s.flags += "g"
			return s.cut().(*value.Array).At(0)
		}
	case "_splice/2":
		return splice
	default:
		return nil
	}
	return func(in any, args []any) (any, error) {
		s, err := m.newSearch(in, args[0], args[1])
		if err != nil {
			return nil, err
		}
		result := use(s)
		return result, s.Err()
	}
}

func (m *machine) newSearch(in, source, flags any) (s search, err error) {
	var key patternKey
	var ok bool
	if s.text, ok = in.(string); !ok {
		return s, Errorf("%s cannot be matched, as it is not a string", describe(in))
	} else if key.source, ok = source.(string); !ok {
		return s, Errorf("%s is not a string", describe(source))
	} else if key.flags, ok = flags.(string); !ok && flags != nil {
		return s, Errorf("%s is not a string", describe(flags))
	}
	s.flags, s.Regexp = key.flags, m.patterns[key]
	if s.Regexp != nil {
		return s, nil
	}
	if strings.Trim(key.flags, "gixnpsl") != "" {
		return s, Errorf("%s is not a valid modifier string", key.flags)
	}
	text := key.source
	if strings.Contains(key.flags, "x") {
		text = "(?x)" + text
	}
	if strings.Contains(key.flags, "p") {
		text = "(?s)" + text
	}
	options := regex.Options{Syntax: regex.Perl, IgnoreCase: strings.Contains(key.flags, "i")}
	if s.Regexp, err = regex.Compile(m.ctx, text, options); err != nil {
		return s, Errorf("Regex failure: %s", err)
	}
	if m.patterns == nil || len(m.patterns) == maxPatterns {
		m.patterns = map[patternKey]*regex.Regexp{}
	}
	m.patterns[key] = s.Regexp
	return s, nil
}

// matches yields the bounds of each match and of its groups.
func (s search) matches(yield func([]int) bool) {
	view := regex.View(s.text)
	for from := 0; from <= len(view); {
		found := s.Submatches(view, from)
		if found == nil {
			return
		}
		empty := found[0] == found[1]
		from = found[1]
		if empty {
			from = s.Next(view, from)
		}
		if (!empty || !strings.Contains(s.flags, "n")) && (!yield(found) || !strings.Contains(s.flags, "g")) {
			return
		}
	}
}

func (s search) group(found []int, i int) any {
	if found[2*i] < 0 {
		return nil
	}
	return s.text[found[2*i]:found[2*i+1]]
}

func (s search) describeAll() any {
	var all []any
	position, characters := 0, 0
	offsetOf := func(at int) float64 {
		characters += utf8.RuneCountInString(s.text[position:max(at, position)])
		characters -= utf8.RuneCountInString(s.text[min(at, position):position])
		position = at
		return float64(characters)
	}
	for found := range s.matches {
		parts := make([]any, len(found)/2)
		for i := range parts {
			part := value.ObjectOf("offset", -1.0, "string", nil, "length", 0.0)
			if text := s.group(found, i); text != nil {
				size, _ := length(text, nil)
				part = value.ObjectOf("offset", offsetOf(found[2*i]), "length", size, "string", text)
			}
			parts[i] = part
			if i == 0 {
				part.Put("captures", value.NewArray(parts[1:]))
			} else if name := s.GroupName(i); name != "" {
				part.Put("name", name)
			} else {
				part.Put("name", nil)
			}
		}
		all = append(all, parts[0])
	}
	return value.NewArray(all)
}

// namedGroups turns the description of a match into an object of its named groups.
func namedGroups(in any, _ []any) (any, error) {
	named := &value.Object{}
	match, ok := in.(*value.Object)
	if !ok {
		return nil, Errorf("%s is not a match", describe(in))
	}
	groups, err := members(match.Get("captures"))
	for _, group := range groups {
		if group, ok := group.(*value.Object); ok {
			if name, ok := group.Get("name").(string); ok {
				named.Put(name, group.Get("string"))
			}
		}
	}
	return named, err
}

// cut returns two arrays: the text around the matches, and the named groups of each.
func (s search) cut() any {
	var between, groups []any
	copied := 0
	for found := range s.matches {
		named := &value.Object{}
		for i := 1; i < len(found)/2; i++ {
			if name := s.GroupName(i); name != "" {
				named.Put(name, s.group(found, i))
			}
		}
		between, groups = append(between, s.text[copied:max(found[0], copied)]), append(groups, named)
		copied = found[1]
	}
	return value.ArrayOf(value.NewArray(append(between, s.text[copied:])), value.NewArray(groups))
}

// splice joins the text around some matches with their replacements: the first of each, then the second, and so on.
func splice(in any, args []any) (any, error) {
	between, replacements, ok := both[*value.Array](args[0], args[1])
	if !ok || between.Len() != replacements.Len()+1 {
		return nil, cannot(args[0], args[1], "be spliced")
	}
	var results []any
	for round := 0; ; round++ {
		parts, replaced := slices.Clone(between.Values()[:1]), false
		for i, choices := range replacements.Values() {
			if choices, _ := members(choices); round < len(choices) {
				replaced = true
				if choices[round] != nil {
					parts = append(parts, choices[round])
				}
			}
			parts = append(parts, between.At(i+1))
		}
		if !replaced && round == 0 {
			return value.ArrayOf(in), nil
		} else if !replaced {
			return value.NewArray(results), nil
		}
		text, err := concatenate(nil, parts)
		if err != nil {
			return nil, err
		}
		results = append(results, text)
	}
}
