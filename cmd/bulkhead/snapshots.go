package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
)

func (a *app) snapshotCommands() []*cobra.Command {
	return []*cobra.Command{
		a.command(onWorkspace{
			use: "snapshot", short: "Record the files, and print the snapshot's id", example: "snapshot task",
			run: func(ctx context.Context, w *workspace.Workspace, _ []string) error { return printID(w.Snapshot(ctx)) },
		}),
		a.command(onWorkspace{
			use: "restore SNAPSHOT", short: "Bring a snapshot back, and print the id of one that undoes that",
			example: "restore task $id", least: 1, most: 1,
			run: func(ctx context.Context, w *workspace.Workspace, args []string) error {
				return printID(w.Restore(ctx, args[0]))
			},
		}),
		a.snapshotsCommand(), a.diffCommand(),
	}
}

func printID(snapshot workspace.Snapshot, err error) error {
	if err == nil {
		clearMeter()
		_, err = fmt.Println(snapshot.ID)
	}
	return err
}

func (a *app) snapshotsCommand() *cobra.Command {
	var asJSON bool
	cmd := a.command(onWorkspace{
		use: "snapshots", short: "List the snapshots, oldest first", example: "snapshots task --json",
		run: func(ctx context.Context, w *workspace.Workspace, _ []string) error {
			snapshots, err := w.Snapshots(ctx)
			if err != nil {
				return err
			}
			return printList(snapshots, asJSON, "ID TAKEN FILES SIZE AUTOMATIC", func(s workspace.Snapshot) []string {
				return []string{s.ID, formatTime(s.Taken), strconv.Itoa(s.Files), host.FormatSize(s.Size), yesNo(&s.Automatic)}
			})
		},
	})
	jsonFlag(cmd, &asJSON, "the list")
	return cmd
}

func (a *app) diffCommand() *cobra.Command {
	var exclude []string
	var asJSON bool
	cmd := a.command(onWorkspace{
		use: "diff SNAPSHOT", short: "Print what changed since a snapshot, as a patch for git apply",
		example: "diff task $id --exclude '*.log' > change.patch", least: 1, most: 1,
		run: func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if !asJSON {
				return w.Diff(ctx, args[0], os.Stdout, exclude...)
			}
			changes, err := w.Changes(ctx, args[0], exclude...)
			if err != nil {
				return err
			}
			return printJSON(changes)
		},
	})
	excludeFlag(cmd, &exclude)
	jsonFlag(cmd, &asJSON, "only the paths that changed")
	return cmd
}
