package text_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestCat(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "joins files and standard input",
			Script: `echo in | cat open - abc`,
			Stdout: "x\nyin\na\nb\nc\n",
		},
		{
			Name:   "numbers across files",
			Script: `cat -n open abc`,
			Stdout: "     1\tx\n     2\tya\n     3\tb\n     4\tc\n",
		},
		{
			Name:   "squeezes and numbers text",
			Script: `cat -sb gaps`,
			Stdout: "     1\ta\n\n     2\t\tb\r\n     3\t\x01é\n",
		},
		{
			Name:   "shows everything",
			Script: `cat -A gaps; cat -E gaps; cat -T gaps`,
			Stdout: "a$\n$\n$\n^Ib^M$\n^AM-CM-)$\na$\n$\n$\n\tb^M$\n\x01é$\na\n\n\n^Ib\r\n\x01é\n",
		},
		{
			Name:   "goes on after failures",
			Script: `cat 'no such' dir abc`,
			Stdout: "a\nb\nc\n",
			Stderr: "cat: 'no such': No such file or directory\ncat: dir: Is a directory\n",
			Status: 1,
		},
		{
			Name:   "refuses to feed itself",
			Script: `cat abc >> abc`,
			Stderr: "cat: abc: input file is output file\n",
			Status: 1,
		},
		{
			Name:   "unknown flags",
			Script: `cat -Z; cat --nope; cat --n; cat --number=1`,
			Stderr: "cat: invalid option -- 'Z'\nTry 'cat --help' for more information.\n" +
				"cat: unrecognized option '--nope'\nTry 'cat --help' for more information.\n" +
				"cat: option '--n' is ambiguous; possibilities: '--number-nonblank' '--number'\n" +
				"Try 'cat --help' for more information.\ncat: option '--number' doesn't allow an argument\n" +
				"Try 'cat --help' for more information.\n",
			Status: 1,
		},
		{
			Name:   "abbreviated flag after an operand",
			Script: `cat abc --squ --show-e`,
			Stdout: "a$\nb$\nc$\n",
		},
	})
}

func TestHead(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "lines and bytes",
			Script: `seq 20 | head; head -2 abc; head -c 3 abc; head -n0 abc; head -2c abc`,
			Stdout: "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\na\nb\na\nba\n",
		},
		{
			Name:   "all but the last",
			Script: `head -n -1 abc; head -c -2 abc; head -n -1 open; head -n -0 open; seq 100000 | head -n -99998`,
			Stdout: "a\nb\na\nb\nx\nx\ny1\n2\n",
		},
		{
			Name:   "titles",
			Script: `head -n1 abc nope open; head -qn1 abc open; echo x | head -v`,
			Stdout: "==> abc <==\na\n\n==> open <==\nx\na\nx\n==> standard input <==\nx\n",
			Stderr: "head: cannot open 'nope' for reading: No such file or directory\n",
		},
		{
			Name:   "leaves the rest of a file",
			Script: `{ head -n 1 >/dev/null; cat; } < abc`,
			Stdout: "b\nc\n",
		},
		{
			Name:   "stops its producer",
			Script: `seq 1 inf | head -n 2`,
			Stdout: "1\n2\n",
		},
		{
			Name:   "bad input",
			Script: `head -n x abc; head dir; head -n`,
			Stderr: "head: invalid number of lines: ‘x’\nhead: error reading 'dir': Is a directory\n" +
				"head: option requires an argument -- 'n'\nTry 'head --help' for more information.\n",
			Status: 1,
		},
		{
			Name:   "units",
			Script: `seq 2000 | head -c 1K | wc -c; seq 2000 | head -c1kB | wc -c`,
			Stdout: "1024\n1000\n",
		},
	})
}

func TestTail(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "lines and bytes",
			Script: `seq 20 | tail -3; tail -n 1 open; tail -c 3 abc; tail -n 0 abc; tail -n 9 abc`,
			Stdout: "18\n19\n20\ny\nc\na\nb\nc\n",
		},
		{
			Name:   "from the start",
			Script: `tail -n +2 abc; tail -c +5 abc; tail +3 abc; tail -n +0 open`,
			Stdout: "b\nc\nc\nc\nx\ny",
		},
		{
			Name:   "large input",
			Script: `seq 100000 > big; tail -n 20000 big | head -1; cat big | tail -n 20000 | head -1`,
			Stdout: "80001\n80001\n",
		},
		{
			Name:   "titles",
			Script: `tail -n1 abc open nope`,
			Stdout: "==> abc <==\nc\n\n==> open <==\ny",
			Stderr: "tail: cannot open 'nope' for reading: No such file or directory\n",
			Status: 1,
		},
		{
			Name: "follows",
			Script: `tail -s 0.01 -n1 -f abc > out &
				until [ -s out ]; do sleep 0.01; done
				echo d >> abc
				until grep -q d out; do sleep 0.01; done
				kill $!; cat out`,
			Stdout: "c\nd\n",
		},
	})
}

func TestTac(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "lines",
			Script: `tac abc open; cat open | tac`,
			Stdout: "c\nb\na\nyx\nyx\n",
		},
		{
			Name:   "separators",
			Script: `printf a,b,c, | tac -s ,; printf ,a,b | tac -b -s ,; printf a1b2c3 | tac -r -s '[0-9]'`,
			Stdout: "c,b,a,,b,ac3b2a1",
		},
		{
			Name:   "large file",
			Script: `seq 50000 > big; tac big | tac | cmp - big; tac big | head -1`,
			Stdout: "50000\n",
		},
	})
}
