package sqlite

import (
	"bufio"
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

const (
	modes    = "ascii box column csv html insert json line list markdown quote table tabs"
	maxWidth = 10_000
)

// layout is how results are written.
type layout struct {
	mode, separator, newline, null string
	table                          string // for insert mode
	headers, headersChosen         bool
	widths                         []int
}

func (l *layout) setMode(prefix string) bool {
	all := strings.Fields(modes)
	i := slices.IndexFunc(all, func(mode string) bool { return strings.HasPrefix(mode, strings.TrimSuffix(prefix, "s")) })
	if prefix == "tabs" {
		i = len(all) - 1
	} else if i < 0 {
		return false
	}
	l.mode, l.newline = all[i], "\n"
	switch l.mode {
	case "ascii":
		l.separator, l.newline = "\x1f", "\x1e"
	case "csv":
		l.separator, l.newline = ",", "\r\n"
	case "quote":
		l.separator = ","
	case "tabs":
		l.separator = "\t"
	case "list":
		l.separator = "|"
	}
	return true
}

// write runs a statement to its end.
func (l *layout) write(out *bufio.Writer, rows *sqlite3.Stmt) error {
	var names []string
	var grid [][]string
	for count := 0; rows.Step(); count++ {
		if count == 0 {
			for i := range rows.ColumnCount() {
				names = append(names, rows.ColumnName(i))
			}
		}
		cells := make([]string, len(names))
		for i := range cells {
			cells[i] = l.cell(rows, i)
		}
		switch l.mode {
		case "box", "column", "markdown", "table":
			grid = append(grid, cells)
		default:
			l.writeRow(out, names, cells, count == 0)
		}
		if _, err := out.Write(nil); err != nil {
			return err
		}
	}
	if grid != nil {
		l.writeGrid(out, names, grid)
	} else if names != nil && l.mode == "json" {
		out.WriteString("]\n")
	}
	return rows.Err()
}

func (l *layout) cell(rows *sqlite3.Stmt, i int) string {
	kind := rows.ColumnType(i)
	switch asSQL := l.mode == "insert" || l.mode == "quote"; {
	case kind == sqlite3.NULL && l.mode == "json":
		return "null"
	case kind == sqlite3.NULL && asSQL:
		return "NULL"
	case kind == sqlite3.NULL:
		return l.null
	case kind == sqlite3.FLOAT && (asSQL || l.mode == "json"):
		return exactFloat(rows.ColumnFloat(i))
	case kind == sqlite3.INTEGER:
		return strconv.FormatInt(rows.ColumnInt64(i), 10)
	case kind == sqlite3.BLOB && asSQL:
		return fmt.Sprintf("X'%x'", rows.ColumnRawBlob(i))
	}
	return l.quote(rows.ColumnText(i))
}

func exactFloat(n float64) string {
	if math.IsInf(n, 0) {
		return strconv.Itoa(int(math.Copysign(1, n))) + "e999"
	}
	text, _ := value.Style{}.Format(n)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

func (l *layout) quote(text string) string {
	switch l.mode {
	case "json":
		text, _ = value.Style{}.Format(value.Repair(text))
	case "html":
		return strings.ReplaceAll(html.EscapeString(text), "&#34;", "&quot;")
	case "insert", "quote":
		if l.mode == "insert" { // A script's reader would drop these.
			return strings.NewReplacer("\r", "'||char(13)||'", "\x00", "'||char(0)||'").Replace(literal(text))
		}
		return literal(text)
	case "csv":
		special := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }
		if text == "" || strings.ContainsFunc(text, special) || strings.Contains(text, l.separator) {
			return quoted(text)
		}
	}
	return text
}

func quoted(text string) string  { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func convert(texts []string, change func(string) string) []string {
	changed := make([]string, len(texts))
	for i, text := range texts {
		changed[i] = change(text)
	}
	return changed
}

func (l *layout) writeRow(out *bufio.Writer, names, cells []string, first bool) {
	switch l.mode {
	case "json":
		opener := ",\n{"
		if first {
			opener = "[{"
		}
		for i, name := range names {
			cells[i] = l.quote(name) + ":" + cells[i]
		}
		out.WriteString(opener + strings.Join(cells, ",") + "}")
	case "line":
		if !first {
			out.WriteByte('\n')
		}
		width := len(slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) }))
		for i, name := range names {
			fmt.Fprintf(out, "%*s = %s\n", max(width, 5), name, cells[i])
		}
	case "insert":
		columns := ""
		if l.headers {
			columns = "(" + strings.Join(convert(names, identifier), ",") + ")"
		}
		fmt.Fprintf(out, "INSERT INTO %s%s VALUES(%s);\n", identifier(l.table), columns, strings.Join(cells, ","))
	case "html":
		if first && l.headers {
			fmt.Fprintf(out, "<TR><TH>%s</TH>\n</TR>\n", strings.Join(convert(names, l.quote), "</TH>\n<TH>"))
		}
		fmt.Fprintf(out, "<TR><TD>%s</TD>\n</TR>\n", strings.Join(cells, "</TD>\n<TD>"))
	default:
		if first && l.headers {
			out.WriteString(strings.Join(convert(names, l.quote), l.separator) + l.newline)
		}
		out.WriteString(strings.Join(cells, l.separator))
		out.WriteString(l.newline)
	}
}

// identifier quotes a name unless it is plain and can't be a keyword.
func identifier(name string) string {
	const keywords = " abort action add after all alter always analyze and as asc attach autoincrement before begin " +
		"between by cascade case cast check collate column commit conflict constraint create cross current current_date " +
		"current_time current_timestamp database default deferrable deferred delete desc detach distinct do drop each " +
		"else end escape except exclude exclusive exists explain fail filter first following for foreign from full " +
		"generated glob group groups having if ignore immediate in index indexed initially inner insert instead " +
		"intersect into is isnull join key last left like limit match materialized natural no not nothing notnull null " +
		"nulls of offset on or order others outer over partition plan pragma preceding primary query raise range " +
		"recursive references regexp reindex release rename replace restrict returning right rollback row rows " +
		"savepoint select set table temp temporary then ties to transaction trigger unbounded union unique update " +
		"using vacuum values view virtual when where window with without "
	odd := func(r rune) bool { return r >= utf8.RuneSelf || !isWordByte(byte(r)) }
	if name == "" || name[0] <= '9' || strings.ContainsFunc(name, odd) ||
		strings.Contains(keywords, " "+strings.ToLower(name)+" ") {
		return quoted(name)
	}
	return name
}
