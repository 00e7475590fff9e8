// Command eval is a small evaluation harness. It stages a task, forks it for each attempt, runs the attempts side by
// side under a capacity pool, and writes out each one's diff and receipt.
//
//	go run ./examples/eval OUT
package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
)

//go:embed task attempts
var files embed.FS

const config = `
capacity "attempts" { limit = 2 }

backend "shell" {
  plugin = "shell"
  limits { timeout = "2s" }
}`

func main() {
	bulkhead.Main()
	if len(os.Args) != 2 {
		log.Fatal("name a folder for the results")
	}
	if err := evaluate(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func evaluate(ctx context.Context, out string, report io.Writer) error {
	h, err := bulkhead.Open(bulkhead.Options{ConfigText: []byte(config), DataDir: filepath.Join(out, "data")})
	if err != nil {
		return err
	}
	defer h.Close()

	// The names are new on each run, and the ttl clears up after one that was interrupted.
	run := time.Now().Format("20060102-150405.000")
	task := h.Workspace("task-" + run)
	if err := task.Create(ctx, workspace.Options{TTL: time.Hour}); err != nil {
		return err
	}
	taskFiles, _ := fs.Sub(files, "task")
	manifest, err := task.Stage(ctx, taskFiles, "total.txt")
	if err != nil {
		return err
	}

	scripts, _ := fs.Glob(files, "attempts/*.sh")
	verdicts := make([]string, len(scripts))
	var attempts errgroup.Group
	for i, script := range scripts {
		attempts.Go(func() (err error) {
			name := strings.TrimSuffix(filepath.Base(script), ".sh")
			a := attempt{host: h, workspace: name + "-" + run, manifest: manifest, out: filepath.Join(out, name)}
			verdict, err := a.run(ctx, task, script)
			verdicts[i] = name + ": " + verdict
			return err
		})
	}
	if err := attempts.Wait(); err != nil {
		return err
	}
	fmt.Fprintln(report, strings.Join(verdicts, "\n"))
	return task.Delete(ctx)
}

type attempt struct {
	host      *bulkhead.Host
	workspace string
	manifest  *workspace.Manifest
	// out is the path of its results, less their extensions.
	out string
}

func (a *attempt) run(ctx context.Context, task *workspace.Workspace, script string) (verdict string, err error) {
	// The fork holds its slot until it is deleted, so only two exist at a time.
	options := workspace.Options{TTL: time.Hour, Capacity: "attempts", Wait: true}
	fork, err := task.Fork(ctx, a.workspace, workspace.ForkOptions{Options: options})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, fork.Delete(ctx)) }()
	start, err := fork.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	source, _ := files.ReadFile(script)
	result, err := a.host.Exec(ctx, bulkhead.Request{Workspace: a.workspace, Source: string(source), Atomic: true})
	if err != nil {
		return "", err
	}
	if err := a.export(ctx, fork, start.ID, result.ID); err != nil {
		return "", err
	}
	if result.Status != host.Completed {
		return strings.TrimSpace(fmt.Sprint(result.Status, " ", result.Limit)), nil
	}
	return a.grade(ctx, fork), nil
}

func (a *attempt) export(ctx context.Context, fork *workspace.Workspace, start, exec string) error {
	var diff strings.Builder
	if err := fork.Diff(ctx, start, &diff); err != nil {
		return err
	}
	record, err := a.host.Record(ctx, "", exec)
	if err != nil {
		return err
	}
	receipt, err := json.MarshalIndent(record.Receipt, "", "  ")
	return errors.Join(err, os.WriteFile(a.out+".diff", []byte(diff.String()), 0o644),
		os.WriteFile(a.out+".receipt.json", receipt, 0o644))
}

func (a *attempt) grade(ctx context.Context, fork *workspace.Workspace) string {
	total, err := fork.ReadFile("total.txt")
	if err != nil {
		return "no answer"
	}
	// With the answer out of the way, all must be as it was staged.
	if err := errors.Join(fork.RemoveAll(ctx, "total.txt"), fork.Verify(ctx, a.manifest)); err != nil {
		return "tampered: " + err.Error()
	}
	if strings.TrimSpace(string(total)) != "42" {
		return "wrong"
	}
	return "right"
}
