package text_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestUniq(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "modes",
			Script: `printf '%s\n' a a b c c c > f; uniq f; uniq -c f; uniq -d f; uniq -u f; uniq -D f; uniq -dc f`,
			Stdout: "a\nb\nc\n      2 a\n      1 b\n      3 c\na\nc\nb\na\na\nc\nc\nc\n      2 a\n      3 c\n",
		},
		{
			Name: "groups",
			Script: `printf '%s\n' a a b c c > f
				uniq --group f
				uniq --all-repeated=separate f
				uniq --group=both f`,
			Stdout: "a\na\n\nb\n\nc\nc\na\na\n\nc\nc\n\na\na\n\nb\n\nc\nc\n\n",
		},
		{
			Name: "parts",
			Script: `printf '%s\n' '1 a' '2 A' '3 b' | uniq -i -f1
				printf '%s\n' xa ya yb | uniq -s1
				printf '%s\n' ab ac b | uniq -w1 -c`,
			Stdout: "1 a\n3 b\nxa\nyb\n      2 ab\n      1 b\n",
		},
		{
			Name:   "output file",
			Script: `uniq open out; cat out`,
			Stdout: "x\ny\n",
		},
	})
}

func TestSort(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "plain",
			Script: `sort words open
				sort -r abc
				printf '%s\n' b A a B b | sort -u
				printf '%s\n' b A a B | sort -f`,
			Stdout: "\n  jumps over\nthe lazy dög 日本\nthe quick  brown\tfox\nx\ny\nc\nb\na\nA\nB\na\nb\nA\na\n" +
				"B\nb\n",
		},
		{
			Name:   "numbers",
			Script: `printf '%s\n' 10 -2 x 1.5 -2.5 .5 007 '' ' 3' -0 1e3 123456789012345678901234567890 | sort -n`,
			Stdout: "-2.5\n-2\n\n-0\nx\n.5\n1e3\n1.5\n 3\n007\n10\n123456789012345678901234567890\n",
		},
		{
			Name:   "sizes",
			Script: `printf '%s\n' 1G 900M 2k 1.5K 12 0 -1K | sort -h`,
			Stdout: "-1K\n0\n12\n1.5K\n2k\n900M\n1G\n",
		},
		{
			Name:   "floats",
			Script: `printf '%s\n' 1e3 x -inf 2.5 nan -1e-2 0x10 | sort -g`,
			Stdout: "x\nnan\n-inf\n-1e-2\n2.5\n0x10\n1e3\n",
		},
		{
			Name:   "versions",
			Script: `printf '%s\n' v1.10 v1.9 v1.9-rc1 v1.9~rc1 a.tar.gz a1.tar .b 1.02 1.2 '' | sort -V`,
			Stdout: "\n.b\n1.02\n1.2\na.tar.gz\na1.tar\nv1.9~rc1\nv1.9\nv1.9-rc1\nv1.10\n",
		},
		{
			Name:   "months",
			Script: `printf '%s\n' feb Jan x DEC | sort -M`,
			Stdout: "x\nJan\nfeb\nDEC\n",
		},
		{
			Name:   "keys",
			Script: `sort -t, -k2,2nr -k1,1 people.csv; sort -t, -k3.2 people.csv; sort -k2 words; sort -k2b,2 words`,
			Stdout: "bo,31,Oslo\ncy,31,Lima\nal,4,Rome\nname,age,city\nnone\nnone\ncy,31,Lima\nname,age,city\n" +
				"al,4,Rome\nbo,31,Oslo\n\nthe lazy dög 日本\n  jumps over\nthe quick  brown\tfox\n\n" +
				"the lazy dög 日本\n  jumps over\nthe quick  brown\tfox\n",
		},
		{
			Name:   "global options reach plain keys",
			Script: `sort -t, -rn -k2 people.csv; sort -t, -r -k2n people.csv`,
			Stdout: "cy,31,Lima\nbo,31,Oslo\nal,4,Rome\nnone\nname,age,city\nnone\nname,age,city\nal,4,Rome\n" +
				"cy,31,Lima\nbo,31,Oslo\n",
		},
		{
			Name:   "stable and unique",
			Script: `sort -t, -s -k2,2nr people.csv; sort -t, -u -k2,2n people.csv; printf '%s\n' 1 01 2 | sort -nu`,
			Stdout: "bo,31,Oslo\ncy,31,Lima\nal,4,Rome\nname,age,city\nnone\nname,age,city\nal,4,Rome\n" +
				"bo,31,Oslo\n1\n2\n",
		},
		{
			Name:   "dictionary",
			Script: `printf '%s\n' a-c ab 'a b' | sort -d; printf '%s\n' ' b' a | sort -b`,
			Stdout: "a b\nab\na-c\na\n b\n",
		},
		{
			Name:   "counts",
			Script: `cut -d, -f2 people.csv | sort | uniq -c | sort -rn`,
			Stdout: "      2 31\n      1 none\n      1 age\n      1 4\n",
		},
		{
			Name:   "in place",
			Script: `sort -r -o abc abc; cat abc`,
			Stdout: "c\nb\na\n",
		},
		{
			Name:   "check",
			Script: `sort -c abc; sort -c words; sort -C words; echo $?; printf 'a\na\n' | sort -cu`,
			Stdout: "1\n",
			Stderr: "sort: words:2: disorder:   jumps over\nsort: -:2: disorder: a\n",
			Status: 1,
		},
		{
			Name:   "merge",
			Script: `seq 1 2 5 > a; seq 2 2 6 | sort -mn a -`,
			Stdout: "1\n2\n3\n4\n5\n6\n",
		},
		{
			Name:   "NUL",
			Script: `printf 'b\0a\nc\0' | sort -z | tr '\0' '|'`,
			Stdout: "a\nc|b|",
		},
		{
			Name: "spills",
			Script: `seq 30000 | shuf | sort -n -S 100K | cmp - <(seq 30000)
				{ seq 9000; seq 9000; } | sort -ru -S 100K | md5sum`,
			Stdout: "0bbcb62a7a2683d68fe49985b22aa58c  -\n",
		},
		{
			Name:   "random keeps equal lines together",
			Script: `printf '%s\n' a b a c b | sort -R | uniq | wc -l`,
			Stdout: "3\n",
		},
		{
			Name:   "bad input",
			Script: `sort nope; sort -k0 abc; sort -t ab abc; sort dir`,
			Stderr: "sort: cannot read: nope: No such file or directory\n" +
				"sort: field number is zero: invalid field specification ‘0’\n" +
				"sort: multi-character tab ‘ab’\nsort: read failed: dir: Is a directory\n",
			Status: 2,
		},
	})
}

func TestComm(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "columns",
			Script: `printf 'b\nd\n' > f; comm abc f; comm -12 abc f; comm -3 abc f; comm -13 --total abc f`,
			Stdout: "a\n\t\tb\nc\n\td\nb\na\nc\n\td\nd\n2\t1\t1\ttotal\n",
		},
		{
			Name:   "disorder",
			Script: `printf 'd\na\n' | comm abc -`,
			Stdout: "a\nb\nc\n\td\n\ta\n",
			Stderr: "comm: file 2 is not in sorted order\ncomm: input is not in sorted order\n",
			Status: 1,
		},
	})
}

func TestJoin(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "pairs",
			Script: `printf '1 a\n2 b\n2 c\n4 d\n' > l
				printf '2  x\n2 y\n3 z\n' > r
				join l r
				join -a1 -a2 l r
				join -v2 l r`,
			Stdout: "2 b x\n2 b y\n2 c x\n2 c y\n1 a\n2 b x\n2 b y\n2 c x\n2 c y\n3 z\n4 d\n3 z\n",
		},
		{
			Name: "formats",
			Script: `printf 'k,a\n1,b\n' > l
				printf 'v,k\nc,2\n' > r
				join -t, -22 --header -a1 -a2 -e - -o 0,1.2,2.1 l r
				join -t, -22 --header -a2 -e - -o auto l r`,
			Stdout: "k,a,v\n1,b,-\n2,-,c\nk,a,v\n2,-,c\n",
		},
		{
			Name:   "disorder",
			Script: `printf 'c\na\nb\n' | join - abc`,
			Stdout: "c\n",
			Stderr: "join: -:2: is not sorted: a\njoin: input is not in sorted order\n",
			Status: 1,
		},
	})
}

func TestShuf(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "keeps every line",
			Script: `shuf abc | sort; shuf -i 5-9 | sort -n; shuf -e x y | sort`,
			Stdout: "a\nb\nc\n5\n6\n7\n8\n9\nx\ny\n",
		},
		{
			Name:   "counts",
			Script: `shuf -n2 abc | wc -l; shuf -rn5 -e x; shuf -i 1-1000000000000 -n 3 | wc -l; shuf -i 3-1`,
			Stdout: "2\nx\nx\nx\nx\nx\n3\n",
			Stderr: "shuf: invalid input range: ‘3-1’\n",
			Status: 1,
		},
	})
}

func TestOutputThatIsAnInputWithTwoNames(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "is read before it is written",
			Script: `printf "a\nc\n" > f; ln f g; echo b > h; sort -m -o f f h; cat g`,
			Stdout: "a\nb\nc\n",
		},
	})
}
