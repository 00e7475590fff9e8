// Package race times contenders side by side, checks that they agree, and records their times.
package race

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/report"
)

// ErrGaveUp is the error of a peer that refused the work or was too slow to wait for. It is reported, and the race
// goes on without it.
var ErrGaveUp = errors.New("gave up")

// Contender is one way to do the work.
type Contender struct {
	Name string
	// Run does the work once, and returns its output and how long it took. [Timed] makes one from a plain function.
	Run func() (output string, took time.Duration, err error)
	// Target is how many times faster than this peer we mean to be: 0.5 allows us twice its time. Zero is no target.
	Target float64
	// Times is how often one run repeats work that is too quick to time alone. Zero is once.
	Times int
}

// Timed runs do under this process's clock.
func Timed(do func() (string, error)) func() (string, time.Duration, error) {
	return func() (string, time.Duration, error) {
		began := time.Now()
		output, err := do()
		return output, time.Since(began), err
	}
}

const (
	rounds = 10
	// turn is about how long a contender runs before the next one does, so that a noisy moment hits them all.
	turn = 100 * time.Millisecond
	// slow is the time for one run above which a contender runs three times, and verySlow only once.
	slow, verySlow = time.Second, 10 * time.Second
)

// Medians maps each contender that finished to its median time.
type Medians map[string]time.Duration

// Run warms each contender up, times them in turns, and records the medians. The first contender is ours. It
// fails if any output differs from ours.
func Run(title string, contenders ...Contender) (Medians, error) {
	return run(rounds, turn, title, contenders)
}

// Sprint is Run in a quarter of the time, for a suite of many races.
func Sprint(title string, contenders ...Contender) (Medians, error) {
	return run(rounds/2, turn/2, title, contenders)
}

func run(rounds int, turn time.Duration, title string, contenders []Contender) (Medians, error) {
	fmt.Fprintln(os.Stderr, "timing:", title)
	var want string
	samples := make([][]time.Duration, len(contenders))
	gaveUp := make([]error, len(contenders))
	for round := -1; round < rounds; round++ {
		for i, c := range contenders {
			for spent := time.Duration(0); spent < turn && gaveUp[i] == nil && !enough(samples[i]); {
				output, took, err := c.Run()
				if round < 0 && i == 0 {
					want = output
				}
				switch {
				case i > 0 && errors.Is(err, ErrGaveUp):
					gaveUp[i] = err
				case err != nil:
					return nil, fmt.Errorf("%s: %s: %w", title, c.Name, err)
				case output != want:
					return nil, fmt.Errorf("%s: %s gave %.200q, but %s gave %.200q", title, c.Name, output, contenders[0].Name, want)
				case round >= 0 || took > verySlow:
					samples[i] = append(samples[i], took)
				}
				spent += max(took, time.Microsecond)
			}
		}
	}
	return record(title, contenders, samples, gaveUp), nil
}

func enough(samples []time.Duration) bool {
	return len(samples) > 0 && (samples[0] > verySlow || samples[0] > slow && len(samples) >= 3)
}

// measured gathers what the suite that is running has found.
var measured report.Section

// Note adds a sentence or a table to that.
func Note(format string, args ...any) {
	measured.Notes = append(measured.Notes, fmt.Sprintf(format, args...))
}

// Take returns it, and begins afresh.
func Take() *report.Section {
	section := measured
	measured = report.Section{}
	return &section
}

func record(title string, contenders []Contender, samples [][]time.Duration, gaveUp []error) Medians {
	medians := Medians{}
	for i, c := range contenders {
		row := report.Row{Work: title, Ours: medians[contenders[0].Name], Peer: c.Name, Target: c.Target}
		if gaveUp[i] != nil {
			row.GaveUp = strings.Join(strings.Fields(gaveUp[i].Error()), " ")
		} else {
			slices.Sort(samples[i])
			row.Theirs = samples[i][len(samples[i])/2] / time.Duration(max(c.Times, 1))
			medians[c.Name] = row.Theirs
		}
		if i > 0 {
			measured.Rows = append(measured.Rows, row)
		} else if len(contenders) == 1 {
			measured.Rows = append(measured.Rows, report.Row{Work: title, Ours: row.Theirs})
		}
	}
	return medians
}

// Ratio returns the first contender's time over the second's.
func (m Medians) Ratio(first, second string) float64 { return float64(m[first]) / float64(m[second]) }

// GeometricMean averages ratios.
func GeometricMean(ratios []float64) float64 {
	var logs float64
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return math.Exp(logs / float64(len(ratios)))
}
