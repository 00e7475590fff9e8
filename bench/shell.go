package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/bench/internal/report"
	"github.com/bulkhead-run/bulkhead/host"
)

const realBash = "bash with GNU tools"

// shellWorkloads print little, and the same whatever order a directory is read in.
var shellWorkloads = []struct{ title, source string }{
	{"A loop of 100,000", `i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; echo $i`},
	{"10,000 function calls", `add() { local n=$1; sum=$((sum + n)); }; for ((i = 0; i < 10000; i++)); do add $i; done; echo $sum`},
	{"2,000 `$(...)` in a loop", `for ((i = 0; i < 2000; i++)); do v=$(echo "item $i"); n=$((n + ${#v})); done; echo $n`},
	{"grep -rn", `grep -rn 'context.Context' src | wc -l`},
	{"grep -rnE", `grep -rnE 'TODO|FIXME|XXX' src | wc -l`},
	{"find, xargs wc", `find src -type f -name '*.go' | xargs wc -l | grep -v ' total$' | sort -n | tail -n 1 | tr -d ' '`},
	{"cut, sort, uniq", `cut -d ' ' -f 1 access.log | sort | uniq -c | sort -rn | head -n 3 | tr -s ' '`},
	{"awk", `awk '{ n[$9]++; bytes += $10 } END { print n[200], n[404], bytes }' access.log`},
	{"sed", `sed -e 's/GET /FETCH /' -e 's/Mozilla/M/g' access.log | wc -c`},
	{"jq", `jq '[.[] | select(.active) | .score] | add' users.json`},
	{"tar", `tar -cf - src | tar -tf - | grep -c '\.go$'`},
	{"diff -r", `diff -r src edited | grep -c '^[<>]'`},
}

// benchShell times the virtual shell's language and commands on a real directory.
func benchShell(scratch string) error {
	dir := filepath.Join(scratch, "files")
	if err := writeShellFiles(dir); err != nil {
		return err
	}
	shells, err := installShells(dir)
	if err != nil {
		return err
	}
	h, err := bulkhead.Open(host.Options{DataDir: filepath.Join(scratch, "data")})
	if err != nil {
		return err
	}
	defer h.Close()
	var ratios []float64
	for _, w := range shellWorkloads {
		medians, err := raceShells(w.title, w.source, dir, h, shells)
		if err != nil {
			return err
		}
		ratios = append(ratios, medians.Ratio(realBash, "Bulkhead"))
	}
	mean := race.GeometricMean(ratios)
	race.Note("Against %s, the geometric mean of the ratios is %s (target: 1).", realBash, report.Judged(report.Figure(mean), mean >= 1))
	return benchShellGrowth(h, dir)
}

func raceShells(title, source, dir string, h *host.Host, shells []virtualShell) (race.Medians, error) {
	bash := func() (string, error) { return peers.Output(dir, "env", "LC_ALL=C.UTF-8", "bash", "-c", source) }
	want, err := bash()
	if err != nil {
		return nil, err
	}
	contenders := []race.Contender{
		ours(h, host.Request{Source: source, Dir: dir}),
		{Name: realBash, Run: race.Timed(bash), Target: 0.5},
	}
	for _, shell := range shells {
		contender, stop, err := shell.start(source, want)
		if err != nil {
			return nil, err
		}
		defer stop()
		contenders = append(contenders, contender)
	}
	return race.Run(title, contenders...)
}

// benchShellGrowth shows that time grows in step with the input, and that streaming takes no more memory.
func benchShellGrowth(h *host.Host, dir string) error {
	const lines, mostGrowth = 200_000, 12
	table := "| `seq 200000` into | Time | Times as long for ten times as many (target: 12) | Peak memory |\n|---|--:|--:|--:|"
	for _, c := range [][2]string{
		{"cat, wc", "cat | wc"}, {"grep", "grep 7 | wc -l"}, {"sed", "sed s/1/one/g | wc -l"},
		{"tr, cut", "tr 1 , | cut -d, -f1 | wc -l"}, {"awk", "awk '{ s += $1 } END { print s }'"}, {"gzip", "gzip | wc -c"},
		{"while read", "while read -r n; do :; done"},
	} {
		best, memory := [2]time.Duration{math.MaxInt64, math.MaxInt64}, [2]float64{}
		for i := range 6 {
			size, began := i/3, time.Now()
			source := fmt.Sprintf("seq %d | %s", lines*(1+9*size), c[1])
			result, err := h.Exec(context.Background(), host.Request{Source: source, Dir: dir})
			if err != nil {
				return err
			}
			if result.Status != host.Completed {
				return fmt.Errorf("%s: %s: %s", c[0], result.Status, result.Stderr)
			}
			best[size], memory[size] = min(best[size], time.Since(began)), float64(result.Usage.PeakMemory)/(1<<20)
		}
		growth := float64(best[1]) / float64(best[0])
		table += fmt.Sprintf("\n| %s | %s ms | %s | %s, then %s MiB |", c[0], report.Figure(best[0].Seconds()*1000),
			report.Judged(report.Figure(growth), growth <= mostGrowth), report.Figure(memory[0]), report.Figure(memory[1]))
	}
	race.Note("%s", table)
	return nil
}
