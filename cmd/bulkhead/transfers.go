package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host/workspace"
)

func (a *app) transferCommands() []*cobra.Command {
	return []*cobra.Command{
		a.importCommand(), a.exportCommand(), a.stageCommand(),
		a.command(onWorkspace{
			use: "verify MANIFEST", short: "Check that what was staged is still as it was", example: "verify task manifest.json",
			least: 1, most: 1, run: verify,
		}),
	}
}

func (a *app) importCommand() *cobra.Command {
	var exclude []string
	cmd := a.command(onWorkspace{
		use: "import (DIR | ARCHIVE)", short: "Add a folder, or a tar, tar.gz or zip (- for standard input)",
		example: "import task ./project --exclude node_modules", least: 1, most: 1,
		run: func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if args[0] == "-" {
				return w.ImportFrom(ctx, interruptibleStdin(ctx), exclude...)
			}
			return w.Import(ctx, args[0], exclude...)
		},
	})
	excludeFlag(cmd, &exclude)
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	var options workspace.ExportOptions
	cmd := a.command(onWorkspace{
		use:     "export (DIR | ARCHIVE)",
		short:   "Write the files to a folder, or a .tar, .tar.gz or .zip (- for a tar on standard output)",
		example: "export task result.tar.gz --exclude .git", least: 1, most: 1,
		run: func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if args[0] == "-" {
				return w.ExportTo(ctx, os.Stdout, workspace.Tar, options.Exclude...)
			}
			return w.Export(ctx, args[0], options)
		},
	})
	excludeFlag(cmd, &options.Exclude)
	cmd.Flags().BoolVar(&options.Overwrite, "overwrite", false, "replace files that are there")
	return cmd
}

func (a *app) stageCommand() *cobra.Command {
	var absent []string
	cmd := a.command(onWorkspace{
		use: "stage DIR", short: "Add files that must be new, all or none, and print their manifest as JSON",
		example: "stage task ./fixture --absent solution.py > manifest.json", least: 1, most: 1,
		run: func(ctx context.Context, w *workspace.Workspace, args []string) (err error) {
			for i := range absent {
				if absent[i], err = workspacePath(absent[i]); err != nil {
					return err
				}
			}
			root, err := os.OpenRoot(args[0])
			if err != nil {
				return err
			}
			defer root.Close()
			manifest, err := w.Stage(ctx, root.FS(), absent...)
			if err != nil {
				return err
			}
			return printJSON(manifest)
		},
	})
	cmd.Flags().StringArrayVar(&absent, "absent", nil, "refuse if `PATH` exists"+repeatable)
	jsonFlag(cmd, new(bool), "an error too")
	return cmd
}

func verify(ctx context.Context, w *workspace.Workspace, args []string) error {
	text, err := readText(args[0], math.MaxInt64)
	if err != nil {
		return err
	}
	var manifest workspace.Manifest
	if err := json.Unmarshal(text, &manifest); err != nil {
		return fmt.Errorf("%s is not a manifest that stage printed: %w", args[0], err)
	}
	return w.Verify(ctx, &manifest)
}
