package main

import (
	"cmp"
	"context"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
)

func (a *app) workspaceCommand() *cobra.Command {
	cmd := group("workspace", "Manage workspaces, their files and their snapshots")
	cmd.Long = "Manage workspaces. One is made by the first exec or write that names it. Paths are relative to it.\n" +
		"With --dir PATH in place of NAME, a command works on an adopted directory."
	cmd.Example = `  bulkhead workspace import task ./project
  id=$(bulkhead workspace snapshot task)
  bulkhead exec --workspace task 'sed -i s/old/new/ README.md'
  bulkhead workspace diff task $id`
	cmd.AddCommand(a.listCommand(), a.createCommand(), a.deleteCommand(), a.forkCommand())
	cmd.AddCommand(a.fileCommands()...)
	cmd.AddCommand(a.transferCommands()...)
	cmd.AddCommand(a.snapshotCommands()...)
	return cmd
}

// onWorkspace is a command whose first argument is a workspace.
type onWorkspace struct {
	// use is the command's name and its arguments after NAME, of which it takes least to most.
	use, short, example string
	least, most         int
	run                 func(ctx context.Context, w *workspace.Workspace, args []string) error
}

func (a *app) command(spec onWorkspace) *cobra.Command {
	var dir string
	name, rest, _ := strings.Cut(spec.use, " ")
	cmd := &cobra.Command{
		Use: strings.TrimSpace(name + " NAME " + rest), Short: spec.short, Example: "  bulkhead workspace " + spec.example,
		ValidArgsFunction: a.completeWorkspace,
		RunE: func(cmd *cobra.Command, args []string) error {
			named := 1
			if cmd.Flags().Changed("dir") {
				named = 0
			}
			if err := takes(named+spec.least, named+spec.most)(cmd, args); err != nil {
				return err
			}
			debug.SetGCPercent(400) // Nearly all that a scan allocates is still in use when the command ends.
			return a.withHost(cmd.Context(), func(h host.API) error {
				w := h.Directory(dir)
				if named == 1 {
					w = h.Workspace(args[0])
				}
				defer clearMeter()
				return spec.run(cmd.Context(), w.WithProgress(showMeter), args[named:])
			})
		},
	}
	dirFlag(cmd, &dir, "dir", "work on the adopted directory `PATH`, and leave NAME out")
	return cmd
}

func (a *app) completeWorkspace(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	_ = a.withHost(cmd.Context(), func(h host.API) error { // A broken config offers nothing.
		infos, err := h.Workspaces(cmd.Context())
		for _, info := range infos {
			if info.Name != "" {
				names = append(names, info.Name)
			}
		}
		return err
	})
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the workspaces", Example: "  bulkhead workspace list --json", Args: takes(0, 0),
	}
	var asJSON bool
	jsonFlag(cmd, &asJSON, "the list")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withHost(cmd.Context(), func(h host.API) error {
			infos, err := h.Workspaces(cmd.Context())
			if err != nil {
				return err
			}
			return printList(infos, asJSON, "NAME CREATED EXPIRES QUOTA CAPACITY", func(i workspace.Info) []string {
				name, capacity := cmp.Or(i.Name, i.Dir), cmp.Or(i.Capacity, "-")
				return []string{name, formatTime(i.Created), formatTime(i.Expires), host.FormatSize(i.Quota), capacity}
			})
		})
	}
	return cmd
}

func addOptionFlags(cmd *cobra.Command, options *workspace.Options) {
	flags := cmd.Flags()
	flags.Var(durationFlag(&options.TTL), "ttl", "delete it once it has gone unused for `D`, such as 2h or 7d")
	flags.Var(sizeFlag(&options.Quota), "quota", "let it store at most `SIZE` (default the config's)")
	flags.StringVar(&options.Capacity, "capacity", "", "hold a slot of the capacity pool `KEY` for as long as it exists")
	flags.BoolVar(&options.Wait, "wait", false, "wait for that slot if none is free")
}

func (a *app) createCommand() *cobra.Command {
	var options workspace.Options
	cmd := a.command(onWorkspace{
		use: "create", short: "Make a workspace with options", example: "create task --ttl 2h --quota 1GiB",
		run: func(ctx context.Context, w *workspace.Workspace, _ []string) error { return w.Create(ctx, options) },
	})
	cmd.Flags().Lookup("dir").Hidden = true
	addOptionFlags(cmd, &options)
	return cmd
}

func (a *app) deleteCommand() *cobra.Command {
	return a.command(onWorkspace{
		use: "delete", short: "Delete a workspace and its snapshots; an adopted directory's own files stay", example: "delete task",
		run: func(ctx context.Context, w *workspace.Workspace, _ []string) error { return w.Delete(ctx) },
	})
}

func (a *app) forkCommand() *cobra.Command {
	var options workspace.ForkOptions
	cmd := a.command(onWorkspace{
		use: "fork NEW", short: "Make a new workspace with a copy of the files", example: "fork task attempt-1", least: 1, most: 1,
		run: func(ctx context.Context, w *workspace.Workspace, args []string) error {
			_, err := w.Fork(ctx, args[0], options)
			return err
		},
	})
	cmd.Flags().StringVar(&options.From, "from", "", "copy `SNAPSHOT` in place of the files as they are")
	addOptionFlags(cmd, &options.Options)
	return cmd
}
