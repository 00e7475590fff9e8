package route

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// model is a backend as plain data.
type model struct {
	enabled, broken, stated bool
	kind                    string
	native                  *bool
}

var errBroken = errors.New("it does not start")

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (m model) suits(kind string, require map[string]string) bool {
	native, required := require["native"]
	return m.enabled && (kind == "" || kind == m.kind || kind == sdk.KindUnknown && m.kind == "") &&
		(!required || m.native != nil && strconv.FormatBool(*m.native) == native)
}

func TestRoutingProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 7))
	outcomes := map[string]int{}
	for range 20000 {
		models := make([]model, 1+random.IntN(5))
		var candidates []Candidate
		launched := -1
		for i := range models {
			m := model{
				enabled: i == 0 || random.IntN(6) > 0, broken: random.IntN(10) == 0, stated: random.IntN(4) == 0,
				kind: pick(random, "shell", "module", "sql", ""), native: pick(random, nil, new(true), new(false)),
			}
			c := Candidate{ID: fmt.Sprint("b", i), Enabled: m.enabled, Describe: func() (*sdk.Descriptor, error) {
				if launched = max(launched, i); !m.enabled {
					t.Fatal("a disabled backend was launched")
				}
				if m.broken {
					return nil, errBroken
				}
				return &sdk.Descriptor{SourceKind: m.kind, Capabilities: sdk.Capabilities{Security: sdk.Security{Native: m.native}}}, nil
			}}
			if m.stated {
				c.StatedKind = m.kind
			}
			models[i], candidates = m, append(candidates, c)
		}
		query := Query{
			Backend: pick(random, "", "", "", "b0", "b1", "b4"), Kind: pick(random, "", "shell", "module", "sql", sdk.KindUnknown),
			Require: pick(random, nil, nil, map[string]string{"native": "true"}, map[string]string{"native": "false"}),
		}
		got, err := Choose(candidates, query)
		outcome := judge(models, query, got, err, launched)
		if strings.HasPrefix(outcome, "wrong") {
			t.Fatalf("%s: %+v on %+v gave %d, %v", outcome, query, models, got, err)
		}
		outcomes[outcome]++
	}
	for _, outcome := range []string{"named", "chosen", "refused", "failed"} {
		if outcomes[outcome] < 500 {
			t.Errorf("too few cases ended as %q: %v", outcome, outcomes)
		}
	}
}

func judge(models []model, query Query, got int, err error, launched int) string {
	want := -1
	if query.Backend != "" {
		if i := int(query.Backend[1] - '0'); i < len(models) && models[i].suits(query.Kind, query.Require) {
			want = i
		}
	} else if kind := cmp.Or(query.Kind, models[0].kind, sdk.KindUnknown); kind != sdk.KindUnknown {
		want = slices.IndexFunc(models, func(m model) bool { return m.suits(kind, query.Require) })
	}
	var refusal *sdk.Refusal
	switch {
	case errors.Is(err, errBroken) && (want < 0 || launched <= want):
		return "failed"
	case errors.As(err, &refusal) && want < 0:
		return "refused"
	case err != nil || got != want:
		return "wrong backend"
	case models[got].broken:
		return "wrong to use a backend that never answered"
	case launched > got:
		return "wrong to launch a later backend"
	case query.Backend != "":
		return "named"
	}
	for _, m := range models[:got] {
		if m.enabled && m.broken && (!m.stated || m.kind == "" || m.kind == models[got].kind) {
			return "wrong to fall back past a failure"
		}
	}
	return "chosen"
}

func TestRequirements(t *testing.T) {
	declared := &sdk.Descriptor{Type: "vm", SourceKind: "shell", Capabilities: sdk.Capabilities{
		Security:    sdk.Security{Network: new(false), Access: sdk.AccessRead, Confinement: []string{"landlock", "seccomp"}},
		Commands:    []string{"jq", "git"},
		Accelerator: &sdk.Accelerator{Kind: "gpu", Memory: 24 << 30, Quantizations: []string{"int8"}},
		Labels:      map[string]string{"region": "eu"},
	}}
	candidates := []Candidate{{ID: "a", Enabled: true, Describe: func() (*sdk.Descriptor, error) { return declared, nil }}}
	for want, requirements := range map[sdk.Code]string{
		"": `network=false security.network=false capabilities.security.network=false access=read type=vm callable=false
			confinement=seccomp commands=jq,git command=git accelerator=gpu accelerator.memory=16GiB
			accelerator.quantization=int8 labels.region=eu`,
		sdk.CodeNoBackend: `network=true native=true native=false access=write commands=jq,npm accelerator=tpu
			accelerator.memory=32GiB labels.region=us labels.zone=`,
		sdk.CodeInvalidRequest: "nativ=true native=perhaps accelerator.memory=lots",
	} {
		for requirement := range strings.FieldsSeq(requirements) {
			key, value, _ := strings.Cut(requirement, "=")
			_, err := Choose(candidates, Query{Require: map[string]string{key: value}})
			refusal := &sdk.Refusal{}
			if errors.As(err, &refusal); refusal.Code != want {
				t.Errorf("requiring %s gave %v, want the code %q", requirement, err, want)
			}
		}
	}
}
