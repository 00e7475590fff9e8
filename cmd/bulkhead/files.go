package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func (a *app) fileCommands() []*cobra.Command {
	return []*cobra.Command{
		a.lsCommand(),
		a.command(onWorkspace{
			use: "put PATH [FILE]", short: "Write a file, from FILE or standard input", example: "put task src/main.py main.py",
			least: 1, most: 2, run: put,
		}),
		a.command(onWorkspace{
			use: "get PATH", short: "Print a file", example: "get task out/report.json", least: 1, most: 1, run: get,
		}),
	}
}

// workspacePath takes a path as a person or a guest would write it.
func workspacePath(typed string) (string, error) {
	name := path.Clean(typed)
	if inside, ok := strings.CutPrefix(name+"/", sdk.WorkspaceDir+"/"); ok {
		name = path.Clean(inside)
	}
	if typed == "" || path.IsAbs(name) || name == ".." || strings.HasPrefix(name, "../") {
		return "", fmt.Errorf("%q is not a path in the workspace; write one from its root, such as src/main.go", typed)
	}
	return name, nil
}

// listedFile is an entry of ls.
type listedFile struct {
	Name     string    `json:"name"`
	Type     string    `json:"type"`
	Size     int64     `json:"size"`
	Mode     string    `json:"mode"`
	Modified time.Time `json:"modified"`
	Target   string    `json:"target,omitempty"`
}

func (a *app) lsCommand() *cobra.Command {
	var asJSON bool
	cmd := a.command(onWorkspace{
		use: "ls [PATH]", short: "List a folder", example: "ls task src", most: 1,
		run: func(_ context.Context, w *workspace.Workspace, args []string) error {
			files, err := list(w, append(args, ".")[0])
			if err != nil {
				return err
			}
			return printList(files, asJSON, "MODE SIZE MODIFIED NAME", func(f listedFile) []string {
				if f.Type == "dir" {
					f.Name += "/"
				} else if f.Target != "" {
					f.Name += " -> " + f.Target
				}
				return []string{f.Mode, strconv.FormatInt(f.Size, 10), formatTime(f.Modified), f.Name}
			})
		},
	})
	jsonFlag(cmd, &asJSON, "the list")
	return cmd
}

func list(w *workspace.Workspace, typed string) ([]listedFile, error) {
	name, err := workspacePath(typed)
	if err != nil {
		return nil, err
	}
	if info, err := w.Stat(name); err != nil || !info.IsDir() {
		if info, err = w.Lstat(name); err != nil {
			return nil, err
		}
		return []listedFile{describeFile(w, name, info)}, nil
	}
	entries, err := w.ReadDir(name)
	var files []listedFile
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, describeFile(w, path.Join(name, entry.Name()), info))
		}
	}
	return files, err
}

func describeFile(w *workspace.Workspace, name string, info fs.FileInfo) listedFile {
	described := wire.FileInfo(info)
	f := listedFile{Name: info.Name(), Type: described.Type, Mode: described.Mode, Modified: info.ModTime()}
	switch info.Mode().Type() {
	case 0:
		f.Size = info.Size()
	case fs.ModeSymlink:
		f.Target, _ = w.ReadLink(name) // It has only just gone.
	}
	return f
}

func put(ctx context.Context, w *workspace.Workspace, args []string) error {
	name, err := workspacePath(args[0])
	if err != nil {
		return err
	}
	if strings.HasSuffix(args[0], "/") {
		return fmt.Errorf("%q is a folder; add the file's name", args[0])
	}
	if len(args) == 1 || args[1] == "-" {
		return w.WriteFile(ctx, name, interruptibleStdin(ctx), 0o644)
	}
	file, err := os.Open(args[1])
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return w.WriteFile(ctx, name, file, info.Mode().Perm())
}

// interruptibleStdin lets Ctrl-C end a read that is waiting for the keyboard or a pipe.
func interruptibleStdin(ctx context.Context) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, os.Stdin)
		writer.CloseWithError(err)
	}()
	return reader
}

func get(ctx context.Context, w *workspace.Workspace, args []string) error {
	name, err := workspacePath(args[0])
	if err != nil {
		return err
	}
	file, err := w.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	_, err = io.Copy(os.Stdout, file)
	return cmp.Or(ctx.Err(), err)
}
