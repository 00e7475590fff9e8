package sqlite_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// people makes the database that most cases read.
const people = `sqlite3 p.db "create table p(id integer primary key, name text, score real); create index by_name on p(name);
insert into p values (1, 'Ann O''Neil', 1.5), (2, 'bo,b', null), (3, 'é', 20)"
`

func TestOutput(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "modes",
			Script: people + `for mode in list csv json line column table box markdown quote html; do sqlite3 -header -$mode p.db 'select id, name from p where id > 1'; done`,
			Stdout: `id|name
2|bo,b
3|é
id,name
2,"bo,b"
3,"é"
[{"id":2,"name":"bo,b"},
{"id":3,"name":"é"}]
   id = 2
 name = bo,b

   id = 3
 name = é
id  name
--  ----
2   bo,b
3   é   
+----+------+
| id | name |
+----+------+
| 2  | bo,b |
| 3  | é    |
+----+------+
┌────┬──────┐
│ id │ name │
├────┼──────┤
│ 2  │ bo,b │
│ 3  │ é    │
└────┴──────┘
| id | name |
|----|------|
| 2  | bo,b |
| 3  | é    |
'id','name'
2,'bo,b'
3,'é'
<TR><TH>id</TH>
<TH>name</TH>
</TR>
<TR><TD>2</TD>
<TD>bo,b</TD>
</TR>
<TR><TD>3</TD>
<TD>é</TD>
</TR>
`,
		},
		{
			Name:   "settings",
			Script: people + `sqlite3 -separator ';' -nullvalue - p.db 'select * from p'; sqlite3 p.db '.mode tabs' '.headers on' 'select 1 a, 2 b' '.mode insert t' '.headers off' 'select id, name from p' '.mode column' '.width 4 -4' 'select 1 a, 2 b'`,
			Stdout: `1;Ann O'Neil;1.5
2;bo,b;-
3;é;20.0
a	b
1	2
INSERT INTO t VALUES(1,'Ann O''Neil');
INSERT INTO t VALUES(2,'bo,b');
INSERT INTO t VALUES(3,'é');
1        2
`,
		},
		{
			Name:   "schema",
			Script: people + `sqlite3 p.db 'create view v as select id from p' .tables .schema .indexes '.schema v' .databases`,
			Stdout: `p  v
CREATE TABLE p(id integer primary key, name text, score real);
CREATE INDEX by_name on p(name);
CREATE VIEW v as select id from p
/* v(id) */;
by_name
CREATE VIEW v as select id from p
/* v(id) */;
main: /workspace/p.db r/w
`,
		},
		{
			Name:   "dump and load",
			Script: people + `sqlite3 p.db "create trigger t after insert on p begin select 1; select 2; end; create table \"order\"(x); insert into \"order\" values (x'00ff')" .dump > d.sql; sqlite3 q.db < d.sql; sqlite3 q.db 'select * from p; select hex(x) from "order"; select count(*) from sqlite_master'; head -n 4 d.sql`,
			Stdout: `1|Ann O'Neil|1.5
2|bo,b|
3|é|20.0
00FF
4
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE p(id integer primary key, name text, score real);
INSERT INTO p VALUES(1,'Ann O''Neil',1.5);
`,
		},
	})
}

func TestScripts(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "statements over lines",
			Script: `sqlite3 <<'END'
-- a comment;
select 'a;
b', /* ; */ 2; select 3
;
.print done
select "text", 'abc' regexp '^a.c$', json_extract('{"a":4}', '$.a')
END`,
			Stdout: "a;\nb|2\n3\ndone\ntext|1|4\n",
		},
		{
			Name: "errors",
			Script: `sqlite3 :memory: 'select * from gone' 'select 1'; echo $?; sqlite3 :memory: 'create table t(a unique); insert into t values (1), (1)'; echo $?
printf 'select 1;\nselec 2;\nselect 3;\n' | sqlite3; echo $?; printf 'select x;\nselect 3;\n' | sqlite3 -bail; sqlite3 :memory: .bogus`,
			Stdout: "1\n19\n1\n3\n1\n",
			Stderr: `Error: in prepare, no such table: gone
Error: stepping, UNIQUE constraint failed: t.a (19)
Parse error near line 2: near "selec": syntax error
  selec 2;
  ^--- error here
Parse error near line 1: no such column: x
  select x;
         ^--- error here
Error: unknown command or invalid arguments:  "bogus". Enter ".help" for help
`,
			Status: 1,
		},
		{
			Name: "import",
			Script: `printf '\xef\xbb\xbfid,full name\r\n1,"a ""b"", c"\r\n2\r\n' > in.csv
sqlite3 i.db '.import --csv in.csv t' 'create table u(a integer, b)' '.mode csv' '.import --skip 1 in.csv u' '.mode list' 'select "full name" from t' 'select sum(a) from u' '.schema t'`,
			Stdout: `a "b", c

3
CREATE TABLE IF NOT EXISTS "t"(
"id" TEXT, "full name" TEXT);
`,
			Stderr: `in.csv:3: expected 2 columns but found 1 - filling the rest with NULL
in.csv:3: expected 2 columns but found 1 - filling the rest with NULL
`,
		},
		{
			Name: "files",
			Script: people + `echo 'select count(*) from p;' > q.sql
sqlite3 p.db '.once a.txt' 'select 1' '.output b.txt' '.read q.sql' .output '.backup c.db' "vacuum into 'v.db'" vacuum "attach 'v.db' as v" 'select count(*) from v.p'; cat a.txt b.txt; sqlite3 'file:c.db?mode=ro' 'select max(id) from p'; sqlite3 -readonly c.db 'delete from p'`,
			Stdout: "3\n1\n3\n3\n",
			Stderr: "Error: stepping, attempt to write a readonly database (8)\n",
			Status: 8,
		},
		{
			Name:   "write-ahead log",
			Script: `sqlite3 w.db 'pragma journal_mode=wal; create table t(a); insert into t values (1)'; sqlite3 w.db 'insert into t values (2); select sum(a) from t; pragma journal_mode'; sqlite3 :memory: "attach 'w.db' as w; select count(*) from w.t"; ls`,
			Stdout: "wal\n3\nwal\n2\nw.db\n",
		},
		{
			Name:   "full-text search",
			Script: `sqlite3 :memory: "create virtual table d using fts5(body); insert into d values ('red fox'), ('blue dog'); select rowid from d where d match 'dog'"`,
			Stdout: "2\n",
		},
		{
			Name:   "a writer locks others out",
			Script: people + `sqlite3 p.db 'begin immediate' '.shell sqlite3 p.db "delete from p" 2>&1 | grep -c locked' commit 2>/dev/null; sqlite3 p.db 'select count(*) from p'`,
			Stdout: "1\n3\n",
		},
		{
			Name: "only plain paths can be attached",
			Script: `sqlite3 :memory: "attach 'file:a.db?vfs=os' as a"; sqlite3 :memory: "attach 'fi' || 'le:a.db?vfs=os' as a"; sqlite3 :memory: "vacuum into 'fi' || 'le:a.db?vfs=os'"
sqlite3 'file:here.db?vfs=os' 'create table t(a)'; ls`,
			Stdout: "here.db\n",
			Stderr: `Error: in prepare, a database to attach must be named by a plain path in quotes (23)
Error: in prepare, a database to attach must be named by a plain path in quotes (23)
Error: stepping, a database to attach must be named by a plain path in quotes (23)
`,
			Differs: "the real program can reach any file",
		},
	})
}
