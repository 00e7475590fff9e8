package interp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

func builtinWait(sh *shell, argv []string) (status int) {
	flags, specs, ok := sh.parseFlags(argv, "fnp:")
	if !ok {
		return statusUsage
	}
	if len(specs) == 0 && !flags.has('n') {
		return sh.waitForAll()
	}
	var ended *job
	var wanted []*job
	for _, spec := range specs {
		var j *job
		if j, status = sh.findChild(spec); j != nil && flags.has('n') {
			if j.number > 0 || j.kind != asJob {
				wanted = append(wanted, j)
			}
		} else if j != nil {
			if ended, status = sh.awaitAny(j); ended == nil {
				return status
			}
			sh.reportSignal(ended)
			sh.unlist(ended)
		}
	}
	if flags.has('n') {
		if len(specs) == 0 {
			wanted = slices.DeleteFunc(sh.listedJobs(), func(j *job) bool { return j.owner != sh.process })
		}
		if len(wanted) == 0 {
			return statusNotFound
		}
		ended, status = sh.awaitAny(wanted...)
		sh.unlist(ended)
	}
	if name, ok := flags.value('p'); ok && ended != nil {
		sh.setText("wait", name, strconv.Itoa(ended.pid))
	} else if ok && !sh.vars.Get(name).Is(vars.ReadOnly) {
		sh.vars.Remove(name)
	}
	return status
}

func (sh *shell) findChild(spec string) (*job, int) {
	_, err := strconv.ParseUint(spec, 10, 31)
	switch j := sh.findJob(spec); {
	case j != nil && j.owner == sh.process:
		return j, 0
	case strings.HasPrefix(spec, "%"):
		return nil, sh.failf(statusNotFound, "wait: %s: no such job", spec)
	case err != nil:
		return nil, sh.failf(1, "wait: `%s': not a pid or valid job spec", spec)
	}
	return nil, sh.failf(statusNotFound, "wait: pid %s is not a child of this shell", spec)
}

func (sh *shell) waitForAll() int {
	for _, j := range sh.jobs {
		if j.owner == sh.process && (j.kind == asJob || j.process == sh.lastJob) {
			if ended, status := sh.awaitAny(j); ended == nil {
				return status
			}
		}
	}
	sh.jobs = slices.DeleteFunc(slices.Clone(sh.jobs), func(j *job) bool { return j.process != sh.lastJob })
	if len(sh.jobs) > 0 {
		sh.unlist(sh.jobs[0])
	}
	return 0
}

func builtinJobs(sh *shell, argv []string) (status int) {
	flags, specs, ok := sh.parseFlags(argv, "lnprs")
	if !ok {
		return statusUsage
	}
	all := sh.listedJobs()
	wanted := all
	if len(specs) > 0 {
		wanted, status = sh.namedJobs("jobs", specs)
	}
	var out strings.Builder
	for _, j := range wanted {
		finished := j.finished()
		switch {
		case flags.has('s') || finished && flags.has('r'):
		case flags.has('p'):
			fmt.Fprintln(&out, j.pid)
		default:
			pid, state, suffix := " ", "Running", " &"
			if flags.has('l') {
				pid = fmt.Sprintf("%5d ", j.pid)
			}
			if finished {
				state, suffix = describeEnd(j.process), ""
				sh.unlist(j)
			}
			mark := "+- "[min(len(all)-1-slices.Index(all, j), 2)]
			fmt.Fprintf(&out, "[%d]%c %s%-24s%s%s\n", j.number, mark, pid, state, j.command, suffix)
		}
	}
	return max(status, sh.print("jobs", out.String()))
}

func (sh *shell) namedJobs(builtin string, specs []string) (jobs []*job, status int) {
	for _, spec := range specs {
		if j := sh.findJob(spec); j != nil && j.number > 0 {
			jobs = append(jobs, j)
		} else {
			status = sh.failf(1, "%s: %s: no such job", builtin, spec)
		}
	}
	return jobs, status
}

func describeEnd(p *process) string {
	switch {
	case p.killedBy != 0:
		return p.killedBy.Description()
	case p.status != 0:
		return "Exit " + strconv.Itoa(p.status)
	}
	return "Done"
}

// reportSignal says that a job was killed, unless by one of the signals that are a usual way to end.
func (sh *shell) reportSignal(j *job) {
	if s := j.killedBy; j.number > 0 && s != 0 && s != signals.Int && s != signals.Term && s != signals.Pipe {
		sh.errorf("%5d %-24s%s", j.pid, s.Description(), j.command)
	}
}

func builtinDisown(sh *shell, argv []string) (status int) {
	flags, specs, ok := sh.parseFlags(argv, "ahr")
	if !ok {
		return statusUsage
	}
	jobs := sh.listedJobs()
	if len(specs) > 0 {
		jobs, status = sh.namedJobs("disown", specs)
	} else if !flags.has('a') && !flags.has('r') {
		jobs, status = sh.namedJobs("disown", []string{"%+"})
	}
	if !flags.has('h') {
		sh.jobs = slices.DeleteFunc(slices.Clone(sh.jobs), func(j *job) bool { return slices.Contains(jobs, j) })
	}
	return status
}

func builtinNoJobControl(sh *shell, argv []string) int {
	return sh.failf(1, "%s: no job control", argv[0])
}
