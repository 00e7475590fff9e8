package git_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestHistory(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "log",
			Script: repo + `echo a >> README; save $'Second\n\nWith a body.'; git mv src/n.txt n.txt; save Third; git tag v1 HEAD~; git branch side
git log -2; git log --oneline --decorate; git log -1 --stat --format=fuller; git log --oneline --name-status --follow n.txt; git log -p -1 -- README
git log --pretty='format:%h %p %ad %<(8,trunc)%s|%d%n%ae %at %aI' --date=short --reverse --skip 1; git log --format=%s --grep=sec -i; git log --format=%s -S hello; git log --oneline v1..; git log --oneline --since=2030-01-01`,
			Stdout: `commit be8d24a2ee23fb4fb5d302487dee9713d92897db
Author: Ada <ada@example.com>
Date:   Tue Nov 14 23:13:20 2023 +0100

    Third

commit 4f3c9b3d989efd8422f48465217e377b0739e762
Author: Ada <ada@example.com>
Date:   Tue Nov 14 23:13:20 2023 +0100

    Second
    
    With a body.
be8d24a (HEAD -> main, side) Third
4f3c9b3 (tag: v1) Second
e13886f First commit
commit be8d24a2ee23fb4fb5d302487dee9713d92897db
Author:     Ada <ada@example.com>
AuthorDate: Tue Nov 14 23:13:20 2023 +0100
Commit:     Ada <ada@example.com>
CommitDate: Tue Nov 14 23:13:20 2023 +0100

    Third

 src/n.txt => n.txt | 0
 1 file changed, 0 insertions(+), 0 deletions(-)
be8d24a Third
R100	src/n.txt	n.txt
e13886f First commit
A	src/n.txt
commit 4f3c9b3d989efd8422f48465217e377b0739e762
Author: Ada <ada@example.com>
Date:   Tue Nov 14 23:13:20 2023 +0100

    Second
    
    With a body.

diff --git a/README b/README
index ce01362..6db44d8 100644
--- a/README
+++ b/README
@@ -1 +1,2 @@
 hello
+a
e13886f  2023-11-14 First ..|
ada@example.com 1700000000 2023-11-14T23:13:20+01:00
4f3c9b3 e13886f 2023-11-14 Second  | (tag: v1)
ada@example.com 1700000000 2023-11-14T23:13:20+01:00Second
First commit
be8d24a Third
`,
		},
		{
			Name:   "show",
			Script: repo + `git tag -a v1 -m 'Release'; git show v1 --stat; git show HEAD:README; git show HEAD:src; git show -s --format=%T; git show HEAD:gone; git show nope`,
			Stdout: `tag v1
Tagger: Ada <ada@example.com>
Date:   Tue Nov 14 23:13:20 2023 +0100

Release

commit e13886f1353b3b1d459bc259304ba0ea20f89208
Author: Ada <ada@example.com>
Date:   Tue Nov 14 23:13:20 2023 +0100

    First commit

 .gitignore |  1 +
 README     |  1 +
 src/n.txt  | 20 ++++++++++++++++++++
 3 files changed, 22 insertions(+)
hello
tree HEAD:src

n.txt
6ec87061c0b0e57881baf02fd94d2834e7781e2a
`,
			Stderr: `fatal: path 'gone' does not exist in 'HEAD'
fatal: ambiguous argument 'nope': unknown revision or path not in the working tree.
Use '--' to separate paths from revisions, like this:
'git <command> [<revision>...] -- [<file>...]'
`,
			Status: 128,
		},
		{
			Name: "revisions",
			Script: repo + `echo a >> README; save Two; git rev-parse HEAD~1 'HEAD^{tree}' @:README :README 'HEAD@{1}'; git rev-parse --short HEAD; git rev-parse -q --verify HEAD~2; git rev-list --count HEAD; git cat-file -p HEAD; git cat-file -t HEAD:src; git ls-tree HEAD; git ls-tree -r --name-only HEAD
cd src; git rev-parse --show-toplevel --show-prefix --git-dir --is-inside-work-tree; git reflog; echo x | git hash-object --stdin`,
			Stdout: `e13886f1353b3b1d459bc259304ba0ea20f89208
aa853382082b810b7f3e6fcdec61dfa83f42f936
6db44d8ebc88ac44f47ffead6f4a6b18adc82f6e
6db44d8ebc88ac44f47ffead6f4a6b18adc82f6e
e13886f1353b3b1d459bc259304ba0ea20f89208
ca555f1
2
tree aa853382082b810b7f3e6fcdec61dfa83f42f936
parent e13886f1353b3b1d459bc259304ba0ea20f89208
author Ada <ada@example.com> 1700000000 +0100
committer Ada <ada@example.com> 1700000000 +0100

Two
tree
100644 blob 397b4a7624e35fa60563a9c03b1213d93f7b6546	.gitignore
100644 blob 6db44d8ebc88ac44f47ffead6f4a6b18adc82f6e	README
040000 tree 6a95a59dd1a476bc05e6de45ceea2fa227c89fc3	src
.gitignore
README
src/n.txt
/workspace
src/
/workspace/.git
true
ca555f1 HEAD@{0}: commit: Two
e13886f HEAD@{1}: commit (initial): First commit
587be6b4c3f93f93c489c0111bba5596147a26cb
`,
		},
		{
			Name:   "tags",
			Script: repo + `git tag v1.9; git tag -m Ten v1.10; git tag v1.9; echo a >> README; save Two; git tag --sort=-v:refname; git tag -n; git describe; git tag -d v1.10; git describe --tags --abbrev=0; git show-ref`,
			Stdout: `v1.10
v1.9
v1.10           Ten
v1.9            First commit
v1.10-1-gca555f1
Deleted tag 'v1.10' (was a6ce8cc)
v1.9
ca555f1a45ec66dc5b6c3db9a6e8cc1a96f72a1a refs/heads/main
e13886f1353b3b1d459bc259304ba0ea20f89208 refs/tags/v1.9
`,
			Stderr: "fatal: tag 'v1.9' already exists\n",
		},
		{
			Name:   "blame and grep",
			Script: repo + `sed -i 's/^2$/two/' src/n.txt; git commit -qam Two --author 'Bo <b@x>'; git blame -L1,3 src/n.txt; git grep -n two; git grep -c 1; git grep -l none`,
			Stdout: `^e13886f (Ada 2023-11-14 23:13:20 +0100 1) 1
13dc9e9c (Bo  2023-11-14 23:13:20 +0100 2) two
^e13886f (Ada 2023-11-14 23:13:20 +0100 3) 3
src/n.txt:2:two
src/n.txt:11
`,
			Status: 1,
		},
		{
			Name:   "summaries for scripts",
			Script: repo + `echo a >> README; git commit -qam Two --author 'Bo <b@x>'; git shortlog -sne HEAD; git shortlog HEAD; git diff-tree --no-commit-id --name-only -r HEAD; git for-each-ref; git for-each-ref --format='%(refname:short)' refs/heads; git log --oneline --since=40.years.ago`,
			Stdout: `     1	Ada <ada@example.com>
     1	Bo <b@x>
Ada (1):
      First commit

Bo (1):
      Two

README
d0c405faef96a624264cc0ee28662e08aa31b5de commit	refs/heads/main
main
d0c405f Two
e13886f First commit
`,
		},
		{
			Name:   "config",
			Script: repo + `git config a.b.Key 'x # y'; git config --add a.b.key z; git config --get-all a.b.key; git config a.none; echo $?; git config --unset-all a.b.key; git config core.bare false; git remote add origin https://example.com/r; git remote -v; git config --local -l; git -c user.name=C config user.name`,
			Stdout: `x # y
z
1
origin	https://example.com/r (fetch)
origin	https://example.com/r (push)
core.repositoryformatversion=0
core.filemode=true
core.bare=false
core.logallrefupdates=true
remote.origin.url=https://example.com/r
remote.origin.fetch=+refs/heads/*:refs/remotes/origin/*
C
`,
		},
	})
}

func TestBranches(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "switching",
			Script: repo + `git switch -c one; echo a >> README; echo n > new; save One; git checkout main; ls; echo b >> src/n.txt; git switch -; git checkout -b two main; git checkout -q HEAD~0; git status | head -n 1; git branch -v; git switch main; git switch nope; git checkout nope`,
			Stdout: `README
src
M	src/n.txt
M	src/n.txt
HEAD detached at e13886f
* (HEAD detached at e13886f) e13886f First commit
  main                       e13886f First commit
  one                        df363e5 One
  two                        e13886f First commit
M	src/n.txt
`,
			Stderr: `Switched to a new branch 'one'
Switched to branch 'main'
Switched to branch 'one'
Switched to a new branch 'two'
Switched to branch 'main'
fatal: invalid reference: nope
error: pathspec 'nope' did not match any file(s) known to git
`,
			Status: 1,
		},
		{
			Name:   "switching loses nothing",
			Script: repo + `git switch -qc one; echo a >> README; echo n > new; save One; git switch -q main; echo local >> README; echo mine > new; git switch one; cat new; git switch -f one; cat new`,
			Stdout: "mine\nn\n",
			Stderr: `error: Your local changes to the following files would be overwritten by checkout:
	README
Please commit your changes or stash them before you switch branches.
error: The following untracked working tree files would be overwritten by checkout:
	new
Please move or remove them before you switch branches.
Aborting
Switched to branch 'one'
`,
		},
		{
			Name:   "managing",
			Script: repo + `git branch a; git branch a; git branch a/b; git branch 'x y'; git switch -qc b; git commit -q --allow-empty -m B; git switch -q main; git branch --merged; git branch -d a b; git branch -m b c; git branch -u main c; git branch -vv; git switch c; git status -sb; git branch -M trunk; git branch --show-current; git branch --format='%(refname:short)'`,
			Stdout: `  a
* main
Deleted branch a (was e13886f).
branch 'c' set up to track 'main'.
  c    f1907f6 [main: ahead 1] B
* main e13886f First commit
Your branch is ahead of 'main' by 1 commit.
  (use "git push" to publish your local commits)
## c...main [ahead 1]
trunk
main
trunk
`,
			Stderr: `fatal: a branch named 'a' already exists
fatal: cannot lock ref 'refs/heads/a/b': 'refs/heads/a' exists; cannot create 'refs/heads/a/b'
fatal: 'x y' is not a valid branch name
error: The branch 'b' is not fully merged.
If you are sure you want to delete it, run 'git branch -D b'.
Switched to branch 'c'
`,
		},
		{
			Name:   "restore and checkout of paths",
			Script: repo + `echo a >> README; git add README; echo b >> README; git restore README; cat README; git restore --staged .; git status -s; git checkout README; rm -r src; git checkout -- src; echo c > README; save Two; git restore -s HEAD~ README; git status -s; git checkout HEAD~ -- .; git status -s; git restore gone`,
			Stdout: "hello\na\n M README\n M README\nM  README\n",
			Stderr: `Updated 1 path from the index
error: pathspec 'gone' did not match any file(s) known to git
`,
			Status: 1,
		},
		{
			Name:   "reset",
			Script: repo + `echo a >> README; echo n > new; save Two; git reset --soft HEAD~; git status -s; git reset HEAD README; git reset; git status -s; git reset --hard 'HEAD@{3}'; git reset -q --hard HEAD~; ls`,
			Stdout: `M  README
A  new
Unstaged changes after reset:
M	README
Unstaged changes after reset:
M	README
 M README
?? new
HEAD is now at e13886f First commit
README
new
src
`,
			Stderr: `fatal: ambiguous argument 'HEAD~': unknown revision or path not in the working tree.
Use '--' to separate paths from revisions, like this:
'git <command> [<revision>...] -- [<file>...]'
`,
		},
		{
			Name:   "stash",
			Script: repo + `git stash; echo a >> README; echo n > new; echo s > staged; git add staged; git stash -u; ls; echo b >> src/n.txt; git stash push -m second; git stash list; git stash show; git stash drop; git stash pop`,
			Stdout: `No local changes to save
Saved working directory and index state WIP on main: e13886f First commit
README
src
Saved working directory and index state On main: second
stash@{0}: On main: second
stash@{1}: WIP on main: e13886f First commit
 src/n.txt | 1 +
 1 file changed, 1 insertion(+)
Dropped refs/stash@{0} (af0287284e368bed60ef34d4f085bc9d51695ecc)
On branch main
Changes to be committed:
  (use "git restore --staged <file>..." to unstage)
	new file:   staged

Changes not staged for commit:
  (use "git add <file>..." to update what will be committed)
  (use "git restore <file>..." to discard changes in working directory)
	modified:   README

Untracked files:
  (use "git add <file>..." to include in what will be committed)
	new

Dropped refs/stash@{0} (bc1bced8559d519b8fdf67ec47fc33bd738741b9)
`,
		},
		{
			Name:   "stash keeps a file that is no longer tracked",
			Script: repo + `git rm -q --cached README; echo mine > README; git stash -q; cat README; git stash pop -q; cat README`,
			Stdout: "hello\nmine\n",
		},
	})
}

func TestMerging(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "forward and across",
			Script: repo + `git switch -qc one; sed -i 's/^2$/two/' src/n.txt; save Two; git switch -qc far; git mv src/n.txt n.txt; save Move; git switch -q main; git merge one; git merge one
sed -i 's/^19$/nineteen/' src/n.txt; save Nineteen; git merge --ff-only far; git merge far; grep '[a-z]' n.txt; git log --graph --oneline --all; git log --graph -3; git merge-base HEAD^ far`,
			Stdout: `Updating e13886f..6a46bb4
Fast-forward
 src/n.txt | 2 +-
 1 file changed, 1 insertion(+), 1 deletion(-)
Already up to date.
Merge made by the 'ort' strategy.
 src/n.txt => n.txt | 0
 1 file changed, 0 insertions(+), 0 deletions(-)
 rename src/n.txt => n.txt (100%)
two
nineteen
*   d2b5b20 Merge branch 'far'
|\  
| * a71621f Move
* | e511537 Nineteen
|/  
* 6a46bb4 Two
* e13886f First commit
*   commit d2b5b2096aa77ddb8431d10fce11ef5859b312c4
|\  Merge: e511537 a71621f
| | Author: Ada <ada@example.com>
| | Date:   Tue Nov 14 23:13:20 2023 +0100
| | 
| |     Merge branch 'far'
| | 
| * commit a71621f13410db847f86ae799e3c0b23bd2122a6
| | Author: Ada <ada@example.com>
| | Date:   Tue Nov 14 23:13:20 2023 +0100
| | 
| |     Move
| | 
* | commit e5115370edef97b55e20752a1d6d9c1ed7bffb2e
|/  Author: Ada <ada@example.com>
|   Date:   Tue Nov 14 23:13:20 2023 +0100
|   
|       Nineteen
6a46bb41dfbdb461af976c8fee8209ec2851cdab
`,
			Stderr: "fatal: Not possible to fast-forward, aborting.\n",
		},
		{
			Name: "conflicts",
			Script: repo + `git switch -qc one; echo theirs > README; git rm -q src/n.txt; save One; git switch -q main; echo ours > README; echo 21 >> src/n.txt; save Main
git merge one; cat README; git status; git status -s; git commit -m no 2>/dev/null >&2; git merge --abort; git status -s; git merge -q one >/dev/null; git checkout --theirs README; git add -A; git commit -m Merged; git log -1 --format=%p`,
			Stdout: `Auto-merging README
CONFLICT (content): Merge conflict in README
CONFLICT (modify/delete): src/n.txt deleted in one and modified in HEAD.  Version HEAD of src/n.txt left in tree.
Automatic merge failed; fix conflicts and then commit the result.
<<<<<<< HEAD
ours
=======
theirs
>>>>>>> one
On branch main
You have unmerged paths.
  (fix conflicts and run "git commit")
  (use "git merge --abort" to abort the merge)

Unmerged paths:
  (use "git add/rm <file>..." as appropriate to mark resolution)
	both modified:   README
	deleted by them: src/n.txt

no changes added to commit (use "git add" and/or "git commit -a")
UU README
UD src/n.txt
[main e41ad1e] Merged
7c674f7 32829b8
`,
			Stderr: "Updated 1 path from the index\n",
		},
		{
			Name: "conflicts are as small as can be",
			Script: repo + `git switch -qc one; seq 20 | sed 's/$/t/; 3,9s/t/s/' > src/n.txt; save One; git switch -q main; seq 20 | sed 's/$/o/; 3,9s/o/s/' > src/n.txt; save Main
git merge one; head -n 16 src/n.txt | tr '\n<=>' ' {:}'`,
			Stdout: `Auto-merging src/n.txt
CONFLICT (content): Merge conflict in src/n.txt
Automatic merge failed; fix conflicts and then commit the result.
{{{{{{{ HEAD 1o 2o ::::::: 1t 2t }}}}}}} one 3s 4s 5s 6s 7s 8s 9s {{{{{{{ HEAD 10o `,
		},
		{
			Name: "cherry-pick and revert",
			Script: repo + `git switch -qc one; echo a > a; save A; echo b > b; save B; git switch -q main; echo c > c; save C; git cherry-pick main..one; git revert --no-edit HEAD~; ls; echo x > b; save X
git cherry-pick one 2>/dev/null; git status -s; git cherry-pick --abort; git status -s`,
			Stdout: `[main 190f4f9] A
 Date: Tue Nov 14 23:13:20 2023 +0100
 1 file changed, 1 insertion(+)
 create mode 100644 a
[main 953fc7a] B
 Date: Tue Nov 14 23:13:20 2023 +0100
 1 file changed, 1 insertion(+)
 create mode 100644 b
[main d767fcd] Revert "A"
 Date: Tue Nov 14 23:13:20 2023 +0100
 1 file changed, 1 deletion(-)
 delete mode 100644 a
README
b
c
src
Auto-merging b
CONFLICT (add/add): Merge conflict in b
AA b
`,
		},
		{
			Name: "no hook runs",
			Script: repo + `printf '#!/bin/sh\necho ran; exit 1\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
rm ~/.gitconfig; git -c core.pager=false -c core.fsmonitor=false commit -q --allow-empty -m Two; git log -1 --format='%an <%ae>'; git worktree; git log --bogus`,
			Stdout: "guest <guest@bulkhead>\n",
			Stderr: `git: 'worktree' is not a git command of this shell. See 'git --help'.
error: unrecognized option '--bogus'
`,
			Status:  129,
			Differs: "real git runs hooks",
		},
	})
}

func TestQueriesOfReferences(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "for-each-ref takes names and patterns",
			Script: repo + `git tag v1; git tag v2; git tag w; each() { git for-each-ref --format='%(refname)' "$@"; }
each refs/heads/main 'refs/tags/v*'; each 'refs/*'; each --count=1 --sort=-refname refs/tags`,
			Stdout: "refs/heads/main\nrefs/tags/v1\nrefs/tags/v2\nrefs/tags/w\n",
		},
		{
			Name:   "a subject is no format",
			Script: repo + `git commit -q --allow-empty -m 'a %(b) c'; git branch --format='%(subject)'`,
			Stdout: "a %(b) c\n",
		},
		{
			Name:   "changes are filtered before the limit",
			Script: diverged + `git log --diff-filter=A -1 --format=%s -- README`,
			Stdout: "First commit\n",
		},
		{
			Name:   "a file is hashed as it would be stored",
			Script: repo + `printf 'a\r\n' > c; echo '* text' > .gitattributes; git hash-object c`,
			Stdout: "78981922613b2afb6025042ff6bd878ac1994e85\n",
		},
		{
			Name:   "each name is verified",
			Script: repo + `git show-ref -q --verify refs/heads/main refs/heads/no; echo $?`,
			Stdout: "1\n",
		},
		{
			Name:   "parents are counted before the limit",
			Script: diverged + `git rev-list --max-parents=0 -n 1 HEAD | xargs git show -s --format=%s`,
			Stdout: "First commit\n",
		},
		{
			Name: "describe takes the newest tag of the nearest commit",
			Script: repo + `at() { export GIT_COMMITTER_DATE="170000000$1 +0100"; }
git checkout -qb side; at 1; touch a; save a; at 2; touch b; save b; git tag -m 1 old; at 3; git tag -m 2 young
git checkout -q main; at 4; touch c; save c; git tag -m 3 far; at 5; git merge -q side -m M; git describe | cut -d- -f1,2`,
			Stdout: "young-2\n",
		},
		{
			Name: "a remote that is removed is no longer followed",
			Script: repo + `git remote add o https://a.test/r; git config branch.main.remote o; git config branch.main.merge refs/heads/main
git remote remove o; git status -sb`,
			Stdout: "## main\n",
		},
		{
			Name:   "the earlier place of a detached HEAD",
			Script: diverged + `git checkout -q --detach; git commit -q --allow-empty -m e; git show -s --format=%s @{1}`,
			Stdout: "m1\n",
		},
		{
			Name:   "the top tree from below",
			Script: repo + `cd src; git ls-tree --name-only HEAD .. | head -n 2`,
			Stdout: "../.gitignore\n../README\n",
		},
	})
}
