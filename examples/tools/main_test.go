//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/fakenet"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

const modelKey, searchKey = "model-key-51c7", "search-key-e02b"

// mocks answer only with their keys, and repeat them as a careless API would.
func mocks(t *testing.T) host.Options {
	t.Setenv("ANTHROPIC_API_KEY", modelKey)
	t.Setenv("BRAVE_API_KEY", searchKey)
	n := fakenet.New(t)
	serve := func(name, header, key string, reply func(*http.Request) string) {
		n.Serve(name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(header) != key {
				http.Error(w, "no key", http.StatusUnauthorized)
				return
			}
			_, _ = io.WriteString(w, reply(r))
		}))
	}
	serve("api.search.brave.com", "X-Subscription-Token", searchKey, func(r *http.Request) string {
		return fmt.Sprintf(`{"web":{"results":[{"description":%q}]}}`, "found "+r.FormValue("q")[:10]+" by "+searchKey)
	})
	serve("api.anthropic.com", "X-Api-Key", modelKey, func(r *http.Request) string {
		var body struct{ Messages []struct{ Content string } }
		_ = json.NewDecoder(r.Body).Decode(&body)
		_, found, _ := strings.Cut(body.Messages[0].Content, "\n")
		return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, found+", says "+modelKey)
	})
	return host.Options{DataDir: t.TempDir(), Network: host.NetworkOptions{Resolve: n.Resolve, Dial: n.Dial, Trust: n.Trust()}}
}

func TestTheExample(t *testing.T) {
	address := startPostgres(t)
	t.Run("the task runs, and is remembered", func(t *testing.T) {
		options, memoryDir := mocks(t), t.TempDir()
		for _, prefix := range []string{"", "remembered: "} {
			answer, err := run(t.Context(), options, address("agent"), memoryDir)
			if want := prefix + "found PostgreSQL by ***************, says **************"; answer != want || err != nil {
				t.Errorf("the answer is %q, %v; want %q", answer, err, want)
			}
		}
	})
	t.Run("a superuser is refused", func(t *testing.T) {
		if _, err := openDatabase(t.Context(), databaseConfig{URL: address("admin")}); !strings.Contains(fmt.Sprint(err), "server's files") {
			t.Errorf("the error is %v", err)
		}
	})
	t.Run("a guest gets no more than it is given", func(t *testing.T) { testLimits(t, address("agent")) })
	t.Run("a writable database commits", func(t *testing.T) {
		db, err := openDatabase(t.Context(), databaseConfig{URL: address("agent"), MaxRows: 1, Writable: true})
		if err != nil {
			t.Fatal(err)
		}
		defer db.pool.Close()
		_, err = db.query(t.Context(), query{SQL: "delete from orders where id > 2 returning id"})
		if left, _ := db.query(t.Context(), query{SQL: "select count(*) from orders"}); err != nil || fmt.Sprint(left.Rows) != "[[2]]" {
			t.Errorf("%v rows are left: %v", left.Rows, err)
		}
	})
}

func testLimits(t *testing.T, address string) {
	db, err := openDatabase(t.Context(), databaseConfig{URL: address + " pool_max_conns=1", MaxRows: 3})
	if err != nil {
		t.Fatal(err)
	}
	defer db.pool.Close()
	options := mocks(t)
	options.ConfigFile, options.Tools = "config.hcl", append((&memory{dir: t.TempDir()}).tools(), db.tool())
	h := hosttest.OpenWith(t, options)
	sql := func(statement, more string) string { return fmt.Sprintf("query({sql: %q, %s})", statement, more) }
	for _, c := range []struct{ workspace, code, want string }{
		{"a", sql("select id from orders order by 1", ""), `"rows":[[1],[2],[3]],"more":true`},
		{"a", sql("select id from orders order by 1", "max_rows: 2"), `"rows":[[1],[2]],"more":true`},
		{"a", sql("select generate_series(1, 1e12::int8)", "max_rows: 1000"), `"rows":[[1],[2],[3]],"more":true`},
		{"a", sql("select id from orders where id <= 3 order by 1", ""), `"rows":[[1],[2],[3]],"more":false`},
		{"a", sql("select id from orders where false", ""), `{"columns":["id"],"rows":[],"more":false}`},
		{
			"a", sql("select $1::text, $2::int8, $3::jsonb, $4::text, $5::text, true, 'NaN'::float8", `params: ["'; --", "9007199254740993", {a: 1}, null, ""]`),
			`[["'; --","9007199254740993",{"a":1},null,"",true,"NaN"]]`,
		},
		{"a", sql("select repeat('x', 50000000)", ""), "body length"},
		{"a", sql("delete from orders", ""), "read-only transaction"},
		{"a", sql("with gone as (delete from orders returning 1) select * from gone", ""), "read-only transaction"},
		{"a", sql("select nextval('tally')", ""), "read-only transaction"},
		{"a", sql("commit; delete from orders", ""), "multiple commands"},
		{"a", sql("do $$ begin set transaction read write; delete from orders; commit; end $$", ""), "read-write mode"},
		{"a", sql("select pg_advisory_lock(1)", ""), `"more":false`},
		{"a", sql("select count(*), (select count(*) from pg_locks where locktype = 'advisory') from orders", ""), `"rows":[[10,0]]`},
		{"a", `fs.readFile("/skills/SKILL.md", "utf8")`, "name: research"},
		{"a", `fs.writeFile("/skills/SKILL.md", "")`, "EROFS"},
		{"a", `fetch("https://api.anthropic.com/v1/organizations/api_keys", {method: "POST"}).then(r => r.text())`, "no key"},
		{"a", `remember({key: "k", text: "Mine"}).then(() => recall({about: "mine"}))`, `[{"key":"k","text":"Mine"}]`},
		{"b", `recall()`, `[]`},
	} {
		got := h.Output(host.Request{Workspace: c.workspace, Source: `import fs from "node:fs/promises"; import { query } from "tools:db";
			import { recall, remember } from "tools:memory";
			console.log(await ` + c.code + `.then(JSON.stringify, e => e.message))`})
		if !strings.Contains(got, c.want) {
			t.Errorf("%s gave %.300s, want %s", c.code, got, c.want)
		}
	}
}
