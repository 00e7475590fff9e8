package diff_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestDiff(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "normal",
			Script: `diff old new; echo $?; diff old old; diff -s old old; diff -q old new`,
			Stdout: "2c2\n< b\n---\n> B\n11d10\n< k\n13a13\n> n\n1\nFiles old and old are identical\n" +
				"Files old and new differ\n",
			Status: 1,
		},
		{
			Name:   "unified",
			Script: `touch -d 2020-01-02 old new; diff -u old new; diff -U0 -L a -L b old new`,
			Stdout: "--- old\t2020-01-02 00:00:00.000000000 +0000\n" +
				"+++ new\t2020-01-02 00:00:00.000000000 +0000\n@@ -1,5 +1,5 @@\n a\n-b\n+B\n c\n d\n e\n" +
				"@@ -8,6 +8,6 @@\n h\n i\n j\n-k\n l\n m\n+n\n--- a\n+++ b\n@@ -2 +2 @@\n-b\n+B\n" +
				"@@ -11 +10,0 @@\n-k\n@@ -13,0 +13 @@\n+n\n",
			Status: 1,
		},
		{
			Name:   "context",
			Script: `touch -d 2020-01-02 old new; diff -C1 old new`,
			Stdout: "*** old\t2020-01-02 00:00:00.000000000 +0000\n" +
				"--- new\t2020-01-02 00:00:00.000000000 +0000\n***************\n*** 1,3 ****\n  a\n! b\n" +
				"  c\n--- 1,3 ----\n  a\n! B\n  c\n***************\n*** 10,13 ****\n  j\n- k\n  l\n  m\n" +
				"--- 10,13 ----\n  j\n  l\n  m\n+ n\n",
			Status: 1,
		},
		{
			Name:   "side by side",
			Script: `diff -y -W 30 old new; diff -y --suppress-common-lines old new`,
			Stdout: "a\t\ta\nb\t      |\tB\nc\t\tc\nd\t\td\ne\t\te\nf\t\tf\ng\t\tg\nh\t\th\ni\t\ti\nj\t\tj\n" +
				"k\t      <\nl\t\tl\nm\t\tm\n\t      >\tn\nb\t\t\t\t\t\t\t      |\tB\n" +
				"k\t\t\t\t\t\t\t      <\n\t\t\t\t\t\t\t      >\tn\n",
			Status: 1,
		},
		{
			Name: "missing newlines",
			Script: `printf 'a\nb' > x
				printf 'a\nb\n' > y
				diff x y
				diff -u x y | tail -n +3
				diff -u /dev/null x | tail -n +3`,
			Stdout: "2c2\n< b\n\\ No newline at end of file\n---\n> b\n@@ -1,2 +1,2 @@\n a\n-b\n" +
				"\\ No newline at end of file\n+b\n@@ -0,0 +1,2 @@\n+a\n+b\n\\ No newline at end of file\n",
		},
		{
			Name: "ignores",
			Script: `diff -i <(echo a) <(echo A)
				diff -b <(echo 'a  b ') <(echo 'a b')
				diff -w <(echo ab) <(echo 'a b')
				diff -B <(echo a) <(printf 'a\n\n')
				diff -I '^#' <(echo '#1') <(echo '#2')
				printf 'a\r\n' | diff --strip-trailing-cr - <(echo a)
				diff -b <(echo a) <(echo ' a')`,
			Stdout: "1c1\n< a\n---\n>  a\n",
			Status: 1,
		},
		{
			Name:   "functions",
			Script: `printf 'int f()\n{\n 1\n 2\n}\n' > x; sed s/2/3/ x | diff -pU1 x - | tail -n +3`,
			Stdout: "@@ -3,3 +3,3 @@ int f()\n  1\n- 2\n+ 3\n }\n",
		},
		{
			Name:   "line formats",
			Script: `diff --unchanged-line-format= --old-line-format='-%dn %L' --new-line-format='+%l|' old new`,
			Stdout: "-2 b\n+B|-11 k\n+n|",
			Status: 1,
		},
		{
			Name: "directories",
			Script: `diff v1 v2
				diff -r v1 v2
				diff -rq -x sub v1 v2
				diff v1/same v2
				mkdir v1/added
				diff -rq v1 v2`,
			Stdout: "Only in v2: added\nOnly in v1: gone\nCommon subdirectories: v1/sub and v2/sub\n" +
				"Only in v2: added\nOnly in v1: gone\ndiff -r v1/sub/f v2/sub/f\n2c2\n< 2\n---\n> 3\n" +
				"Only in v2: added\nOnly in v1: gone\n" +
				"File v1/added is a directory while file v2/added is a regular file\nOnly in v1: gone\n" +
				"Files v1/sub/f and v2/sub/f differ\n",
			Status: 1,
		},
		{
			Name:   "new files",
			Script: `touch -d 2020-01-02 v?/* v?/sub/*; diff -ruN v1 v2`,
			Stdout: "diff -ruN v1/added v2/added\n--- v1/added\t1970-01-01 00:00:00.000000000 +0000\n" +
				"+++ v2/added\t2020-01-02 00:00:00.000000000 +0000\n@@ -0,0 +1 @@\n+n\n" +
				"diff -ruN v1/gone v2/gone\n--- v1/gone\t2020-01-02 00:00:00.000000000 +0000\n" +
				"+++ v2/gone\t1970-01-01 00:00:00.000000000 +0000\n@@ -1 +0,0 @@\n-g\n" +
				"diff -ruN v1/sub/f v2/sub/f\n--- v1/sub/f\t2020-01-02 00:00:00.000000000 +0000\n" +
				"+++ v2/sub/f\t2020-01-02 00:00:00.000000000 +0000\n@@ -1,2 +1,2 @@\n 1\n-2\n+3\n",
			Status: 1,
		},
		{
			Name:   "binary",
			Script: `printf 'a\0' > x; diff x old; diff -q x old; cat x | diff - old`,
			Stdout: "Binary files x and old differ\nFiles x and old differ\nBinary files - and old differ\n",
			Status: 1,
		},
		{
			Name:   "colour",
			Script: `diff --color=always -U0 -L a -L b v?/sub/f | cat -v`,
			Stdout: "^[[1m--- a^[[0m\n^[[1m+++ b^[[0m\n^[[36m@@ -2 +2 @@^[[0m\n^[[31m-2^[[0m\n^[[32m+3^[[0m\n",
		},
		{
			Name:   "link loops",
			Script: `ln -s . v1/l; ln -s . v2/l; diff -rq v1 v2`,
			Stdout: "Only in v2: added\nOnly in v1: gone\nFiles v1/sub/f and v2/sub/f differ\n",
			Stderr: "diff: v1/l: recursive directory loop\n",
			Status: 2,
		},
		{
			Name:   "failures",
			Script: `diff old nope; echo $?`,
			Stdout: "2\n",
			Stderr: "diff: nope: No such file or directory\n",
		},
	})
}

func TestCmp(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "reports",
			Script: `cmp old new
				cmp -l old new | head -2
				cmp -b old new
				cmp -s old new; echo $?
				cmp -n2 old new
				cmp -i4 -n8 old new
				cmp old nope`,
			Stdout: "old new differ: byte 3, line 2\n 3 142 102\n21 153 154\n" +
				"old new differ: byte 3, line 2 is 142 b 102 B\n1\n",
			Stderr: "cmp: nope: No such file or directory\n",
			Status: 2,
		},
		{
			Name:   "ends",
			Script: `head -2 old | cmp - old; head -c3 old | cmp old; cmp old /dev/null`,
			Stderr: "cmp: EOF on - after byte 4, line 2\ncmp: EOF on - after byte 3, in line 2\n" +
				"cmp: EOF on /dev/null which is empty\n",
			Status: 1,
		},
	})
}
