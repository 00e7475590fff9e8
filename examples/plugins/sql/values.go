package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/ncruces/go-sqlite3"
)

// maxValue is the protocol's limit. Stopping there spares the memory for more.
const maxValue = 16 << 20

// parameters are the members of the input by name or, if it is a list, by position from "1".
type parameters map[string]json.RawMessage

func parametersOf(input json.RawMessage) parameters {
	p := parameters{}
	var list []json.RawMessage
	if json.Unmarshal(input, &list) != nil {
		_ = json.Unmarshal(input, &p) // Any other input is only for input().
	}
	for i, item := range list {
		p[strconv.Itoa(i+1)] = item
	}
	return p
}

// bind fails for a parameter that the input lacks, where SQLite would take NULL.
func (p parameters) bind(statement *sqlite3.Stmt) error {
	for at := 1; at <= statement.BindCount(); at++ {
		name := statement.BindName(at)
		if name == "" {
			name = "?" + strconv.Itoa(at)
		}
		value, ok := p[name[1:]]
		if !ok {
			return fmt.Errorf("the input has nothing for the parameter %s", name)
		}
		if err := bindJSON(statement, at, value); err != nil {
			return fmt.Errorf("the parameter %s: %w", name, err)
		}
	}
	return nil
}

func bindJSON(statement *sqlite3.Stmt, at int, value json.RawMessage) error {
	if whole, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return statement.BindInt64(at, whole)
	}
	var decoded any
	if err := json.Unmarshal(value, &decoded); err != nil {
		return err
	}
	switch decoded := decoded.(type) {
	case nil:
		return statement.BindNull(at)
	case bool:
		return statement.BindBool(at, decoded)
	case float64:
		return statement.BindFloat(at, decoded)
	case string:
		return statement.BindText(at, decoded)
	default:
		return statement.BindRawText(at, value) // For SQLite's JSON functions.
	}
}

// readRows runs a statement, and returns its rows as a list of objects, or nil if it has no columns.
func readRows(statement *sqlite3.Stmt) (json.RawMessage, error) {
	keys := columnKeys(statement)
	if len(keys) == 0 {
		return nil, statement.Exec()
	}
	if slices.Equal(keys, []string{`"json"`}) {
		return readJSON(statement)
	}
	rows, row := []byte("["), make([]any, len(keys))
	for before := "{"; statement.Step(); before = ",{" {
		if err := statement.Columns(row...); err != nil {
			return nil, err
		}
		for i, cell := range row {
			encoded, err := json.Marshal(cell)
			if err != nil {
				return nil, fmt.Errorf("the column %s: %w", keys[i], err)
			}
			rows, before = fmt.Appendf(rows, "%s%s:%s", before, keys[i], encoded), ","
		}
		if rows = append(rows, '}'); len(rows) > maxValue {
			return nil, errors.New("the rows are more than 16 MiB; select fewer, or use LIMIT")
		}
	}
	return append(rows, ']'), statement.Err()
}

// columnKeys returns the names as JSON strings. A name that comes again gets a number, as in "id:1".
func columnKeys(statement *sqlite3.Stmt) (keys []string) {
	taken := map[string]bool{}
	for i := range statement.ColumnCount() {
		name := statement.ColumnName(i)
		for n := 1; taken[name]; n++ {
			name = statement.ColumnName(i) + ":" + strconv.Itoa(n)
		}
		taken[name] = true
		key, _ := json.Marshal(name) // Any string can be encoded.
		keys = append(keys, string(key))
	}
	return keys
}

func readJSON(statement *sqlite3.Stmt) (value json.RawMessage, err error) {
	if statement.Step() {
		value = []byte(statement.ColumnText(0))
	}
	if json.Valid(value) && !statement.Step() || statement.Err() != nil {
		return value, statement.Err()
	}
	return nil, errors.New("a query whose only column is named json must give one row, which holds JSON")
}
