package host_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func another(t *testing.T, h *expect.Host, config string) *expect.Host {
	t.Helper()
	return openWith(t, host.Options{DataDir: h.DataDir, ConfigText: []byte(config)})
}

// replay returns both streams, in order.
func replay(t *testing.T, h *expect.Host, id string, offset int64, follow bool) (string, error) {
	t.Helper()
	var both strings.Builder
	next, err := h.ReadOutput(t.Context(), "", id, host.OutputOptions{Offset: offset, Follow: follow, Stdout: &both, Stderr: &both})
	wantEqual(t, "the next offset", next, offset+int64(both.Len()))
	return both.String(), err
}

func TestARecord(t *testing.T) {
	h := plain(t, "")
	const steps = "print one ; warn two ; print \xff ; value ; exit 3"
	result := h.Run(host.Request{Source: steps, Input: []byte("[1]")})
	record, err := another(t, h, block("a", "", "")).Record(t.Context(), "", result.ID)
	must(t, err)
	if record.Source != steps || record.Status != host.Failed || record.Workspace != "test" || record.OutputSize != 7 ||
		*record.Result.ExitCode != 3 || string(record.Result.Value) != "[1]" || record.Result.Usage != result.Usage {
		t.Errorf("the record is %+v, with %+v", record, record.Result)
	}
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	wantEqual(t, "the source's hash", record.Receipt.SourceSHA256, hash(steps))
	wantEqual(t, "the plugin's hash", record.Receipt.PluginSHA256, hash(readFile(builtins().Plugins[0].Command[0])))
	for offset, want := range map[int64]string{0: "onetwo\xff", 4: "wo\xff", 7: ""} {
		got, err := replay(t, h, result.ID, offset, false)
		must(t, err)
		wantEqual(t, "the output", got, want)
	}
	wantRefusal(t, errOf(h.Record(t.Context(), "someone else", result.ID)), sdk.CodeNotFound)

	configHash := func(settings string) string {
		h := another(t, h, block("a", settings, "counts_disk = true\ncallable = true"))
		record, err := h.Record(t.Context(), "", h.Run(source("print")).ID)
		must(t, err)
		return record.Receipt.Config
	}
	if configHash("# the same") != record.Receipt.Config || configHash(`guest_env = { A = "b" }`) == record.Receipt.Config {
		t.Error("the config's hash does not follow its meaning")
	}
}

func TestARepeatedIDRunsOnce(t *testing.T) {
	config, dir := block("a", "", ""), t.TempDir()
	first := open(t, config)
	req := host.Request{ID: "job/1", Dir: dir, Env: map[string]string{"A": "b"}, Source: "sh echo ran >> runs ; print a ; sleep 300 ; warn b ; exit 4"}
	check := func(h *expect.Host) {
		result, err := h.Exec(t.Context(), req)
		if err != nil || result.ID != "job/1" || result.Status != host.Failed || *result.ExitCode != 4 || result.Stdout+result.Stderr != "ab" {
			t.Errorf("the result is %+v, %v", result, err)
		}
	}
	var callers sync.WaitGroup
	for _, h := range []*expect.Host{first, first, another(t, first, config), another(t, first, config)} {
		callers.Go(func() { check(h) })
	}
	callers.Wait()
	must(t, first.Close())
	later := another(t, first, config)
	check(later)
	wantEqual(t, "the runs", readFile(filepath.Join(dir, "runs")), "ran\n")

	req.Env = map[string]string{"A": "c"}
	later.Refused(req, sdk.CodeIDConflict)
	req.Owner = "someone else"
	check(later)

	later.Refused(host.Request{ID: "free", Cwd: "gone"}, sdk.CodeInvalidCwd)
	later.Output(host.Request{ID: "free", Source: "print"})
	made := later.Run(source("pid"))
	wantEqual(t, "a repeat of an id that the host made", later.Output(host.Request{ID: made.ID, Source: "pid"}), made.Stdout)
}

func TestABackgroundExec(t *testing.T) {
	config := block("a", "limits { timeout = \"1ms\" }\nbackground_limits { output = \"64KiB\" }", "")
	h := open(t, config)
	other := another(t, h, config)
	server, err := h.Start(context.WithoutCancel(t.Context()), host.Request{Workspace: "test", ID: "server", Source: "cat ; wait", Background: true})
	must(t, err)
	input, err := h.Input("", "server")
	must(t, err, errOf(io.WriteString(input, "hello")))
	eventually(t, "another host sees the output", func() bool { got, _ := replay(t, other, "server", 0, false); return got == "hello" })

	long := strings.Repeat("0123456789", 100_000)
	must(t, errOf(io.WriteString(input, long)), input.Close())
	tail := int64(len("hello") + len(long) - 64<<10)
	eventually(t, "all of it is there", func() bool { got, _ := replay(t, other, "server", tail, false); return got == long[len(long)-64<<10:] })
	_, err = replay(t, other, "server", 0, false)
	var pruned *host.PrunedError
	if wantRefusal(t, err, sdk.CodeOutputPruned); !errors.As(err, &pruned) || pruned.Oldest > tail || pruned.Oldest < tail-64<<10 {
		t.Errorf("the error is %v, and the last 64 KiB start at %d", err, tail)
	}

	var follower sync.WaitGroup
	follower.Go(func() {
		if got, err := replay(t, other, "server", tail, true); err != nil || len(got) != 64<<10 {
			t.Errorf("following gave %d bytes, %v", len(got), err)
		}
	})
	must(t, other.Cancel(t.Context(), "", "server"))
	follower.Wait()
	wantEqual(t, "the status", server.Wait().Status, host.Cancelled)
	wantRefusal(t, errOf(h.Input("", "server")), sdk.CodeNotFound)
}

func TestTheJournalIsPruned(t *testing.T) {
	h := plain(t, "storage {\njournal { max_size = \"300kB\" }\n}")
	var ids []string
	for range 6 {
		ids = append(ids, h.Run(host.Request{Source: "cat", Stdin: strings.NewReader(strings.Repeat("x", 100_000))}).ID)
	}
	records, err := h.Execs(t.Context(), "", 100)
	if err != nil || len(records) != 2 || records[0].ID != ids[5] {
		t.Errorf("the journal has %+v, %v", records, err)
	}
	files, _ := filepath.Glob(filepath.Join(h.DataDir, "output", "*"))
	wantEqual(t, "the number of outputs on the disk", len(files), 2)

	forgetful := another(t, h, block("a", "", "")+"storage {\njournal { max_age = \"1ms\" }\n}")
	forgetful.Output(source("sleep 5"))
	wantRefusal(t, errOf(forgetful.Record(t.Context(), "", ids[5])), sdk.CodeNotFound, "pruned")
}

func TestEveryExecIsRecordedAcrossSpools(t *testing.T) {
	h := plain(t, "")
	reader := another(t, h, block("a", "", ""))
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for i := range 100 {
				_, err := h.Exec(t.Context(), host.Request{Workspace: "test", Source: "size " + strings.Repeat("x", 5000)})
				if i%10 == 0 {
					err = errors.Join(err, errOf(reader.Execs(t.Context(), "", 1)))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	records, err := reader.Execs(t.Context(), "", 1000)
	must(t, err)
	statuses := map[host.Status]int{}
	for _, record := range records {
		statuses[record.Status]++
	}
	wantEqual(t, "the statuses", fmt.Sprint(statuses), "map[completed:400]")
}

func TestALongSourceIsRecordedWholeAndPrunedWithItsRecord(t *testing.T) {
	h := open(t, block("a", "", "")+"storage {\njournal { max_size = \"1MiB\" }\n}")
	long := "size " + strings.Repeat("x", 400_000)
	for _, id := range []string{"", "first", "second", ""} {
		record, err := h.Record(t.Context(), "", h.Run(host.Request{ID: id, Source: long}).ID)
		if err != nil || record.Source != long || record.Backend != "a" || record.Receipt == nil || record.Status != host.Completed {
			t.Errorf("the record has %d bytes of source, backend %q and status %s: %v", len(record.Source), record.Backend, record.Status, err)
		}
	}
	kept, _ := os.ReadDir(filepath.Join(h.DataDir, "output"))
	wantEqual(t, "the number of sources that are kept", len(kept), 2)
}
