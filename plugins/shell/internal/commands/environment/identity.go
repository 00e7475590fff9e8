package environment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

// processors is what nproc says, which scripts use to choose how many jobs to run.
const processors = 2

func whoami(_ context.Context, call *command.Call) error {
	_, err := call.Flags().ParseOperands(0, 0)
	if err == nil {
		fmt.Fprintln(call.Stdout, identity.User)
	}
	return err
}

func hostname(_ context.Context, call *command.Call) error {
	flags, answer := call.Flags(), identity.Host
	flags.Accept("-s --short", "print the name up to its first dot")
	flags.Accept("-f --fqdn --long", "print the whole name")
	flags.On("-i --ip-address", "print the machine's address", func() { answer = "127.0.0.1" })
	_, err := flags.ParseOperands(0, 0)
	if err == nil {
		fmt.Fprintln(call.Stdout, answer)
	}
	return err
}

func id(_ context.Context, call *command.Call) error {
	var one, named bool
	flags := call.Flags()
	flags.Bool(&one, "-u --user", "print only the user")
	flags.Bool(&one, "-g --group", "print only the group")
	flags.Bool(&one, "-G --groups", "print only the groups")
	flags.Bool(&named, "-n --name", "print a name, not a number")
	flags.Accept("-r --real", "print the real id")
	users, err := flags.ParseOperands(0, 1)
	switch {
	case err != nil:
		return err
	case len(users) == 1 && users[0] != identity.User && users[0] != strconv.Itoa(identity.ID):
		return fmt.Errorf("%s: no such user", quote.Curly(users[0]))
	case one && named:
		fmt.Fprintln(call.Stdout, identity.User)
	case one:
		fmt.Fprintln(call.Stdout, identity.ID)
	case named:
		return errors.New("cannot print only names or real IDs in default format")
	default:
		fmt.Fprintf(call.Stdout, "uid=%[1]d(%[2]s) gid=%[1]d(%[2]s) groups=%[1]d(%[2]s)\n", identity.ID, identity.User)
	}
	return nil
}

func nproc(_ context.Context, call *command.Call) error {
	var ignored int
	flags := call.Flags()
	flags.Accept("--all", "count every processor")
	flags.Int(&ignored, "--ignore=N", "leave out N, if that leaves any")
	_, err := flags.ParseOperands(0, 0)
	if err == nil {
		fmt.Fprintln(call.Stdout, max(processors-ignored, 1))
	}
	return err
}

func uname(_ context.Context, call *command.Call) error {
	type fact struct {
		spec, what, value string
		wanted            bool
	}
	const unknown = "unknown"
	facts := []fact{
		{spec: "-s --kernel-name", what: "kernel's name", value: "Linux"},
		{spec: "-n --nodename", what: "machine's name", value: identity.Host},
		{spec: "-r --kernel-release", what: "kernel's release", value: "6.1.0"},
		{spec: "-v --kernel-version", what: "kernel's version", value: "#1 SMP"},
		{spec: "-m --machine", what: "architecture", value: "x86_64"},
		{spec: "-p --processor", what: "kind of processor", value: unknown},
		{spec: "-i --hardware-platform", what: "platform", value: unknown},
		{spec: "-o --operating-system", what: "operating system", value: "GNU/Linux"},
	}
	var all bool
	flags := call.Flags()
	flags.Bool(&all, "-a --all", "print all that is known")
	for i, f := range facts {
		flags.Bool(&facts[i].wanted, f.spec, "print the "+f.what)
	}
	if _, err := flags.ParseOperands(0, 0); err != nil {
		return err
	}
	facts[0].wanted = facts[0].wanted || !slices.ContainsFunc(facts, func(f fact) bool { return f.wanted })
	var values []string
	for _, f := range facts {
		if all && f.value != unknown || !all && f.wanted {
			values = append(values, f.value)
		}
	}
	fmt.Fprintln(call.Stdout, strings.Join(values, " "))
	return nil
}
