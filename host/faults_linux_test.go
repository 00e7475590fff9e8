package host_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Each operation takes the workspace from one generation to another, in which every one of these files says so. A mix of
// two generations is a change that was left half done.
const generationFiles = 120

func generationPath(i int) string { return fmt.Sprintf("d%d/f%d", i%6, i) }

func generationText(generation int) string {
	return strings.Repeat(fmt.Sprintf("%04d", generation), 2000)
}

func generationFolder(dir string, generation int) (err error) {
	for i := range generationFiles {
		path := filepath.Join(dir, generationPath(i))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(generationText(generation)), 0o644))
	}
	return err
}

func generationOf(t *testing.T, w *workspace.Workspace) int {
	t.Helper()
	files := describeTree(t, w)
	generation, _ := strconv.Atoi(fmt.Sprintf("%.4s", strings.TrimPrefix(files[generationPath(0)], "-rw-r--r-- ")))
	for i := range generationFiles {
		if got := files[generationPath(i)]; got != "-rw-r--r-- "+generationText(generation) || len(files) != generationFiles+6 {
			t.Fatalf("among %d entries of generation %d, %s is %.30q", len(files), generation, generationPath(i), got)
		}
	}
	return generation
}

var faultConfig = block("a", "pool { warm = 0 }", "counts_disk = true") + "storage {\nmin_free = 0\nsnapshots = 1000\n}"

// operate does one operation, and returns the id of any snapshot that it took. Arg is a folder, or the snapshot to restore.
func operate(ctx context.Context, h *host.Host, operation, arg string, generation int) (string, error) {
	switch w := h.Workspace("test"); operation {
	case "import":
		return "", w.Import(ctx, arg)
	case "snapshot":
		taken, err := w.Snapshot(ctx)
		return taken.ID, err
	case "restore":
		return "", errOf(w.Restore(ctx, arg))
	}
	var steps []string
	for i := range generationFiles {
		steps = append(steps, "write "+generationPath(i)+" "+generationText(generation))
	}
	if operation == "failing" {
		steps = append(steps, "write extra x", "exit 1")
	}
	result, err := h.Exec(ctx, host.Request{Workspace: "test", ID: fmt.Sprint(generation), Source: strings.Join(steps, " ; "), Atomic: true})
	if err == nil && (result.Status != host.Completed && operation != "failing" || result.TeardownError != "") {
		err = fmt.Errorf("the exec is %s: %s%s", result.Status, result.Stderr, result.TeardownError)
	}
	return "", err
}

var operations = []string{"import", "snapshot", "restore", "atomic", "failing"}

const victimVariable = "TEST_VICTIM"

// In a process that killVictim started, this is the host that it kills.
func init() {
	args := strings.Split(os.Getenv(victimVariable), "|")
	if len(args) != 4 {
		return
	}
	generation, _ := strconv.Atoi(args[3])
	h, err := openHost(host.Options{DataDir: args[0], ConfigText: []byte(faultConfig)})
	var id string
	if err == nil {
		fmt.Println("ready")
		id, err = operate(context.Background(), h, args[1], args[2], generation)
	}
	if err == nil {
		fmt.Println("done", id)
		time.Sleep(time.Minute)
	}
	fmt.Println(err)
	os.Exit(1)
}

// history is what has been acknowledged.
type history struct {
	t          *testing.T
	h          *expect.Host
	random     *rand.Rand
	source     string
	generation int
	snapshots  map[string]int
	ids        []string
}

func newHistory(t *testing.T, data string) *history {
	t.Helper()
	s := &history{
		t: t, h: openWith(t, host.Options{DataDir: data, ConfigText: []byte(faultConfig)}),
		random: rand.New(rand.NewPCG(6, 200)), source: t.TempDir(), snapshots: map[string]int{},
	}
	must(t, generationFolder(s.source, 0), s.h.Workspace("test").Import(t.Context(), s.source))
	s.acknowledge(snapshot(t, s.h.Workspace("test")))
	return s
}

func (s *history) acknowledge(id string) {
	if id != "" {
		s.snapshots[id], s.ids = s.generation, append(s.ids, id)
	}
}

// plan returns the operation's argument, and the generation that it leads to.
func (s *history) plan(operation string, round int) (arg string, leadsTo int) {
	switch operation {
	case "import":
		must(s.t, generationFolder(s.source, round))
		return s.source, round
	case "restore":
		id := s.ids[s.random.IntN(len(s.ids))]
		return id, s.snapshots[id]
	case "atomic":
		return "", round
	default:
		return "", s.generation
	}
}

// check wants the files whole, and changed if the operation was acknowledged or the journal says that it completed.
func (s *history) check(operation string, round, leadsTo int, acknowledged bool) {
	s.t.Helper()
	got := generationOf(s.t, s.h.Workspace("test"))
	allowed := got == leadsTo || !acknowledged && got == s.generation
	if operation == "atomic" && !acknowledged {
		record, _ := s.h.Record(s.t.Context(), "", fmt.Sprint(round))
		allowed = allowed && (got == leadsTo) == (record.Status == host.Completed)
	}
	if !allowed {
		s.t.Fatalf("round %d, %s, acknowledged %t: generation %d, from %d towards %d", round, operation, acknowledged, got, s.generation, leadsTo)
	}
	s.generation = got
}

func (s *history) checkSnapshots() {
	for id, generation := range s.snapshots {
		fork, err := s.h.Workspace("test").Fork(s.t.Context(), "check", workspace.ForkOptions{From: id})
		must(s.t, err)
		wantEqual(s.t, "the generation of snapshot "+id, generationOf(s.t, fork), generation)
		must(s.t, fork.Delete(s.t.Context()))
	}
}

func TestAHostKilledAtAnyPoint(t *testing.T) {
	t.Parallel()
	s := newHistory(t, t.TempDir())
	usual, interrupted := map[string]time.Duration{}, map[string]int{}
	const rounds = 205
	for round := 1; round <= rounds; round++ {
		operation := operations[round%len(operations)]
		arg, leadsTo := s.plan(operation, round)
		// The first round of each kind runs to its end, to learn how long that takes.
		delay := time.Minute
		if usual[operation] > 0 {
			delay = time.Duration(s.random.Float64() * 1.1 * float64(usual[operation]))
		}
		id, took, acknowledged := killVictim(t, fmt.Sprint(s.h.DataDir, "|", operation, "|", arg, "|", round), delay)
		if acknowledged {
			usual[operation] = took
		} else {
			interrupted[operation]++
		}
		s.check(operation, round, leadsTo, acknowledged)
		s.acknowledge(id)
		if round%25 == 0 {
			s.acknowledge(snapshot(t, s.h.Workspace("test")))
		}
	}
	s.checkSnapshots()
	for _, operation := range operations {
		if interrupted[operation] < 5 {
			t.Errorf("too few operations were interrupted: %v", interrupted)
		}
	}
}

func killVictim(t *testing.T, args string, delay time.Duration) (id string, took time.Duration, acknowledged bool) {
	t.Helper()
	victim := exec.Command(os.Args[0])
	victim.Env = append(os.Environ(), victimVariable+"="+args)
	output, err := victim.StdoutPipe()
	must(t, err, victim.Start())
	defer func() { _, _ = victim.Process.Kill(), victim.Wait() }()
	lines := bufio.NewReader(output)
	line, _ := lines.ReadString('\n')
	began := time.Now()
	if line == "ready\n" {
		defer time.AfterFunc(delay, func() { _ = victim.Process.Kill() }).Stop()
		line, _ = lines.ReadString('\n')
	}
	if id, acknowledged = strings.CutPrefix(line, "done "); !acknowledged && line != "" {
		rest, _ := io.ReadAll(lines)
		t.Fatalf("the host failed: %s%s", line, rest)
	}
	return strings.TrimSpace(id), time.Since(began), acknowledged
}

const smallDiskVariable = "TEST_SMALL_DISK"

// TestAFullDisk runs itself again in namespaces of its own, where it can mount a disk that is small enough to fill.
func TestAFullDisk(t *testing.T) {
	disk := os.Getenv(smallDiskVariable)
	if disk == "" {
		t.Parallel()
		inside := exec.Command(os.Args[0], "-test.run=^TestAFullDisk$")
		inside.Env = append(os.Environ(), smallDiskVariable+"="+t.TempDir())
		inside.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		output, err := inside.CombinedOutput()
		testenv.Need(t, inside.ProcessState != nil && !strings.Contains(string(output), "can't mount"), "this user can't mount in a user namespace")
		if err != nil {
			t.Fatalf("%s", output)
		}
		return
	}
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64m"); err != nil {
		t.Fatal("can't mount:", err)
	}
	s, refused := newHistory(t, filepath.Join(disk, "data")), map[string]int{}
	for round := 1; round <= 100; round++ {
		operation := operations[round%len(operations)]
		arg, leadsTo := s.plan(operation, round)
		var free syscall.Statfs_t
		must(t, syscall.Statfs(disk, &free))
		room := int64(s.random.IntN(1 << (10 + s.random.IntN(13))))
		filler := filepath.Join(disk, "filler")
		must(t, os.WriteFile(filler, make([]byte, max(0, int64(free.Bavail)*free.Bsize-room)), 0o600))
		id, err := operate(t.Context(), s.h.Host, operation, arg, round)
		must(t, os.Remove(filler))
		if refusal, ok := errors.AsType[*host.Refusal](err); ok && refusal.Code != sdk.CodeDiskFull {
			t.Errorf("round %d, %s: the refusal is %+v", round, operation, refusal)
		}
		if err != nil {
			refused[operation]++
			id = ""
		}
		s.check(operation, round, leadsTo, err == nil)
		s.acknowledge(id)
	}
	s.checkSnapshots()
	for _, operation := range operations {
		if refused[operation] == 0 {
			t.Errorf("the disk was never too full for %s: %v", operation, refused)
		}
	}
}

func TestAnInterruptedRestoreOfAnAdoptedDirectoryIsReported(t *testing.T) {
	h, dir := plain(t, ""), folder(t, "echo mine > f")
	id := snapshot(t, h.Directory(dir))
	writeFile(t, filepath.Join(dir, "f"), "edited since")
	locks, _ := filepath.Glob(filepath.Join(h.DataDir, "workspaces/*/lock"))
	writeFile(t, locks[0], fmt.Sprintf(`{"restoring": %q, "backup": "the-backup"}`, id))

	wantText(t, h.Refused(host.Request{Dir: dir}, sdk.CodeInterrupted).Message, id, "the-backup")
	snapshot(t, h.Directory(dir))
	wantEqual(t, "the file", h.Output(host.Request{Dir: dir, Source: "read f"}), "edited since")
}
