package sqlite

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
)

func (s *session) dump(patterns []string) error {
	chosen := "sql NOT NULL AND (0" + strings.Repeat(" OR tbl_name LIKE ?", len(patterns)) + ")"
	s.out.WriteString("PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n")
	virtual := false
	err := s.query("SELECT name, sql, type FROM sqlite_schema WHERE "+chosen+
		" ORDER BY type != 'table', name = 'sqlite_sequence', rowid", func(row *sqlite3.Stmt) error {
		switch name, sql := row.ColumnText(0), row.ColumnText(1); {
		case row.ColumnText(2) != "table":
			return s.writeDefinition(sql)
		case name == "sqlite_sequence":
			s.out.WriteString("DELETE FROM sqlite_sequence;\n")
		case strings.HasPrefix(name, "sqlite_"):
			return nil
		case strings.HasPrefix(sql, "CREATE VIRTUAL"):
			if !virtual {
				s.out.WriteString("PRAGMA writable_schema=ON;\n")
			}
			virtual = true
			_, err := fmt.Fprintf(s.out,
				"INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table',%s,%[1]s,0,%s);\n",
				literal(name), literal(sql))
			return err
		default:
			_ = s.writeDefinition(sql) // The writer keeps its error.
		}
		return s.dumpRows(row.ColumnText(0))
	}, patterns...)
	if virtual {
		s.out.WriteString("PRAGMA writable_schema=OFF;\n")
	}
	if err == nil {
		s.out.WriteString("COMMIT;\n")
	}
	return err
}

func (s *session) dumpRows(table string) error {
	columns, err := s.columnNames(table)
	if err != nil {
		return err
	}
	rows, _, err := s.prepare("SELECT " + strings.Join(columns, ",") + " FROM " + identifier(table))
	if err != nil {
		return err
	}
	defer rows.Close()
	return (&layout{mode: "insert", table: table}).write(s.out, rows)
}

func (s *session) importRows(args []string) error {
	separator, skip := s.separator, 0
	var operands []string
	for ; len(args) > 0; args = args[1:] {
		switch option := strings.TrimLeft(args[0], "-"); {
		case option == args[0] || option == "":
			operands = append(operands, args[0])
		case option == "csv":
			separator = ","
		case option == "skip" && len(args) > 1:
			args = args[1:]
			skip, _ = strconv.Atoi(args[0])
		default:
			return fmt.Errorf("option %s of .import is not supported", args[0])
		}
	}
	if len(operands) != 2 {
		return errors.New("usage: .import [--csv] [--skip N] FILE TABLE")
	} else if utf8.RuneCountInString(separator) != 1 {
		return errors.New("the column separator must be one character for import")
	}
	in, err := s.call.Open(s.ctx, operands[0])
	if err != nil {
		return fmt.Errorf("cannot open %q", operands[0])
	}
	defer in.Close()
	buffered := bufio.NewReaderSize(in, 64<<10)
	if mark, _ := buffered.Peek(3); string(mark) == "\uFEFF" {
		_, _ = buffered.Discard(3)
	}
	records := csv.NewReader(buffered)
	records.Comma, records.FieldsPerRecord, records.LazyQuotes, records.ReuseRecord = []rune(separator)[0], -1, true, true
	for ; skip > 0 && err == nil; skip-- {
		_, err = records.Read()
	}
	if err = s.db.Exec("SAVEPOINT import"); err != nil {
		return err
	}
	if err = s.insertRecords(records, operands[0], operands[1]); err != nil {
		_ = s.db.Exec("ROLLBACK TO import") // The first error says more.
	}
	return cmp.Or(err, s.db.Exec("RELEASE import"))
}

func (s *session) createTable(records *csv.Reader, file, table string) (columns []string, err error) {
	header, err := records.Read()
	if err == io.EOF {
		return nil, fmt.Errorf("%s: empty file", file)
	}
	for i, name := range header {
		name = cmp.Or(name, "?")
		if slices.Index(header, header[i]) != i || slices.Contains(header[i+1:], header[i]) {
			name += "_" + strconv.Itoa(i+1)
		}
		columns = append(columns, quoted(name)+" TEXT")
	}
	if err != nil {
		return nil, err
	}
	var list strings.Builder
	for four := range slices.Chunk(columns, 4) {
		list.WriteString(",\n " + strings.Join(four, ", "))
	}
	return columns, s.db.Exec("CREATE TABLE " + quoted(table) + "(\n" + list.String()[3:] + ")")
}

func (s *session) insertRecords(records *csv.Reader, file, table string) error {
	columns, err := s.columnNames(table)
	if err == nil && len(columns) == 0 {
		columns, err = s.createTable(records, file, table)
	}
	if err != nil {
		return err
	}
	insert, _, err := s.prepare("INSERT INTO " + identifier(table) + " VALUES(?" +
		strings.Repeat(",?", len(columns)-1) + ")")
	if err != nil {
		return err
	}
	defer insert.Close()
	for {
		record, err := records.Read()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := records.FieldPos(0)
		if remedy := "extras ignored"; len(record) != len(columns) {
			if len(record) < len(columns) {
				remedy = "filling the rest with NULL"
			}
			fmt.Fprintf(s.call.Stderr, "%s:%d: expected %d columns but found %d - %s\n", file, line, len(columns),
				len(record), remedy)
			err = insert.ClearBindings()
		}
		for i, field := range record[:min(len(record), len(columns))] {
			err = cmp.Or(err, insert.BindText(i+1, field))
		}
		if err = cmp.Or(err, insert.Exec()); errors.Is(err, sqlite3.CONSTRAINT) || errors.Is(err, sqlite3.MISMATCH) {
			fmt.Fprintf(s.call.Stderr, "%s:%d: INSERT failed: %s\n", file, line, reason(err))
		} else if err != nil {
			return err
		}
	}
}
