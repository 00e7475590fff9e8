package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/internal/proc"
)

// gauges are what must level off. Each may rise by its slack and its part of the first level, which is room for noise. A count
// has little: at rest it is the same every time.
var gauges = [...]struct {
	name        string
	slack, part float64
}{
	{"MiB of memory", 32, 0.25},
	{"descriptors", 8, 0},
	{"goroutines", 8, 0},
	{"processes", 2, 0},
	{"MiB of data", 4, 0.1},
	{"names in the data directory", 20, 0},
}

// level has a figure for each gauge. Memory is that of the host and all below it.
type level [len(gauges)]float64

func (l level) String() string {
	var parts []string
	for i, gauge := range gauges {
		parts = append(parts, fmt.Sprintf("%.0f %s", l[i], gauge.name))
	}
	return strings.Join(parts, ", ")
}

// levelAtRest waits until only spares are left of the workers, or until that should have happened, and measures.
func (s *server) levelAtRest(ctx context.Context) (level, error) {
	for deadline := time.Now().Add(2 * s.patience); len(children(s.pid())) > len(backends) && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	time.Sleep(500 * time.Millisecond) // For the host to let go of the last.
	goroutines, err := s.metric(ctx, "bulkhead_goroutines")
	for _, pid := range children(os.Getpid()) {
		if pid != s.pid() { // What a killed worker had below it comes here, as it would to init.
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil) // One that still runs is counted.
		}
	}
	all := proc.Descendants(os.Getpid())
	size, names, walkErr := s.measureData()
	const mib = 1 << 20
	return level{
		float64(proc.Measure(all).Memory) / mib, s.descriptors(), goroutines, float64(len(all)), size / mib, names,
	}, errors.Join(err, walkErr)
}

// measureData counts only the names that have no reason to come and go. A workspace gains a few as guests first come to it,
// and the audit knows what its files should be. How many of the journal's execs have their output in files depends on how long
// each took, so those count only once their record has gone.
func (s *server) measureData() (size, names float64, err error) {
	oldest, err := s.oldestRecord()
	if err != nil {
		return 0, 0, err
	}
	err = filepath.WalkDir(s.data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			size += float64(info.Size())
		}
		key, isOutput := strings.CutPrefix(path, filepath.Join(s.data, "output")+"/")
		if !strings.HasPrefix(path, filepath.Join(s.data, "workspaces")) && (!isOutput || key < oldest) {
			names++
		}
		return nil
	})
	return size, names, err
}

// oldestRecord returns the least of the journal's keys, which sort by age.
func (s *server) oldestRecord() (key string, err error) {
	db, err := sqlite3.OpenFlags(filepath.Join(s.data, "bulkhead.db"), sqlite3.OPEN_READONLY)
	if err != nil {
		return "", err
	}
	defer db.Close()
	query, _, err := db.Prepare("SELECT min(key) FROM execs")
	if err != nil {
		return "", err
	}
	if query.Step() {
		key = query.ColumnText(0)
	}
	return key, query.Close()
}

// descriptors leaves out the workspaces' locks that the host keeps for the next exec. Their number goes round from none to a cap.
func (s *server) descriptors() float64 {
	const keptLocks = 64
	paths, locks := openPaths(s.pid()), 0
	for _, path := range paths {
		if strings.Contains(path, "/workspaces/") && filepath.Base(path) == "lock" {
			locks++
		}
	}
	return float64(len(paths) - min(locks, keptLocks))
}

func (s *server) metric(ctx context.Context, name string) (float64, error) {
	page, err := s.get(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(page, "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return strconv.ParseFloat(value, 64)
}

func (s *server) get(ctx context.Context, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url()+path, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", reply.Status, body)
	}
	return string(body), err
}
