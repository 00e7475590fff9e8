//go:build linux

package mirror

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// steps build on each other.
var steps = []string{
	`mkdir -p p/q r; echo 1 >p/q/f; echo 1 >r/g`, `echo 22 >p/q/f`, `rm r/g`, `mv p/q r/q`, `echo 3 >r/q/f`, `mv r/q/f p/f`,
	`ln p/f r/l; echo 4 >>r/l; rm r/l`, `ln p/f r/l; echo 5 >>r/l`, `echo 6 >>r/l`, `rm -r p r`,
	`echo 1 >f; : >empty; mkdir void; head -c 700000 /dev/urandom >big; seq 99999 >text`,
	`mkdir -p a/b/c; echo 1 >a/b/c/f; chmod 700 a; mv a z`,
	`mkdir -p node_modules/p node_modules/.bin; echo 5 >node_modules/p/i.mjs; ln -s ../p/i.mjs node_modules/.bin/p`,
	`ln -s /usr/bin/python3 absolute; ln -s ../../outside climbing; ln -s nowhere dangling`,
	`echo 2 >f`, `echo 3 >f`, `chmod 755 f`, `touch -d 2001-01-01 f`, `chmod 666 f; chmod 1777 void`,
	`cp -p f saved; echo 4 >f; sleep 0.03; touch -r saved f`,
	`ln f hard; ln f z/hard`, `echo more >>hard`, `chmod 600 hard`, `ln big passing; echo x >>passing; rm passing`,
	`echo new >one; ln one two; ln one z/three`,
	`mv z y`, `mv empty swap; mv big empty; mv swap big`, `mv saved moved; echo edited >>moved`,
	`rm big; mkdir big; echo x >big/x`, `rm -r big; echo file >big`, `rm big; ln -s y big`, `rm big; mkdir big`,
	`ln -sf elsewhere dangling`, `rm -r y; ln -s node_modules y`,
	`mkdir -p shut/deep; echo x >shut/deep/f; chmod 444 shut/deep/f; chmod 555 shut/deep shut`,
	`chmod 755 shut/deep; echo y >shut/deep/g; chmod 555 shut/deep`, `chmod -R u+w shut; rm -r shut`,
	`printf x >"$(printf 'odd \377\n"name')"; printf x >$(printf %0255d 0)`, `chmod 750 .`, `rm -rf ./*`,
}

func TestEachKindOfChangeTravelsEitherWay(t *testing.T) {
	for _, fromGuest := range []bool{false, true} {
		p := newPair(t, ``).open()
		for _, step := range steps {
			if fromGuest {
				p.sh(p.guest, step)
				want := listing(t, p.guest)
				says(t, p.pull(Unlimited), "")
				same(t, step, listing(t, p.host), want)
			} else {
				p.sh(p.host, step)
				says(t, p.push(), "")
			}
			p.settled(step)
		}
	}
}

func TestStageLiesInTheMountWhereTheCacheIsOnAnotherDisk(t *testing.T) {
	p := newPair(t, `echo old >f`)
	var err error
	p.stageDir, err = os.MkdirTemp("/dev/shm", "stage") //nolint:usetesting // It must be on another disk.
	testenv.Need(t, err == nil && !canRename(p.stageDir, p.host), "/dev/shm is not a disk of its own")
	defer func() { _ = os.Remove(p.stageDir) }()
	p.open().sh(p.guest, `echo new >f; mkdir d; echo x >d/x`)
	p.pull(Unlimited)
	p.settled("after the pull")
}

func TestOnlyWhatChangedCrosses(t *testing.T) {
	p := newPair(t, `mkdir d; for i in 1 2 3; do head -c 300000 /dev/urandom >d/$i; done`).open()
	for _, step := range []string{`true`, `mv d e`, `chmod 600 e/1`, `touch e/2`, `ln e/3 hard`, `cp e/1 x; cat x >e/1; rm x`} {
		p.sh(p.guest, step)
		if n := p.traffic(func() { p.pull(1 << 12); p.push() }); n > 1000 {
			t.Errorf("%s took %d bytes", step, n)
		}
		p.settled(step)
	}
}

func TestWriteThroughANameOutsideTheMountsIsSeen(t *testing.T) {
	p := newPair(t, `echo 1 >../store; ln ../store f`).open()
	p.push()
	p.sh(p.dir, `echo 22 >store`)
	p.push()
	p.settled("after the write")
}

func TestChangesAreFoundWithoutAWatcher(t *testing.T) {
	p := newPair(t, ``).open()
	p.side.watcher.close()
	for _, step := range steps[:12] {
		p.sh(p.host, step)
		p.push()
		p.settled(step)
	}
}

func TestPipesStayWhereTheyWereMadeAndSetIDBitsNeverTravel(t *testing.T) {
	p := newPair(t, `mkdir d`).open()
	p.sh(p.guest, `mkfifo d/pipe; echo x >f; chmod 6755 f`)
	p.pull(Unlimited)
	if got := p.sh(p.host, `ls d; stat -c %a f; rmdir d`); got != "755\n" {
		t.Errorf("the host has %q", got)
	}
	says(t, p.push(), "")
	p.sh(p.guest, `test ! -e d`)
}

func TestWhatBothSidesChangedIsKeptAndReported(t *testing.T) {
	const show = `find . -type f | sort | while read -r f; do echo "${f%.conflict-*}=$(cat "$f")"; done | xargs`
	for _, c := range []struct{ host, guest, want, note string }{
		{`echo host >f`, `echo guest >f`, "./d/g=old ./f=host ./f=guest", "changed both"},
		{`echo host >n`, `echo guest >n`, "./d/g=old ./f=old ./n=host ./n=guest", "changed both"},
		{`echo same >f`, `echo same >f`, "./d/g=old ./f=same", ""},
		{`rm f`, `rm f`, "./d/g=old", ""},
		{`rm f`, `echo guest >f`, "./d/g=old ./f=guest", "removed on one side"},
		{`echo host >f`, `rm f`, "./d/g=old ./f=host", "removed on one side"},
		{`echo host >d/n`, `rm -r d`, "./d/n=host ./f=old", "removed on one side"},
		{`rm -r d`, `echo guest >d/n`, "./d/n=guest ./f=old", "removed on one side"},
		{`rm -r d`, `rm d/g`, "./f=old", ""},
		{`echo host >d/g`, `rm -r d; echo guest >d`, "./d=guest ./d/g=host ./f=old", "changed both"},
		{`rm -r d; ln -s . d`, `echo guest >d/f`, "./d=guest ./f=old", "changed both"},
		{`echo host >f`, `mv f m`, "./d/g=old ./f=host ./m=old", "removed on one side"},
		{`rm f`, `mv f m`, "./d/g=old ./m=old", ""},
		{`echo host >f`, `chmod 600 f`, "./d/g=old ./f=host", ""},
		{`chmod 755 f`, `echo guest >f`, "./d/g=old ./f=guest", ""},
		{`chmod 640 f`, `chmod 600 f`, "./d/g=old ./f=old", "the mode of"},
		{`touch f`, `echo guest >f`, "./d/g=old ./f=guest", ""},
		{`echo host >d/a`, `echo guest >d/b`, "./d/a=host ./d/b=guest ./d/g=old ./f=old", ""},
	} {
		// A push comes first if the guest is still running when the host changes its files.
		for _, pushFirst := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s|%s|%t", c.host, c.guest, pushFirst), func(t *testing.T) {
				p := newPair(t, `mkdir d; echo old >f; echo old >d/g; touch -d 2020-01-01 f`).open()
				p.sh(p.host, c.host)
				p.sh(p.guest, c.guest)
				var report Report
				if pushFirst {
					report = p.push()
				}
				report.Add(p.pull(Unlimited))
				report.Add(p.push())
				says(t, report, c.note)
				if got := p.sh(p.host, "export LC_ALL=C; "+show); got != c.want+"\n" {
					t.Errorf("the host has %q, want %q", got, c.want)
				}
				p.settled("in the end")
			})
		}
	}
}

// TestRandomChangesOnBothSidesConvergeAndLoseNoWrite has each write carry a number of its own.
func TestRandomChangesOnBothSidesConvergeAndLoseNoWrite(t *testing.T) {
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := newPair(t, ``).open()
		name := func(root string) string {
			for range 1 + random.IntN(3) {
				root += "/" + string(rune('a'+random.IntN(3)))
			}
			return root
		}
		for round, serial := 0, 0; round < 15; round++ {
			written := map[string]bool{}
			for _, root := range []string{p.host, p.guest} {
				first := serial
				for range 6 { // Many of these fail, which is as good as any other outcome.
					switch at := name(root); random.IntN(8) {
					case 0:
						_ = os.RemoveAll(at)
					case 1:
						_ = syscall.Rename(at, name(root))
					case 2:
						_ = os.MkdirAll(at, 0o755)
					case 3:
						_ = os.Symlink("nowhere/at all", at)
					case 4:
						_ = os.Chmod(at, 0o700+os.FileMode(random.IntN(64)))
					default:
						serial++
						_ = os.MkdirAll(filepath.Dir(at), 0o755)
						_ = os.WriteFile(at, fmt.Appendf(nil, "<%04d>", serial), 0o644)
					}
				}
				all := fmt.Sprint(listing(t, root))
				for n := first + 1; n <= serial; n++ {
					text := fmt.Sprintf("<%04d>", n)
					written[text] = strings.Contains(all, text)
				}
			}
			if random.IntN(2) == 0 {
				p.push()
			}
			p.pull(Unlimited)
			p.push()
			when := fmt.Sprintf("seed %d, round %d", seed, round)
			p.settled(when)
			all := fmt.Sprint(listing(t, p.host))
			for text, wanted := range written {
				if wanted && !strings.Contains(all, text) {
					t.Fatalf("%s: the write %s was lost", when, text)
				}
			}
		}
	}
}

func TestHiddenPathsAreNeverSentAndProtectedOnesNeverChange(t *testing.T) {
	p := newPair(t, `mkdir -p .git a/private; echo config >.git/config; head -c 9000 /dev/urandom | tee key >a/private/key`)
	p.mounts[0].ReadOnly, p.mounts[0].Hidden = []string{".git"}, []string{"key", "a/private"}
	if p.open(); p.link.written.Load() > 1000 {
		t.Errorf("%d bytes were sent", p.link.written.Load())
	}
	host, guest := listing(t, p.host), listing(t, p.guest)
	if got := p.sh(p.guest, `cat key; ls a/private; stat -c %a .git .git/config`); got != "555\n444\n" {
		t.Errorf("the guest sees %q", got)
	}
	for _, attempt := range []string{
		`chmod 755 .git; echo x >.git/hook`, `chmod 644 .git/config; echo x >.git/config`, `chmod 700 .git/config`,
		`chmod -R u+w .git; rm -r .git`, `chmod -R u+w .git; rm -r .git; ln -s a .git`, `mkdir .GIT; echo x >.GIT/config`,
		`rm -f key; echo x >key`, `rm -f key`, `chmod 755 a/private; echo x >a/private/key`, `rm -rf a`, `rm -rf a; echo x >a`,
	} {
		p.sh(p.guest, attempt)
		if report := p.pull(Unlimited); !report.Declined {
			t.Errorf("%s: %+v", attempt, report)
		}
		same(t, attempt, listing(t, p.host), host)
		p.push()
		same(t, attempt+", in the sandbox", listing(t, p.guest), guest)
	}
}

func TestOnlyWritePathsChange(t *testing.T) {
	p := newPair(t, `mkdir out; echo old >log; echo old >other`)
	p.mounts[0].Writable = false
	for _, part := range []string{"/out", "/log"} {
		p.mounts = append(p.mounts, confined.Mount{Path: "/workspace" + part, Source: p.host + part, Writable: true, NoFollow: true})
	}
	p.open().sh(p.guest, `echo new >out/f; echo new >>log`)
	says(t, p.pull(Unlimited), "")
	p.sh(p.guest, `chmod u+w . other; echo new >other; echo new >stray; ln other out/hard; ln -s ../other out/soft`)
	says(t, p.pull(Unlimited), `"/workspace/stray" is read-only`)
	if got := p.sh(p.host, `ls; echo changed >out/hard; cat out/f log other`); got != "log\nother\nout\nnew\nold\nnew\nold\n" {
		t.Errorf("the host has %q", got)
	}

	p.sh(p.host, `echo host >log`)
	p.sh(p.guest, `echo guest >log`)
	says(t, p.pull(Unlimited), `is now "/tmp/log.conflict-`)
	if got := p.sh(p.host, `cat log ../tmp/*`); got != "host\nguest\n" {
		t.Errorf("after a conflict the host has %q", got)
	}
}

func TestBudgetCountsWhatTheFilesGrowBy(t *testing.T) {
	for script, over := range map[string]bool{
		`head -c 90000 /dev/zero >new`:                       false,
		`head -c 500000 /dev/zero >big`:                      false,
		`head -c 590000 /dev/zero >a; rm big`:                false,
		`mv big moved`:                                       false,
		`echo x >small; head -c 110000 /dev/zero >new`:       true,
		`mv big moved; head -c 110000 /dev/zero >new`:        true,
		`rm small; truncate -s 1T sparse`:                    true,
		`mkdir d; cd d; seq 300 | xargs touch`:               true,
		`rm twin1 twin2; head -c 500000 /dev/urandom >small`: true,
	} {
		p := newPair(t, `head -c 500000 /dev/urandom >big; head -c 300000 /dev/urandom >twin1; ln twin1 twin2; echo s >small`).open()
		before := listing(t, p.host)
		p.sh(p.guest, script)
		if report := p.pull(100000); report.OverBudget != over {
			t.Fatalf("%s: %+v", script, report)
		}
		if over {
			same(t, script, listing(t, p.host), before)
		}
		says(t, p.push(), "")
		p.settled(script)
	}
}

func TestAbandonedPullKeepsNothingAndTheSandboxLivesOn(t *testing.T) {
	p := newPair(t, `echo old >f; echo old >g`).open()
	before := listing(t, p.host)
	p.sh(p.guest, `echo new >f; rm g; head -c 3000000 /dev/zero >big`)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	report, err := p.side.Pull(ctx, p.session, Unlimited)
	must(t, err)
	says(t, report, "none of them were kept")
	says(t, p.push(), "")
	same(t, "after the pull", listing(t, p.host), before)
	p.settled("after the pull")
}

func TestRootGivesFilesToTheFoldersOwner(t *testing.T) {
	testenv.Need(t, os.Geteuid() == 0, "the tests are not running as root")
	p := newPair(t, `chown 4242:4243 .`).open()
	p.sh(p.guest, `mkdir d; echo x >d/f; ln -s d l`)
	p.pull(Unlimited)
	if got := p.sh(p.host, `stat -c %u:%g d d/f l | uniq`); got != "4242:4243\n" {
		t.Errorf("the owners are %q", got)
	}
}

const tenThousandFiles = `for d in $(seq 500); do mkdir $d; for f in $(seq 20); do echo $d $f >$d/$f; done; done`

func BenchmarkNothingChanged(b *testing.B) {
	p := newPair(b, tenThousandFiles).open()
	for b.Loop() {
		p.push()
		p.pull(Unlimited)
	}
}

func BenchmarkOneFileChanged(b *testing.B) {
	p := newPair(b, tenThousandFiles).open()
	for i := 0; b.Loop(); i++ {
		must(b, os.WriteFile(p.guest+"/1/1", fmt.Append(nil, i), 0o644))
		p.pull(Unlimited)
		p.push()
	}
}

func BenchmarkFirstTransfer(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		p := newPair(b, `cp -r "$(go env GOROOT)/src/cmd" .`)
		b.StartTimer()
		p.open().pull(Unlimited)
	}
}
