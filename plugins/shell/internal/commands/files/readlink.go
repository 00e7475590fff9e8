package files

import (
	"context"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

var readlink = command.Command{
	Name: "readlink", Summary: "print the target of a link, or a resolved path", Usage: filesUsage, Run: runReadlink,
}

func runReadlink(_ context.Context, call *command.Call) error {
	var verbose, noNewline bool
	read := call.Files().Readlink
	resolving := func(need existence) func() {
		return func() { read = resolver{call: call, need: need}.resolve }
	}
	flags := call.Flags()
	flags.On("-f --canonicalize", "resolve every link; all but the last element must exist", resolving(allButLast))
	flags.On("-e --canonicalize-existing", "the same, and all must exist", resolving(allExist))
	flags.On("-m --canonicalize-missing", "the same, and none need exist", resolving(noneNeedExist))
	flags.Bool(&noNewline, "-n --no-newline", "print no newline at the end")
	flags.On("-q -s --quiet --silent", "don't report failures (default)", func() { verbose = false })
	flags.Bool(&verbose, "-v --verbose", "report failures")
	ending := declareZero(flags, "-z --zero")
	names, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	if noNewline && len(names) == 1 {
		*ending = ""
	}
	return printPaths(call, names, *ending, !verbose, read)
}
