package sqlite

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// address returns the URI that opens a database through the session's file system. Of a URI that the user gave, it
// keeps only the path and what limits access, since any other part could choose the host's file system.
func (s *session) address(name string) (path, uri string) {
	options := url.Values{"vfs": {s.vfsName}}
	if given, err := url.Parse(name); err == nil && given.Scheme == "file" {
		name, _ = url.PathUnescape(cmp.Or(given.Opaque, given.EscapedPath()))
		for _, key := range [...]string{"mode", "immutable"} {
			if given.Query().Has(key) {
				options.Set(key, given.Query().Get(key))
			}
		}
	}
	return name, "file:" + url.PathEscape(name) + "?" + options.Encode()
}

func (s *session) open(name string) error {
	flags := sqlite3.OPEN_URI | sqlite3.OPEN_READWRITE | sqlite3.OPEN_CREATE
	if s.readOnly {
		flags = sqlite3.OPEN_URI | sqlite3.OPEN_READONLY
	}
	path, uri := s.address(name)
	db, err := sqlite3.OpenFlags(uri, flags)
	if err != nil {
		return fmt.Errorf("unable to open database %q: %s", name, reason(err))
	}
	s.closeDatabase()
	s.db = db
	db.SetInterrupt(s.ctx)
	// These are the settings of the stock program, where the library's differ.
	for option, on := range map[sqlite3.DBConfig]bool{
		sqlite3.DBCONFIG_DQS_DML: true, sqlite3.DBCONFIG_DQS_DDL: true, sqlite3.DBCONFIG_TRUSTED_SCHEMA: true,
		sqlite3.DBCONFIG_ENABLE_FKEY: false,
	} {
		if _, err := db.Config(option, on); err != nil {
			return err
		}
	}
	s.wantsWAL = s.fileSystem.UsesWAL(path)
	return cmp.Or(s.allowWAL(), fts5.Register(db), db.SetAuthorizer(s.authorize),
		db.CreateFunction("regexp", 2, sqlite3.DETERMINISTIC, s.matches))
}

func (s *session) closeDatabase() {
	if s.db != nil {
		_ = s.db.Close() // What was committed is on the disk, and the rest is rolled back.
		s.db = nil
	}
}

// authorize keeps ATTACH, and VACUUM INTO which uses it, on the session's file system. A URI could name another.
func (s *session) authorize(
	action sqlite3.AuthorizerActionCode, name, setting, _, _ string,
) sqlite3.AuthorizerReturnCode {
	switch {
	case action == sqlite3.AUTH_PRAGMA && strings.EqualFold(name, "journal_mode") && strings.EqualFold(setting, "wal"):
		s.wantsWAL = true
	case action != sqlite3.AUTH_ATTACH:
	case strings.HasPrefix(name, "file:"), name == "" && s.preparing: // The name is empty if it is an expression.
		s.refusal = "a database to attach must be named by a plain path in quotes"
		return sqlite3.AUTH_DENY
	default:
		s.wantsWAL = s.wantsWAL || s.fileSystem.UsesWAL(name)
	}
	return sqlite3.AUTH_OK
}

// allowWAL takes databases for this connection alone, which lets a write-ahead log work without shared memory.
func (s *session) allowWAL() error {
	if !s.wantsWAL {
		return nil
	}
	s.wantsWAL = false
	return s.db.Exec("PRAGMA locking_mode = EXCLUSIVE")
}

func (s *session) prepare(sql string) (*sqlite3.Stmt, string, error) {
	s.preparing, s.refusal = true, ""
	statement, tail, err := s.db.Prepare(sql)
	s.preparing = false
	if err == nil {
		if err = s.allowWAL(); err != nil {
			_ = statement.Close()
		}
	}
	return statement, tail, err
}

// query calls use for each row of one statement, whose parameters are texts.
func (s *session) query(sql string, use func(row *sqlite3.Stmt) error, parameters ...string) error {
	statement, _, err := s.prepare(sql)
	if err != nil {
		return err
	}
	defer statement.Close()
	for i, text := range parameters {
		err = cmp.Or(err, statement.BindText(i+1, text))
	}
	for err == nil && statement.Step() {
		err = use(statement)
	}
	return cmp.Or(err, statement.Err())
}

// column returns the first column of a query.
func (s *session) column(sql string, parameters ...string) (texts []string, err error) {
	err = s.query(sql, func(row *sqlite3.Stmt) error {
		texts = append(texts, row.ColumnText(0))
		return nil
	}, parameters...)
	return texts, err
}

func (s *session) matches(result sqlite3.Context, args ...sqlite3.Value) {
	if args[0].Type() == sqlite3.NULL || args[1].Type() == sqlite3.NULL {
		return
	}
	re, err := regex.Compile(s.ctx, args[0].Text(), regex.Options{Syntax: regex.Perl})
	if err == nil {
		defer re.Release()
		result.ResultBool(re.Match(args[1].RawText()))
		err = re.Err()
	}
	if err != nil {
		result.ResultError(err)
	}
}

// reason words an error as SQLite does, without the library's prefixes.
func reason(err error) string {
	text := err.Error()
	if code, ok := errors.AsType[sqlite3.ErrorCode](err); ok {
		text = strings.TrimPrefix(text, code.Error()+": ")
	}
	return strings.TrimPrefix(text, "sqlite3: ")
}
