package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sqlitefs"
)

// connection lasts for one exec, so that no temporary table or setting outlives it.
type connection struct {
	*sqlite3.Conn
	req       *sdk.Request
	preparing bool
}

func run(ctx context.Context, database string, req *sdk.Request) (value json.RawMessage, err error) {
	defer func() {
		// The library panics when SQLite runs out of memory or stack.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("SQLite failed: %v", fault)
		}
	}()
	files := &sqlitefs.FS{Files: req.Files}
	vfs, unregister := files.Register()
	defer unregister()
	c := &connection{req: req}
	if c.Conn, err = sqlite3.Open("file:" + url.PathEscape(database) + "?vfs=" + vfs); err != nil {
		return nil, fmt.Errorf("%s: %w", database, err)
	}
	defer c.Close()
	c.SetInterrupt(ctx)
	if files.UsesWAL(database) {
		err = c.Exec("PRAGMA locking_mode = EXCLUSIVE")
	}
	if err := cmp.Or(err, c.BusyTimeout(10*time.Second), c.SetAuthorizer(c.authorize), c.addFunctions()); err != nil {
		return nil, err
	}
	return c.runAll(strings.TrimPrefix(req.Source, "\ufeff"))
}

// authorize refuses ATTACH and VACUUM INTO, whose URIs could lead around the confined files. A plain VACUUM attaches a
// database with no name, while it runs.
func (c *connection) authorize(action sqlite3.AuthorizerActionCode, name, _, _, _ string) sqlite3.AuthorizerReturnCode {
	if action == sqlite3.AUTH_ATTACH && (c.preparing || name != "") {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

func (c *connection) addFunctions() (err error) {
	add := func(name string, arity int, function sqlite3.ScalarFunction) {
		// No trigger or view that an earlier guest left may call them.
		err = cmp.Or(err, c.CreateFunction(name, arity, sqlite3.DIRECTONLY, function))
	}
	fail := func(result sqlite3.Context, err error) {
		if err != nil {
			result.ResultError(err)
		}
	}
	add("input", 0, func(result sqlite3.Context, _ ...sqlite3.Value) {
		if c.req.Input != nil {
			result.ResultRawText(c.req.Input)
		}
	})
	add("print", 1, func(result sqlite3.Context, args ...sqlite3.Value) {
		_, err := fmt.Fprintf(c.req.Stdout, "%s\n", args[0].RawBlob())
		fail(result, err)
	})
	add("readfile", 1, func(result sqlite3.Context, args ...sqlite3.Value) {
		content, err := c.req.Files.ReadFile(args[0].Text())
		result.ResultBlob(content)
		fail(result, err)
	})
	add("writefile", 2, func(result sqlite3.Context, args ...sqlite3.Value) {
		fail(result, c.req.Files.WriteFile(args[0].Text(), args[1].RawBlob(), 0o644))
	})
	return err
}

// runAll stops at the first error. It returns the rows of the last statement that has columns.
func (c *connection) runAll(source string) (value json.RawMessage, err error) {
	if strings.Contains(source, "\x00") {
		return nil, errors.New("the source holds a NUL byte, where SQLite would stop reading; save it as UTF-8")
	}
	parameters := parametersOf(c.req.Input)
	for source != "" {
		var statement *sqlite3.Stmt
		c.preparing = true
		statement, source, err = c.Prepare(source)
		if c.preparing = false; err != nil {
			return nil, err
		}
		if statement == nil { // Only a comment was left.
			continue
		}
		var rows json.RawMessage
		if err = parameters.bind(statement); err == nil {
			rows, err = readRows(statement)
		}
		if err := cmp.Or(err, statement.Close()); err != nil {
			return nil, err
		}
		if rows != nil {
			value = rows
		}
	}
	if !c.GetAutocommit() {
		return nil, errors.New("the source ended inside a transaction, which was rolled back; end it with COMMIT")
	}
	return value, nil
}
