package sed

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// space is the pattern space or the hold space.
type space struct {
	text         []byte
	unterminated bool
}

// appended is text, or the content of a file, that is to follow the current line.
type appended struct {
	text   string
	isFile bool
}

// ending is how a pass through the script ended.
type ending uint8

const (
	goOn ending = iota
	printAndRead
	justRead
	runAgain
)

type editor struct {
	*options
	ctx          context.Context
	call         *command.Call
	instructions []instruction

	input      input
	out        *sink
	fileBuffer *bufio.Writer
	written    map[string]*sink
	read       map[string]input

	pattern, hold space
	spare         []byte
	queue         []appended
	lastUsed      *regex.Regexp
	replaced      bool

	quit   bool
	status command.Exit
	err    error
}

func newEditor(ctx context.Context, call *command.Call, o *options, s *script) (*editor, error) {
	e := &editor{
		options: o, ctx: ctx, call: call, instructions: s.instructions, out: &sink{Writer: call.Stdout},
		input: input{reader: lines.NewReader(nil, o.delimiter)}, written: map[string]*sink{}, read: map[string]input{},
	}
	for _, name := range s.written {
		if err := e.create(name); err != nil {
			return e, err
		}
	}
	return e, nil
}

// edit runs the script over the files, after any that is open already.
func (e *editor) edit(names []string) error {
	defer e.closeInput()
	e.input.names, e.input.line, e.hold.text = names, 0, e.hold.text[:0]
	for i := range e.instructions {
		in := &e.instructions[i]
		in.state = beforeRange
		if in.from.kind == atLine && in.from.line == 0 {
			in.state = inRange
		}
	}
	for ended := justRead; !e.quit && e.err == nil; {
		if ended != runAgain {
			e.pattern.text = e.pattern.text[:0]
			if !e.readLine() {
				break
			}
		}
		if ended = e.cycle(); ended == printAndRead && !e.quiet && e.err == nil {
			e.printPattern()
		}
		e.flushQueue()
	}
	return e.err
}

func (e *editor) printPattern() { e.write(e.out, e.pattern.text, e.pattern.unterminated) }

func (e *editor) flushQueue() {
	for _, a := range e.queue {
		if a.isFile {
			e.copyFile(a.text)
		} else {
			e.settle(e.out).WriteString(a.text)
		}
	}
	e.queue = e.queue[:0]
}

func (e *editor) cycle() ending {
	for i := 0; i < len(e.instructions) && e.err == nil; {
		in := &e.instructions[i]
		i++
		if in.from.kind != noAddress && e.selects(in) == in.negated || in.from.kind == noAddress && in.negated {
			if in.name == '{' {
				i = in.number
			}
			continue
		}
		switch in.name {
		case '{':
		case 's':
			e.substitute(in.substitution)
		case 'b', 't', 'T':
			if in.name == 'b' || e.replaced == (in.name == 't') {
				// Only a jump can keep the script from reading, which is where the context is otherwise checked.
				i, e.err = in.number, cmp.Or(e.err, e.ctx.Err())
			}
			e.replaced = e.replaced && in.name == 'b'
		default:
			if ended := e.execute(in); ended != goOn {
				return ended
			}
		}
	}
	return printAndRead
}

func (e *editor) selects(in *instruction) bool {
	line := e.input.line
	if in.to.kind == noAddress {
		return e.isAt(&in.from) || in.from.kind == atLine && in.from.line == 0 && line == 1
	}
	if in.state != inRange {
		return e.startsRange(in)
	}
	if in.to.kind == atLine || in.to.kind >= atOffset {
		if line >= in.lastLine {
			in.state = afterRange
		}
		return line <= in.lastLine || in.to.kind != atLine
	}
	if e.isAt(&in.to) {
		in.state = afterRange
	}
	return true
}

func (e *editor) startsRange(in *instruction) bool {
	line := e.input.line
	// A range that starts at a number is entered once, even if the script never saw that very line.
	if in.from.kind == atLine && (in.state == afterRange || line < in.from.line) ||
		in.from.kind != atLine && !e.isAt(&in.from) {
		return false
	}
	in.state = inRange
	switch in.to.kind {
	case atMatch:
		return true
	case atLine:
		in.lastLine = in.to.line
	case atOffset:
		in.lastLine = line + in.to.step
	case atMultiple:
		in.lastLine = line
		if in.to.step > 0 {
			in.lastLine += in.to.step - line%in.to.step
		}
	default:
		if e.isAt(&in.to) {
			in.state = afterRange
		}
		return true
	}
	if line >= in.lastLine {
		in.state = afterRange
	}
	return line <= in.lastLine || in.from.kind != atLine || line == in.from.line
}

func (e *editor) isAt(a *address) bool {
	switch line := e.input.line; a.kind {
	case atLine:
		return line == a.line
	case atEveryStep:
		return line >= a.line && (line-a.line)%a.step == 0
	case atLastLine:
		return !e.hasMore()
	}
	re := e.use(a.re)
	if re == nil {
		return false
	}
	matched := re.Match(e.pattern.text)
	if err := re.Err(); err != nil {
		e.err = err
	}
	return matched
}

func (e *editor) use(re *regex.Regexp) *regex.Regexp {
	if re != nil {
		e.lastUsed = re
	} else if e.lastUsed == nil {
		e.err = errors.New("-e expression #1, char 0: no previous regular expression")
	}
	return e.lastUsed
}

func (e *editor) substitute(s *substitution) {
	re := e.use(s.re)
	if re == nil {
		return
	}
	result, replaced := s.apply(e.spare[:0], e.pattern.text, re)
	if err := re.Err(); err != nil {
		e.err = err
	}
	if !replaced || e.err != nil {
		return
	}
	e.spare, e.pattern.text, e.replaced = e.pattern.text, result, true
	if s.evaluate {
		e.evaluatePattern()
	}
	if s.print {
		e.printPattern()
	}
	if s.file != "" {
		e.writeFile(s.file, e.pattern.text, e.pattern.unterminated)
	}
}

// execute runs the commands that read, delete or quit, and passes on the others.
func (e *editor) execute(in *instruction) ending {
	switch in.name {
	case 'c':
		if in.state != inRange || in.negated {
			e.settle(e.out).WriteString(in.text)
		}
		return justRead
	case 'd':
		return justRead
	case 'D':
		first := bytes.IndexByte(e.pattern.text, e.delimiter)
		if first < 0 {
			return justRead
		}
		e.pattern.text, e.err = e.pattern.text[first+1:], cmp.Or(e.err, e.ctx.Err())
		return runAgain
	case 'n', 'N':
		if !e.hasMore() {
			return printAndRead
		}
		if in.name == 'N' {
			e.pattern.text = append(e.pattern.text, e.delimiter)
		} else if !e.quiet {
			e.printPattern()
		}
		e.flushQueue()
		if in.name == 'n' {
			e.pattern.text = e.pattern.text[:0]
		}
		e.readLine()
	case 'q':
		e.quit, e.status = true, cmp.Or(command.Exit(in.number%256), e.status)
		e.queue = append(e.queue, appended{}) // GNU ends an unterminated line when it quits.
		return printAndRead
	case 'Q':
		e.quit, e.status, e.queue = true, cmp.Or(command.Exit(in.number%256), e.status), nil
		return justRead
	case 'g', 'G', 'h', 'H', 'x', 'y', 'z':
		e.changeSpaces(in)
	default:
		e.output(in)
	}
	return goOn
}

func (e *editor) changeSpaces(in *instruction) {
	from, to := &e.pattern, &e.hold
	if in.name == 'g' || in.name == 'G' {
		from, to = to, from
	}
	switch in.name {
	case 'g', 'h':
		*to = space{append(to.text[:0], from.text...), from.unterminated}
	case 'G', 'H':
		*to = space{append(append(to.text, e.delimiter), from.text...), from.unterminated}
	case 'x':
		*from, *to = *to, *from
	case 'y':
		e.spare, from.text = from.text, in.transliterate.apply(e.spare[:0], from.text)
	case 'z':
		from.text = from.text[:0]
	}
}

func (e *editor) output(in *instruction) {
	text, unterminated := e.pattern.text, e.pattern.unterminated
	if in.name == 'P' || in.name == 'W' {
		if first := bytes.IndexByte(text, e.delimiter); first >= 0 {
			text, unterminated = text[:first], false
		}
	}
	switch in.name {
	case 'p', 'P':
		e.write(e.out, text, unterminated)
	case 'w', 'W':
		e.writeFile(in.text, text, unterminated)
	case 'i':
		e.settle(e.out).WriteString(in.text)
	case 'a':
		e.queue = append(e.queue, appended{text: in.text})
	case 'r':
		if in.from.kind == atLine && in.from.line == 0 && in.to.kind == noAddress {
			e.copyFile(in.text)
		} else {
			e.queue = append(e.queue, appended{in.text, true})
		}
	case 'R':
		if line := e.nextLineOf(in.text); line != "" {
			e.queue = append(e.queue, appended{text: line})
		}
	case '=':
		e.write(e.out, strconv.AppendInt(e.spare[:0], int64(e.input.line), 10), false)
	case 'F':
		e.write(e.out, []byte(e.input.name), false)
	case 'l':
		e.list(in.number)
	case 'e':
		if in.text == "" {
			e.evaluatePattern()
		} else {
			e.shell(in.text, e.settle(e.out))
		}
	}
}

func (e *editor) list(width int) {
	out, column := e.settle(e.out), 0
	for _, c := range e.pattern.text {
		shown := strings.ReplaceAll(string(rune(c)), `\`, `\\`)
		if !chars.IsPrint(c) {
			shown = quote.Byte(c)
		}
		if column += len(shown); width > 0 && column >= width {
			out.WriteString("\\\n")
			column = len(shown)
		}
		out.WriteString(shown)
	}
	out.WriteString("$\n")
}

func (e *editor) evaluatePattern() {
	var result bytes.Buffer
	e.shell(string(e.pattern.text), &result)
	e.pattern.text = bytes.TrimSuffix(result.Bytes(), []byte{e.delimiter})
}

func (e *editor) shell(line string, out io.Writer) {
	child := command.Child{Argv: []string{"sh", "-c", line}, Streams: command.Streams{Stdout: out}}
	if _, err := e.call.Run(e.ctx, child); err != nil {
		e.err = fmt.Errorf("sh: %s", command.Reason(err))
	}
}
