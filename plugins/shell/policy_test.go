package shell_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestThePolicyHoldsHoweverACommandIsReached(t *testing.T) {
	open := shelltest.Open(t, shell.Open, shell.Config{})
	others := slices.DeleteFunc(open.Describe().Capabilities.Commands, func(name string) bool { return name == "touch" })
	policies := map[string]sdk.Backend{
		"denied":      shelltest.Open(t, shell.Open, shell.Config{DenyCommands: []string{"touch"}}),
		"not allowed": shelltest.Open(t, shell.Open, shell.Config{AllowCommands: others}),
	}
	for _, route := range []string{
		`touch made`, `t\ou"ch" made`, `c=touch; $c made`, `eval touch made`, `command -p touch made`, `(exec touch made)`,
		`/usr/bin/touch made`, `/bin/../bin/touch made`, `(cd /bin; ./touch /workspace/made)`, `: $(touch made)`,
		`cat <(touch made)`, `touch made & wait`, `(trap 'touch made' EXIT)`, `bash -c 'touch made'`, `echo touch made | sh`,
		`env touch made`, `timeout 5 touch made`, `nohup touch made`, `echo made | xargs touch`,
		`find . -maxdepth 0 -exec touch made \;`, `awk 'BEGIN { system("touch made") }'`,
		`awk 'BEGIN { "touch made" | getline }'`, `hash -p /bin/touch other; other made`,
		`ln -s /bin/touch other; ./other made`, `(exec -a cat touch made)`, `echo touch made >lib; . ./lib`,
		`echo '#!/bin/touch made' >script; chmod +x script; ./script`,
		"shopt -s expand_aliases; alias other=touch\nother made",
	} {
		made := func(backend sdk.Backend) shelltest.Outcome { return run(t, backend, route+"\n[ -e made ]") }
		if got := made(open); got.ExitCode != 0 {
			t.Errorf("with no policy, %s made nothing: %s", route, got.Stderr)
		}
		for name, backend := range policies {
			if got := made(backend); got.ExitCode == 0 || !strings.Contains(got.Stderr, "not allowed by this backend's policy") {
				t.Errorf("%s: %s gave %+v", name, route, got)
			}
		}
	}
}

func TestBuiltinsStayUnlessTheyAreDenied(t *testing.T) {
	backend := shelltest.Open(t, shell.Open, shell.Config{AllowCommands: []string{"env", "cat"}, DenyCommands: []string{"printf", "cat"}})
	got := run(t, backend, `cd /tmp; echo $PWD; for c in printf 'builtin printf' 'env printf' cat ls; do $c x; echo $?; done`)
	if want := "/tmp\n" + strings.Repeat("126\n", 5); got.Stdout != want {
		t.Errorf("got %q, want %q", got.Stdout, want)
	}
	if listed := backend.Describe().Capabilities.Commands; !slices.Contains(listed, "env") || slices.Contains(listed, "cat") {
		t.Errorf("discovery lists %v", listed)
	}
}

func TestAnEmptyAllowListAllowsNoProgram(t *testing.T) {
	if got := run(t, shelltest.Open(t, shell.Open, shell.Config{AllowCommands: []string{}}), "ls"); got.ExitCode != 126 {
		t.Errorf("got %+v", got)
	}
}

func TestUnknownNamesAreAllReported(t *testing.T) {
	_, err := shell.Open(t.Context(), shell.Config{AllowCommands: []string{"cat", "grpe"}, DenyCommands: []string{"mkdri"}}, sdk.Setup{})
	mistakes, _ := errors.AsType[sdk.Diagnostics](err)
	if len(mistakes) != 2 || !slices.Equal(mistakes[0].Path, []string{"allow_commands", "1"}) || !strings.Contains(mistakes[1].Detail, `"mkdir"`) {
		t.Errorf("got %v", err)
	}
}
