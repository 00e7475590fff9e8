package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/bulkhead-run/bulkhead/host"
)

// maxResultBytes keeps a guest from filling the host's memory with a few wide rows.
const maxResultBytes = 4 << 20

type databaseConfig struct {
	URL     string
	MaxRows int
	// Writable commits each statement. Name the tool in the backend's approve setting then.
	Writable bool
}

type database struct {
	databaseConfig
	pool *pgxpool.Pool
}

func openDatabase(ctx context.Context, config databaseConfig) (*database, error) {
	settings, err := pgxpool.ParseConfig(config.URL)
	if err != nil {
		return nil, err
	}
	settings.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // DISCARD ALL would leave a cache stale.
	settings.ConnConfig.RuntimeParams["statement_timeout"] = "30s"
	settings.ConnConfig.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		frontend := pgproto3.NewFrontend(r, w)
		frontend.SetMaxBodyLen(maxResultBytes)
		return frontend
	}
	// A rollback leaves advisory locks and prepared statements, which the next guest must not find.
	settings.AfterRelease = func(conn *pgx.Conn) bool {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		return conn.PgConn().Exec(ctx, "DISCARD ALL").Close() == nil
	}
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return nil, err
	}
	// A read-only transaction does not stop these roles from running programs and reading the server's files.
	var mighty bool
	err = pool.QueryRow(ctx, `SELECT bool_or(pg_has_role(session_user, oid, 'member')) FROM pg_roles WHERE rolsuper
		OR rolname IN ('pg_execute_server_program', 'pg_read_server_files', 'pg_write_server_files')`).Scan(&mighty)
	if err == nil && mighty {
		err = errors.New("the database's role can reach the server's files or programs; connect as one that has only the tables")
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	return &database{config, pool}, nil
}

type query struct {
	SQL     string            `json:"sql" jsonschema:"one statement, with $1, $2 and so on for its parameters"`
	Params  []json.RawMessage `json:"params,omitempty"`
	MaxRows uint              `json:"max_rows,omitempty"`
}

type table struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
	More    bool     `json:"more" jsonschema:"whether rows were left out"`
}

func (db *database) tool() host.Tool {
	return host.NewTool("db.query", fmt.Sprintf("Run a statement on PostgreSQL, and return at most %d rows.", db.MaxRows), db.query)
}

func (db *database) query(ctx context.Context, q query) (table, error) {
	pooled, err := db.pool.Acquire(ctx)
	if err != nil {
		return table{}, errors.New("the database can't be reached") // The cause names its address and user.
	}
	defer pooled.Release()
	conn, begin, end := pooled.Conn().PgConn(), "BEGIN READ ONLY", "ROLLBACK"
	if db.Writable {
		begin, end = "BEGIN", "COMMIT"
	}
	if err := conn.Exec(ctx, begin).Close(); err != nil {
		return table{}, err
	}
	limit := db.MaxRows
	if q.MaxRows > 0 {
		limit = int(min(uint(limit), q.MaxRows))
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The extended protocol takes one statement, so none can follow a COMMIT.
	reader := conn.ExecParams(ctx, q.SQL, parameters(q.Params), nil, nil, nil)
	result := readTable(reader, limit)
	if result.More && !db.Writable {
		stop() // Dropping the connection is quicker than reading the rest.
		_, _ = reader.Close()
		return result, nil
	}
	if _, err := reader.Close(); err != nil {
		return table{}, err // The pool closes a connection that is still in a transaction.
	}
	return result, conn.Exec(ctx, end).Close()
}

// parameters gives each as text, for the server to read as the type that the statement needs.
func parameters(values []json.RawMessage) [][]byte {
	texts := make([][]byte, len(values))
	for i, value := range values {
		var text *string
		if json.Unmarshal(value, &text) != nil {
			texts[i] = value
		} else if text != nil {
			texts[i] = []byte(*text)
		}
	}
	return texts
}

func readTable(reader *pgconn.ResultReader, limit int) table {
	result := table{Columns: []string{}, Rows: [][]any{}}
	fields := reader.FieldDescriptions()
	for _, field := range fields {
		result.Columns = append(result.Columns, field.Name)
	}
	for size := 0; reader.NextRow(); {
		if result.More = len(result.Rows) == limit || size > maxResultBytes; result.More {
			break
		}
		row := make([]any, len(fields))
		for i, text := range reader.Values() {
			row[i], size = cell(fields[i].DataTypeOID, text), size+len(text)
		}
		result.Rows = append(result.Rows, row)
	}
	return result
}

// cell leaves as text whatever JavaScript's numbers can't hold exactly.
func cell(kind uint32, text []byte) any {
	if text == nil {
		return nil
	}
	switch kind {
	case pgtype.BoolOID:
		return string(text) == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		if n, err := strconv.ParseInt(string(text), 10, 54); err == nil {
			return n
		}
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.JSONOID, pgtype.JSONBOID:
		if json.Valid(text) {
			return json.RawMessage(string(text))
		}
	}
	return string(text)
}
