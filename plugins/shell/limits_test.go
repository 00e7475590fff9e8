package shell_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestDeepSourceIsRefused(t *testing.T) {
	preparer := shelltest.Open(t, shell.Open, shell.Config{}).(sdk.Preparer)
	for _, level := range [][2]string{
		{"(", ")"}, {"( ", " )"}, {"{ ", "; }"}, {"$(", ")"}, {`"$(`, `)"`}, {"${v:-", "}"}, {"<(", ")"}, {"$((", "))"},
		{"${a[", "]}"}, {"if ", "; then :; fi"}, {"case a in a) ", ";; esac"}, {"f() { ", "; }"}, {"coproc ", ""},
		{"eval a=()$(", ")"}, {"eval a[$(", ")]=()"},
	} {
		nested := func(depth int) error {
			return preparer.Prepare(t.Context(), &sdk.Request{Source: strings.Repeat(level[0], depth) + "a" + strings.Repeat(level[1], depth)})
		}
		if refusal, ok := errors.AsType[*sdk.Refusal](nested(10_000)); !ok || refusal.Code != sdk.CodeTooDeep {
			t.Errorf("deep %q was not refused", level)
		}
		if err := nested(100); err != nil {
			t.Errorf("%q: %v", level, err)
		}
	}
}

func TestBombsEndInAnError(t *testing.T) {
	backend := shelltest.Open(t, shell.Open, shell.Config{})
	const nesting, recursion = "maximum nesting level exceeded", "expression recursion level exceeded"
	for source, want := range map[string]string{
		`f() { f; f; }; f`:                          nesting,
		`c='eval "$c"'; eval "$c"`:                  nesting,
		`echo '. ./lib' >lib; . ./lib`:              nesting,
		`trap 'kill $$; :' TERM; kill $$`:           nesting,
		`p='${p@P}'; echo "${p@P}"`:                 nesting,
		`r='a[${!r}]'; echo ${!r}`:                  nesting,
		`declare -n r='a[$r]'; echo $r`:             nesting,
		`$(yes builtin | head -n 100000) :`:         nesting,
		`x=x; echo $((x))`:                          recursion,
		`x='a[x]'; echo $((x))`:                     recursion,
		`echo $(($(printf -- '-%.0s' {1..9999})1))`: recursion,
		`[ $(yes ! | head -n 100000) a ]`:           "nests too deeply",
		`eval "$(printf '{ %.0s' {1..9999})"`:       "nests more than",
		`echo {1..9999999999}`:                      "brace expansion: more than",
		`echo {1..999}{1..999}{1..999}`:             "brace expansion: more than",
		`printf %9999999999s`:                       "field is too wide",
		"shopt -s expand_aliases; p=:; for n in {a..z} {A..Z}; do alias $n=\"$p;$p\"; p=$n; done\nZ": "expand too much",
	} {
		if got := run(t, backend, source); got.ExitCode == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s\ngave %d, %.200q", source, got.ExitCode, got.Stderr)
		}
	}
}

func TestCatastrophicPatternsFinish(t *testing.T) {
	got := run(t, shelltest.Open(t, shell.Open, shell.Config{}), `shopt -s extglob
		printf -v s 'a%.0s' {1..200}; : >$s
		for p in '*a*a*a*a*a*a*a*a*a*a*a*a*b' '+(+(+(a)))b' '*(*(a|aa)|a)b'; do [[ $s == $p || ${s/$p} != $s || -e $(echo $p) ]]; echo $?; done
		[[ $s =~ ^(a+)+b ]]; echo $?
		printf -v s %1000000s; [[ ${s// *b} != "$s" ]]; echo $?`)
	if got.Stdout != "1\n1\n1\n1\n1\n" {
		t.Errorf("got %+v", got)
	}
}

// halfCancelled is a context at the moment when it has ended and has yet to tell those that derive from it. It is also the
// input that fails for that.
type halfCancelled struct {
	context.Context
	ended atomic.Bool
}

func (c *halfCancelled) Err() error {
	if c.ended.Load() {
		return context.Canceled
	}
	return nil
}

func (c *halfCancelled) Read([]byte) (int, error) {
	c.ended.Store(true)
	return 0, context.Canceled
}

func TestNothingRunsAfterAReadThatACancelCutShort(t *testing.T) {
	backend := shelltest.Open(t, shell.Open, shell.Config{})
	for _, source := range []string{"cat; echo ran", "read; echo ran", "cat | { cat; echo ran; }", "trap 'echo ran' EXIT; cat"} {
		ctx := &halfCancelled{Context: context.Background()}
		if got := shelltest.ExecContext(ctx, t, backend, shelltest.Mounts(t, nil), sdk.Request{Source: source, Stdin: ctx}); got.Stdout != "" {
			t.Errorf("%s printed %q", source, got.Stdout)
		}
	}
}

func TestProcessesAreCounted(t *testing.T) {
	backend := shelltest.Open(t, shell.Open, shell.Config{})
	for source, want := range map[string]sdk.Limit{
		`:() { : | : & }; :; sleep 60`:              sdk.LimitProcesses,
		`f() { echo $(f); }; f`:                     sdk.LimitProcesses,
		`echo 'bash s' >s; bash s`:                  sdk.LimitProcesses,
		`while :; do sleep 60 & done`:               sdk.LimitProcesses,
		`seq 20 | xargs -P 20 -I _ sleep 60`:        sdk.LimitProcesses,
		`yes | cat | cat | cat | cat | cat | cat`:   sdk.LimitProcesses,
		`for i in {1..500}; do : | : & done; wait`:  "",
		`for i in 1 2 3; do sleep 0.3 & done; wait`: "",
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			limit := int64(6)
			if strings.Contains(source, "500") {
				limit = 256
			}
			got := shelltest.Exec(t, backend, shelltest.Mounts(t, nil), sdk.Request{Source: source, Limits: sdk.Limits{Processes: limit}})
			if got.Limit != want {
				t.Errorf("got the limit %q, want %q", got.Limit, want)
			}
		})
	}
}

func TestCancellationEndsEverything(t *testing.T) {
	backend := shelltest.Open(t, shell.Open, shell.Config{})
	before := runtime.NumGoroutine()
	for _, source := range []string{
		`while :; do :; done`, `for ((;;)); do ((1)); done`, `sleep 60`, `sleep 60 & wait`, `sleep 60 | read`, `yes | sleep 60`,
		`v=$(sleep 60 &)`, `: > >(sleep 60)`, `trap 'sleep 60' EXIT; sleep 60`, `trap '' TERM; bash -c 'sleep 60'`,
		`cat /dev/zero >/dev/null`, `read </dev/zero`, `coproc cat; read <&$COPROC`, `timeout 60 sleep 60`,
		`p=1; for n in v{1..99}; do declare $n=$p+$p; p=$n; done; ((p))`,
		`printf -v s 'a%.0s' {1..999}; [[ $s == *!(*!(*!(*!(*!(*b))))) ]]`,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		got := shelltest.ExecContext(ctx, t, backend, shelltest.Mounts(t, nil), sdk.Request{Source: source})
		deadline, _ := ctx.Deadline()
		if late := time.Since(deadline); late < 0 || late > 20*time.Second || got.Stderr != "" {
			t.Errorf("%s\nended %v after it was cancelled, with %+v", source, late, got)
		}
		cancel()
	}
	for wait := time.Now(); runtime.NumGoroutine() > before; runtime.Gosched() {
		if time.Since(wait) > 30*time.Second {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-before)
		}
	}
}
