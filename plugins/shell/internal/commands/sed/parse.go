package sed

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

const end = -1

type parser struct {
	*options
	ctx context.Context
	script
	text   string
	at     int
	blocks []int
	labels map[string]int
	err    error
}

func parse(ctx context.Context, o *options) (*script, error) {
	var texts []string
	for _, s := range o.sources {
		texts = append(texts, s.text)
	}
	p := &parser{options: o, ctx: ctx, text: strings.Join(texts, "\n"), labels: map[string]int{}}
	o.quiet = o.quiet || strings.HasPrefix(p.text+"\n", "#n\n")
	for p.skip(" \t\r\n\v\f;"); p.at < len(p.text) && p.err == nil; p.skip(" \t\r\n\v\f;") {
		p.instruction()
	}
	if len(p.blocks) > 0 {
		p.at = 0
		p.fail("unmatched `{'")
	}
	for i := range p.instructions {
		if in := &p.instructions[i]; strings.IndexByte("btT", in.name) >= 0 {
			var known bool
			in.number, known = p.labels[in.text]
			if in.text == "" {
				in.number = len(p.instructions)
			} else if !known && p.err == nil {
				p.err = fmt.Errorf("can't find label for jump to `%s'", in.text)
			}
		}
	}
	return &p.script, p.err
}

// fail keeps the first error, with its place in the piece of the script that holds it.
func (p *parser) fail(format string, args ...any) {
	at, expressions := p.at, 0
	for _, s := range p.sources {
		if s.file == "" {
			expressions++
		}
		if p.err != nil || at > len(s.text)+1 {
			at -= len(s.text) + 1
			continue
		}
		at = min(at, len(s.text))
		place := fmt.Sprintf("-e expression #%d, char %d", expressions, at)
		if s.file != "" {
			place = fmt.Sprintf("file %s line %d", s.file, strings.Count(s.text[:max(at-1, 0)], "\n")+1)
		}
		p.err = fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
	}
	p.at = len(p.text)
}

func (p *parser) peek() int {
	if p.at >= len(p.text) {
		return end
	}
	return int(p.text[p.at])
}

func (p *parser) next() int {
	c := p.peek()
	if c != end {
		p.at++
	}
	return c
}

func (p *parser) take(c byte) bool {
	if p.peek() != int(c) {
		return false
	}
	p.at++
	return true
}

func (p *parser) skip(set string) { p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], set)) }

func (p *parser) skipBlanks() { p.skip(" \t\r") }

// until reads up to any byte of the set, or the end.
func (p *parser) until(set string) string {
	rest := p.text[p.at:]
	if i := strings.IndexAny(rest, set); i >= 0 {
		rest = rest[:i]
	}
	p.at += len(rest)
	return rest
}

func (p *parser) number() (n int, ok bool) {
	p.skipBlanks()
	start := p.at
	p.skip("0123456789")
	value, _ := strconv.ParseInt(p.text[start:p.at], 10, strconv.IntSize-2) // It saturates.
	return int(value), p.at > start
}

func (p *parser) address() (a address) {
	switch c := p.peek(); {
	case p.take('$'):
		a.kind = atLastLine
	case c == '/' || c == '\\':
		p.take('\\')
		pattern, closed := p.delimited(p.next(), true)
		if !closed {
			p.fail("unterminated address regex")
		}
		options := p.regex
		for p.skipBlanks(); p.peek() == 'I' || p.peek() == 'M'; p.skipBlanks() {
			modify(&options, byte(p.next()))
		}
		a.kind, a.re = atMatch, p.compile(pattern, options)
	case c != end && chars.IsDigit(byte(c)):
		a.kind = atLine
		a.line, _ = p.number()
		p.skipBlanks()
		if p.take('~') {
			if a.step, _ = p.number(); a.step > 0 {
				a.kind = atEveryStep
			}
		}
	case p.take('+'):
		a.kind = atOffset
		a.step, _ = p.number()
	case p.take('~'):
		a.kind = atMultiple
		a.step, _ = p.number()
	}
	p.skipBlanks()
	return a
}

func modify(options *regex.Options, letter byte) {
	if chars.Upper(letter) == 'I' {
		options.IgnoreCase = true
	} else {
		options.Multiline = true
	}
}

func (p *parser) compile(pattern string, options regex.Options) *regex.Regexp {
	if pattern == "" || p.err != nil {
		return nil
	}
	re, err := regex.Compile(p.ctx, pattern, options)
	if err != nil {
		p.fail("%s", err)
		return nil
	}
	p.regexps = append(p.regexps, re)
	return re
}

// delimited reads up to and past a delimiter, which a backslash or a pattern's brackets make ordinary.
func (p *parser) delimited(delimiter int, isPattern bool) (text string, closed bool) {
	var b []byte
	for {
		switch c := p.next(); {
		case c == end:
			return "", false
		case c == '\n':
			p.at--
			return "", false
		case c == delimiter:
			return string(b), true
		case c == '[' && isPattern:
			length := bracketLength(p.text[p.at:])
			inside := p.text[p.at : p.at+length]
			b, p.at = append(append(b, '['), inside...), p.at+length
		case c != '\\':
			b = append(b, byte(c))
		case p.peek() == '\n' || p.peek() == delimiter && (isPattern || delimiter != '&'):
			b = append(b, byte(p.next()))
		default:
			b = append(b, '\\', byte(p.next()))
		}
	}
}

// bracketLength returns the length of what follows "[" up to its "]", or else to the end of the line.
func bracketLength(text string) int {
	at := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text, "^"), "]"))
	for ; at < len(text) && text[at] != '\n'; at++ {
		if text[at] == ']' {
			return at + 1
		}
		if text[at] == '[' && at+1 < len(text) && strings.IndexByte(":.=", text[at+1]) >= 0 {
			if i := strings.Index(text[at+2:], text[at+1:at+2]+"]"); i >= 0 {
				at += i + 3
			}
		}
	}
	return at
}

func (p *parser) instruction() {
	in := instruction{from: p.address()}
	if in.from.kind >= atOffset {
		p.fail("invalid usage of +N or ~N as first address")
	}
	if in.from.kind != noAddress && p.take(',') {
		p.skipBlanks()
		if in.to = p.address(); in.to.kind == noAddress {
			p.next()
			p.fail("unexpected `,'")
		}
	}
	for ; p.take('!'); p.skipBlanks() {
		if in.negated {
			p.fail("multiple `!'s")
		}
		in.negated = true
	}
	c := p.next()
	in.name = byte(c)
	if in.from.kind == atLine && in.from.line == 0 && in.to.kind != atMatch &&
		(c != 'r' || in.to.kind != noAddress) {
		p.fail("invalid usage of line address 0")
	}
	if c == end || c == '\n' {
		p.fail("missing command")
	} else if p.operands(&in) {
		p.instructions = append(p.instructions, in)
	}
}

// operands reads what follows a command's letter, and reports whether the command does anything when it is run.
func (p *parser) operands(in *instruction) bool {
	const labelEnd = " \t\r\n;"
	switch in.name {
	case '#':
		p.refuseAddress(in, "comments don't accept any addresses")
		p.until("\n")
		return false
	case ':':
		p.refuseAddress(in, ": doesn't want any addresses")
		p.skipBlanks()
		label := p.until(labelEnd)
		p.labels[label] = len(p.instructions)
		if label == "" {
			p.fail(`":" lacks a label`)
		}
		return false
	case 'v':
		p.until("\n;")
		return false
	case '{':
		p.blocks = append(p.blocks, len(p.instructions))
	case '}':
		if len(p.blocks) == 0 {
			p.fail("unexpected `}'")
			return false
		}
		p.refuseAddress(in, "`}' doesn't want any addresses")
		p.instructions[p.blocks[len(p.blocks)-1]].number = len(p.instructions)
		p.blocks = p.blocks[:len(p.blocks)-1]
		p.endCommand()
		return false
	case 'a', 'i', 'c':
		in.text = p.addedText()
	case 'b', 't', 'T':
		p.skipBlanks()
		in.text = p.until(labelEnd + "}#")
	case 'q', 'Q', 'l':
		var given bool
		if in.name != 'l' && in.to.kind != noAddress {
			p.fail("command only uses one address")
		}
		if in.number, given = p.number(); !given && in.name == 'l' {
			in.number = p.lineWidth
		}
		p.endCommand()
	case 'e':
		p.refuseInSandbox()
		p.skipBlanks()
		in.text = p.until("\n")
	case 'r', 'R', 'w', 'W':
		in.text = p.fileName(in.name)
	case 's':
		in.substitution = p.substitution()
	case 'y':
		in.transliterate = p.transliteration()
	case '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
		p.endCommand()
	default:
		p.fail("unknown command: `%s'", []byte{in.name})
	}
	return true
}

func (p *parser) refuseAddress(in *instruction, message string) {
	if in.from.kind != noAddress {
		p.fail("%s", message)
	}
}

func (p *parser) refuseInSandbox() {
	if p.sandbox {
		p.fail("e/r/w commands disabled in sandbox mode")
	}
}

func (p *parser) atCommandEnd() bool {
	p.skipBlanks()
	return p.peek() == end || strings.IndexByte("\n;}#", p.text[p.at]) >= 0
}

func (p *parser) endCommand() {
	if !p.atCommandEnd() {
		p.next()
		p.fail("extra characters after command")
	}
}

func (p *parser) fileName(letter byte) string {
	p.refuseInSandbox()
	p.skipBlanks()
	name := p.until("\n")
	if name == "" {
		p.fail("missing filename in r/R/w/W commands")
	}
	if chars.Upper(letter) == 'W' {
		p.written = append(p.written, name)
	}
	return name
}

// addedText reads the text of a, i or c, on the same line or those below, and returns it with its final newline.
func (p *parser) addedText() string {
	p.skipBlanks()
	if p.peek() == end {
		p.fail("expected \\ after `a', `c' or `i'")
	}
	if p.take('\\') && p.peek() == end {
		return ""
	}
	p.take('\n')
	var text []byte
	for c := p.next(); c != end && c != '\n'; c = p.next() {
		if c == '\\' {
			if p.peek() == end {
				break
			}
			escaped, size := unescape(p.text[p.at:])
			c, p.at = int(escaped), p.at+size
		}
		text = append(text, byte(c))
	}
	return string(text) + "\n"
}

// unescape reads what follows a backslash. What is no escape stands for itself.
func unescape(text string) (c byte, size int) {
	if i := strings.IndexByte("afnrtv", text[0]); i >= 0 {
		return "\a\f\n\r\t\v"[i], 1
	}
	if text[0] == 'c' && len(text) > 1 {
		return chars.Upper(text[1]) ^ 0x40, 2
	}
	if i := strings.IndexByte("dox", text[0]); i >= 0 {
		for digits := min([...]int{3, 3, 2}[i], len(text)-1); digits > 0; digits-- {
			if value, err := strconv.ParseUint(text[1:1+digits], [...]int{10, 8, 16}[i], 8); err == nil {
				return byte(value), 1 + digits
			}
		}
	}
	return text[0], 1
}
