package search_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestGrep(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "selects",
			Script: `grep -n beta notes
				grep -ic beta notes
				grep -v a notes
				grep -w alpha notes
				grep -x gamma notes
				grep nothing notes`,
			Stdout: "5:beta two\n2\n\nalpha\ngamma\n",
			Status: 1,
		},
		{
			Name: "dialects",
			Script: `grep 'gam\|ome' notes
				grep -E '[0-9]{2}|^$' notes
				grep -F 'run(1)' src/main.go
				grep '\(.\)\1' notes
				grep '\<t' notes
				grep -E 'a{,1}m+a\b' notes`,
			Stdout: "gamma\nomega 7\ndelta 42\n\n\trun(1)\ngamma\nbeta two\ngamma\n",
		},
		{
			Name: "perl",
			Script: `grep -oP 'delta \K\d+' notes
				grep -oP '(?<=beta )\w+' notes
				grep -P '^(?!.*a)' notes
				echo é | grep -cP '[^\x00-\x7F]'`,
			Stdout: "42\ntwo\n\n1\n",
		},
		{
			Name: "several patterns",
			Script: `grep -e gamma -e 42 notes
				printf 'ome\nalphab\n' | grep -Ff - notes
				grep -cf zero notes
				grep -vcf zero notes
				grep -c '' notes`,
			Stdout: "gamma\ndelta 42\nalphabet\nomega 7\n8\n8\n",
		},
		{
			Name:   "only matching",
			Script: `grep -on '[0-9]\+' notes; echo 'aXbXX' | grep -ob 'X*'; echo 'ab a ab' | grep -ow ab`,
			Stdout: "4:42\n8:7\n1:X\n3:XX\nab\nab\n",
		},
		{
			Name: "context",
			Script: `grep -n -A1 -i beta notes
				grep -B1 -e gamma -e omega notes
				grep -1 42 notes
				grep -A0 alpha notes
				grep -m1 -A2 alpha notes
				grep -vn -A1 a notes`,
			Stdout: "2:Beta one\n3-gamma\n--\n5:beta two\n6-alphabet\nBeta one\ngamma\n--\n\nomega 7\ngamma\n" +
				"delta 42\nbeta two\nalpha\n--\nalphabet\nalpha\nBeta one\ngamma\n7:\n8-omega 7\n",
		},
		{
			Name: "context across files",
			Script: `grep -A1 package src/main.go src/util/run.go
				grep --no-group-separator -h -A1 package src/main.go src/util/run.go`,
			Stdout: "src/main.go:package main\nsrc/main.go-\n--\nsrc/util/run.go:package util\n" +
				"src/util/run.go-\npackage main\n\npackage util\n\n",
		},
		{
			Name:   "context across blocks",
			Script: `seq 100000 | grep -n -C2 '^[0-9]*2773$' | md5sum; seq 100000 | grep -B30000 ^99999 | wc -l`,
			Stdout: "706e535d0d7589d7c91c8b15eede54a3  -\n30001\n",
		},
		{
			Name: "names",
			Script: `grep -l run src/*.* notes
				grep -L run src/*.* notes
				grep -c run src/*.*
				grep -H gamma notes
				echo a | grep -H --label=in a
				grep -lZ gamma notes | tr '\0' @`,
			Stdout: "src/app.js\nsrc/main.go\nnotes\nsrc/app.js:1\nsrc/main.go:1\nnotes:gamma\nin:a\nnotes@",
		},
		{
			Name:   "recursive",
			Script: `grep -rn TODO src | sort; grep -rl TODO | sort; grep -r gamma notes; grep -rh TODO src/util/`,
			Stdout: "src/.env:1:TODO=1\nsrc/main.go:3:// TODO: flags\n" +
				"src/util/run.go:3:func run(n int) {} // TODO\ndata.bin\nsrc/.env\nsrc/main.go\n" +
				"src/util/run.go\ngamma\nfunc run(n int) {} // TODO\n",
		},
		{
			Name: "filters",
			Script: `grep -rl --include='*.go' --exclude-dir=util run .
				grep -ril --exclude='*.go' --exclude='*.bin' todo . | sort
				grep --include='*.js' run src/*.*`,
			Stdout: "./src/main.go\n./src/.env\n./src/app.js\nsrc/app.js:run(2);\n",
		},
		{
			Name:   "links",
			Script: `ln -s ../notes src/l; ln -s .. src/util/up; grep -r gamma src; grep -R gamma src`,
			Stdout: "src/l:gamma\n",
			Stderr: "grep: src/util/up: warning: recursive directory loop\n",
		},
		{
			Name: "binary",
			Script: `grep TODO data.bin
				grep -c TODO data.bin
				grep -a TODO data.bin | od -c
				grep -I TODO data.bin
				printf 'a\xff\nab\n' | grep a`,
			Stdout: "1\n0000000   T   O   D   O  \\0   x  \\n\n0000007\nab\n",
			Stderr: "grep: data.bin: binary file matches\ngrep: (standard input): binary file matches\n",
		},
		{
			Name:   "NUL lines",
			Script: `grep -zoP 'main\(\) \{\n.*\n' src/main.go | tr -d '\0'; printf 'a\0b\0' | grep -zc .`,
			Stdout: "main() {\n\trun(1)\n2\n",
		},
		{
			Name: "statuses",
			Script: `grep -q gamma nope notes; echo $?
				grep gamma nope notes; echo $?
				grep -s a nope; echo $?
				grep a src; echo $?
				yes | grep -q y; echo $?`,
			Stdout: "0\nnotes:gamma\n2\n2\n2\n0\n",
			Stderr: "grep: nope: No such file or directory\ngrep: nope: No such file or directory\n" +
				"grep: src: Is a directory\n",
		},
		{
			Name:   "leaves the rest of a file",
			Script: `{ grep -m1 alphabet; cat; } < notes`,
			Stdout: "alphabet\n\nomega 7\n",
		},
		{
			Name:   "its own output",
			Script: `grep a notes >> notes`,
			Stderr: "grep: notes: input file is also the output\n",
			Status: 2,
		},
		{
			Name:   "colour",
			Script: `grep --color=always -Hn amm notes | cat -v; grep --color=auto amm notes`,
			Stdout: "^[[35m^[[Knotes^[[m^[[K^[[36m^[[K:^[[m^[[K^[[32m^[[K3^[[m^[[K^[[36m^[[K:^[[m^[[Kg^[[01;31m^[[Kamm^[[m^[[Ka\n" +
				"gamma\n",
		},
		{
			Name: "bad patterns",
			Script: `grep '[a' notes
				grep -E 'a(' notes
				grep 'a\{1' notes
				grep '[:space:]' notes
				grep 'a\' notes
				grep -A x a notes`,
			Stderr: "grep: Unmatched [, [^, [:, [., or [=\ngrep: Unmatched ( or \\(\ngrep: Unmatched \\{\n" +
				"grep: character class syntax is [[:space:]], not [:space:]\ngrep: Trailing backslash\n" +
				"grep: x: invalid context length argument\n",
			Status: 2,
		},
		{
			Name: "many files keep their order",
			Script: `mkdir m
				for i in $(seq 100 400); do seq $i > m/$i
				done
				grep -B1 '^[1-4]00$' m/* nope m/100 2>&1 | md5sum`,
			Stdout: "9062566cecfe646c86cd7c5266b400b2  -\n",
		},
	})
}
