// Package sqlite is the sqlite3 command. SQLite reaches files only through a file system of this package's making.
package sqlite

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk/sqlitefs"
)

// Commands returns sqlite3.
func Commands() []command.Command {
	return []command.Command{{
		Name: "sqlite3", Summary: "run SQL on an SQLite database", Usage: "[OPTION]... [DATABASE [SQL | .COMMAND]...]",
		Run: run,
	}}
}

type session struct {
	ctx  context.Context
	call *command.Call

	db         *sqlite3.Conn
	fileSystem sqlitefs.FS
	vfsName    string
	// preparing, wantsWAL and refusal pass between the authorizer and the statement that it is judging.
	preparing, wantsWAL bool
	refusal             string

	layout
	out                           *bufio.Writer
	outFile                       command.File
	once                          bool // whether the output is redirected for one statement only
	readOnly, bail, echo, changes bool
	depth                         int // of .read
	failed                        bool
}

func run(ctx context.Context, call *command.Call) (err error) {
	s := &session{ctx: ctx, call: call, out: call.Stdout, fileSystem: sqlitefs.FS{Files: call.Files(), Umask: call.Umask()}}
	s.layout = layout{mode: "list", separator: "|", newline: "\n"}
	early, operands, err := s.parseFlags()
	if err != nil {
		return err
	}
	var unregister func()
	s.vfsName, unregister = s.fileSystem.Register()
	defer unregister()
	defer func() {
		// The library panics when SQLite runs out of memory or stack.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("SQLite failed: %v", fault)
		}
	}()
	defer s.closeDatabase()

	name := ":memory:"
	if len(operands) > 0 {
		name, operands = operands[0], operands[1:]
	}
	if err = s.open(name); err != nil {
		s.report("Error: %s", reason(err))
		return command.Exit(1)
	}
	for _, text := range slices.Concat(early, operands) {
		if err = s.execute(text, 0); err != nil {
			break
		}
	}
	if err == nil && len(operands) == 0 {
		err = s.read("-")
	}
	if err = cmp.Or(s.redirect(""), err); err == nil && s.failed {
		return command.Exit(1)
	}
	return err
}

func (s *session) parseFlags() (early, operands []string, err error) {
	flags := s.call.Flags()
	for mode := range strings.FieldsSeq("ascii box column csv html json line list markdown quote table tabs") {
		flags.On("--"+mode, "write results in "+mode+" mode", func() {
			s.setMode(mode)
			if mode == "csv" {
				s.newline = "\n"
			}
		})
	}
	flags.On("--header", "write the names of the columns", func() { s.headers, s.headersChosen = true, true })
	flags.On("--noheader", "leave them out", func() { s.headers, s.headersChosen = false, true })
	flags.String(&s.separator, "--separator=TEXT", "write TEXT between columns")
	flags.String(&s.newline, "--newline=TEXT", "write TEXT after rows")
	flags.String(&s.null, "--nullvalue=TEXT", "write TEXT for NULL")
	flags.Strings(&early, "--cmd=COMMAND", "run COMMAND first")
	flags.Func("--init=FILE", "read FILE first", func(name string) error {
		early = append(early, ".read "+strconv.Quote(name))
		return nil
	})
	flags.Bool(&s.readOnly, "--readonly", "open the database for reading only")
	flags.Bool(&s.bail, "--bail", "stop at the first error")
	flags.Bool(&s.echo, "--echo", "write each statement before its results")
	flags.Accept("--batch", "never prompt")
	flags.On("--version", "show SQLite's version", func() {
		early = []string{".mode list", ".headers off", "SELECT sqlite_version() || ' ' || sqlite_source_id()", ".quit"}
	})
	flags.IsOperand = func(word string) bool { return strings.ContainsAny(word, " \n") }
	flags.Notes = "Options may start with one dash or two.\n\n" + dotHelp
	words := slices.Clone(s.call.Args)
	for i, word := range words {
		takesValue := i > 0 && slices.Contains([]string{"--separator", "--newline", "--nullvalue", "--cmd"}, words[i-1])
		if len(word) > 2 && word[0] == '-' && word[1] != '-' && !takesValue {
			words[i] = "-" + word
		}
	}
	operands, err = flags.ParseArgs(words)
	return early, operands, err
}

func (s *session) report(format string, args ...any) {
	s.call.Tellf(format+"\n", args...)
	s.failed = true
}

// execute runs a dot-command or some SQL, which starts on the given line, or on the command line if that is 0. It
// reports failures itself, and returns an error only if the session should end.
func (s *session) execute(text string, line int) error {
	if s.echo {
		fmt.Fprintln(s.out, strings.TrimSpace(text))
	}
	var err error
	status, redirected := 1, s.once
	if strings.HasPrefix(text, ".") {
		err = s.dot(text)
	} else {
		err = s.sql(text)
	}
	if redirected && s.once {
		err = cmp.Or(err, s.redirect(""))
	}
	if _, ends := errors.AsType[command.Exit](err); ends || err == nil {
		return err
	} else if stopped := s.call.Stopped(s.ctx); stopped != nil {
		return stopped
	}
	if fault, ok := errors.AsType[*statementError](err); ok {
		s.report("%s", fault.describe(line))
		status = int(fault.code)
	} else {
		s.report("Error: %s", reason(err))
	}
	if line == 0 {
		return command.Exit(status)
	} else if s.bail {
		return command.Exit(1)
	}
	return nil
}

func (s *session) sql(text string) error {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		statement, tail, err := s.prepare(text)
		if err != nil {
			return s.statementError(err, text, false)
		}
		text = tail
		if statement == nil {
			continue
		}
		err = s.write(s.out, statement)
		_ = statement.Close()
		if err != nil { // Close only repeats the error.
			return s.statementError(err, "", true)
		}
	}
	if s.changes {
		fmt.Fprintf(s.out, "changes: %d   total_changes: %d\n", s.db.Changes(), s.db.TotalChanges())
	}
	return nil
}

type statementError struct {
	message, excerpt string
	code             sqlite3.ErrorCode
	running          bool
}

func (s *session) statementError(err error, sql string, running bool) error {
	fault, ok := errors.AsType[*sqlite3.Error](err)
	code, coded := errors.AsType[sqlite3.ErrorCode](err)
	if !coded {
		return err
	}
	e := &statementError{message: cmp.Or(s.refusal, reason(err)), code: code, running: running}
	if ok && fault.SQL() != "" && strings.HasSuffix(sql, fault.SQL()) {
		e.excerpt = excerpt(sql, len(sql)-len(fault.SQL()))
	}
	return e
}

// excerpt shows where in some SQL an error is.
func excerpt(sql string, offset int) string {
	if skipped := offset - 50; skipped > 0 {
		sql, offset = sql[skipped:], 50
	}
	oneLine := strings.NewReplacer("\n", " ", "\t", " ", "\r", " ")
	shown := oneLine.Replace(strings.ToValidUTF8(sql[:min(len(sql), 78)], ""))
	if offset < 25 {
		return fmt.Sprintf("\n  %s\n  %*s^--- error here", shown, offset, "")
	}
	return fmt.Sprintf("\n  %s\n  %*serror here ---^", shown, offset-14, "")
}

func (e *statementError) Error() string { return e.message }

func (e *statementError) describe(line int) string {
	early, late := "Error: in prepare, ", "Error: stepping, "
	if line > 0 {
		early, late = fmt.Sprintf("Parse error near line %d: ", line), fmt.Sprintf("Runtime error near line %d: ", line)
	}
	text := early + e.message
	if e.running {
		text = late + e.message
	}
	if e.code != sqlite3.ERROR {
		text += fmt.Sprintf(" (%d)", e.code)
	}
	return text + e.excerpt
}
