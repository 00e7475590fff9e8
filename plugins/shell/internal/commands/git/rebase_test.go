package git_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestRebase(t *testing.T) {
	const forked = repo + `git branch topic; echo theirs > README; save Theirs; git checkout -q topic; echo a > a; save A; echo b > b; save B
`
	cases := []shelltest.Case{
		{
			Name:   "plain",
			Script: `git rebase main; git rebase main; git log --format='%h %s'; git status -s; git rebase --onto main~ HEAD~ topic; git log --format=%s; git checkout -q main; git checkout -qb old HEAD~; git rebase main; git log -1 --format=%s`,
			Stdout: `Successfully rebased and updated refs/heads/topic.
Current branch topic is up to date.
2fc5141 B
bc95c2f A
ba8d300 Theirs
e13886f First commit
Successfully rebased and updated refs/heads/topic.
B
First commit
Successfully rebased and updated refs/heads/old.
Theirs
`,
		},
		{
			Name:   "applied already",
			Script: `git checkout -q main; git cherry-pick topic~ > /dev/null; echo later > a; save Later; git rebase main topic; git log --format=%s`,
			Stdout: `warning: skipped previously applied commit a357e8b
Successfully rebased and updated refs/heads/topic.
B
Later
A
Theirs
First commit
`,
		},
		{
			Name: "conflict",
			Script: `echo ours > README; save Ours; echo c > c; save C; git rebase main; cat README; git status -s; git rebase --continue; git rebase --abort; git status -sb; git log -1 --format=%h
git rebase main &> /dev/null; git rebase --skip; git log --format=%s; git reset -q --hard ORIG_HEAD
git rebase main &> /dev/null; echo both > README; git add README; GIT_EDITOR=true git rebase --continue > /dev/null; git log --format='%h %s'; git status -sb`,
			Stdout: `Auto-merging README
CONFLICT (content): Merge conflict in README
error: could not apply 263547b... Ours
Could not apply 263547b... Ours
<<<<<<< HEAD
theirs
=======
ours
>>>>>>> 263547b (Ours)
UU README
README: needs merge
You must edit all merge conflicts and then
mark them as resolved using git add
## topic
d0c3359
Successfully rebased and updated refs/heads/topic.
C
B
A
Theirs
First commit
Successfully rebased and updated refs/heads/topic.
e3e2073 C
993fc54 Ours
2fc5141 B
bc95c2f A
ba8d300 Theirs
e13886f First commit
## topic
`,
		},
		{
			Name:   "local changes",
			Script: `echo x >> a; git rebase main; git add a; git rebase main; git rebase --autostash main > /dev/null; git status -s; git stash list; git rebase --continue`,
			Stdout: `error: cannot rebase: You have unstaged changes.
error: Please commit or stash them.
error: cannot rebase: Your index contains uncommitted changes.
error: Please commit or stash them.
Applied autostash.
Successfully rebased and updated refs/heads/topic.
 M a
fatal: No rebase in progress?
`,
		},
	}
	for i := range cases {
		cases[i].Script = forked + merged(cases[i].Script)
	}
	shelltest.Run(t, cases)
}
