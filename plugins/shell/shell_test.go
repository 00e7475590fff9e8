package shell_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

func run(t *testing.T, backend sdk.Backend, source string) shelltest.Outcome {
	t.Helper()
	return shelltest.Exec(t, backend, shelltest.Mounts(t, nil), sdk.Request{Source: source})
}

func TestExtraCommands(t *testing.T) {
	backend := shelltest.Open(t, shell.With(
		command.Command{Name: "greet", Run: func(_ context.Context, call *command.Call) error {
			fmt.Fprintln(call.Stdout, "hello", call.Args)
			return nil
		}},
		command.Command{Name: "cat", Run: func(context.Context, *command.Call) error { panic("a bug") }},
	), shell.Config{})
	got := run(t, backend, `echo you | xargs greet; which greet; cat | cat; echo ${PIPESTATUS[@]}`)
	if got.Stdout != "hello [you]\n/usr/bin/greet\n134 134\n" || !strings.Contains(got.Stderr, "cat: internal error: a bug") {
		t.Errorf("got %+v", got)
	}
	if !slices.Contains(backend.Describe().Capabilities.Commands, "greet") {
		t.Error("discovery lacks the extra command")
	}
}

func TestEveryCommandHasHelp(t *testing.T) {
	backend := shelltest.Open(t, shell.Open, shell.Config{})
	for _, name := range backend.Describe().Capabilities.Commands {
		// As in bash, these take --help as an ordinary argument.
		if slices.Contains([]string{"[", "echo", "false", "test", "true"}, name) {
			continue
		}
		if got := run(t, backend, `\`+name+" --help"); !strings.Contains(strings.ToLower(got.Stdout), "usage") && !strings.HasPrefix(got.Stdout, name+": ") {
			t.Errorf("%s --help gave %+v", name, got)
		}
	}
}

func TestWhatIsLeftRunning(t *testing.T) {
	got := run(t, shelltest.Open(t, shell.Open, shell.Config{}), `sleep 60 | cat & (sleep 61 &); : <(sleep 62)
		echo late > >(sleep 0.2; cat)`)
	if want := []string{"sleep 60 | cat", "sleep 61"}; got.Stdout != "late\n" || !slices.Equal(got.Leftovers, want) {
		t.Errorf("got %+v, want %q left over", got, want)
	}
}

func TestWhereItDiffersFromBashOnPurpose(t *testing.T) {
	const hint = "hint: this shell runs no native programs; `--require native=true` finds a backend that does\n"
	const native, madeUp, repaired = "bash runs native programs", "the machine is made up", "bash takes these bytes as text"
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "a missing program", Script: "python3 -V; npm i", Differs: native, Status: 127,
			Stderr: "bash: python3: command not found\n" + hint + "bash: npm: command not found\n",
		},
		{
			Name: "a missing interpreter", Script: "echo '#!/usr/bin/python3' >s; chmod +x s; ./s", Differs: native, Status: 127,
			Stderr: "bash: ./s: /usr/bin/python3: bad interpreter: No such file or directory\n" + hint,
		},
		{
			Name: "a binary", Script: `printf '\177ELF\0' >b; chmod +x b; ./b`, Differs: native, Status: 126,
			Stderr: "bash: ./b: cannot execute binary file: Exec format error\n" + hint,
		},
		{
			Name: "the machine", Script: "whoami; id; id -un; hostname; uname -sm; nproc; echo ~ $UID $USER", Differs: madeUp,
			Stdout: "guest\nuid=1000(guest) gid=1000(guest) groups=1000(guest)\nguest\nbulkhead\nLinux x86_64\n2\n/home/guest 1000 guest\n",
		},
		{
			Name: "a byte-order mark and CRLF", Differs: repaired, Stdout: "[1]\n[2]\n[2]\n",
			Script: "\ufeffv=1\r\nif :; then\r\ncat <<E\r\n[$v]\r\nE\r\nfi\r\nchmod +x s; ./s; . ./s\r\n",
			Files:  map[string]string{"s": "\ufeff#!/bin/bash\r\nv=2\r\necho \"[$v]\"\r\n"},
		},
		{
			Name: "mixed line ends", Script: "echo a\r\necho b\n", Differs: "bash gives no warning", Stdout: "a\r\nb\n",
			Stderr: "bash: warning: some lines end in CRLF and some in LF, so each CR counts as text\n",
		},
		{
			Name: "UTF-16", Script: "\xff\xfel\x00s\x00", Differs: repaired, Status: 126,
			Stderr: "bash: cannot run a script that is saved as UTF-16: save it as UTF-8\n",
		},
	})
}

func BenchmarkExec(b *testing.B) {
	backend := shelltest.Open(b, shell.Open, shell.Config{})
	files, err := confined.Open(shelltest.Mounts(b, nil))
	if err != nil {
		b.Fatal(err)
	}
	defer files.Close()
	for _, c := range [][2]string{
		{"echo", `echo hi`},
		{"loop", `i=0; while [ $i -lt 1000 ]; do i=$((i + 1)); done`},
		{"calls", `f() { local a=$1; s=$((s + a)); }; for ((i = 0; i < 1000; i++)); do f $i; done`},
		{"substitutions", `for i in {1..1000}; do v=$(echo $i); done`},
		{"pipelines", `for i in {1..1000}; do echo $i | cat; done`},
		{"read", `seq 1000 | while read -r line; do [[ $line == *7 ]] && echo "${line%7}"; done`},
	} {
		b.Run(c[0], func(b *testing.B) {
			req := &sdk.Request{Source: c[1], Files: files, Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard}
			for b.Loop() {
				if result, err := backend.Exec(b.Context(), req); err != nil || result.ExitCode > 1 {
					b.Fatal(result, err)
				}
			}
		})
	}
}
