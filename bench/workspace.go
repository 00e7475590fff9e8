package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
)

// benchWorkspace times whole commands on both sides, on the first files of Go's own source.
func benchWorkspace(scratch string) error {
	binary, err := buildCommand(scratch)
	if err != nil {
		return err
	}
	size, err := copyTree(filepath.Join(scratch, "tree"))
	if err != nil {
		return err
	}
	sh := func(script string) (string, error) {
		const prelude = `bulkhead() { "$0" --data data "$@"; }; export GIT_CONFIG_GLOBAL=/dev/null GIT_DIR=repo GIT_WORK_TREE=tree; `
		_, err := peers.Output(scratch, "bash", "-ec", prelude+script, binary)
		return "", err
	}
	// after times a command once its set-up is done and on the disk. Each run's files are new, since removing many makes
	// the next ones slow to create.
	runs := 0
	after := func(setUp, command string) func() (string, time.Duration, error) {
		return func() (string, time.Duration, error) {
			runs++
			numbered := strings.NewReplacer("RUN", strconv.Itoa(runs))
			if _, err := sh(numbered.Replace(setUp) + "; sync -f ."); err != nil {
				return "", 0, err
			}
			return race.Timed(func() (string, error) { return sh(numbered.Replace(command)) })()
		}
	}
	const (
		snapshot  = "bulkhead workspace snapshot --dir tree"
		gitAdd    = "git add -A && git write-tree"
		oneChange = "echo RUN >> tree/fmt/print.go"
	)
	about := fmt.Sprintf(" (%d files, %d MB)", treeFiles, size/1e6)
	for _, c := range []struct {
		title                         string
		ourSetUp, ours, setUp, theirs string
		target                        float64
	}{
		{"A first snapshot, synced", "bulkhead workspace delete --dir tree", snapshot, "git init -q -b main; mv repo old-RUN; git init -q -b main", gitAdd, 3},
		{"A snapshot after one change", oneChange, snapshot, oneChange, gitAdd, 1},
		{"An import", ":", "bulkhead workspace import w-RUN tree", ":", "cp -a tree copy-RUN && sync -f copy-RUN", 1},
	} {
		_, err := race.Run(c.title+about, race.Contender{Name: "Bulkhead", Run: after(c.ourSetUp, c.ours)},
			race.Contender{Name: "`" + strings.ReplaceAll(c.theirs, "-RUN", "") + "`", Run: after(c.setUp, c.theirs), Target: c.target})
		if err != nil {
			return err
		}
	}
	return nil
}
