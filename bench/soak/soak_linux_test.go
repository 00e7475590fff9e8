package main

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// wantOnly fails unless the report fails on the row that starts so, and on no other. An empty row means that it passes.
func wantOnly[Row ~string](t *testing.T, name string, f *findings, row Row) {
	t.Helper()
	var report strings.Builder
	passed := f.report(&report)
	failed := regexp.MustCompile(`(?m)^.*FAILED$`).FindAllString(report.String(), -1)
	if row == "" && !passed || row != "" && (passed || len(failed) != 1 || !strings.HasPrefix(failed[0], string(row))) {
		t.Errorf("%s: want a failure of %q, got:\n%s", name, row, &report)
	}
}

func finished(k *kind, id string, result host.Result) *job {
	result.ID = id
	return &job{kind: k, book: newBook("ws-0001"), backend: "shell", id: id, n: 3, file: "work/note", result: &result}
}

func TestResultsAreJudged(t *testing.T) {
	done := func(stdout string) host.Result {
		return host.Result{Status: host.Completed, ExitCode: new(0), Stdout: stdout}
	}
	for name, c := range map[string]struct {
		kind      *kind
		result    host.Result
		disturbed bool
		want      check
	}{
		"right":                    {reckon, done("ws-0001 a\n6\n"), false, ""},
		"a wrong sum":              {reckon, done("ws-0001 a\n7\n"), true, wrongResult},
		"output that stops short":  {reckon, done("ws-0001 a\n"), true, wrongResult},
		"another exec's output":    {reckon, done("ws-0001 b\n6\n"), false, wrongResult},
		"another workspace's name": {reckon, done("ws-0002 a\n6\n"), false, crossed},
		"another's /tmp":           {litter, done("ws-0001 a\nws-0001 ws-0002\nws-0001\n"), false, crossed},
		"lost to a blow":           {reckon, host.Result{Status: host.Lost, Stdout: "ws-00"}, true, ""},
		"lost for no reason":       {reckon, host.Result{Status: host.Lost}, false, wrongResult},
		"timed out for no reason":  {reckon, host.Result{Status: host.Killed, Limit: sdk.LimitTimeout}, false, wrongResult},
		"a runaway":                {hoard, host.Result{Status: host.Killed, Limit: sdk.LimitMemory}, false, ""},
		"the wrong limit":          {hoard, host.Result{Status: host.Killed, Limit: sdk.LimitCPU}, true, wrongResult},
		"a runaway that got away":  {hoard, done("ws-0001 a\n"), false, wrongResult},
		"less than the limit":      {flood, host.Result{Status: host.Killed, Limit: sdk.LimitOutput}, false, wrongResult},
	} {
		f, j := newFindings(), finished(c.kind, "a", c.result)
		j.disturbed = c.disturbed
		f.judge(j, false)
		wantOnly(t, name, f, c.want)
	}

	f, j := newFindings(), finished(reckon, "a", done("6"))
	f.compare(j, j)
	f.refused(j, &host.Refusal{Retryable: true}, true)
	wantOnly(t, "the same result again, and a refusal after a blow", f, "")
	f.compare(j, finished(reckon, "a", host.Result{Status: host.Lost}))
	wantOnly(t, "two results", f, wrongResult)
	f = newFindings()
	f.refused(j, &host.Refusal{Retryable: true}, false)
	wantOnly(t, "a refusal for no reason", f, wrongResult)
}

func TestWorkspacesAreAudited(t *testing.T) {
	for name, c := range map[string]struct {
		file, content string
		want          check
	}{
		"as it should be":          {ledgerFile, "done\n", ""},
		"a lost exec that did run": {ledgerFile, "lost\ndone\n", ""},
		"twice":                    {ledgerFile, "done\ndone\n", ranTwice},
		"lost, and twice":          {ledgerFile, "lost\ndone\nlost\n", ranTwice},
		"a lost append":            {ledgerFile, "lost\n", lostWrite},
		"an older note":            {"work/note", "ws-0001 older\n", lostWrite},
		"a stranger's exec":        {ledgerFile, "done\nstranger\n", crossed},
		"a stranger's note":        {"work/note", "ws-0002 done\n", crossed},
		"a stranger's file":        {"work/other", "", crossed},
	} {
		f, b := newFindings(), newBook("ws-0001")
		b.enter(finished(write, "done", host.Result{Status: host.Completed, ExitCode: new(0)}))
		b.enter(finished(reckon, "lost", host.Result{Status: host.Lost}))
		files := fstest.MapFS{nameFile: {Data: []byte("ws-0001\n")}, ledgerFile: {Data: []byte("done\n")}, "work/note": {Data: []byte("ws-0001 done\n")}}
		files[c.file] = &fstest.MapFile{Data: []byte(c.content)}
		b.audit(files, f)
		wantOnly(t, name, f, c.want)
	}
}

func TestABlowExplainsOnlyWhatItCouldHit(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	j := finished(reckon, "a", host.Result{})
	j.sent, j.ended = at(10), at(20)
	for want, dealt := range map[bool][]blow{
		true: {
			{harm: killHost, from: at(15), until: at(16)}, {backend: "shell", from: at(5)},
			{backend: "shell", workspace: "ws-0001", from: at(5), until: at(11)},
		},
		false: {
			{harm: killHost, from: at(5), until: at(9)}, {harm: killHost, from: at(21)}, {backend: "module", from: at(15)},
			{backend: "shell", workspace: "ws-0002", from: at(15)},
		},
	} {
		for _, b := range dealt {
			if (&blows{dealt: []*blow{&b}}).explain(j) != want {
				t.Errorf("%+v: want %t", b, want)
			}
		}
	}
}

func TestGrowthFails(t *testing.T) {
	for i, gauge := range gauges {
		f := newFindings()
		f.levels = []level{{100, 100, 100, 100, 100, 100}, {101, 101, 101, 101, 101, 101}}
		wantOnly(t, "level", f, "")
		f.levels[1][i] = 250
		wantOnly(t, "growing", f, gauge.name)
	}
}

func TestAMissedTimingIsShownAndFailsNothing(t *testing.T) {
	for _, k := range []*kind{spin, burn, hoard} {
		for late, missed := range map[time.Duration]int{200 * time.Millisecond: 0, 300 * time.Millisecond: 2} {
			// The limit is reached at once, or after 100 ms.
			ran := late + map[*kind]time.Duration{spin: 100 * time.Millisecond, burn: 100 * time.Millisecond}[k]
			usage := host.Usage{Wall: ran, CPU: ran * 3 / 10}
			j := finished(k, "a", host.Result{Status: host.Killed, Limit: k.limit, Stderr: "999.0\n1000.0\n", Usage: usage})
			j.ended = time.Unix(1000, 0).Add(ran)
			f := newFindings()
			f.judge(j, false)
			f.alone["shell"], f.beside["shell"] = []time.Duration{80 * time.Millisecond}, []time.Duration{late}
			var report strings.Builder
			if !f.report(&report) || strings.Count(report.String(), "MISSED") != missed || !strings.Contains(report.String(), inMs(late)+" (median") {
				t.Errorf("%s, %s late:\n%s", k.name, late, &report)
			}
		}
	}
}

func TestTheSeedFixesTheRun(t *testing.T) {
	plan := func(seed uint64) (jobs []string, blows []*blow) {
		s := &soak{options: options{seed: seed}}
		c := s.newCaller(nil, 1, 2)
		for range 100 {
			jobs = append(jobs, fmt.Sprint(c.draw(newBook("ws-0001"))))
		}
		return jobs, planBlows(s.random(1, -1), 1000, true)
	}
	jobs, blows := plan(1)
	for seed, same := range map[uint64]bool{1: true, 2: false} {
		if otherJobs, otherBlows := plan(seed); slices.Equal(jobs, otherJobs) != same || reflect.DeepEqual(blows, otherBlows) != same {
			t.Errorf("seeds 1 and %d: want the same run to be %t", seed, same)
		}
	}
}

func TestOnlyAChildIsReachedAndASurvivorIsFound(t *testing.T) {
	child := exec.Command(testenv.NeedProgram(t, "sleep"), "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	if p, err := openChild(child.Process.Pid, os.Getpid()); p != nil || err != nil {
		t.Errorf("a process that is not the child gave %v, %v", p, err)
	}
	p, err := openChild(os.Getpid(), child.Process.Pid)
	if p == nil {
		t.Fatal(err)
	}
	defer p.close()
	if survivors, err := reapOrphans(time.Millisecond); !slices.Equal(survivors, []string{"sleep"}) || err != nil {
		t.Errorf("the survivors are %q, %v", survivors, err)
	}
	if p.signal(0) == nil {
		t.Error("the handle still reaches a process")
	}
}
