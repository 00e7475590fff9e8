package interp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

// rememberedJobs is how many finished jobs a shell keeps the status of.
const rememberedJobs = 4096

// job is a child that can be waited for. It never changes.
type job struct {
	*process
	// number is the n of %n. It is zero for a process substitution, and once the job's end has been reported.
	number int
	owner  *process
}

// detach runs body beside the shell, in a child that fork made for that.
func (sh *shell) detach(child *shell, number int, body func()) {
	p, owner := child.process, sh.process
	child.ctx = sh.machine.register(p)
	if len(sh.jobs) >= 2*rememberedJobs {
		old := slices.DeleteFunc(slices.Clone(sh.jobs[:rememberedJobs]), func(j *job) bool { return j.finished() })
		sh.jobs = append(old, sh.jobs[rememberedJobs:]...)
	}
	sh.jobs, sh.lastJob = append(sh.jobs, &job{p, number, owner}), p
	child.machine.detached.Go(func() {
		p.status = child.live(body)
		child.machine.dismiss()
		close(p.done)
		owner.notify()
	})
}

// startJob runs stmt in the background. Unless connect says otherwise, it reads nothing.
func (sh *shell) startJob(stmt *syntax.Stmt, connect func(child *shell)) {
	if _, simple := stmt.Command.(*syntax.Simple); simple {
		sh.announce(stmt)
	}
	sh.machine.pace()
	child := sh.fork(asJob)
	child.process.command, child.loops = stmt, 0
	child.process.ignored.Or(signals.Int.Bit() | signals.Quit.Bit())
	if connect != nil {
		connect(child)
	} else if sh.fds.Get(0) == sh.stdin {
		child.fds.Set(0, stream.Device("null"))
	}
	number := 1
	for _, j := range slices.Backward(sh.jobs) {
		if j.number > 0 {
			number = j.number + 1
			break
		}
	}
	sh.detach(child, number, func() { child.runForked(stmt) })
	sh.status = 0
}

func (sh *shell) startCoprocess(c *syntax.Coprocess) {
	var ends []string
	sh.startJob(c.Stmt, func(child *shell) {
		fromChild, childOutput := stream.Pipe()
		childInput, toChild := stream.Pipe()
		child.fds.Set(0, childInput)
		child.fds.Set(1, childOutput)
		for _, end := range [...]*stream.File{fromChild, toChild} {
			ends = append(ends, strconv.Itoa(sh.openHigh(end)))
		}
	})
	if !sh.set(c.Name+"_PID", strconv.Itoa(sh.lastJob.pid)) || !sh.setArray(c.Name, ends) {
		sh.status = 1
	}
}

// openHigh gives a file one of the descriptors that scripts leave alone.
func (sh *shell) openHigh(file *stream.File) int {
	fd := sh.fds.Free(63, -1)
	if fd < 10 {
		// Each such descriptor has a process, and there are fewer of those than descriptors.
		fd = sh.fds.Free(64, 1)
	}
	sh.fds.Set(fd, file)
	return fd
}

func (sh *shell) listedJobs() (listed []*job) {
	for _, j := range sh.jobs {
		if j.number > 0 {
			listed = append(listed, j)
		}
	}
	return listed
}

// findJob reads a process id or a spec such as %1, %+ or %name. It returns nil if there is no such job.
func (sh *shell) findJob(spec string) *job {
	name, isSpec := strings.CutPrefix(spec, "%")
	number, err := strconv.Atoi(name)
	jobs := sh.jobs
	if isSpec {
		jobs = sh.listedJobs()
	}
	for i, j := range slices.Backward(jobs) {
		var found bool
		switch {
		case !isSpec:
			found = j.pid == number
		case err == nil:
			found = j.number == number
		case name == "" || name == "%" || name == "+":
			found = true
		case name == "-":
			found = i == max(len(jobs)-2, 0)
		case name[0] == '?':
			found = strings.Contains(j.command.String(), name[1:])
		default:
			found = strings.HasPrefix(j.command.String(), name)
		}
		if found {
			return j
		}
	}
	return nil
}

// unlist takes a job out of `jobs`, and keeps its status for `wait`.
func (sh *shell) unlist(j *job) {
	if i := slices.Index(sh.jobs, j); i >= 0 && j.owner == sh.process {
		sh.jobs[i] = &job{j.process, 0, j.owner}
	}
}

// awaitAny returns the first of the jobs to end, or nil with a status if a trapped signal comes first.
func (sh *shell) awaitAny(jobs ...*job) (ended *job, status int) {
	news := make(chan struct{}, 1)
	sh.process.news.Store(&news)
	for {
		if i := slices.IndexFunc(jobs, func(j *job) bool { return j.finished() }); i >= 0 {
			return jobs[i], jobs[i].status
		}
		for s := signals.Signal(1); sh.process.pending.Load() != 0; s++ {
			if sh.process.pending.Load()&s.Bit() != 0 {
				return nil, s.Status()
			}
		}
		select {
		case <-news:
		case <-sh.ctx.Done():
			sh.poll()
		}
	}
}
