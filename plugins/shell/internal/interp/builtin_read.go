package interp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// input is where read or mapfile reads, and up to what.
type input struct {
	fd        int
	file      *stream.File
	delimiter int
}

func (sh *shell) inputOf(builtin string, flags flags) (in input, ok bool) {
	in.delimiter = '\n'
	if text, given := flags.value('d'); given {
		in.delimiter = int((text + "\x00")[0])
	}
	if text, given := flags.value('u'); given {
		var err error
		if in.fd, err = strconv.Atoi(text); err != nil || sh.fds.Get(in.fd) == nil {
			sh.errorf("%s: %s: invalid file descriptor: Bad file descriptor", builtin, text)
			return in, false
		}
	}
	in.file = sh.fds.At(in.fd)
	return in, true
}

// countFlag reads an option whose value is a count.
func (sh *shell) countFlag(builtin string, flags flags, letter byte, usual int) (int, bool) {
	text, given := flags.value(letter)
	if !given {
		return usual, true
	}
	n, ok := parseInteger(text)
	if !ok || n < 0 {
		sh.errorf("%s: %s: invalid number", builtin, text)
	}
	return int(n), ok && n >= 0
}

func builtinRead(sh *shell, argv []string) int {
	flags, names, ok := sh.parseFlags(argv, "a:d:ei:n:N:p:rst:u:")
	if !ok {
		return statusUsage
	}
	in, ok := sh.inputOf("read", flags)
	count, counted := sh.countFlag("read", flags, flags.last("nN"), noLimit)
	if !ok || !counted {
		return 1
	}
	if flags.has('N') {
		in.delimiter = stream.NoDelimiter
	}
	if len(names) > 0 && !isAssignable(names[0]) {
		return sh.failf(1, "read: `%s': not a valid identifier", names[0])
	}
	ctx := sh.ctx
	if text, timed := flags.value('t'); timed {
		seconds, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || !(seconds >= 0):
			return sh.failf(1, "read: %s: invalid timeout specification", text)
		case seconds == 0:
			return statusOf(in.file.Ready())
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(seconds, 1e9)*float64(time.Second)))
		defer cancel()
	}
	line, err := sh.readLine(ctx, in, count, flags.has('r'))
	status := statusOf(err == nil)
	switch sh.poll(); {
	case errors.Is(err, context.DeadlineExceeded):
		status = signals.Alarm.Status()
	case err != nil && err != io.EOF:
		return sh.failf(1, "read: read error: %d: %s", in.fd, reason(err))
	}
	if !sh.distribute(line, flags, names) {
		return 1
	}
	return status
}

// line is what read has read, without its backslashes.
type line struct {
	text string
	// masked is text with each byte that had a backslash replaced by one that is no separator.
	masked string
}

func (sh *shell) readLine(ctx context.Context, in input, count int, raw bool) (line, error) {
	var text, masked []byte
	var err error
	for escaped := false; count > 0; {
		var chunk []byte
		chunk, err = sh.readChunk(ctx, in, count)
		sh.output = chunk
		ended := len(chunk) > 0 && int(chunk[len(chunk)-1]) == in.delimiter
		if text == nil && !escaped && count == noLimit && (raw || bytes.IndexByte(chunk, '\\') < 0) {
			whole := strings.ReplaceAll(string(chunk[:len(chunk)-oneIf(ended)]), "\x00", "")
			return line{whole, whole}, err
		}
		for rest := sh.characters(string(chunk)); rest.text != ""; {
			char := rest.cut(1)
			switch was := escaped; {
			case was && char == "\n":
				escaped = false
			case was:
				text, masked, escaped, count = append(text, char...), append(masked, make([]byte, len(char))...), false, count-1
			case char == `\` && !raw:
				escaped = true
			case int(char[0]) == in.delimiter && len(char) == 1:
				count = 0
			case char != "\x00":
				text, masked, count = append(text, char...), append(masked, char...), count-1
			}
		}
		if err != nil {
			break
		}
	}
	return line{string(text), string(masked)}, err
}

// readChunk reads up to the delimiter, but never more than count characters.
func (sh *shell) readChunk(ctx context.Context, in input, count int) ([]byte, error) {
	chunk, err := in.file.ReadUntil(ctx, sh.output[:0], in.delimiter, count)
	for len(chunk) >= count && err == nil && endsWithinCharacter(chunk) && !sh.bytesLocale() {
		chunk, err = in.file.ReadUntil(ctx, chunk, in.delimiter, 1)
	}
	return chunk, err
}

func endsWithinCharacter(data []byte) bool {
	for i := len(data) - 1; i >= max(len(data)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(data[i]) {
			return !utf8.FullRune(data[i:])
		}
	}
	return false
}

func (l *line) skip(n int) { l.text, l.masked = l.text[n:], l.masked[n:] }

func (l *line) skipSpace(ifs *separators) {
	for l.masked != "" && chars.IsSpace(l.masked[0]) && ifs.has(l.masked[0]) {
		l.skip(1)
	}
}

// field cuts one field and the separator after it.
func (l *line) field(ifs *separators) string {
	at, _ := ifs.index(l.masked)
	field := l.text[:at]
	l.skip(at)
	l.skipSpace(ifs)
	if at, size := ifs.index(l.masked[:min(len(l.masked), utf8.UTFMax)]); at == 0 {
		l.skip(size)
		l.skipSpace(ifs)
	}
	return field
}

// rest returns what the last name gets: one field if no more follow, and otherwise all but white space at the end.
func (l line) rest(ifs *separators) string {
	text, masked := l.text, l.masked
	if field := l.field(ifs); l.text == "" {
		return field
	}
	for chars.IsSpace(masked[len(text)-1]) && ifs.has(masked[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func (sh *shell) distribute(l line, flags flags, names []string) bool {
	array, toArray := flags.value('a')
	if len(names) == 0 && !toArray {
		return sh.set("REPLY", l.text)
	}
	ifs := *sh.separators()
	if flags.has('N') {
		ifs = separators{}
	}
	if l.skipSpace(&ifs); toArray {
		var fields []string
		for l.text != "" {
			fields = append(fields, l.field(&ifs))
		}
		return sh.validName("read", array) && sh.setArray(array, fields)
	}
	for _, name := range names[:len(names)-1] {
		if !sh.setText("read", name, l.field(&ifs)) {
			return false
		}
	}
	return sh.setText("read", names[len(names)-1], l.rest(&ifs))
}

func (sh *shell) validName(builtin, name string) bool {
	if !syntax.IsName(name) {
		sh.errorf("%s: `%s': not a valid identifier", builtin, name)
	}
	return syntax.IsName(name)
}

func builtinMapfile(sh *shell, argv []string) int {
	flags, args, ok := sh.parseFlags(argv, "c:C:d:n:O:s:tu:")
	if !ok {
		return statusUsage
	}
	in, ok := sh.inputOf(argv[0], flags)
	counts := [...]int{0, 0, 0, 5000}
	for i := range counts {
		if ok {
			counts[i], ok = sh.countFlag(argv[0], flags, "nOsc"[i], counts[i])
		}
	}
	most, origin, skip, quantum := counts[0], counts[1], counts[2], max(counts[3], 1)
	name := append(args, "MAPFILE")[0]
	if !ok || !sh.validName(argv[0], name) || !flags.has('O') && !sh.setArray(name, nil) {
		return 1
	}
	ref, _ := sh.follow(name)
	ref.Element = true
	for n := -skip; most == 0 || n < most; n++ {
		chunk, err := in.file.ReadUntil(sh.ctx, sh.output[:0], in.delimiter, noLimit)
		if sh.poll(); len(chunk) == 0 {
			break
		}
		if sh.output = chunk; flags.has('t') && err == nil {
			chunk = chunk[:len(chunk)-1]
		}
		if n < 0 {
			continue
		}
		text := beforeNUL(string(chunk))
		ref.Index = int64(origin + n)
		if callback, ok := flags.value('C'); ok && (n+1)%quantum == 0 {
			sh.runSource(callback+" "+strconv.FormatInt(ref.Index, 10)+" "+sh.quoter().Always(text), sh.line, "")
		}
		if sh.variable(ref).Is(vars.Associative) || !sh.succeeded("", sh.assign(ref, text, false)) {
			return 1
		}
	}
	return 0
}
