package command_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

func parse(t *testing.T, line string, stopAtOperand bool) string {
	t.Helper()
	demo := command.Command{Name: "demo", Summary: "show what was parsed", Usage: "[WORD]..."}
	demo.Run = func(_ context.Context, call *command.Call) error {
		note := func(name string) func(string) error {
			return func(value string) error {
				fmt.Fprintf(call.Stdout, "%s=%s ", name, value)
				return nil
			}
		}
		flags := call.Flags()
		flags.StopAtOperand = stopAtOperand
		flags.Func("-a --all", "takes nothing", note("all"))
		flags.Func("-k --key=NAME", "takes a value", note("key"))
		flags.Func("-i --keep --keeping[=HOW]", "may take one", note("keep"))
		flags.Func("-NUM", "is digits", note("number"))
		operands, err := flags.Parse()
		if err == nil {
			fmt.Fprint(call.Stdout, operands)
		}
		return err
	}
	var out strings.Builder
	demo.Invoke(t.Context(), nil, strings.Fields(line), command.Streams{Stdout: &out, Stderr: &out})
	return strings.TrimSuffix(out.String(), "\nTry 'demo --help' for more information.\n")
}

func TestFlags(t *testing.T) {
	for line, want := range map[string]string{
		"x -a - y":             "all= [x - y]",
		"-akv -k -a --key=b=c": "all= key=v key=-a key=b=c []",
		"--key v --al":         "key=v all= []",
		"-i x -ia --keep=y":    "keep= keep=a keep=y [x]",
		"--keepi":              "keep= []",
		"-12a3":                "number=12 all= number=3 []",
		"-a -- -a --":          "all= [-a --]",
		"-z":                   "demo: invalid option -- 'z'",
		"--nope=1":             "demo: unrecognized option '--nope=1'",
		"-k":                   "demo: option requires an argument -- 'k'",
		"--key":                "demo: option '--key' requires an argument",
		"--all=1":              "demo: option '--all' doesn't allow an argument",
		"--ke":                 "demo: option '--ke' is ambiguous; possibilities: '--key' '--keep'",
	} {
		if got := parse(t, line, false); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if got, want := parse(t, "-a x -a", true), "all= [x -a]"; got != want {
		t.Errorf("stopping at an operand: got %q, want %q", got, want)
	}
}

func TestHelpComesFromTheDeclarations(t *testing.T) {
	const want = `Usage: demo [WORD]...
Show what was parsed.

  -a, --all                       takes nothing
  -k, --key=NAME                  takes a value
  -i, --keep, --keeping[=HOW]     may take one
  -NUM                            is digits
      --help                      show this text
`
	if got := parse(t, "--help", false); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
