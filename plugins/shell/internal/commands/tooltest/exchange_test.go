package tooltest_test

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// sides runs scripts on the real programs or on ours, in one workspace.
type sides struct {
	*testing.T
	backend sdk.Backend
	mounts  []confined.Mount
}

func newSides(t *testing.T, programs ...string) sides {
	for _, program := range append(programs, "bash") {
		testenv.NeedProgram(t, program)
	}
	return sides{t, shelltest.Open(t, shell.Open, shell.Config{}), shelltest.Mounts(t, nil)}
}

func (s sides) real(script string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Stderr = s.mounts[0].Source, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.mounts[2].Source, "TZ=UTC", "LC_ALL=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("real: %s\n%v: %s%s", script, err, out, &stderr)
	}
	return string(out)
}

func (s sides) ours(script string) string {
	s.Helper()
	got := shelltest.Exec(s, s.backend, s.mounts, sdk.Request{Source: "set -e; " + script})
	if got.ExitCode != 0 {
		s.Fatalf("ours: %s\nstatus %d: %s", script, got.ExitCode, got.Stderr)
	}
	return got.Stdout
}

func (s sides) agree(script string) {
	s.Helper()
	if got, want := s.ours(script), s.real(script); got != want || want == "" {
		s.Errorf("%s\ngot  %q\nwant %q", script, got, want)
	}
}

func TestArchivesPassBothWays(t *testing.T) {
	s := newSides(t, "tar", "gzip", "xz", "zstd", "zip", "unzip", "diff")
	s.real(`long=d/$(printf 'folder%.0s/' {1..40}); mkdir -p $long d/empty; seq 99999 > $long/é; : > d/nil; ln -s $long/é d/link`)
	for _, pair := range [][2]string{
		{"tar cf a d", "tar xf a -C o"}, {"tar czf a d", "tar xzf a -C o"}, {"tar cJf a d", "tar xf a -C o"},
		{"tar --zstd -cf a d", "tar xf a -C o"}, {"zip -qry a.zip d", "unzip -q a.zip -d o"},
	} {
		for _, way := range [][2]func(string) string{{s.real, s.ours}, {s.ours, s.real}} {
			way[0]("rm -rf o a a.zip; mkdir o; " + pair[0])
			way[1](pair[1])
			s.real("diff -r --no-dereference d o/d")
		}
	}
	s.real("rm -rf o; mkdir o; tar --format=pax -cf a d")
	s.ours("tar xf a -C o")
	s.real("diff -r --no-dereference d o/d")
}

func TestDatabasesPassBothWays(t *testing.T) {
	s := newSides(t, "sqlite3")
	s.real(`sqlite3 a.db 'pragma journal_mode=wal; create table t(a); insert into t values (1)'`)
	s.ours(`sqlite3 a.db 'insert into t values (2)'`)
	s.agree(`sqlite3 a.db 'select sum(a) from t; pragma integrity_check'`)
}

func TestRepositoriesPassBothWays(t *testing.T) {
	s := newSides(t, "git")
	s.real(`git config --global user.name N; git config --global user.email n@x; git init -qb main r; cd r; mkdir -p a/b
for i in {1..30}; do seq $i 3 900 > a/b/n; seq $((i * 9)) > f$((i % 4)); git add .; git commit -qm "c$i"; git tag -m t t$((i % 10))-$i; done
git branch old HEAD~20; git gc -q --aggressive; git update-index --index-version 4
git worktree add -q --detach ../linked HEAD~3; echo 'gitdir: ../r/.git/worktrees/linked' > ../linked/.git
git clone -q --depth 2 file://$PWD ../shallow; git clone -q . ../named; git -C ../named -c repack.useDeltaBaseOffset=false repack -qadf`)
	for _, dir := range []string{"r", "linked", "shallow", "named"} {
		s.agree("cd " + dir + "; git status; git log --stat --decorate; git log -p -3; git tag; git branch -a | tr + ' '; git describe")
	}
	s.ours(`cd r; git switch -q old; echo x > a/new; git mv f1 a/f1; git add -A; git commit -qm mine; git tag -d t1-1; git tag -m m mine
echo y >> f2; git stash -q; git switch -q main; git merge -qX ours old; git branch -D old; echo z > intent; git add -N intent`)
	s.real("cd r; git fsck --strict --no-dangling")
	s.agree("cd r; git status -s; git log --graph --oneline -14; git stash list; git tag; git ls-files -s; git reflog -3")
}
