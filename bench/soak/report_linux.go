package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"
)

const (
	maxLateness = 250 * time.Millisecond
	maxSlowdown = 3
	// maxExamples is how many of one check's faults are shown.
	maxExamples = 10
)

// report prints each figure beside its target, and reports whether all that is not a timing holds.
func (f *findings) report(to io.Writer) (passed bool) {
	fmt.Fprintf(to, "\n%d execs, of which %d were runaways and %d were sent again. Blows cut %d short, and caused %d refusals.\n",
		f.execs, f.runaways, f.repeats, f.cutShort, f.refusals)
	fmt.Fprintf(to, "Workers killed: %d, paused: %d, stopped for good: %d. Hosts killed: %d.\n\n",
		f.harms[killWorker], f.harms[pauseWorker], f.harms[freezeWorker], f.harms[killHost])

	t := &table{Writer: tabwriter.NewWriter(to, 0, 0, 3, ' ', 0)}
	fmt.Fprintln(t, "Check\tFigure\tTarget\t")
	checks := []check{wrongResult, ranTwice, crossed, lostWrite, orphaned}
	for _, c := range checks {
		t.check(string(c), len(f.faults[c]), 0, len(f.faults[c]) == 0)
	}
	for i := 0; i < len(gauges) && len(f.levels) > 1; i++ {
		first, last := f.levels[0][i], f.levels[len(f.levels)-1][i]
		most := first*(1+gauges[i].part) + gauges[i].slack
		t.check(gauges[i].name+" at rest", fmt.Sprintf("%.0f, then %.0f", first, last), fmt.Sprintf("at most %.0f", most), last <= most)
	}
	t.lateness("under load", f.late)
	t.lateness("in the calm", f.lateInCalm)
	for _, backend := range slices.Sorted(maps.Keys(f.beside)) {
		alone, beside := percentile(f.alone[backend], 50), percentile(f.beside[backend], 50)
		ratio := float64(beside) / float64(alone)
		t.timing("median on "+backend+" beside runaways", fmt.Sprintf("%.1f× (%s for %s)", ratio, inMs(beside), inMs(alone)),
			fmt.Sprintf("at most %d×", maxSlowdown), ratio <= maxSlowdown)
	}
	_ = t.Flush() // The exit status still tells.

	for _, c := range checks {
		for _, fault := range f.faults[c][:min(len(f.faults[c]), maxExamples)] {
			fmt.Fprintf(to, "\n%s: %s\n", c, fault)
		}
	}
	return !t.failed
}

type table struct {
	*tabwriter.Writer
	failed bool
}

func (t *table) row(name string, figure, target any, holds bool, otherwise string) {
	if holds {
		otherwise = "ok"
	}
	fmt.Fprintf(t, "%s\t%v\t%v\t%s\n", name, figure, target, otherwise)
}

func (t *table) check(name string, figure, target any, holds bool) {
	t.row(name, figure, target, holds, "FAILED")
	t.failed = t.failed || !holds
}

func (t *table) timing(name, figure, target string, holds bool) {
	t.row(name, figure, target, holds, "MISSED")
}

// lateness adds the row for all runaways, and names the sorts that are latest.
func (t *table) lateness(when string, bySort map[string][]time.Duration) {
	all := slices.Concat(slices.Collect(maps.Values(bySort))...)
	if len(all) == 0 {
		return
	}
	spread := func(times []time.Duration) string {
		return fmt.Sprintf("%s (median %s, of %d)", inMs(percentile(times, 99)), inMs(percentile(times, 50)), len(times))
	}
	t.timing("a runaway's end after its limit "+when+", p99", spread(all), "at most "+inMs(maxLateness), percentile(all, 99) <= maxLateness)
	latest := slices.SortedFunc(maps.Keys(bySort), func(a, b string) int {
		return cmp.Compare(percentile(bySort[b], 99), percentile(bySort[a], 99))
	})
	for _, name := range latest[:min(len(latest), 3)] {
		fmt.Fprintf(t, "  %s\t%s\t\t\n", name, spread(bySort[name]))
	}
}

// percentile goes by the nearest rank.
func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*p+99)/100-1]
}

func inMs(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
