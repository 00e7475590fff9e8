package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/publish"
)

// execFlags are what exec takes besides the request's own fields.
type execFlags struct {
	request         host.Request
	file, inputFile string
	input           string
	json            bool
	publish         []string
}

func (a *app) execCommand() *cobra.Command {
	var f execFlags
	cmd := &cobra.Command{
		Use:   "exec [flags] (SOURCE | -f FILE)",
		Short: "Run one piece of source",
		Long: "Run one piece of source, stream its output, and exit with its exit code. Only files outlive it.\n\n" +
			"The exit code is 124 if a budget ran out, 125 if the exec was refused or lost, and 130 after Ctrl-C.",
		Example: `  bulkhead exec 'seq 5 | sort -r | head -n 2'
  bulkhead exec --dir ./project 'grep -rn TODO . | wc -l'
  bulkhead exec --kind module --input '{"n": 21}' --json 'export default ({n}) => n * 2'
  bulkhead exec --require native=true --timeout 30s -f build.sh`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.complete(cmd, args); err != nil {
				return err
			}
			return a.withHost(cmd.Context(), func(h host.API) error { return f.run(cmd, h) })
		},
	}
	req, flags := &f.request, cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.file, "file", "f", "", "read the source from `FILE`, or from standard input if it is -")
	flags.StringVar(&req.Backend, "backend", "", "use the backend `ID` and no other")
	flags.StringVar(&req.Kind, "kind", "", "say what `KIND` the source is, such as shell or module (default the backend's)")
	flags.Var(pairFlag(&req.Require, ","), "require", "use a backend with the capability `K=V`, such as native=true"+repeatable)
	flags.StringVar(&req.Workspace, "workspace", "", "run in the workspace `NAME` (default \"default\")")
	dirFlag(cmd, &req.Dir, "dir", "use the directory `PATH` as the workspace")
	flags.StringVar(&req.Cwd, "cwd", "", "start in the guest's `PATH` (default /workspace)")
	flags.Var(pairFlag(&req.Env, ""), "env", "give the guest the variable `K=V`"+repeatable)
	flags.StringVar(&f.input, "input", "", "pass `JSON` to a callable backend")
	flags.StringVar(&f.inputFile, "input-file", "", "the same, from `FILE`")
	flags.Var(durationFlag(&req.Limits.Timeout), "timeout", "kill the guest after `D`, such as 500ms or 30s")
	flags.Var(durationFlag(&req.Limits.CPU), "cpu", "kill it after `D` of processor time")
	flags.Var(sizeFlag(&req.Limits.Memory), "memory", "kill it above `SIZE` of memory, such as 64MiB")
	flags.Var(sizeFlag(&req.Limits.Output), "output", "kill it after `SIZE` of output")
	flags.Var(sizeFlag(&req.Limits.Disk), "disk", "kill it once it has added `SIZE` to the disk")
	flags.Var(countFlag(&req.Limits.Processes), "processes", "kill it above `N` processes")
	flags.BoolVar(&req.Background, "background", false, "take the backend's background_limits, which suit a server")
	flags.StringArrayVar(&req.Capacity, "capacity", nil, "wait for a slot of the capacity pool `KEY`"+repeatable)
	flags.StringVar(&req.ID, "id", "", "name the exec `ID`; the same request again gives the first one's result, and runs nothing")
	flags.BoolVar(&req.Atomic, "atomic", false, "put the files back as they were unless the exec completes")
	flags.BoolVar(&req.Changes, "changes", false, "list the paths that the exec changed")
	excludeFlag(cmd, &req.Exclude)
	flags.StringArrayVar(&f.publish, "publish", nil,
		"serve the guest's `[LOCAL:]PORT` on this machine's loopback while it runs"+repeatable)
	jsonFlag(cmd, &f.json, "the result")
	completeFrom(cmd, "backend", a.completeBackends(backendID))
	completeFrom(cmd, "kind", a.completeBackends(func(b host.Backend) string { return b.SourceKind }))
	completeWith(cmd, "require", "native=true", "native=false", "network=false", "callable=true", "access=read")
	return cmd
}

// complete fills in the request from the arguments and files.
func (f *execFlags) complete(cmd *cobra.Command, args []string) (err error) {
	req := &f.request
	switch {
	case len(args) > 1:
		return usageError(cmd, fmt.Sprintf("the source is %d arguments; put it in quotes to make it one", len(args)))
	case len(args) == 1 && f.file != "":
		return usageError(cmd, "give the source as an argument or with -f, not both")
	case len(args) == 0 && f.file == "":
		return usageError(cmd, "there is no source to run")
	case f.input != "" && f.inputFile != "":
		return usageError(cmd, "give --input or --input-file, not both")
	case f.file == "-" && f.inputFile == "-":
		return usageError(cmd, "standard input can't be both the source and the input")
	}
	req.Input = []byte(f.input)
	if f.inputFile != "" {
		if req.Input, err = readText(f.inputFile, oneTooMany); err != nil {
			return fmt.Errorf("can't read the input: %w", err)
		}
		if len(req.Input) == 0 {
			return fmt.Errorf("the input file %s is empty, which is not JSON", f.inputFile)
		}
	}
	if f.file == "" {
		req.Source = args[0]
	} else if source, err := readText(f.file, oneTooMany); err == nil {
		req.Source = string(source)
	} else {
		return fmt.Errorf("can't read the source: %w", err)
	}
	if req.Dir == "" {
		req.Workspace = cmp.Or(req.Workspace, "default")
	}
	return nil
}

// oneTooMany is how much of a file to read, so that the host refuses one that is too large.
const oneTooMany = host.MaxSource + 1

func readText(path string, most int64) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), most))
}

func (f *execFlags) run(cmd *cobra.Command, h host.API) error {
	req := f.request
	var screen console
	stdout, stderr := &stream{File: os.Stdout, console: &screen}, &stream{File: os.Stderr, console: &screen}
	if !f.json {
		req.Stdout, req.Stderr = stdout, stderr
	}
	var progress progressLine
	req.Stdin, req.Progress = &screen, progress.show
	req.Approve = func(ctx context.Context, approval host.Approval) (bool, error) {
		progress.stop()
		return screen.approve(ctx, approval)
	}
	ports, err := publish.Listen(f.publish)
	if err != nil {
		return err
	}
	defer ports.Close()
	execution, err := h.Start(cmd.Context(), req)
	if progress.stop(); err != nil {
		return err
	}
	ports.Serve(cmd.Context(), execution, say)
	result := execution.Wait()

	switch {
	case stdout.broken || stderr.broken:
		return exit(exitBrokenPipe)
	case f.json:
		err = printJSON(result)
	default:
		err = printEnding(result, stdout, stderr)
	}
	if err != nil {
		say("can't print the result: " + err.Error())
		return exit(exitFailure)
	}
	return exitCode(result)
}

// printEnding prints the value, and a line for whatever else the user would not expect.
func printEnding(result *host.Result, stdout, stderr *stream) error {
	notes := []string{result.Message}
	if len(result.Leftovers) > 0 && result.Message == "" {
		notes = append(notes, "ended what was still running ("+strings.Join(result.Leftovers, ", ")+"); only files outlive an exec")
	}
	if result.TeardownError != "" {
		notes = append(notes, "after the exec: "+result.TeardownError)
	}
	if result.Network != nil {
		for _, refused := range result.Network.Refused {
			notes = append(notes, "the network refused "+refused.Host+": "+refused.Reason)
		}
	}
	if result.Truncated {
		notes = append(notes, "the journal no longer has the start of this output")
	}
	for _, change := range result.Changes {
		notes = append(notes, string(change.Kind)+" "+change.Path)
	}
	for _, note := range notes {
		if note != "" {
			stderr.endLine()
			say(note)
		}
	}
	if result.Value == nil {
		return nil
	}
	stdout.endLine()
	return printJSON(result.Value)
}

func exitCode(result *host.Result) exit {
	switch result.Status {
	case host.Completed:
		return 0
	case host.Failed:
		return cmp.Or(exit(*result.ExitCode&0xff), exitFailure)
	case host.Killed:
		return exitKilled
	case host.Cancelled, host.Running:
		return exitCancelled
	default:
		return exitRefused
	}
}
