package git_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// repo makes a repository with one commit. Its names are the same on every run.
const repo = `export GIT_AUTHOR_DATE='1700000000 +0100' GIT_COMMITTER_DATE='1700000000 +0100'
git config --global user.name Ada; git config --global user.email ada@example.com
git config --global advice.detachedHead false; git config --global advice.addIgnoredFile false
git init -q -b main; mkdir src; seq 20 > src/n.txt; echo hello > README; echo '*.log' > .gitignore
git add .; git commit -qm 'First commit'
save() { git add -A; git commit -qm "$1"; }
`

func TestStatusAndStaging(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "outside a repository",
			Script: `git status; echo $?; git init -b main r; git -C r status; git -C r log; git init r`,
			Stdout: `128
Initialized empty Git repository in /workspace/r/.git/
On branch main

No commits yet

nothing to commit (create/copy files and use "git add" to track)
Reinitialized existing Git repository in /workspace/r/.git/
`,
			Stderr: `fatal: not a git repository (or any of the parent directories): .git
fatal: your current branch 'main' does not have any commits yet
`,
		},
		{
			Name:    "help needs no repository",
			Script:  `for c in $(git --help | sed '1,/^Commands/d'); do git $c --help | grep -c "^git $c "; done | uniq; git mv -h | tail -n 1`,
			Stdout:  "1\ngit mv [OPTION]... SOURCE... DESTINATION\n",
			Differs: "real git shows its manual",
		},
		{
			Name: "first commit",
			Script: `export GIT_AUTHOR_DATE='2020-01-02T03:04:05Z' GIT_COMMITTER_DATE='2020-01-02 03:04:05 +0000'
git init -q -b main; echo a > a; git add a; git status; git status -sb; git -c user.name=N -c user.email=n@x commit -m one -m 'two  '; git log`,
			Stdout: `On branch main

No commits yet

Changes to be committed:
  (use "git rm --cached <file>..." to unstage)
	new file:   a

## No commits yet on main
A  a
[main (root-commit) c639991] one
 1 file changed, 1 insertion(+)
 create mode 100644 a
commit c639991014a04feef48dd6fca0060caf33914fad
Author: N <n@x>
Date:   Thu Jan 2 03:04:05 2020 +0000

    one
    
    two
`,
		},
		{
			Name: "every state",
			Script: repo + `git status; echo more >> README; git mv src/n.txt src/m.txt; echo s > staged; git add staged; echo t >> staged; rm .gitignore
mkdir -p new/deep; touch new/deep/f 'a b' é; git status; git status --porcelain -uall; cd src; git status -s; git status -z . | tr '\0' '|'`,
			Stdout: `On branch main
nothing to commit, working tree clean
On branch main
Changes to be committed:
  (use "git restore --staged <file>..." to unstage)
	renamed:    src/n.txt -> src/m.txt
	new file:   staged

Changes not staged for commit:
  (use "git add/rm <file>..." to update what will be committed)
  (use "git restore <file>..." to discard changes in working directory)
	deleted:    .gitignore
	modified:   README
	modified:   staged

Untracked files:
  (use "git add <file>..." to include in what will be committed)
	a b
	new/
	"\303\251"

 D .gitignore
 M README
R  src/n.txt -> src/m.txt
AM staged
?? "a b"
?? new/deep/f
?? "\303\251"
 D ../.gitignore
 M ../README
R  n.txt -> m.txt
AM ../staged
?? "../a b"
?? ../new/
?? "../\303\251"
R  src/m.txt|src/n.txt|`,
		},
		{
			Name: "ignored files",
			Script: repo + `mkdir -p build logs src/gen; touch a.log build/o logs/x.log src/gen/{keep,drop}; echo build/ >> .gitignore; printf 'gen/*\n!gen/keep\n' > src/.gitignore
git status -s --ignored; git add a.log; echo $?; git add -f a.log; git add -nA; git check-ignore build/o README; git ls-files -o --exclude-standard; git clean -nd; git clean -fdx; ls`,
			Stdout: ` M .gitignore
?? src/.gitignore
?? src/gen/
!! a.log
!! build/
!! logs/
!! src/gen/drop
1
add '.gitignore'
add 'src/.gitignore'
add 'src/gen/keep'
build/o
src/.gitignore
src/gen/keep
Would remove src/.gitignore
Would remove src/gen/keep
Removing build/
Removing logs/
Removing src/.gitignore
Removing src/gen/
README
a.log
src
`,
			Stderr: `The following paths are ignored by one of your .gitignore files:
a.log
`,
		},
		{
			Name:   "add",
			Script: repo + `git add gone; echo x > x; ln -s x l; chmod +x README; rm -r src; echo file > src; git add -v -u; git add -N x; git status -s; git diff; git add .; git add --chmod=+x x; git ls-files -s`,
			Stdout: `add 'README'
remove 'src/n.txt'
M  README
D  src/n.txt
 A x
?? l
?? src
diff --git a/x b/x
new file mode 100644
index 0000000..587be6b
--- /dev/null
+++ b/x
@@ -0,0 +1 @@
+x
100644 397b4a7624e35fa60563a9c03b1213d93f7b6546 0	.gitignore
100755 ce013625030ba8dba906f756967f9e9ca394464a 0	README
120000 c1b0730e0133447badcfd47fd144e254807b06e1 0	l
100644 f73f3093ff865c514c6c51f867e35f693487d0d3 0	src
100755 587be6b4c3f93f93c489c0111bba5596147a26cb 0	x
`,
			Stderr: "fatal: pathspec 'gone' did not match any files\n",
		},
		{
			Name:   "pathspecs",
			Script: repo + `touch a.go src/b.go src/c.md; git add '*.go' ':!src/b.go'; git status -s; cd src; git add :/src/c.md; git ls-files; git ls-files --full-name ..; git add /etc`,
			Stdout: `A  a.go
?? src/b.go
?? src/c.md
c.md
n.txt
.gitignore
README
a.go
src/c.md
src/n.txt
`,
			Stderr: "fatal: /etc: '/etc' is outside repository at '/workspace'\n",
			Status: 128,
		},
		{
			Name:   "rm and mv",
			Script: repo + `git rm src; echo x >> README; git rm README; git rm --cached README; git mv src lib; git mv gone x; git mv lib/n.txt .gitignore; git status -s; git rm -rf lib; ls`,
			Stdout: `rm 'README'
D  README
R  src/n.txt -> lib/n.txt
?? README
rm 'lib/n.txt'
README
`,
			Stderr: `fatal: not removing 'src' recursively without -r
error: the following file has local modifications:
    README
(use --cached to keep the file, or -f to force removal)
fatal: bad source, source=gone, destination=x
fatal: destination exists, source=lib/n.txt, destination=.gitignore
`,
		},
		{
			Name:   "commit",
			Script: repo + `git commit -m none; echo a >> README; echo b >> src/n.txt; git commit -m none; git commit -m only README; git commit -am 'All' --author 'B <b@x>' -s; git commit --amend -m Better; git commit --allow-empty -F - <<< 'From input'; git log --format='%h %an %s|%b'`,
			Stdout: `On branch main
nothing to commit, working tree clean
On branch main
Changes not staged for commit:
  (use "git add <file>..." to update what will be committed)
  (use "git restore <file>..." to discard changes in working directory)
	modified:   README
	modified:   src/n.txt

no changes added to commit (use "git add" and/or "git commit -a")
[main 222f8c0] only
 1 file changed, 1 insertion(+)
[main 7719573] All
 Author: B <b@x>
 1 file changed, 1 insertion(+)
[main 7899e01] Better
 Author: B <b@x>
 Date: Tue Nov 14 23:13:20 2023 +0100
 1 file changed, 1 insertion(+)
[main 8a026ac] From input
8a026ac Ada From input|
7899e01 B Better|
222f8c0 Ada only|
e13886f Ada First commit|
`,
		},
		{
			Name: "line endings",
			Script: repo + `printf '* text=auto\n*.bat eol=crlf\n*.raw -text\n' > .gitattributes; for f in a.txt b.bat c.raw; do printf 'x\r\n' > $f; done; save Endings 2>/dev/null
git ls-tree -l HEAD a.txt b.bat c.raw; rm a.txt b.bat; git restore .; wc -c a.txt b.bat; touch b.bat; git status -s`,
			Stdout: `100644 blob 587be6b4c3f93f93c489c0111bba5596147a26cb       2	a.txt
100644 blob 587be6b4c3f93f93c489c0111bba5596147a26cb       2	b.bat
100644 blob db127bf6be70c2285b1d852d39387a37b01c3032       3	c.raw
2 a.txt
3 b.bat
5 total
`,
		},
		{
			Name:   "a change within the same instant is seen",
			Script: repo + `for i in 1 2 3 4 5; do echo $i > f; git add f; echo x > f; git status -s; done | uniq -c`,
			Stdout: "      5 AM f\n",
		},
	})
}

func TestDiff(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "forms",
			Script: repo + `sed -i 's/^2$/two/; s/^18$/eighteen/' src/n.txt; printf 'no end' > README; git diff; git diff --stat; git diff --numstat -- src; git diff --name-status; git diff -U0 -R src; git diff --quiet; echo $?; git diff --cached --exit-code`,
			Stdout: `diff --git a/README b/README
index ce01362..d514c78 100644
--- a/README
+++ b/README
@@ -1 +1 @@
-hello
+no end
\ No newline at end of file
diff --git a/src/n.txt b/src/n.txt
index 0ff3bbb..9bebd18 100644
--- a/src/n.txt
+++ b/src/n.txt
@@ -1,5 +1,5 @@
 1
-2
+two
 3
 4
 5
@@ -15,6 +15,6 @@
 15
 16
 17
-18
+eighteen
 19
 20
 README    | 2 +-
 src/n.txt | 4 ++--
 2 files changed, 3 insertions(+), 3 deletions(-)
2	2	src/n.txt
M	README
M	src/n.txt
diff --git b/src/n.txt a/src/n.txt
index 9bebd18..0ff3bbb 100644
--- b/src/n.txt
+++ a/src/n.txt
@@ -2 +2 @@
-two
+2
@@ -18 +18 @@ two
-eighteen
+18
1
`,
		},
		{
			Name: "kinds of change",
			Script: repo + `echo a > a.txt; save A; git mv src/n.txt src/moved.txt; echo 21 >> src/moved.txt; chmod +x README; printf 'a\0b' > bin; : > empty; ln -sf README a.txt; echo x > 'with space'
git add -A; git diff --cached --stat --summary -p; git diff HEAD --name-status --diff-filter=d`,
			Stdout: ` README                   |   0
 a.txt                    |   2 +-
 bin                      | Bin 0 -> 3 bytes
 empty                    |   0
 src/{n.txt => moved.txt} |   1 +
 with space               |   1 +
 6 files changed, 3 insertions(+), 1 deletion(-)
 mode change 100644 => 100755 README
 mode change 100644 => 120000 a.txt
 create mode 100644 bin
 create mode 100644 empty
 rename src/{n.txt => moved.txt} (94%)
 create mode 100644 with space

diff --git a/README b/README
old mode 100644
new mode 100755
diff --git a/a.txt b/a.txt
deleted file mode 100644
index 7898192..0000000
--- a/a.txt
+++ /dev/null
@@ -1 +0,0 @@
-a
diff --git a/a.txt b/a.txt
new file mode 120000
index 0000000..100b938
--- /dev/null
+++ b/a.txt
@@ -0,0 +1 @@
+README
\ No newline at end of file
diff --git a/bin b/bin
new file mode 100644
index 0000000..20b5be9
Binary files /dev/null and b/bin differ
diff --git a/empty b/empty
new file mode 100644
index 0000000..e69de29
diff --git a/src/n.txt b/src/moved.txt
similarity index 94%
rename from src/n.txt
rename to src/moved.txt
index 0ff3bbb..d4de868 100644
--- a/src/n.txt
+++ b/src/moved.txt
@@ -18,3 +18,4 @@
 18
 19
 20
+21
diff --git a/with space b/with space
new file mode 100644
index 0000000..587be6b
--- /dev/null
+++ b/with space	
@@ -0,0 +1 @@
+x
M	README
T	a.txt
A	bin
A	empty
R094	src/n.txt	src/moved.txt
A	with space
`,
		},
		{
			Name: "function names and white space",
			Script: repo + `printf 'func a() {\n\t1\n\t2\n\t3\n\t4\n\t5\n}\n\nfunc c() {\n\t6\n}\n' > f.go; save f
sed -i 's/^\t5/  5 /; s/^func c/func b() {\n\t7\n}\n\n&/' f.go; git diff; git diff -w; git diff --check`,
			Stdout: `diff --git a/f.go b/f.go
index 0570c34..1794acc 100644
--- a/f.go
+++ b/f.go
@@ -3,7 +3,11 @@ func a() {
 	2
 	3
 	4
-	5
+  5 
+}
+
+func b() {
+	7
 }
 
 func c() {
diff --git a/f.go b/f.go
index 0570c34..1794acc 100644
--- a/f.go
+++ b/f.go
@@ -6,6 +6,10 @@ func a() {
   5 
 }
 
+func b() {
+	7
+}
+
 func c() {
 	6
 }
f.go:6: trailing whitespace.
+  5 
`,
			Status: 2,
		},
		{
			Name:   "wide charts",
			Script: repo + `mkdir -p a/very/long/path/that/goes/on/and/on/for/quite/a/while/longer; seq 300 > a/very/long/path/that/goes/on/and/on/for/quite/a/while/longer/file.txt; seq 5 60 > src/n.txt; git add .; git diff --cached --stat`,
			Stdout: ` .../on/and/on/for/quite/a/while/longer/file.txt    | 300 +++++++++++++++++++++
 src/n.txt                                          |  44 ++-
 2 files changed, 340 insertions(+), 4 deletions(-)
`,
		},
		{
			Name:   "outside a repository",
			Script: `echo 1 > a; echo 2 > b; git diff --no-index a b; echo $?; git diff --no-index /dev/null a`,
			Stdout: `diff --git a/a b/b
index d00491f..0cfbf08 100644
--- a/a
+++ b/b
@@ -1 +1 @@
-1
+2
1
diff --git a/a b/a
new file mode 100644
index 0000000..d00491f
--- /dev/null
+++ b/a
@@ -0,0 +1 @@
+1
`,
			Status: 1,
		},
	})
}

func TestApply(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "its own patches",
			Script: repo + `git mv src/n.txt m.txt; echo 21 >> m.txt; git rm -q README; printf 'new' > 'é x'; chmod +x .gitignore; git add -A; git diff --cached > ~/p; git reset -q --hard
git apply --check ~/p; git apply --stat ~/p; git apply --index ~/p; git status -s; git apply -R --index ~/p; git status -s; git apply --cached ~/p; git status -s`,
			Stdout: ` .gitignore   |    0 
 README       |    1 -
 m.txt        |    1 +
 "\303\251 x" |    1 +
 4 files changed, 2 insertions(+), 1 deletion(-)
M  .gitignore
D  README
R  src/n.txt -> m.txt
A  "\303\251 x"
MM .gitignore
D  README
RD src/n.txt -> m.txt
AD "\303\251 x"
?? README
?? src/
`,
		},
		{
			Name: "offsets and failures",
			Script: repo + `printf -- '--- a/src/n.txt\n+++ b/src/n.txt\n@@ -2,3 +2,3 @@\n 9\n-10\n+ten\n 11\n--- a/README\n+++ b/README\n@@ -1 +1 @@\n-other\n+x\n' > p; git apply p; git status -s
head -n 7 p | git apply -v; sed -n 10p src/n.txt; echo junk | git apply; printf -- '--- a/gone\n+++ b/gone\n@@ -1 +1 @@\n-a\n+b\n' | git apply`,
			Stdout: "?? p\nten\n",
			Stderr: `error: patch failed: README:1
error: README: patch does not apply
Checking patch src/n.txt...
Hunk #1 succeeded at 9 (offset 7 lines).
Applied patch src/n.txt cleanly.
error: No valid patches in input (allow with "--allow-empty")
error: gone: No such file or directory
`,
			Status: 1,
		},
		{
			Name:   "outside a repository",
			Script: `echo a > f; printf -- '--- f\n+++ f\n@@ -1 +1 @@\n-a\n+b\n' | git apply -p0; cat f; printf -- '--- /dev/null\n+++ b/../up\n@@ -0,0 +1 @@\n+b\n' | git apply`,
			Stdout: "b\n",
			Stderr: "error: invalid path '../up'\n",
			Status: 128,
		},
	})
}
