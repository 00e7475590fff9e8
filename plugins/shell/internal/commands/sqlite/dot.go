package sqlite

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ncruces/go-sqlite3"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

const dotHelp = `.backup [DB] FILE       copy the database to FILE (also .save)
.bail on|off            stop at the first error
.changes on|off         show how many rows each statement changed
.databases              list the attached databases
.dump [PATTERN]...      write the database as SQL
.echo on|off            write each statement before its results
.exit [STATUS]          stop (also .quit)
.headers on|off         write the names of the columns
.help                   show this text
.import [--csv] [--skip N] FILE TABLE
                        load rows, into a new table if there is none
.indexes [TABLE]        list the indexes
.mode MODE [TABLE]      ascii box column csv html insert json line list markdown quote table tabs
.nullvalue TEXT         write TEXT for NULL
.once FILE              send the next statement's results to FILE
.open FILE              change to another database
.output [FILE]          send results to FILE, or back to standard output
.print TEXT...          write TEXT
.read FILE              run a script
.restore [DB] FILE      replace the database with FILE
.schema [PATTERN]       show the CREATE statements
.separator COLUMN [ROW] set the separators
.shell COMMAND...       run a command (also .system)
.tables [PATTERN]       list the tables and views
.timeout MILLISECONDS   wait so long for a locked database
.width WIDTH...         set the least widths of columns; a negative one aligns right
`

// dotWords splits a dot-command. Escapes count in all but single quotes.
func dotWords(line string) (words []string) {
	escapes := strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r", `\"`, `"`, `\\`, `\`)
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		closers, escaped := " \t", line[0] != '\''
		if line[0] == '"' || line[0] == '\'' {
			closers, line = line[:1], line[1:]
		}
		end := 0
		for ; end < len(line) && strings.IndexByte(closers, line[end]) < 0; end++ {
			if escaped && line[end] == '\\' && end+1 < len(line) {
				end++
			}
		}
		word := line[:end]
		line = line[min(end+1, len(line)):]
		if escaped {
			word = escapes.Replace(word)
		}
		words = append(words, word)
	}
	return words
}

func (s *session) dot(line string) error {
	words := dotWords(line[1:])
	if len(words) == 0 {
		return nil
	}
	names := strings.Fields("backup bail changes databases dump echo exit headers help import indexes indices mode " +
		"nullvalue once open output print quit read restore save schema separator shell system tables timeout width")
	i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, words[0]) })
	if i < 0 {
		return fmt.Errorf(`unknown command or invalid arguments:  "%s". Enter ".help" for help`, words[0])
	}
	name, args := names[i], words[1:]
	if name != "import" && name != "print" && name != "shell" && name != "system" {
		isOption := func(arg string) bool {
			return len(arg) > 1 && arg[0] == '-' && strings.ContainsFunc(arg, unicode.IsLetter)
		}
		if i := slices.IndexFunc(args, isOption); i >= 0 {
			return fmt.Errorf("option %s of .%s is not supported", args[i], name)
		}
	}
	first, last := "", ""
	if len(args) > 0 {
		first, last = args[0], args[len(args)-1]
	}
	switch name {
	case "exit", "quit":
		status, _ := strconv.Atoi(first)
		if status == 0 && s.failed {
			status = 1
		}
		return command.Exit(status & 0xff)
	case "help":
		s.out.WriteString(dotHelp)
	case "print":
		fmt.Fprintln(s.out, strings.Join(args, " "))
	case "open":
		return s.open(cmp.Or(first, ":memory:"))
	case "read":
		return s.read(first)
	case "output", "once":
		err := s.redirect(first)
		s.once = name == "once"
		return err
	case "backup", "save", "restore":
		return s.copyDatabase(name == "restore", args, last)
	case "shell", "system":
		return s.shell(strings.TrimPrefix(line[1:], words[0]))
	case "import":
		return s.importRows(args)
	case "databases", "dump", "indexes", "indices", "schema", "tables":
		return s.describe(name, args)
	default:
		return s.configure(name, first, args)
	}
	return nil
}

func (s *session) configure(name, first string, args []string) error {
	if len(args) == 0 && name == "mode" {
		fmt.Fprintln(s.out, "current output mode:", s.mode)
		return nil
	} else if len(args) == 0 && name != "width" {
		return fmt.Errorf(".%s needs an argument", name)
	}
	on := slices.Contains([]string{"on", "yes", "true", "1"}, strings.ToLower(first))
	switch name {
	case "bail":
		s.bail = on
	case "changes":
		s.changes = on
	case "echo":
		s.echo = on
	case "headers":
		s.headers, s.headersChosen = on, true
	case "nullvalue":
		s.null = first
	case "separator":
		s.separator = first
		if len(args) > 1 {
			s.newline = args[1]
		}
	case "timeout":
		milliseconds, _ := strconv.Atoi(first)
		return s.db.BusyTimeout(time.Duration(milliseconds) * time.Millisecond)
	case "width":
		s.widths = make([]int, len(args))
		for i, arg := range args {
			width, _ := strconv.Atoi(arg)
			s.widths[i] = max(-maxWidth, min(width, maxWidth))
		}
	default:
		s.table = "table"
		if len(args) > 1 {
			s.table = args[1]
		}
		if !s.setMode(first) {
			return errors.New("mode should be one of: " + modes)
		}
		s.headers = s.headers || s.mode == "column" && !s.headersChosen
	}
	return nil
}

// redirect sends results to a file, or to standard output if the name is empty.
func (s *session) redirect(name string) (err error) {
	if s.outFile != nil {
		err = cmp.Or(s.out.Flush(), s.outFile.Close())
	}
	s.out, s.outFile, s.once = s.call.Stdout, nil, false
	if name == "" || name == "stdout" || err != nil {
		return err
	}
	if strings.HasPrefix(name, "|") {
		return errors.New("output to a pipe is not supported")
	}
	file, err := s.call.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return fmt.Errorf("cannot open %q: %s", name, command.Reason(err))
	}
	s.out, s.outFile = bufio.NewWriter(file), file
	return nil
}

func (s *session) copyDatabase(restore bool, args []string, file string) error {
	if file == "" {
		return errors.New("missing FILENAME argument")
	}
	schema := "main"
	if len(args) > 1 {
		schema = args[0]
	}
	if _, uri := s.address(file); !restore {
		return s.db.Backup(schema, uri)
	} else if _, err := s.call.Stat(file); err == nil {
		return s.db.Restore(schema, uri)
	}
	return fmt.Errorf("cannot open %q", file)
}

func (s *session) shell(line string) error {
	if err := cmp.Or(s.out.Flush(), s.call.Stdout.Flush()); err != nil {
		return err
	}
	status, err := s.call.Run(s.ctx, command.Child{Argv: []string{"sh", "-c", line}})
	if status != 0 && err == nil {
		fmt.Fprintf(s.call.Stderr, "System command returns %d\n", status<<8)
	}
	return err
}

func (s *session) describe(what string, patterns []string) error {
	if len(patterns) == 0 {
		patterns = []string{"%"}
	}
	switch what {
	case "databases":
		return s.query("SELECT name, file FROM pragma_database_list", func(row *sqlite3.Stmt) error {
			access := "r/w"
			if readOnly, _ := s.db.ReadOnly(row.ColumnText(0)); readOnly {
				access = "r/o"
			}
			_, err := fmt.Fprintf(s.out, "%s: %s %s\n", row.ColumnText(0), cmp.Or(row.ColumnText(1), `""`), access)
			return err
		})
	case "dump":
		return s.dump(patterns)
	case "schema":
		return s.schema(patterns[0])
	case "tables":
		return s.list(`SELECT iif(schema = 'main', name, schema || '.' || name) FROM pragma_table_list
			WHERE name NOT LIKE 'sqlite\_%' ESCAPE '\' AND name LIKE ?1 ORDER BY 1`, patterns[0])
	}
	return s.list("SELECT name FROM sqlite_schema WHERE type = 'index' AND tbl_name LIKE ?1 ORDER BY 1", patterns[0])
}

// list writes names down as many columns as fit a terminal.
func (s *session) list(sql, pattern string) error {
	names, err := s.column(sql, pattern)
	width := 0
	for _, name := range names {
		width = max(width, len(name))
	}
	columns := max(80/(width+2), 1)
	rows := (len(names) + columns - 1) / columns
	for row := range rows {
		for i, gap := row, ""; i < len(names); i, gap = i+rows, "  " {
			fmt.Fprintf(s.out, "%s%-*s", gap, width, names[i])
		}
		s.out.WriteByte('\n')
	}
	return err
}

func (s *session) schema(pattern string) error {
	return s.query("SELECT sql, type, name FROM sqlite_schema WHERE sql NOT NULL AND tbl_name LIKE ?1 ORDER BY rowid",
		func(row *sqlite3.Stmt) error {
			sql := row.ColumnText(0)
			if row.ColumnText(1) == "view" || strings.HasPrefix(sql, "CREATE VIRTUAL") {
				if columns, err := s.columnNames(row.ColumnText(2)); err == nil {
					sql += fmt.Sprintf("\n/* %s(%s) */", identifier(row.ColumnText(2)), strings.Join(columns, ","))
				}
			}
			return s.writeDefinition(sql)
		}, pattern)
}

func (s *session) writeDefinition(sql string) error {
	if rest, ok := strings.CutPrefix(sql, "CREATE TABLE "); ok && strings.ContainsAny(rest[:1], `"'`) {
		sql = "CREATE TABLE IF NOT EXISTS " + rest
	}
	if strings.Contains(sql[strings.LastIndexByte(sql, '\n')+1:], "--") {
		sql += "\n"
	}
	_, err := s.out.WriteString(sql + ";\n")
	return err
}

// columnNames returns the quoted names of the columns that can be inserted into.
func (s *session) columnNames(table string) ([]string, error) {
	names, err := s.column("SELECT name FROM pragma_table_info(?1)", table)
	for i, name := range names {
		names[i] = identifier(name)
	}
	return names, err
}
