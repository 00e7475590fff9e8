package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
)

func (a *app) execsCommand() *cobra.Command {
	cmd := group("execs", "Look at past and running execs")
	cmd.Example = "  bulkhead execs list\n  bulkhead execs logs build-1 --follow"
	owner := cmd.PersistentFlags().String("owner", "", "look at the execs of the caller `NAME` (default the command line's own)")
	onExec := func(use, short string, run func(cmd *cobra.Command, h host.API, id string) error) *cobra.Command {
		child := &cobra.Command{
			Use: use + " ID", Short: short, Example: "  bulkhead execs " + use + " build-1", Args: takes(1, 1),
			ValidArgsFunction: cobra.NoFileCompletions,
			RunE: func(cmd *cobra.Command, args []string) error {
				return a.withHost(cmd.Context(), func(h host.API) error { return run(cmd, h, args[0]) })
			},
		}
		cmd.AddCommand(child)
		return child
	}

	var asJSON bool
	show := onExec("show", "Show an exec's source, result and receipt", func(cmd *cobra.Command, h host.API, id string) error {
		record, err := h.Record(cmd.Context(), *owner, id)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(record)
		default:
			return printRecord(record)
		}
	})
	jsonFlag(show, &asJSON, "the record")

	output := host.OutputOptions{Stdout: os.Stdout, Stderr: os.Stderr}
	logs := onExec("logs", "Print an exec's output again", func(cmd *cobra.Command, h host.API, id string) error {
		_, err := h.ReadOutput(cmd.Context(), *owner, id, output)
		if pruned, ok := errors.AsType[*host.PrunedError](err); ok {
			return fmt.Errorf("%w with --offset %d", err, pruned.Oldest)
		}
		return err
	})
	logs.Flags().BoolVarP(&output.Follow, "follow", "f", false, "go on until the exec ends")
	logs.Flags().Int64Var(&output.Offset, "offset", 0, "start `N` bytes into the output of both streams")

	onExec("cancel", "Stop an exec, whichever process runs it", func(cmd *cobra.Command, h host.API, id string) error {
		return h.Cancel(cmd.Context(), *owner, id)
	})
	cmd.AddCommand(a.listExecsCommand(owner))
	return cmd
}

func (a *app) listExecsCommand(owner *string) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the latest execs, newest first", Example: "  bulkhead execs list --json", Args: takes(0, 0),
	}
	asJSON, most := false, int64(100)
	jsonFlag(cmd, &asJSON, "the list")
	cmd.Flags().Var(countFlag(&most), "most", "list at most `N` (default 100)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withHost(cmd.Context(), func(h host.API) error {
			records, err := h.Execs(cmd.Context(), *owner, int(most))
			if err != nil {
				return err
			}
			return printList(records, asJSON, "ID STATUS STARTED BACKEND WORKSPACE SOURCE", func(r host.Record) []string {
				source := fmt.Sprintf("%.40s", oneLine(r.Source))
				return []string{r.ID, string(r.Status), formatTime(r.Started), r.Backend, r.Workspace, source}
			})
		})
	}
	return cmd
}

func printRecord(r host.Record) error {
	t := newTable()
	t.field("id", r.ID)
	t.field("status", string(r.Status))
	t.field("backend", r.Backend)
	t.field("workspace", r.Workspace)
	t.field("started", formatTime(r.Started))
	if result := r.Result; result != nil {
		if result.ExitCode != nil {
			t.field("exit code", fmt.Sprint(*result.ExitCode))
		}
		t.field("message", result.Message)
		t.field("value", string(result.Value))
		t.field("usage", fmt.Sprintf("%s, %s of CPU, %s of memory, %s of output", result.Usage.Wall.Round(time.Microsecond),
			result.Usage.CPU.Round(time.Microsecond), host.FormatSize(result.Usage.PeakMemory), host.FormatSize(r.OutputSize)))
		if traffic := result.Network; traffic != nil {
			t.field("network", fmt.Sprintf("%d requests, %s", traffic.Requests, host.FormatSize(traffic.Bytes)))
			t.field("reached", strings.Join(traffic.Reached, ", "))
			for _, refused := range traffic.Refused {
				t.field("refused", refused.Host+": "+refused.Reason)
			}
		}
		for _, change := range result.Changes {
			t.field(string(change.Kind), change.Path)
		}
	}
	if receipt := r.Receipt; receipt != nil {
		t.field("source sha256", receipt.SourceSHA256)
		t.field("config hmac", receipt.Config)
		t.field("plugin sha256", receipt.PluginSHA256)
		t.fields("", receipt.PluginFiles)
		t.field("staged manifest", receipt.Staged)
		t.fields("", receipt.Facts)
		t.field("teardown error", receipt.TeardownError)
	}
	if err := t.Flush(); err != nil {
		return err
	}
	fmt.Println()
	for line := range strings.Lines(r.Source) {
		fmt.Println("    " + plain(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")))
	}
	return nil
}
