// Package database is the data directory's SQLite file: its format, and one connection that is safe to share.
package database

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// formatVersion is that of the whole data directory.
const formatVersion = 1

// walToKeep is the most log that a closing host leaves for the next one to replay. Below it, closing syncs nothing,
// which is much of a one-shot command's time.
const walToKeep = 128 << 10

//go:embed schema.sql
var schema string

// DB is a connection. A write survives the death of the process once it returns.
type DB struct {
	mu         sync.Mutex
	path       string
	conn       *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
}

// Row is the current row of a query.
type Row = *sqlite3.Stmt

// Open opens or creates the file. No other process may be in Open for it: SQLite's busy timeout does not cover two
// that create one file together.
func Open(path string) (*DB, error) {
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	db := &DB{path: path, conn: conn, statements: map[string]*sqlite3.Stmt{}}
	if err := db.setUp(); err != nil {
		db.release()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func (db *DB) setUp() error {
	if err := db.conn.BusyTimeout(30 * time.Second); err != nil {
		return err
	}
	if _, err := db.conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true); err != nil {
		return err
	}
	var version int
	if err := db.Query(func(row Row) { version = row.ColumnInt(0) }, "PRAGMA user_version"); err != nil {
		return err
	}
	if version > formatVersion {
		return fmt.Errorf("it is in format %d, and this Bulkhead reads up to format %d; upgrade it", version, formatVersion)
	}
	if err := db.conn.Exec("PRAGMA synchronous = NORMAL"); err != nil || version == formatVersion {
		return err
	}
	return db.conn.Exec(fmt.Sprintf("PRAGMA journal_mode = WAL; BEGIN; %s PRAGMA user_version = %d; COMMIT", schema, formatVersion))
}

// Exec runs a statement that returns no rows.
func (db *DB) Exec(sql string, args ...any) error { return db.Query(nil, sql, args...) }

// Query calls each for every row. Arguments are strings, byte slices, integers or nil.
func (db *DB) Query(each func(Row), sql string, args ...any) (err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	statement, err := db.prepare(sql)
	if err != nil {
		return err
	}
	for i, arg := range args {
		if err := bind(statement, i+1, arg); err != nil {
			return err
		}
	}
	for statement.Step() {
		each(statement)
	}
	return statement.Reset()
}

func (db *DB) prepare(sql string) (*sqlite3.Stmt, error) {
	if db.conn == nil {
		return nil, errors.New("the database is closed")
	}
	if statement, ok := db.statements[sql]; ok {
		return statement, nil
	}
	statement, _, err := db.conn.PrepareFlags(sql, sqlite3.PREPARE_PERSISTENT)
	if err == nil {
		db.statements[sql] = statement
	}
	return statement, err
}

func bind(statement *sqlite3.Stmt, at int, arg any) error {
	switch arg := arg.(type) {
	case string:
		return statement.BindText(at, arg)
	case []byte:
		return statement.BindBlob(at, arg)
	case int64:
		return statement.BindInt64(at, arg)
	case int:
		return statement.BindInt(at, arg)
	case nil:
		return statement.BindNull(at)
	default:
		return fmt.Errorf("can't store a %T", arg)
	}
}

// Close releases the connection.
func (db *DB) Close() {
	db.mu.Lock()
	defer db.mu.Unlock()
	if wal, err := os.Stat(db.path + "-wal"); err == nil && wal.Size() > walToKeep {
		// If another host is busy with the file, that one will get its turn.
		_ = db.conn.BusyTimeout(0)
		_, _, _ = db.conn.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
	}
	db.release()
}

// release has nothing to report: every write is already committed.
func (db *DB) release() {
	for _, statement := range db.statements {
		_ = statement.Close()
	}
	_ = db.conn.Close()
	db.conn = nil
}
