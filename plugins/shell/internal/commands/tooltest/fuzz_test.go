// Package tooltest_test holds the tests that the larger tools share: damaged input, endless work, and files passed to and
// from the real programs.
package tooltest_test

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// mutate makes a few changes to data: it drops, repeats, moves and overwrites pieces.
func mutate(random *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	for n := 1 + random.IntN(3); n > 0 && len(data) > 1; n-- {
		at, from := random.IntN(len(data)), random.IntN(len(data))
		length := 1 + random.IntN(min(8, len(data)-max(at, from)))
		switch piece := slices.Clone(data[from : from+length]); random.IntN(4) {
		case 0:
			data = slices.Delete(data, at, at+length)
		case 1:
			data = slices.Insert(data, at, piece...)
		case 2:
			copy(data[at:], piece)
		default:
			data[at] = byte(random.IntN(256))
		}
	}
	return data
}

// subject is a script and the files that it reads, which setup makes. They are damaged one at a time.
type subject struct{ name, setup, files, script string }

const rounds = 300

func TestDamagedInputNeverPanics(t *testing.T) {
	const repository = `git init -q; mkdir d; seq 9 > d/f; git add .; git commit -qm one; git tag -m t v; seq 2 9 > d/f; git diff > p`
	text := func(content string) string { return "cat > f <<'END'\n" + content + "\nEND" }
	backend := shelltest.Open(t, shell.Open, shell.Config{})
	for _, s := range []subject{
		{"awk", text(`function f(a, n) { a[n, 1]++; return n ? f(a, n - 1) : substr($0, n, 2) }
BEGIN { FS = ":"; RS = "x+"; split("a b", p); x["k"][1] = 2; for (k in p) delete p[k] } /a[b-c]/, NR > 1 { $3 = f(q, 2); NF-- }
{ printf "%*.2f %c %s\n", 3, $1, 65, gensub(/(a)/, "\\1&", "g"); match($0, /b(.)/, m); asort(m); getline v; ARGV[1]; sub(/a/, "")
switch (v) { case 1: next; default: print length(x), -$NF ^ 2 } }`), "f", `echo 'a:bcxx1:2' | awk -f f`},
		{"jq", text(`def f($a; g): [$a, g] | .[1:] += [0]; {a: [1, "b c", null], "k\(1)": 2.50} as {a: [$x, $y]} ?// [$x] |
(reduce range(3) as $i ({}; .["\($i)"] |= f($i; $x, $y)) | del(..|nulls) | [tostream] | sort_by(.[0]) | group_by(length)),
(label $o | foreach ($y | splits(" "), sub("(?<n>b)"; .n)) as $s (0; . + 1; try error($s) catch @base64, break $o)), (0 | todate)`),
			"f", `jq -n -f f`},
		{"json", text(`{"a": [1.50, -2e3, true, null, "x\u00e9\ud83d\ude00\n"], "b": {"c": {}, "d": []}} [[1], 2] "s"`), "f", `jq -Sa . f`},
		{"yq", text(`(.a[] | select(. == "x*") | key), (.b.c += 1 | .a[0] style="double" | with(.b; . *= {"d": [path]}) | sort_keys(..))`),
			"f", `echo '{a: [x, y], b: {c: 1}}' | yq --from-file f`},
		{"yaml", text("# c\n---\na: &x {k: 0x1F, ? j : ~} # l\nb:\n  <<: [*x]\n  s: |\n    t\n  l:\n  - *x\n  - !T .inf\n---\n- &y 1\n- *y"),
			"f", `yq '.. |= .' f; yq '.b.n = .a' f; yq -o=props f`},
		{"bc", text("define f(x, *a[]) { auto y; a[x] = ++y; if (x < 2) return (1) else return x * f(x - 1, a[]) }\n" +
			"scale = 3; obase = 20; f(4, b[]) % 2.5 ^ -2; ibase = 8; for (i = 0; i < 2; i++) print \"\\n\", sqrt(1.7), e(l(2))"), "f", `bc -l f`},
		{"expr", text(`( 1 + 2 ) * 3 < 4 | substr abc 2 1 : \(b\) & length x`), "f", `set -f; expr $(<f)`},
		{"sqlite3", text("create table t(a, b); insert into t values (1.5, 'x\ny'), (null, x'00');\n.mode box\n.width 3 -2\n" +
			"select * from t;\n.import --csv f u\n.dump\n.schema \"t\"\n.tables\nselec 1;"), "f", `sqlite3 < f`},
		{"tar", `mkdir d; echo a > d/f; ln -s f d/l; ln d/f d/h; tar c d | head -c 2560 > f`, "f", `tar tvf f; mkdir -p o; tar xf f -C o`},
		{"zip", `mkdir d; seq 99 > d/f; ln -s f d/l; zip -qry f.zip d`, "f.zip", `unzip -l f; unzip -o f -d o`},
		{"compressed", `seq 99 > f; gzip -k f; zstd -q f`, "f.gz f.zst", `zcat f.gz; zstdcat f.zst`},
		{"git", repository, ".git/index .git/config .git/HEAD .git/logs/HEAD .git/objects/??/*", `git status; git log -p --all; git show v; git reflog`},
		{"git apply", repository + "; git restore .", "p", `git apply --check p; git apply --stat p`},
	} {
		t.Run(s.name, func(t *testing.T) {
			mounts, random := shelltest.Mounts(t, nil), rand.New(rand.NewPCG(1, 2))
			if got := shelltest.Exec(t, backend, mounts, sdk.Request{Source: s.setup + "\n" + s.script}); got.Stdout == "" && got.ExitCode != 0 {
				t.Fatalf("the undamaged input does not work: %s", got.Stderr)
			}
			var names []string
			for pattern := range strings.FieldsSeq(s.files) {
				found, _ := filepath.Glob(filepath.Join(mounts[0].Source, pattern))
				names = append(names, found...)
			}
			for range rounds {
				name := names[random.IntN(len(names))]
				original, err := os.ReadFile(name)
				must(t, err)
				damaged := mutate(random, original)
				replaceFile(t, name, damaged)
				ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
				got := shelltest.ExecContext(ctx, t, backend, mounts, sdk.Request{Source: "{ " + s.script + "; } > /dev/null"})
				if cancel(); strings.Contains(got.Stderr, "internal error") || strings.Contains(got.Stderr, "SQLite failed") {
					t.Fatalf("%s\non %q", got.Stderr, damaged)
				}
				replaceFile(t, name, original)
			}
		})
	}
}

func replaceFile(t *testing.T, name string, content []byte) {
	t.Helper()
	must(t, os.Remove(name))
	must(t, os.WriteFile(name, content, 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEndlessWorkStopsWithItsContext(t *testing.T) {
	for _, endless := range []string{
		`awk 'BEGIN {while (1) x++}'`,
		`awk 'function f(n) {return n ? f(n-1) + f(n-1) : 0} BEGIN {f(99)}'`,
		`awk 'BEGIN {"sleep 99" | getline}'`,
		`jq -n 'def f: f; f'`,
		`jq -n 'last(range(infinite))'`,
		`jq -n 'def dag: reduce range(99) as $i (0; [., .]); dag == dag'`,
		`jq -n 'reduce range(99) as $i (0; [., .])'`,
		`yq -n '(range(99) as $i ireduce (0; [., .]))'`,
		`bc <<< 'while (1) x++'`,
		`bc -l <<< 'scale=20000; for (;;) a(1)'`,
		`sqlite3 :memory: 'with recursive r(n) as (select 1 union all select n from r) select count(*) from r'`,
		`yes | gzip -1 | zcat`,
	} {
		shelltest.Run(t, []shelltest.Case{{
			Name: endless, Script: "timeout 0.05 bash -c \"$(<s)\" > /dev/null", Files: map[string]string{"s": endless},
			Status: 124, Differs: "the real programs are not what is being tested",
		}})
	}
}
