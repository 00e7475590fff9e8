package search_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestRg(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "searches a tree",
			Script: `rg --sort path -n TODO .
				rg --sort path -il todo src
				rg run src/app.js
				rg -c --sort path run src
				rg nothing .`,
			Stdout: "./src/main.go:3:// TODO: flags\n./src/util/run.go:3:func run(n int) {} // TODO\n" +
				"src/app.js\nsrc/main.go\nsrc/util/run.go\nrun(2);\nsrc/app.js:1\nsrc/main.go:1\n" +
				"src/util/run.go:1\n",
			Status: 1,
		},
		{
			Name:   "standard input",
			Script: `cat notes | rg -S beta; rg -S Beta < notes; echo a | rg -H a`,
			Stdout: "Beta one\nbeta two\nBeta one\n<stdin>:a\n",
		},
		{
			Name: "types and globs",
			Script: `rg --sort path -l -tgo run .
				rg --sort path -l -Tgo run .
				rg --sort path -l -g '*.{js,txt}' run .
				rg --sort path -l -g '!util/' run .
				rg -l -g 'src/**/run.go' run .`,
			Stdout: "./src/main.go\n./src/util/run.go\n./src/app.js\n./src/app.js\n./src/app.js\n" +
				"./src/main.go\n./src/util/run.go\n",
		},
		{
			Name: "hidden and ignored",
			Script: `mkdir .git; printf '*.js\nutil/\n!.env\n' > .gitignore
rg --files --sort path; rg --files --sort path --hidden src; rg -u --files --sort path src; cd src; rg --files --sort path`,
			Stdout: "data.bin\nnotes\nsrc/.env\nsrc/main.go\nzero\nsrc/.env\nsrc/main.go\nsrc/app.js\n" +
				"src/main.go\nsrc/util/run.go\n.env\nmain.go\n",
		},
		{
			Name:   "gitignore needs a repository",
			Script: `echo src > .gitignore; echo notes > .ignore; rg --files --sort path --max-depth 2`,
			Stdout: "data.bin\nsrc/app.js\nsrc/main.go\nzero\n",
		},
		{
			Name: "context and headings",
			Script: `rg --sort path -n -A1 package src
				rg --sort path --heading -n func src
				rg -C1 -e gamma -e omega notes`,
			Stdout: "src/main.go:1:package main\nsrc/main.go-2-\n--\nsrc/util/run.go:1:package util\n" +
				"src/util/run.go-2-\nsrc/main.go\n4:func main() {\n\nsrc/util/run.go\n" +
				"3:func run(n int) {} // TODO\nBeta one\ngamma\ndelta 42\n--\n\nomega 7\n",
		},
		{
			Name: "replaces",
			Script: `rg -or '$2-${1}x' '(\w+) (\d+)' notes
				rg -r '<$n>' '(?P<n>\d+)' notes
				rg --passthru -r X run src/app.js
				rg --passthru nothing src/app.js`,
			Stdout: "42-deltax\n7-omegax\ndelta <42>\nomega <7>\n// todo\nX(2);\n// todo\nrun(2);\n",
			Status: 1,
		},
		{
			Name: "columns",
			Script: `rg --column run src/app.js
				rg --vimgrep a notes | head -3
				rg --count-matches a notes
				rg --trim -b run src/main.go`,
			Stdout: "2:1:run(2);\nnotes:1:1:alpha\nnotes:1:5:alpha\nnotes:2:4:Beta one\n10\n43:run(1)\n",
		},
		{
			Name:   "multiline",
			Script: `rg -Un 'main\(\) \{\n.*' src/main.go; rg -Uo --multiline-dotall '\{.*\}' src/main.go`,
			Stdout: "4:func main() {\n5:\trun(1)\n{\n\trun(1)\n}\n",
		},
		{
			Name:   "binary",
			Script: `rg TODO data.bin; rg -a -c TODO data.bin; rg --sort path -uuu -l TODO .`,
			Stdout: "binary file matches (found \"\\0\" byte around offset 4)\n1\n./data.bin\n./src/.env\n" +
				"./src/main.go\n./src/util/run.go\n",
		},
		{
			Name: "by time",
			Script: `touch -d 2020-01-01 src/main.go
				touch -d 2021-01-01 src/app.js
				rg --files --sort modified src
				rg -l --sortr path run src`,
			Stdout: "src/main.go\nsrc/app.js\nsrc/util/run.go\nsrc/util/run.go\nsrc/main.go\nsrc/app.js\n",
		},
		{
			Name:   "a byte-order mark",
			Script: `printf '\xef\xbb\xbfa\n' > f; rg '^a' f`,
			Stdout: "a\n",
		},
		{
			Name:   "a newline needs -U",
			Script: `rg 'a\nb' notes 2>/dev/null; echo $?; rg -c 'a[^\n]' notes`,
			Stdout: "2\n7\n",
		},
		{
			Name:   "JSON",
			Script: `rg --json -A1 42 notes | grep -v -e '"end","data' -e summary`,
			Stdout: "{\"type\":\"begin\",\"data\":{\"path\":{\"text\":\"notes\"}}}\n" +
				"{\"type\":\"match\",\"data\":{\"path\":{\"text\":\"notes\"},\"lines\":{\"text\":\"delta 42\\n\"},\"line_number\":4,\"absolute_offset\":21,\"submatches\":[{\"match\":{\"text\":\"42\"},\"start\":6,\"end\":8}]}}\n" +
				"{\"type\":\"context\",\"data\":{\"path\":{\"text\":\"notes\"},\"lines\":{\"text\":\"beta two\\n\"},\"line_number\":5,\"absolute_offset\":30,\"submatches\":[]}}\n",
		},
		{
			Name: "failures",
			Script: `rg a nope 2>/dev/null; echo $?
				rg -tnope a . 2>/dev/null; echo $?
				rg -q gamma notes; echo $?
				rg --files-without-match gamma notes zero; echo $?`,
			Stdout: "2\n2\n0\nzero\n0\n",
		},
		{
			Name:    "no path means this directory",
			Script:  `rg gamma`,
			Stdout:  "notes:gamma\n",
			Differs: "real rg reads any pipe, even the empty one that an exec starts with",
		},
	})
}
