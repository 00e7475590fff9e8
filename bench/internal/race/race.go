// Package race times contenders side by side, checks that they agree, and prints the ratios beside their targets.
package race

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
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

// Run warms each contender up, times them in turns, and prints a Markdown table. The first contender is ours. It
// fails if any output differs from ours.
func Run(title string, contenders ...Contender) (Medians, error) {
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
	return report(title, contenders, samples, gaveUp), nil
}

func enough(samples []time.Duration) bool {
	return len(samples) > 0 && (samples[0] > verySlow || samples[0] > slow && len(samples) >= 3)
}

func report(title string, contenders []Contender, samples [][]time.Duration, gaveUp []error) Medians {
	fmt.Printf("\n**%s**\n\n| | median | runs | we are faster by | target |\n|---|--:|--:|--:|---|\n", title)
	medians := Medians{}
	for i, c := range contenders {
		if gaveUp[i] != nil {
			fmt.Printf("| %s | %s | | | |\n", c.Name, strings.Join(strings.Fields(gaveUp[i].Error()), " "))
			continue
		}
		slices.Sort(samples[i])
		medians[c.Name] = samples[i][len(samples[i])/2]
		var ratio, verdict string
		if i > 0 {
			faster := medians.Ratio(c.Name, contenders[0].Name)
			ratio, verdict = Figure(faster)+"×", Verdict(faster, c.Target)
		}
		fmt.Printf("| %s | %s ms | %d | %s | %s |\n", c.Name, Figure(medians[c.Name].Seconds()*1000), len(samples[i]), ratio, verdict)
	}
	return medians
}

// Ratio returns the first contender's time over the second's.
func (m Medians) Ratio(first, second string) float64 { return float64(m[first]) / float64(m[second]) }

// Verdict says whether a ratio reaches its target, if it has one.
func Verdict(ratio, target float64) string {
	switch {
	case target == 0:
		return ""
	case ratio >= target:
		return Figure(target) + "×: met"
	default:
		return Figure(target) + "×: MISSED"
	}
}

// Figure rounds a number to three digits.
func Figure(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// GeometricMean averages ratios.
func GeometricMean(ratios []float64) float64 {
	var logs float64
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return math.Exp(logs / float64(len(ratios)))
}
