package shelltest

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Scramble tests a parser. It runs a script many times, with its %s replaced by one word of pieces drawn at random,
// the same in every run of the test. None may crash or hang, and some must succeed and some fail.
func Scramble(t *testing.T, files map[string]string, script, joiner string, pieces []string) {
	t.Helper()
	const rounds = 3000
	backend, mounts := Open(t, shell.Open, shell.Config{}), Mounts(t, files)
	random, succeeded := rand.New(rand.NewPCG(1, 2)), 0
	for range rounds {
		drawn := make([]string, 1+random.IntN(9))
		for i := range drawn {
			drawn[i] = pieces[random.IntN(len(pieces))]
		}
		source := strings.Replace(script, "%s", escape.Single(strings.Join(drawn, joiner)), 1)
		got := Exec(t, backend, mounts, sdk.Request{Source: source})
		if strings.Contains(got.Stderr, "internal error") || got.ExitCode > 127 {
			t.Fatalf("%s\ngave %d and %s", source, got.ExitCode, got.Stderr)
		}
		if got.ExitCode == 0 {
			succeeded++
		}
	}
	if succeeded == 0 || succeeded == rounds {
		t.Errorf("%d of %d succeeded, so the pieces test too little", succeeded, rounds)
	}
}
