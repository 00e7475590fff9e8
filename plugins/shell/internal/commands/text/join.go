package text

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var join = command.Command{
	Name: "join", Summary: "join the lines of two sorted files on a field", Usage: "[OPTION]... FILE1 FILE2",
	Run: runJoin,
}

// row is the fields of a line. It is nil for a line that is absent.
type row [][]byte

func (r row) field(i int) []byte {
	if i < len(r) {
		return r[i]
	}
	return nil
}

type joinSide struct {
	name     string
	reader   *lines.Reader
	field    int
	unpaired bool
	current  row
	number   int
	// width is the count of fields that -o auto holds each line to.
	width int
}

// joinColumn is a field of one side, or with a side of -1, the field that was joined on.
type joinColumn struct{ side, field int }

type joiner struct {
	call  *command.Call
	sides [2]joinSide
	check orderCheck

	columns                    []joinColumn
	auto, fold, header, noPair bool
	filler                     string
	separator                  int
	delimiter                  *byte
	err                        error
}

func (j *joiner) declare(flags *command.Flags) {
	field := func(sides ...int) func(string) error {
		return func(value string) error {
			n, err := strconv.Atoi(value)
			if err != nil || n < 1 {
				return fmt.Errorf("invalid field number: %s", quote.Curly(value))
			}
			for _, side := range sides {
				j.sides[side].field = n - 1
			}
			return nil
		}
	}
	unpaired := func(value string) error {
		if value != "1" && value != "2" {
			return fmt.Errorf("invalid file number: %s", quote.Curly(value))
		}
		j.sides[value[0]-'1'].unpaired = true
		return nil
	}
	flags.Func("-1=FIELD", "join on this field of FILE1", field(0))
	flags.Func("-2=FIELD", "join on this field of FILE2", field(1))
	flags.Func("-j=FIELD", "join on this field of both", field(0, 1))
	flags.Func("-a=1|2", "also print that file's lines that have no partner", unpaired)
	flags.Func("-v=1|2", "print only those", func(value string) error {
		j.noPair = true
		return unpaired(value)
	})
	flags.String(&j.filler, "-e=TEXT", "print TEXT for a field that is missing")
	flags.Bool(&j.fold, "-i --ignore-case", "ignore case")
	flags.Func("-o=LIST", "print these fields, such as 0,1.2,2.3, or auto", j.addColumns)
	flags.Func("-t=BYTE", "what parts the fields (default blanks)", func(value string) (err error) {
		j.separator, err = parseSeparator(cmp.Or(value, "\n"))
		return err
	})
	flags.Bool(&j.header, "--header", "join the first lines whatever they hold")
	j.check.declare(flags)
	j.delimiter = declareZero(flags)
}

func (j *joiner) addColumns(list string) error {
	if j.auto = list == "auto"; j.auto {
		return nil
	}
	for spec := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		side, number, _ := strings.Cut(spec, ".")
		field, err := strconv.Atoi(number)
		if spec != "0" && (side != "1" && side != "2" || err != nil || field < 1) {
			return fmt.Errorf("invalid field specifier: %s", quote.Curly(spec))
		}
		j.columns = append(j.columns, joinColumn{int(side[0]) - '1', field - 1})
	}
	return nil
}

func runJoin(ctx context.Context, call *command.Call) error {
	j := &joiner{call: call, separator: blankSeparated}
	flags := call.Flags()
	j.declare(flags)
	names, err := flags.ParseOperands(2, 2)
	if err != nil {
		return err
	}
	readers, closeAll, err := openLines(ctx, call, names, *j.delimiter)
	defer closeAll()
	if err != nil {
		return err
	}
	for side := range j.sides {
		s := &j.sides[side]
		s.name, s.reader = names[side], readers[side]
		j.advance(side)
		s.width = len(s.current)
	}
	left, right := &j.sides[0], &j.sides[1]
	if j.header && (left.current != nil || right.current != nil) {
		j.print([2]row{left.current, right.current})
		left.current, right.current = nil, nil
		j.advance(0)
		j.advance(1)
	}
	for (left.current != nil || right.current != nil) && j.err == nil {
		switch order := j.compare(left.current.field(left.field), right.current.field(right.field)); {
		case right.current == nil || left.current != nil && order < 0:
			j.pass(0)
		case left.current == nil || order > 0:
			j.pass(1)
		default:
			j.pair(ctx)
		}
	}
	return cmp.Or(j.err, j.check.verdict())
}

func (j *joiner) compare(a, b []byte) int {
	if j.fold {
		return compareFolded(a, b)
	}
	return bytes.Compare(a, b)
}

func (j *joiner) advance(side int) {
	s := &j.sides[side]
	previous := s.current
	line, ok := s.reader.Next()
	s.current, j.err = nil, cmp.Or(j.err, s.reader.Err())
	if !ok {
		return
	}
	s.number++
	s.current = j.split(bytes.Clone(line))
	if previous != nil && j.check.watches(side) && j.compare(previous.field(s.field), s.current.field(s.field)) > 0 {
		j.err = j.check.report(j.call, side, fmt.Sprintf("%s:%d: is not sorted: %s", s.name, s.number, line))
	}
}

func (j *joiner) split(line []byte) row {
	fields := make(row, 0, 4)
	switch at := skipBlanks(line, 0); {
	case len(line) == 0 || j.separator == blankSeparated && at == len(line):
		return fields
	case j.separator != blankSeparated:
		return bytes.Split(line, []byte{byte(j.separator)})
	default:
		for {
			end := skipField(line, at)
			fields = append(fields, line[at:end])
			if end == len(line) {
				return fields
			}
			at = skipBlanks(line, end)
		}
	}
}

// pass deals with a line that has no partner.
func (j *joiner) pass(side int) {
	if s := &j.sides[side]; s.unpaired {
		var rows [2]row
		rows[side] = s.current
		j.print(rows)
	}
	j.advance(side)
	j.check.unpaired = j.check.unpaired || j.sides[1-side].current != nil
}

// pair joins all the lines that have the current key.
func (j *joiner) pair(ctx context.Context) {
	left, right := &j.sides[0], &j.sides[1]
	key := left.current.field(left.field)
	var partners []row
	for ; right.current != nil && j.compare(key, right.current.field(right.field)) == 0; j.advance(1) {
		if !j.noPair {
			partners = append(partners, right.current)
		}
	}
	for ; left.current != nil && j.err == nil && j.compare(key, left.current.field(left.field)) == 0; j.advance(0) {
		for _, partner := range partners {
			j.print([2]row{left.current, partner})
		}
		j.err = j.call.Stopped(ctx)
	}
}

func (j *joiner) print(rows [2]row) {
	out, started := j.call.Stdout, false
	put := func(field []byte) {
		if started && j.separator == blankSeparated {
			out.WriteByte(' ')
		} else if started {
			out.WriteByte(byte(j.separator))
		}
		started = true
		if len(field) == 0 {
			out.WriteString(j.filler)
		}
		out.Write(field)
	}
	key := rows[0].field(j.sides[0].field)
	if rows[0] == nil {
		key = rows[1].field(j.sides[1].field)
	}
	for _, c := range j.columns {
		if c.side < 0 {
			put(key)
		} else {
			put(rows[c.side].field(c.field))
		}
	}
	if len(j.columns) == 0 {
		put(key)
		for side, r := range rows {
			width := len(r)
			if j.auto {
				width = j.sides[side].width
			}
			for i := range width {
				if i != j.sides[side].field {
					put(r.field(i))
				}
			}
		}
	}
	out.WriteByte(*j.delimiter)
}
