package sqlite

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

const maxReadDepth = 25

// read runs a script, each statement as soon as it is complete.
func (s *session) read(name string) error {
	if s.depth++; s.depth > maxReadDepth {
		s.bail = true
		return errors.New("scripts read each other too deeply")
	}
	defer func() { s.depth-- }()
	in, err := s.call.Open(s.ctx, name)
	if err != nil {
		return fmt.Errorf("cannot open %q", name)
	}
	defer in.Close()
	var pending statementText
	number, start := 0, 0
	err = lines.Each(in, '\n', func(raw []byte, _ bool) error {
		line := strings.TrimSuffix(string(raw), "\r")
		if number++; number == 1 {
			line = strings.TrimPrefix(line, "\uFEFF")
		}
		if pending.blank() {
			pending, start = (statementText{}), number
			if strings.HasPrefix(line, ".") {
				return s.execute(line, number)
			} else if strings.HasPrefix(line, "#") {
				return nil
			}
		}
		pending.add(line)
		if !pending.complete() {
			return nil
		}
		defer func() { pending = statementText{} }()
		return s.execute(pending.String(), start)
	})
	if err == nil && !pending.blank() {
		err = s.execute(pending.String(), start)
	}
	return err
}

// statementText gathers lines, and follows SQL's tokens far enough to know when a statement has ended.
type statementText struct {
	strings.Builder
	// closer ends the string, name or comment that is open.
	closer string
	// words counts the tokens of the statement, and previous holds the last two.
	words    int
	previous [2]string
	// trigger is set inside CREATE TRIGGER, which ends only at "; END;".
	trigger, creating, ended bool
}

func (t *statementText) blank() bool    { return t.words == 0 && t.closer == "" && !t.ended }
func (t *statementText) complete() bool { return t.words == 0 && t.closer == "" && t.ended }

func (t *statementText) add(line string) {
	t.WriteString(line + "\n")
	for line != "" && (t.closer != "" || !strings.HasPrefix(line, "--")) {
		length := 1
		switch c := line[0]; {
		case t.closer != "":
			i := strings.Index(line, t.closer)
			if i < 0 {
				return
			}
			length, t.closer = i+len(t.closer), ""
		case strings.HasPrefix(line, "/*"):
			length, t.closer = 2, "*/"
		case c == '\'', c == '"', c == '`', c == '[':
			t.closer = strings.Replace(line[:1], "[", "]", 1)
			t.token("'")
		case c > ' ':
			for isWordByte(c) && length < len(line) && isWordByte(line[length]) {
				length++
			}
			t.token(line[:length])
		}
		line = line[length:]
	}
}

func isWordByte(c byte) bool { return chars.IsWord(c) || c >= 0x80 }

func (t *statementText) token(word string) {
	switch t.words++; {
	case word == ";" && (!t.trigger || t.previous[0] == ";" && strings.EqualFold(t.previous[1], "END")):
		t.words, t.trigger, t.creating, t.ended = 0, false, false, true
	case t.words > 4:
	case strings.EqualFold(word, "CREATE"):
		t.creating = true
	case t.creating && strings.EqualFold(word, "TRIGGER"):
		t.trigger = true
	}
	t.previous = [2]string{t.previous[1], word}
}
