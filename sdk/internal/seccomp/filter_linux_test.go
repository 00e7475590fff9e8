package seccomp

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/net/bpf"
)

func TestTheFirstRuleThatMatchesDecides(t *testing.T) {
	const values, otherwise = 4, Action(1 << 20)
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		calls, rules := 1+random.IntN(200), make([]Rule, random.IntN(300))
		for i := range rules {
			rules[i] = Rule{Call: uintptr(random.IntN(calls)), Then: Action(i)}
			if random.IntN(2) == 0 {
				rules[i].If = Equals(0, random.Uint32N(values))
			}
		}
		machine, err := bpf.NewVM(compile(rules, otherwise))
		if err != nil {
			t.Fatal(err)
		}
		for n := range uint32((calls + 1) * values) {
			call, arg := n/values, n%values
			want := otherwise
			matches := func(r Rule) bool { return r.Call == uintptr(call) && (r.If == nil || r.If.value == arg) }
			if i := slices.IndexFunc(rules, matches); i >= 0 {
				want = rules[i].Then
			}
			data := make([]byte, argsAt+8)
			for at, value := range map[int]uint32{callAt: call, archAt: nativeArch(), argsAt: arg} {
				binary.BigEndian.PutUint32(data[at:], value) // This machine reads as from a network.
			}
			if got, err := machine.Run(data); err != nil || Action(got) != want {
				t.Fatalf("call %d(%d) among %d rules: got %d, want %d: %v", call, arg, len(rules), got, want, err)
			}
		}
	}
}
