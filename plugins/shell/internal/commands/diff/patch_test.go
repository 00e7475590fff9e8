package diff_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestPatch(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "every format",
			Script: `for style in -u -c -U0 --normal; do cp old f; diff $style old new | patch f; cmp f new; done`,
			Stdout: "patching file f\npatching file f\npatching file f\npatching file f\n",
		},
		{
			Name: "a here-document",
			Script: `patch -p1 <<'END'
Some words before it.
--- a/v1/sub/f
+++ b/v1/sub/f
@@ -1,2 +1,3 @@
 1
-2
+two
+three
\ No newline at end of file
END
cat v1/sub/f`,
			Stdout: "patching file v1/sub/f\n1\ntwo\nthree",
		},
		{
			Name:   "trees",
			Script: `diff -ruN v1 v2 > p; patch -d v1 -p1 < p; diff -r v1 v2; patch -R -d v1 -p1 -i ../p; ls v1`,
			Stdout: "patching file added\npatching file gone\npatching file sub/f\npatching file added\n" +
				"patching file gone\npatching file sub/f\ngone\nsame\nsub\n",
		},
		{
			Name: "git headers",
			Script: `patch -p1 <<'END'
diff --git a/old b/moved
similarity index 100%
rename from old
rename to moved
diff --git a/new b/new
old mode 100644
new mode 100755
diff --git a/d/made b/d/made
new file mode 100755
--- /dev/null
+++ b/d/made
@@ -0,0 +1 @@
+hi
diff --git a/v1/sub/f b/v1/sub/f
deleted file mode 100644
--- a/v1/sub/f
+++ /dev/null
@@ -1,2 +0,0 @@
-1
-2
END
ls . v1; stat -c %a new d/made`,
			Stdout: "patching file moved (renamed from old)\npatching file new\npatching file d/made\n" +
				"patching file v1/sub/f\n.:\nd\nmoved\nnew\nv1\nv2\n\nv1:\ngone\nsame\n755\n755\n",
		},
		{
			Name:   "offsets and fuzz",
			Script: `diff -u old new > p; { echo x; echo y; sed s/^h/H/ old; } > f; patch f p; paste -s f; ls f*`,
			Stdout: "patching file f\nHunk #1 succeeded at 3 with fuzz 2 (offset 2 lines).\n" +
				"Hunk #2 succeeded at 10 with fuzz 1 (offset 2 lines).\n" +
				"x\ty\ta\tB\tc\td\te\tf\tg\tH\ti\tj\tl\tm\tn\nf\nf.orig\n",
		},
		{
			Name: "rejects",
			Script: `diff -u -L old -L new old new > p
				sed -i s/^k/K/ old
				patch old p; echo $?
				cat old.rej
				paste -s old old.orig`,
			Stdout: "patching file old\nHunk #2 FAILED at 8.\n" +
				"1 out of 2 hunks FAILED -- saving rejects to file old.rej\n1\n--- old\n+++ new\n" +
				"@@ -8,6 +8,6 @@\n h\n i\n j\n-k\n l\n m\n+n\na\tB\tc\td\te\tf\tg\th\ti\tj\tK\tl\tm\n" +
				"a\tb\tc\td\te\tf\tg\th\ti\tj\tK\tl\tm\n",
		},
		{
			Name: "already applied",
			Script: `diff -u -L new -L new old new > p
				patch < p
				patch -N < p
				patch -R old p
				patch -t < p
				cmp old new`,
			Stdout: "patching file new\nReversed (or previously applied) patch detected!  Assume -R? [n] \n" +
				"Apply anyway? [n] \nSkipping patch.\n" +
				"2 out of 2 hunks ignored -- saving rejects to file new.rej\npatching file new\n" +
				"Reversed (or previously applied) patch detected!  Skipping patch.\n" +
				"2 out of 2 hunks ignored -- saving rejects to file new.rej\npatching file old\n" +
				"Unreversed patch detected!  Ignore -R? [n] \nApply anyway? [n] \nSkipping patch.\n" +
				"2 out of 2 hunks ignored -- saving rejects to file old.rej\npatching file new\n" +
				"Reversed (or previously applied) patch detected!  Assuming -R.\n",
		},
		{
			Name: "dry run and output",
			Script: `diff -u old new > p
				patch --dry-run old p
				patch -o out old p
				cmp out new
				patch -sb old p
				ls old*`,
			Stdout: "checking file old\npatching file out (read from old)\nold\nold.orig\n",
		},
		{
			Name:   "white space",
			Script: `printf '1 \n2\n' > f; diff -u v?/sub/f > p; patch -l -F0 f p; cat f`,
			Stdout: "patching file f\n1 \n3\n",
		},
		{
			Name: "CRLF",
			Script: `diff -u v?/sub/f | sed 's/$/\r/' | patch v1/sub/f
				cat -A v1/sub/f
				sed 's/$/\r/' old > f
				diff -u old new | patch -r - f`,
			Stdout: "(Stripping trailing CRs from patch; use --binary to disable.)\npatching file v1/sub/f\n" +
				"1$\n3$\npatching file f\nHunk #1 FAILED at 1 (different line endings).\n" +
				"Hunk #2 FAILED at 8 (different line endings).\n2 out of 2 hunks FAILED\n",
			Status: 1,
		},
		{
			Name:   "no such file",
			Script: `diff -u -L a/sub/x -L b/sub/x v?/sub/f | patch`,
			Stdout: "can't find file to patch at input line 3\n" +
				"Perhaps you should have used the -p or --strip option?\nThe text leading up to this was:\n" +
				"--------------------------\n|--- a/sub/x\n|+++ b/sub/x\n--------------------------\n" +
				"File to patch: \nSkip this patch? [y] \nSkipping patch.\n1 out of 1 hunk ignored\n",
			Status: 1,
		},
		{
			Name:   "names that leave the directory",
			Script: `printf -- '--- /dev/null\n+++ ../x\n@@ -0,0 +1 @@\n+a\n' | patch -d v1 -p0; ls`,
			Stdout: "Ignoring potentially dangerous file name ../x\ncan't find file to patch at input line 3\n" +
				"Perhaps you used the wrong -p or --strip option?\nThe text leading up to this was:\n" +
				"--------------------------\n|--- /dev/null\n|+++ ../x\n--------------------------\n" +
				"File to patch: \nSkip this patch? [y] \nSkipping patch.\n1 out of 1 hunk ignored\nnew\n" +
				"old\nv1\nv2\n",
		},
		{
			Name: "garbage",
			Script: `echo junk | patch; echo $?
				patch < /dev/null
				printf -- '--- old\n+++ old\n@@ -1,2 +1,2 @@\n-a\n+b\nb\n' | patch -s`,
			Stdout: "2\n",
			Stderr: "patch: **** Only garbage was found in the patch input.\n" +
				"patch: **** malformed patch at line 6: b\n\n",
			Status: 2,
		},
	})
}
