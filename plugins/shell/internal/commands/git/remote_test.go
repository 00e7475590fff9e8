package git_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// online starts with a fresh server. `two` makes two clones, and `edit` commits a file.
const online = `export GIT_AUTHOR_DATE='1700000100 +0100' GIT_COMMITTER_DATE='1700000100 +0100' GIT_TERMINAL_PROMPT=0
git config --global user.name Ada; git config --global user.email ada@example.com; git config --global advice.detachedHead false
curl -s $URL/reset
refs() { git for-each-ref --format='%(objectname:short) %(refname)'; }
two() { git clone -q $R a; git clone -q $R b; }
edit() { echo $1 >> $1; git add $1; git commit -qm "Edit $1"; }
`

// merged puts both streams on standard output, without the hints and the padding, in which real git differs.
func merged(script string) string {
	return "{\n" + script + "\n} 2>&1 | sed -E '/^hint:/d; s/.*\\r(.\\[K)?//; s/ +$//; /^$/d'"
}

func TestRemotes(t *testing.T) {
	web := testweb.Start(t, testweb.Git(t))
	for name, path := range map[string]string{"version 2": "", "version 0": "/old"} {
		cases := remoteCases()
		for i := range cases {
			cases[i].Script = online + "R=$URL" + path + "/r.git\n" + merged(cases[i].Script) + " | sed s,/old/,/,"
		}
		t.Run(name, func(t *testing.T) { shelltest.RunOnline(t, web, cases) })
	}
}

func TestRealGitAcceptsWhatWasFetched(t *testing.T) {
	web, mounts := testweb.Start(t, testweb.Git(t)), shelltest.Mounts(t, nil)
	got := shelltest.Exec(t, shelltest.Open(t, shell.Open, shell.Config{}), mounts, sdk.Request{
		Network: web, Env: web.Env(),
		Source: online + `set -e; R=$URL/r.git; two; git clone -q --depth 1 $R c
			cd a; seq 200000 > big; edit big; edit big; git push -q; git -C ../b pull -q; git -C ../c pull -q --deepen 1`,
	})
	if got.ExitCode != 0 {
		t.Fatal(got.Stderr)
	}
	for _, clone := range []string{"a", "b", "c"} {
		for _, check := range []string{"fsck --full --strict --no-progress", "status --porcelain"} {
			git := exec.Command(testenv.NeedProgram(t, "git"), strings.Fields(check)...)
			git.Dir = mounts[0].Source + "/" + clone
			if output, err := git.CombinedOutput(); err != nil || len(output) > 0 {
				t.Errorf("git %s in %s: %v\n%s", check, clone, err, output)
			}
		}
	}
}

func TestRemotesOutOfReach(t *testing.T) {
	const gateway = "only Bulkhead has a gateway"
	shelltest.RunOnline(t, testweb.Start(t, testweb.Pages()), []shelltest.Case{
		{
			Name: "refused", Script: `git clone -q https://me:pw@a.test/r; ls`, Differs: gateway,
			Stderr: "fatal: unable to access 'https://a.test/r/': refused a.test: it is not allowed\n",
		},
		{
			Name: "ssh", Script: `git ls-remote git@a.test:r`, Status: 128, Differs: gateway,
			Stderr: "fatal: cannot reach 'git@a.test:r': this git speaks only https and http, through the host's gateway\n",
		},
		{
			Name: "unchecked", Script: `git -c http.sslVerify=false ls-remote $URL`, Status: 128, Differs: gateway,
			Stderr: "fatal: http.sslVerify=false and http.proxy are refused: the host's gateway makes and checks every connection\n",
		},
		{
			Name: "a page", Script: `git ls-remote $URL/text`, Status: 128, Differs: "real git tries the dumb protocol",
			Stderr: "fatal: 'URL/text/' is not a git repository that speaks the smart protocol\n",
		},
	})
}

func remoteCases() []shelltest.Case {
	return []shelltest.Case{
		{
			Name:   "clone",
			Script: `git clone $R; cd r; git status -sb; refs; git ls-files -s; git branch -avv; git config --get-regexp '^(remote|branch)'; git reflog; readlink link; ./run`,
			Stdout: `Cloning into 'r'...
## main...origin/main
9be8f5a refs/heads/main
9be8f5a refs/remotes/origin/HEAD
9be8f5a refs/remotes/origin/main
bc4a411 refs/remotes/origin/side
712768c refs/tags/light
333bc5e refs/tags/v1
100644 ce013625030ba8dba906f756967f9e9ca394464a 0	README
120000 100b93820ade4c16225673b4ca62bb3ade63c313 0	link
100755 a3abe50906e1a7234d71453aaa367b0f8d7a9c2d 0	run
100644 2ba2dcfaa68c20c626b53341b7ac47c684088443 0	src/n.txt
* main                9be8f5a [origin/main] Step 4
  remotes/origin/HEAD -> origin/main
  remotes/origin/main 9be8f5a Step 4
  remotes/origin/side bc4a411 Side
remote.origin.url URL/r.git
remote.origin.fetch +refs/heads/*:refs/remotes/origin/*
branch.main.remote origin
branch.main.merge refs/heads/main
9be8f5a HEAD@{0}: clone: from URL/r.git
README
`,
		},
		{
			Name: "clone of part",
			Script: `git clone -q --depth 2 $R a; git clone -q -b side --single-branch -o up $R b; git clone -q -b v1 --depth 1 $R c; git clone -q --depth 1 --no-single-branch --no-tags $R d
for d in a b c d; do (cd $d; git log --format=%s; refs; git config --get-regexp '^remote.*fetch'; git branch --show-current; ls); done`,
			Stdout: `Step 4
Step 3
9be8f5a refs/heads/main
9be8f5a refs/remotes/origin/HEAD
9be8f5a refs/remotes/origin/main
712768c refs/tags/light
remote.origin.fetch +refs/heads/main:refs/remotes/origin/main
main
README
link
run
src
Side
Step 3
Step 2
One
bc4a411 refs/heads/side
bc4a411 refs/remotes/up/side
712768c refs/tags/light
333bc5e refs/tags/v1
remote.up.fetch +refs/heads/side:refs/remotes/up/side
side
README
link
run
side.txt
src
One
333bc5e refs/tags/v1
remote.origin.fetch +refs/tags/v1:refs/tags/v1
README
link
run
src
Step 4
9be8f5a refs/heads/main
9be8f5a refs/remotes/origin/HEAD
9be8f5a refs/remotes/origin/main
bc4a411 refs/remotes/origin/side
remote.origin.fetch +refs/heads/*:refs/remotes/origin/*
main
README
link
run
src
`,
		},
		{
			Name:   "bare clones",
			Script: `git clone --bare $R; git clone -q --mirror $R m; git clone -qn $R n; (cd r.git; refs); (cd m; git fetch; refs); ls n`,
			Stdout: `Cloning into bare repository 'r.git'...
9be8f5a refs/heads/main
bc4a411 refs/heads/side
712768c refs/tags/light
333bc5e refs/tags/v1
9be8f5a refs/heads/main
bc4a411 refs/heads/side
712768c refs/tags/light
333bc5e refs/tags/v1
`,
		},
		{
			Name:   "clones that fail",
			Script: `git clone $URL/none.git; git clone -b none $R; mkdir -p d/e; git clone $R d; git clone $URL/private/r.git 2>&1 | grep -c fatal; ls`,
			Stdout: `Cloning into 'none'...
fatal: repository 'URL/none.git/' not found
Cloning into 'r'...
fatal: Remote branch none not found in upstream origin
fatal: destination path 'd' already exists and is not an empty directory.
1
d
`,
		},
		{
			Name:   "empty",
			Script: `git clone $URL/empty.git e; cd e; git branch --show-current; edit a; git push; git status -sb; git ls-remote -q`,
			Stdout: `Cloning into 'e'...
warning: You appear to have cloned an empty repository.
trunk
To URL/empty.git
 * [new branch]      trunk -> trunk
## trunk...origin/trunk
b6bee361d93dce4f27587e852b9b4a0c720c4a70	HEAD
b6bee361d93dce4f27587e852b9b4a0c720c4a70	refs/heads/trunk
`,
		},
		{
			Name: "credentials and redirects",
			Script: `git ls-remote http://me:pw@${URL#http://}/private/r.git v1; git -c http.extraHeader="Authorization: Basic $(printf me:pw | base64)" ls-remote $URL/private/r.git side
git -c "url.$URL/.insteadOf=git@a.test:" clone git@a.test:moved/r.git; ls r`,
			Stdout: `333bc5eb8e5a4b1ec3b726f97ebac2b3c132095d	refs/tags/v1
bc4a4117fdd63abcefc35d9f9b504e75fa738447	refs/heads/side
Cloning into 'r'...
warning: redirecting to URL/r.git/
README
link
run
src
`,
		},
		{
			Name:   "ls-remote",
			Script: `git ls-remote --symref $R; git ls-remote --tags --refs --sort=-v:refname $R; git ls-remote -h $R 's*'; git ls-remote --exit-code $R none; echo $?`,
			Stdout: `ref: refs/heads/main	HEAD
9be8f5a19ceafb3eef60950445e6b8c115b8e21e	HEAD
9be8f5a19ceafb3eef60950445e6b8c115b8e21e	refs/heads/main
bc4a4117fdd63abcefc35d9f9b504e75fa738447	refs/heads/side
712768cba6d5178cd1c3e0a8ebb499c593660266	refs/tags/light
333bc5eb8e5a4b1ec3b726f97ebac2b3c132095d	refs/tags/v1
c87e458f7ea6e8450dfa2cb81c25ad355b9d3f48	refs/tags/v1^{}
333bc5eb8e5a4b1ec3b726f97ebac2b3c132095d	refs/tags/v1
712768cba6d5178cd1c3e0a8ebb499c593660266	refs/tags/light
bc4a4117fdd63abcefc35d9f9b504e75fa738447	refs/heads/side
2
`,
		},
		{
			Name: "fetch",
			Script: `two; cd a; edit x; git tag -am Two v2; git tag -am Old old HEAD~3; git push -q --tags origin main main:a/long-branch-name; git push -qf origin HEAD~2:refs/heads/side; cd ../b
git fetch; git fetch; cut -f 2- .git/FETCH_HEAD; git status -sb; git -C ../a push -qd origin side; git fetch -p; refs`,
			Stdout: `From URL/r
   9be8f5a..e38d241  main               -> origin/main
 * [new branch]      a/long-branch-name -> origin/a/long-branch-name
 + bc4a411...712768c side               -> origin/side  (forced update)
 * [new tag]         old                -> old
 * [new tag]         v2                 -> v2
	branch 'main' of URL/r
not-for-merge	branch 'a/long-branch-name' of URL/r
not-for-merge	branch 'side' of URL/r
## main...origin/main [behind 1]
From URL/r
 - [deleted]         (none)     -> origin/side
9be8f5a refs/heads/main
e38d241 refs/remotes/origin/HEAD
e38d241 refs/remotes/origin/a/long-branch-name
e38d241 refs/remotes/origin/main
712768c refs/tags/light
18fef33 refs/tags/old
333bc5e refs/tags/v1
bfc7247 refs/tags/v2
`,
		},
		{
			Name: "fetch of what is named",
			Script: `git init -q -b other; git remote add origin $R; git fetch origin main; git log -1 --format=%s FETCH_HEAD; git fetch origin side:s; git fetch origin main:s; echo $?
git fetch origin +main:s; git fetch origin none; git fetch $R tag v1; refs`,
			Stdout: `From URL/r
 * branch            main       -> FETCH_HEAD
 * [new branch]      main       -> origin/main
Step 4
From URL/r
 * [new branch]      side       -> s
 * [new tag]         light      -> light
 * [new tag]         v1         -> v1
 * [new branch]      side       -> origin/side
From URL/r
 ! [rejected]        main       -> s  (non-fast-forward)
1
From URL/r
 + bc4a411...9be8f5a main       -> s  (forced update)
fatal: couldn't find remote ref none
9be8f5a refs/heads/s
9be8f5a refs/remotes/origin/main
bc4a411 refs/remotes/origin/side
712768c refs/tags/light
333bc5e refs/tags/v1
`,
		},
		{
			Name:   "deepen",
			Script: `git clone -q --depth 1 $R; cd r; for o in --depth=2 --deepen=1 --unshallow; do git fetch -q $o; git rev-list --count HEAD; done; ls .git/shallow; git fetch -q; git tag`,
			Stdout: `2
3
4
ls: cannot access '.git/shallow': No such file or directory
light
v1
`,
		},
		{
			Name:   "shallow work",
			Script: `git clone -q --depth 1 $R a; git clone -q --depth 1 $R b; cd a; edit x; git push; cd ../b; git pull; git rev-list --count HEAD`,
			Stdout: `To URL/r.git
   9be8f5a..e38d241  main -> main
From URL/r
   9be8f5a..e38d241  main       -> origin/main
Updating 9be8f5a..e38d241
Fast-forward
 x | 1 +
 1 file changed, 1 insertion(+)
 create mode 100644 x
2
`,
		},
		{
			Name: "pull",
			Script: `two; cd a; edit x; git push -q; cd ../b; git pull; git pull; edit y; (cd ../a; edit z; git push -q); git pull -q; git pull --ff-only; git pull --no-rebase; git log -1 --format=%s
git reset -q --hard HEAD~; echo dirty >> README; git pull --rebase --autostash > /dev/null; git log -3 --format='%h %s'; git status -sb`,
			Stdout: `From URL/r
   9be8f5a..e38d241  main       -> origin/main
Updating 9be8f5a..e38d241
Fast-forward
 x | 1 +
 1 file changed, 1 insertion(+)
 create mode 100644 x
Already up to date.
fatal: Need to specify how to reconcile divergent branches.
fatal: Not possible to fast-forward, aborting.
Merge made by the 'ort' strategy.
 z | 1 +
 1 file changed, 1 insertion(+)
 create mode 100644 z
Merge branch 'main' of URL/r
Applied autostash.
Successfully rebased and updated refs/heads/main.
39c3ced Edit y
39b8f76 Edit z
e38d241 Edit x
## main...origin/main [ahead 1]
 M README
`,
		},
		{
			Name:   "pull into nothing",
			Script: `git init -q -b main; git pull $R side; ls; git log -1 --format=%s`,
			Stdout: `From URL/r
 * branch            side       -> FETCH_HEAD
README
link
run
side.txt
src
Side
`,
		},
		{
			Name: "push",
			Script: `two; cd a; git push; git checkout -qb new; git push 2>&1 | head -n 1; mkdir -p p/q; edit p/q/r; git push -u origin HEAD; edit p/s; git tag -am T t; git push -n; git push --follow-tags; git push origin :side
git status -sb; git ls-remote -q; cd ../b; git fetch -q; git show origin/new:p/q/r`,
			Stdout: `Everything up-to-date
fatal: The current branch new has no upstream branch.
To URL/r.git
 * [new branch]      HEAD -> new
branch 'new' set up to track 'origin/new'.
To URL/r.git
   51210c2..9f9505d  new -> new
To URL/r.git
   51210c2..9f9505d  new -> new
 * [new tag]         t -> t
To URL/r.git
 - [deleted]         side
## new...origin/new
9be8f5a19ceafb3eef60950445e6b8c115b8e21e	HEAD
9be8f5a19ceafb3eef60950445e6b8c115b8e21e	refs/heads/main
9f9505d3da979d70c5d5e871a841366d19bb8a98	refs/heads/new
712768cba6d5178cd1c3e0a8ebb499c593660266	refs/tags/light
52a85cd3fde1f637b7c8295bb2a4fc9725ee510d	refs/tags/t
9f9505d3da979d70c5d5e871a841366d19bb8a98	refs/tags/t^{}
333bc5eb8e5a4b1ec3b726f97ebac2b3c132095d	refs/tags/v1
c87e458f7ea6e8450dfa2cb81c25ad355b9d3f48	refs/tags/v1^{}
p/q/r
`,
		},
		{
			Name: "pushes that are rejected",
			Script: `two; cd a; edit x; git push -q; cd ../b; edit y; git push; git push --force-with-lease; git fetch -q; git push; git push --atomic origin main main:other; git push --force-with-lease
git push origin main:locked; git tag -f v1 > /dev/null; git push origin v1; git push origin none; echo $?`,
			Stdout: `To URL/r.git
 ! [rejected]        main -> main (fetch first)
error: failed to push some refs to 'URL/r.git'
To URL/r.git
 ! [rejected]        main -> main (stale info)
error: failed to push some refs to 'URL/r.git'
To URL/r.git
 ! [rejected]        main -> main (non-fast-forward)
error: failed to push some refs to 'URL/r.git'
To URL/r.git
 ! [rejected]        main -> main (non-fast-forward)
 ! [rejected]        main -> other (atomic push failed)
error: failed to push some refs to 'URL/r.git'
To URL/r.git
 + e38d241...2220768 main -> main (forced update)
remote: it is locked
remote: error: hook declined to update refs/heads/locked
To URL/r.git
 ! [remote rejected] main -> locked (hook declined)
error: failed to push some refs to 'URL/r.git'
To URL/r.git
 ! [rejected]        v1 -> v1 (already exists)
error: failed to push some refs to 'URL/r.git'
error: src refspec none does not match any
error: failed to push some refs to 'URL/r.git'
1
`,
		},
	}
}
