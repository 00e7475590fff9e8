package git_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// diverged has two commits on side, the first of which conflicts with the one on main.
const diverged = repo + `git checkout -qb side; echo s > README; save s1; echo t > t; save s2
git checkout -q main; echo m > README; save m1
subjects() { git log --format=%s | xargs; }
`

func TestNoWorkIsLost(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "a pick that was committed by hand is over",
			Script: diverged + `git cherry-pick side~ &> /dev/null; echo r > README; save r; echo x > x; git add x
git cherry-pick --abort 2> /dev/null || git cherry-pick --skip 2> /dev/null; echo $?; subjects; git status -s`,
			Stdout: "128\nr m1 First commit\nA  x\n",
		},
		{
			Name:   "an abort keeps commits made since the stop",
			Script: diverged + `git cherry-pick side~ side &> /dev/null; echo r > README; save r; git cherry-pick --abort; subjects`,
			Stdout: "r m1 First commit\n",
			Stderr: "warning: You seem to have moved HEAD. Not rewinding, check your HEAD!\n",
		},
		{
			Name: "a series goes on after a commit by hand",
			Script: diverged + `git cherry-pick side~ side &> /dev/null; echo r > README; save r
git cherry-pick --continue > /dev/null; subjects`,
			Stdout: "s2 r m1 First commit\n",
		},
		{
			Name:   "an amend keeps its message after a pick",
			Script: diverged + `git cherry-pick -n side; git commit -q --amend --no-edit; subjects`,
			Stdout: "m1 First commit\n",
		},
		{
			Name:   "no branch is renamed over the current one",
			Script: diverged + `git branch -M side main 2> /dev/null; echo $?; subjects`,
			Stdout: "128\nm1 First commit\n",
		},
		{
			Name: "a branch keeps its other settings",
			Script: repo + `git branch b; git config branch.b.description d; git branch -qu main b; git branch -m b c
git config --get-regexp branch; git branch --unset-upstream c; git config --get-regexp branch`,
			Stdout: "branch.c.description d\nbranch.c.remote .\nbranch.c.merge refs/heads/main\nbranch.c.description d\n",
		},
		{
			Name: "one value does not replace several",
			Script: repo + `git config a.b 1; git config --add a.b 2; git config a.b 3 2> /dev/null; echo $?; git config --unset a.b; echo $?
git config --get-all a.b; git config --unset-all a.b; git config a.b; echo $?`,
			Stdout: "5\n5\n1\n2\n1\n",
			Stderr: "warning: a.b has multiple values\n",
		},
		{
			Name:   "cleaning what is ignored keeps an empty folder",
			Script: repo + `mkdir -p d/e; touch d/a.log; git clean -fdX; find d`,
			Stdout: "Removing d/a.log\nd\nd/e\n",
		},
		{
			Name: "two modes for one new file conflict",
			Script: repo + `git checkout -qb s; echo a > f; chmod +x f; save a; git checkout -q main; echo a > f; save b
git merge s > /dev/null; git status -s`,
			Stdout: "AA f\n",
		},
	})
}

func TestOperationsThatAreUnderWay(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "a stash ends a merge",
			Script: diverged + `git merge side > /dev/null; git add README; git stash -q; echo x > x; save x; subjects`,
			Stdout: "x m1 First commit\n",
		},
		{
			Name:   "an abort loses no edit",
			Script: diverged + `git merge side > /dev/null; echo y >> t; git merge --abort; cat t`,
			Stdout: "t\ny\n",
			Stderr: "error: Entry 't' not uptodate. Cannot merge.\nfatal: Could not reset index file to revision 'HEAD'.\n",
		},
		{
			Name:   "a branch that is being rebased stays",
			Script: diverged + `git rebase side &> /dev/null; git branch -D main 2> /dev/null || git branch -f main side 2> /dev/null; echo $?`,
			Stdout: "128\n",
		},
	})
}
