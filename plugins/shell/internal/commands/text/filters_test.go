package text_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestWc(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "one file",
			Script: `wc words; wc -l words; wc -l < words; wc < words; cat words | wc`,
			Stdout: " 4 10 56 words\n4 words\n4\n 4 10 56\n      4      10      56\n",
		},
		{
			Name:   "several files",
			Script: `wc -l abc open nope; wc -cm words abc`,
			Stdout: "3 abc\n1 open\n4 total\n51 56 words\n 6  6 abc\n57 62 total\n",
			Stderr: "wc: nope: No such file or directory\n",
		},
		{
			Name:   "widest line",
			Script: `wc -L words gaps`,
			Stdout: "27 words\n 9 gaps\n27 total\n",
		},
		{
			Name:   "directory",
			Script: `wc dir abc`,
			Stdout: "      0       0       0 dir\n      3       3       6 abc\n      3       3       6 total\n",
			Stderr: "wc: dir: Is a directory\n",
			Status: 1,
		},
		{
			Name:   "names from a file",
			Script: `printf 'abc\0open\0' | wc -l --files0-from=-`,
			Stdout: "3 abc\n1 open\n4 total\n",
		},
		{
			Name:   "large input",
			Script: `yes 'é word  two' | head -n 30000 | wc -lwmc`,
			Stdout: "  30000   90000  360000  390000\n",
		},
		{
			Name:   "bytes in the C locale",
			Script: `LC_ALL=C wc -m words`,
			Stdout: "56 words\n",
		},
	})
}

func TestCut(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "fields",
			Script: `cut -d, -f2 people.csv; cut -d, -s -f3,1 people.csv; cut -d, -f2- people.csv`,
			Stdout: "age\n31\n4\n31\nnone\nname,city\nbo,Oslo\nal,Rome\ncy,Lima\nage,city\n31,Oslo\n4,Rome\n" +
				"31,Lima\nnone\n",
		},
		{
			Name:   "complement",
			Script: `cut -d, --complement -f2 --output-delimiter=' | ' people.csv`,
			Stdout: "name | city\nbo | Oslo\nal | Rome\ncy | Lima\nnone\n",
		},
		{
			Name:   "bytes",
			Script: `cut -c1-2,4 people.csv; cut -b-2,4- --output-delimiter=: people.csv; cut -c2 open`,
			Stdout: "nae\nbo3\nal4\ncy3\nnoe\nna:e,age,city\nbo:31,Oslo\nal:4,Rome\ncy:31,Lima\nno:e\n\n\n",
		},
		{
			Name:   "missing fields",
			Script: `cut -d, -f5 people.csv; cut -f2 words`,
			Stdout: "\n\n\n\nnone\nfox\n  jumps over\n\nthe lazy dög 日本\n",
		},
		{
			Name:   "lines as fields",
			Script: `cut -d$'\n' -f2 abc`,
			Stdout: "b\n",
		},
		{
			Name:   "bad lists",
			Script: `cut abc; cut -f0 abc; cut -f3-1 abc; cut -d ab -f1 abc; cut -fx abc; cut -c1 -d, abc`,
			Stderr: "cut: you must specify a list of bytes, characters, or fields\n" +
				"Try 'cut --help' for more information.\ncut: fields are numbered from 1\n" +
				"Try 'cut --help' for more information.\ncut: invalid decreasing range\n" +
				"Try 'cut --help' for more information.\ncut: the delimiter must be a single character\n" +
				"Try 'cut --help' for more information.\ncut: invalid field value ‘x’\n" +
				"Try 'cut --help' for more information.\n" +
				"cut: an input delimiter may be specified only when operating on fields\n" +
				"Try 'cut --help' for more information.\n",
			Status: 1,
		},
	})
}

func TestTr(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "translates",
			Script: `tr a-z A-Z < abc; tr '[:lower:]' '[:upper:]' < open; tr '\n' ' ' < abc; echo abcd | tr a-d xy`,
			Stdout: "A\nB\nC\nX\nYa b c xyyy\n",
		},
		{
			Name:   "deletes and squeezes",
			Script: `tr -d '\r\n\t' < gaps; tr -s ' ' < words; echo aabbcc | tr -ds a b; echo a-b_c | tr -d '_-'`,
			Stdout: "ab\x01éthe quick brown\tfox\n jumps over\n\nthe lazy dög 日本\nbcc\nabc\n",
		},
		{
			Name:   "complement",
			Script: `tr -cs '[:alpha:]' '\n' < words; tr -cd '[:digit:]' < people.csv`,
			Stdout: "the\nquick\nbrown\nfox\njumps\nover\nthe\nlazy\nd\ng\n31431",
		},
		{
			Name: "repeats and escapes",
			Script: `echo abcde | tr a-e '[x*2][y*]z'
				echo 'a\b' | tr '\\\141' '/A'
				echo abc | tr -t abc x
				echo '[a]' | tr '[]' '()'`,
			Stdout: "xxyyz\nA/b\nxbc\n(a)\n",
		},
		{
			Name:   "bad sets",
			Script: `tr; tr a; tr -d a b; tr z-a x; tr a ''; tr '[:nope:]' x`,
			Stderr: "tr: missing operand\nTry 'tr --help' for more information.\n" +
				"tr: missing operand after ‘a’\nTwo strings must be given when translating.\n" +
				"Try 'tr --help' for more information.\ntr: extra operand ‘b’\n" +
				"Only one string may be given when deleting without squeezing repeats.\n" +
				"Try 'tr --help' for more information.\n" +
				"tr: range-endpoints of 'z-a' are in reverse collating sequence order\n" +
				"tr: when not truncating set1, string2 must be non-empty\n" +
				"tr: invalid character class ‘nope’\n",
			Status: 1,
		},
	})
}

func TestRev(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "characters",
			Script: `rev words open`,
			Stdout: "xof\tnworb  kciuq eht\nrevo spmuj  \n\n本日 göd yzal eht\nx\ny",
		},
	})
}

func TestStrings(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "runs",
			Script: `printf 'ab\0long one\1\2four\n' > f
				strings f
				strings -n2 -tx f
				printf 'w\0i\0d\0e\0' | strings -el`,
			Stdout: "long one\nfour\n      0 ab\n      3 long one\n      d four\nwide\n",
		},
	})
}

func TestIconv(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "encodings",
			Script: `printf 'caf\xe9\n' | iconv -f latin1 -t utf8
				echo é | iconv -t UTF-16 | od -An -tx1
				echo 日本 | iconv -t SJIS | iconv -f SHIFT_JIS
				printf '\xfe\xff\0a' | iconv -f UTF-16`,
			Stdout: "café\n ff fe e9 00 0a 00\n日本\na",
		},
		{
			Name: "approximates",
			Script: `echo 'café “x” – ß 日' | iconv -f UTF-8 -t ASCII//TRANSLIT
				printf 'a\xffb\n' | iconv -c -f utf-8 -t utf-8 || true`,
			Stdout: "cafe \"x\" - ss ?\nab\n",
		},
		{
			Name: "stops at what it can't convert",
			Script: `echo café | iconv -t ascii
				printf 'a\xffb' | iconv -f utf-8 -t utf-16le | wc -c
				printf 'a\xc3' | iconv`,
			Stdout: "caf2\na",
			Stderr: "iconv: illegal input sequence at position 3\niconv: illegal input sequence at position 1\n" +
				"iconv: incomplete character or shift sequence at end of buffer\n",
			Status: 1,
		},
	})
}
