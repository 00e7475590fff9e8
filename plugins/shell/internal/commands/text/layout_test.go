package text_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestSeq(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "integers",
			Script: `seq 3; seq 2 3; seq 10 -5 0; seq 3 1; seq -1 1; seq -s, 3; seq -s, 0`,
			Stdout: "1\n2\n3\n2\n3\n10\n5\n0\n-1\n0\n1\n1,2,3\n",
		},
		{
			Name: "decimals",
			Script: `seq 0 0.1 0.3
				seq 1.50 2.5
				seq 1 2.5
				seq 1e2 101
				seq 99999999999999999999 100000000000000000000`,
			Stdout: "0.0\n0.1\n0.2\n0.3\n1.50\n2.50\n1\n2\n100\n101\n99999999999999999999\n100000000000000000000\n",
		},
		{
			Name: "formats",
			Script: `seq -w 8 10
				seq -w -1 1
				seq -w 01 02
				seq -f 'file%03g.txt' 2
				seq -f %.2f 1 .5 2
				seq -f %g 1000000 1000000`,
			Stdout: "08\n09\n10\n-1\n00\n01\n01\n02\nfile001.txt\nfile002.txt\n1.00\n1.50\n2.00\n1e+06\n",
		},
		{
			Name:   "bad input",
			Script: `seq; seq x; seq 1 0 2; seq -f %d 1; seq 1 2 3 4`,
			Stderr: "seq: missing operand\nTry 'seq --help' for more information.\n" +
				"seq: invalid floating point argument: ‘x’\nTry 'seq --help' for more information.\n" +
				"seq: invalid Zero increment value: ‘0’\nTry 'seq --help' for more information.\n" +
				"seq: format ‘%d’ has unknown %d directive\nseq: extra operand ‘4’\n" +
				"Try 'seq --help' for more information.\n",
			Status: 1,
		},
	})
}

func TestNl(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "styles",
			Script: `nl words; nl -ba -w2 -s': ' words; nl -nrz -v9 -i3 abc; nl -nln -bp^the words`,
			Stdout: "     1\tthe quick  brown\tfox\n     2\t  jumps over\n       \n     3\tthe lazy dög 日本\n" +
				" 1: the quick  brown\tfox\n 2:   jumps over\n 3: \n 4: the lazy dög 日本\n000009\ta\n" +
				"000012\tb\n000015\tc\n1     \tthe quick  brown\tfox\n         jumps over\n       \n" +
				"2     \tthe lazy dög 日本\n",
		},
		{
			Name:   "sections",
			Script: `printf '%s\n' '\:\:\:' h '\:\:' b '\:' f '\:\:' c | nl`,
			Stdout: "\n       h\n\n     1\tb\n\n       f\n\n     1\tc\n",
		},
	})
}

func TestPaste(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "side by side",
			Script: `paste abc open; seq 5 | paste - -; paste -d ',;' abc open abc`,
			Stdout: "a\tx\nb\ty\nc\t\n1\t2\n3\t4\n5\t\na,x;a\nb,y;b\nc,;c\n",
		},
		{
			Name: "serial",
			Script: `paste -sd+ abc open
				paste -s -d '\n,' abc
				paste -sd '' abc
				paste -sd '\0' abc
				paste -s /dev/null`,
			Stdout: "a+b+c\nx+y\na\nb,c\nabc\nabc\n\n",
		},
		{
			Name:   "missing file",
			Script: `paste abc nope`,
			Stderr: "paste: nope: No such file or directory\n",
			Status: 1,
		},
	})
}

func TestExpand(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "stops",
			Script: `printf 'a\tb\tc\n\td\te' > f; expand f; expand -t4 f; expand -t 2,5 f; expand -i -3 f`,
			Stdout: "a       b       c\n        d       ea   b   c\n    d   ea b  c\n  d  ea\tb\tc\n   d\te",
		},
		{
			Name: "back to tabs",
			Script: `printf '         a       b c  d\n    e\n' > f
				unexpand f
				unexpand -a f
				unexpand -t4 f
				unexpand -t4 --first-only f`,
			Stdout: "\t a       b c  d\n    e\n\t a\t b c  d\n    e\n\t\t a\t\t b c  d\n\te\n" +
				"\t\t a       b c  d\n\te\n",
		},
	})
}

func TestFold(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "widths",
			Script: `fold -w8 people.csv; head -2 words | fold -sw 10; printf abcde | fold -2`,
			Stdout: "name,age\n,city\nbo,31,Os\nlo\nal,4,Rom\ne\ncy,31,Li\nma\nnone\nthe quick \n brown\t\n" +
				"fox\n  jumps \nover\nab\ncd\ne",
		},
	})
}

func TestColumn(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "tables",
			Script: `column -t -s, people.csv
				column -t words
				column -ts, -o ' | ' -R2 people.csv
				column -t -N X,Y open`,
			Stdout: "name  age  city\nbo    31   Oslo\nal    4    Rome\ncy    31   Lima\nnone       \n" +
				"the    quick  brown  fox\njumps  over          \nthe    lazy   dög    日本\n" +
				"name | age | city\nbo   |  31 | Oslo\nal   |   4 | Rome\ncy   |  31 | Lima\n" +
				"none |     | \nX  Y\nx  \ny  \n",
		},
		{
			Name:   "empty cells",
			Script: `printf 'a,,c\ndd,e,\n' | column -ts,`,
			Stdout: "a      c\ndd  e  \n",
		},
		{
			Name:   "lists",
			Script: `seq 25 | column; seq 7 | column -x -c 30`,
			Stdout: "1\t4\t7\t10\t13\t16\t19\t22\t25\n2\t5\t8\t11\t14\t17\t20\t23\n" +
				"3\t6\t9\t12\t15\t18\t21\t24\n1\t2\t3\n4\t5\t6\n7\n",
		},
	})
}
