package sed

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// piece is a part of a replacement: text, a group, or one of the letters that change case.
type piece struct {
	text     []byte
	group    int
	caseRule byte
}

type substitution struct {
	re          *regex.Regexp
	replacement []piece
	// highestGroup is zero if the replacement needs only the bounds of the match, which are quicker to find.
	highestGroup            int
	nth                     int
	global, print, evaluate bool
	file                    string
}

func (p *parser) substitution() *substitution {
	s, delimiter := &substitution{}, p.next()
	pattern, closed := p.delimited(delimiter, true)
	var replacement string
	if closed {
		replacement, closed = p.delimited(delimiter, false)
	}
	if !closed {
		p.fail("unterminated `s' command")
	}
	s.parseReplacement(replacement)
	options := p.substitutionFlags(s)
	p.take(';')
	if s.re = p.compile(pattern, options); s.re != nil && s.highestGroup > s.re.Groups() {
		p.fail("invalid reference \\%d on `s' command's RHS", s.highestGroup)
	}
	return s
}

func (p *parser) substitutionFlags(s *substitution) regex.Options {
	options := p.regex
	once := func(flag *bool, letter byte) {
		if *flag {
			p.fail("multiple `%c' options to `s' command", letter)
		}
		*flag = true
	}
	for !p.atCommandEnd() {
		switch c := byte(p.next()); {
		case c == 'g':
			once(&s.global, c)
		case c == 'p':
			once(&s.print, c)
		case c == 'e':
			p.refuseInSandbox()
			s.evaluate = true
		case c == 'w':
			s.file = p.fileName(c)
		case strings.IndexByte("iImM", c) >= 0:
			modify(&options, c)
		case !chars.IsDigit(c):
			p.fail("unknown option to `s'")
		case s.nth > 0:
			p.fail("multiple number options to `s' command")
		default:
			p.at--
			if s.nth, _ = p.number(); s.nth == 0 {
				p.fail("number option to `s' command may not be zero")
			}
		}
	}
	return options
}

func (s *substitution) parseReplacement(text string) {
	for size := 0; text != ""; text = text[size:] {
		c := text[0]
		size = 1
		switch {
		case c == '&':
			s.replacement = append(s.replacement, piece{})
			continue
		case c != '\\' || len(text) == 1:
		case chars.IsDigit(text[1]):
			group := int(text[1] - '0')
			s.replacement = append(s.replacement, piece{group: group})
			s.highestGroup, size = max(s.highestGroup, group), 2
			continue
		case strings.IndexByte("LUluE", text[1]) >= 0:
			s.replacement, size = append(s.replacement, piece{caseRule: text[1]}), 2
			continue
		default:
			c, size = unescape(text[1:])
			size++
		}
		if last := len(s.replacement) - 1; last >= 0 && s.replacement[last].text != nil {
			s.replacement[last].text = append(s.replacement[last].text, c)
		} else {
			s.replacement = append(s.replacement, piece{text: []byte{c}})
		}
	}
}

// apply appends the subject with its replacements to result, and reports whether there were any.
func (s *substitution) apply(result, subject []byte, re *regex.Regexp) ([]byte, bool) {
	var bounds [2]int
	copied, count, previousEnd := 0, 0, -1
	for from := 0; from <= len(subject); {
		found := bounds[:]
		if s.highestGroup > 0 {
			found = re.Submatches(subject, from)
		} else {
			bounds[0], bounds[1] = re.Find(subject, from)
		}
		if found == nil || found[0] < 0 {
			break
		}
		start, end := found[0], found[1]
		from = end
		if start == end {
			from = re.Next(subject, end)
			if start == previousEnd {
				continue
			}
		}
		previousEnd = end
		if count++; count < s.nth {
			continue
		}
		result, copied = s.expand(append(result, subject[copied:start]...), subject, found), end
		if !s.global {
			break
		}
	}
	if count < max(s.nth, 1) {
		return result, false
	}
	return append(result, subject[copied:]...), true
}

func (s *substitution) expand(result, subject []byte, found []int) []byte {
	var lasting, next byte
	for i := range s.replacement {
		piece := &s.replacement[i]
		text := piece.text
		switch {
		case text != nil:
		case piece.caseRule == 'l' || piece.caseRule == 'u':
			next = piece.caseRule
		case piece.caseRule != 0:
			lasting = piece.caseRule
		case 2*piece.group < len(found) && found[2*piece.group] >= 0:
			text = subject[found[2*piece.group]:found[2*piece.group+1]]
		}
		for len(text) > 0 && (next != 0 || lasting == 'L' || lasting == 'U') {
			r, size := utf8.DecodeRune(text)
			switch {
			case r == utf8.RuneError:
				result = append(result, text[:size]...)
			case next == 'u' || next == 0 && lasting == 'U':
				result = utf8.AppendRune(result, unicode.ToUpper(r))
			default:
				result = utf8.AppendRune(result, unicode.ToLower(r))
			}
			text, next = text[size:], 0
		}
		result = append(result, text...)
	}
	return result
}

// transliteration is the table of a y command. Single bytes have a quicker one of their own.
type transliteration struct {
	bytes    [256]string
	wide     map[string]string
	bytewise bool
}

func (p *parser) transliteration() *transliteration {
	t, delimiter := &transliteration{wide: map[string]string{}, bytewise: p.regex.Bytes}, p.next()
	var sides [2][]string
	for i := range sides {
		text, closed := p.delimited(delimiter, false)
		if !closed {
			p.fail("unterminated `y' command")
		}
		var plain []byte
		for size := 0; text != ""; text = text[size:] {
			c := text[0]
			size = 1
			if c == '\\' && len(text) > 1 {
				c, size = unescape(text[1:])
				size++
			}
			plain = append(plain, c)
		}
		for size := 0; len(plain) > 0; plain = plain[size:] {
			size = t.charSize(plain)
			sides[i] = append(sides[i], string(plain[:size]))
		}
	}
	if len(sides[0]) != len(sides[1]) {
		p.fail("strings for `y' command are different lengths")
		return t
	}
	for i := len(sides[0]) - 1; i >= 0; i-- {
		if from := sides[0][i]; len(from) == 1 {
			t.bytes[from[0]] = sides[1][i]
		} else {
			t.wide[from] = sides[1][i]
		}
	}
	p.endCommand()
	return t
}

func (t *transliteration) charSize(text []byte) int {
	if t.bytewise || text[0] < utf8.RuneSelf {
		return 1
	}
	_, size := utf8.DecodeRune(text)
	return size
}

func (t *transliteration) apply(result, subject []byte) []byte {
	for size := 0; len(subject) > 0; subject = subject[size:] {
		to := t.bytes[subject[0]]
		if size = t.charSize(subject); size > 1 {
			to = t.wide[string(subject[:size])]
		}
		switch {
		case to != "":
			result = append(result, to...)
		case size == 1:
			result = append(result, subject[0])
		default:
			result = append(result, subject[:size]...)
		}
	}
	return result
}
