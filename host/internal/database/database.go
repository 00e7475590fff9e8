// Package database is the data directory's SQLite file: its format, and one connection that is safe to share.
package database

import (
	"crypto/rand"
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
const walToKeep = 256 << 10

//go:embed schema.sql
var schema string

// DB is a connection. A write survives the death of the process once it returns.
type DB struct {
	// Key is the installation's secret for keyed hashes.
	Key []byte

	mu   sync.Mutex
	path string
	tx   Tx
}

// Tx is the connection, for the one goroutine that holds it.
type Tx struct {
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
	db := &DB{path: path, tx: Tx{conn: conn, statements: map[string]*sqlite3.Stmt{}}}
	if err = db.setUp(); err == nil {
		err = db.Query(func(row Row) { db.Key = row.ColumnBlob(0, nil) }, "SELECT key FROM installation")
	}
	if err != nil {
		db.release()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func (db *DB) setUp() error {
	conn := db.tx.conn
	if err := conn.BusyTimeout(30 * time.Second); err != nil {
		return err
	}
	if _, err := conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true); err != nil {
		return err
	}
	var version int
	if err := db.Query(func(row Row) { version = row.ColumnInt(0) }, "PRAGMA user_version"); err != nil {
		return err
	}
	if version > formatVersion {
		return fmt.Errorf("it is in format %d, and this Bulkhead reads up to format %d; upgrade it", version, formatVersion)
	}
	// On macOS a plain fsync leaves the data in the drive's cache.
	if err := conn.Exec("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON"); err != nil || version == formatVersion {
		return err
	}
	if err := conn.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return db.Transaction(func(tx *Tx) error {
		if err := conn.Exec(fmt.Sprintf("%s PRAGMA user_version = %d", schema, formatVersion)); err != nil {
			return err
		}
		return tx.Exec("INSERT INTO installation (key) VALUES (?)", []byte(rand.Text()))
	})
}

// Exec is [Tx.Exec] on its own.
func (db *DB) Exec(sql string, args ...any) error { return db.Query(nil, sql, args...) }

// Query is [Tx.Query] on its own.
func (db *DB) Query(each func(Row), sql string, args ...any) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.tx.Query(each, sql, args...)
}

// Transaction runs do while no other host writes, and keeps its changes unless it fails.
func (db *DB) Transaction(do func(*Tx) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.tx.atomically(do)
}

// SyncedTransaction is Transaction, and its changes also survive a loss of power.
func (db *DB) SyncedTransaction(do func(*Tx) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.tx.conn == nil {
		return errClosed
	}
	// A pragma acts when it is prepared, so it can't be a kept statement.
	if err := db.tx.conn.Exec("PRAGMA synchronous = FULL"); err != nil {
		return err
	}
	return errors.Join(db.tx.atomically(do), db.tx.conn.Exec("PRAGMA synchronous = NORMAL"))
}

func (tx *Tx) atomically(do func(*Tx) error) error {
	if err := tx.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := do(tx)
	if err == nil {
		err = tx.Exec("COMMIT")
	}
	if err != nil && !tx.conn.GetAutocommit() { // SQLite rolls back by itself after some errors.
		err = errors.Join(err, tx.Exec("ROLLBACK"))
	}
	return err
}

// Exec runs a statement that returns no rows.
func (tx *Tx) Exec(sql string, args ...any) error { return tx.Query(nil, sql, args...) }

// Changed reports whether the last statement changed any row.
func (tx *Tx) Changed() bool { return tx.conn.Changes() > 0 }

// Query calls each for every row. Arguments are strings, byte slices, integers, booleans or nil.
func (tx *Tx) Query(each func(Row), sql string, args ...any) error {
	statement, err := tx.prepare(sql)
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
	return errors.Join(statement.Reset(), statement.ClearBindings())
}

var errClosed = errors.New("the database is closed")

func (tx *Tx) prepare(sql string) (*sqlite3.Stmt, error) {
	if tx.conn == nil {
		return nil, errClosed
	}
	if statement, ok := tx.statements[sql]; ok {
		return statement, nil
	}
	statement, _, err := tx.conn.PrepareFlags(sql, sqlite3.PREPARE_PERSISTENT)
	if err == nil {
		tx.statements[sql] = statement
	}
	return statement, err
}

// IsFull reports whether err is SQLite's word for a full disk.
func IsFull(err error) bool { return errors.Is(err, sqlite3.FULL) }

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
	case bool:
		return statement.BindBool(at, arg)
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
		_ = db.tx.conn.BusyTimeout(0)
		_, _, _ = db.tx.conn.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
	}
	db.release()
}

// release has nothing to report: every write is already committed.
func (db *DB) release() {
	for _, statement := range db.tx.statements {
		_ = statement.Close()
	}
	_ = db.tx.conn.Close()
	db.tx.conn = nil
}
