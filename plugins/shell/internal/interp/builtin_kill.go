package interp

import (
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
)

func builtinKill(sh *shell, argv []string) (status int) {
	spec, args := "TERM", argv[1:]
	if len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--" {
		switch spec, args = args[0][1:], args[1:]; {
		case spec == "l" || spec == "L":
			return sh.listSignals(args)
		case (spec == "s" || spec == "n") && len(args) == 0:
			return sh.failf(1, "kill: -%s: option requires an argument", spec)
		case spec == "s" || spec == "n":
			spec, args = args[0], args[1:]
		}
	}
	s, ok := signals.Parse(spec)
	if !ok && (spec != "" && (spec[0] == 's' || spec[0] == 'n')) {
		s, ok = signals.Parse(spec[1:])
	}
	if !ok || s > signals.RTMax {
		return sh.failf(1, "kill: %s: invalid signal specification", spec)
	}
	if args = withoutDashes(args); len(args) == 0 {
		return sh.usage("kill")
	}
	for _, target := range args {
		status = max(status, sh.kill(target, s))
	}
	sh.poll()
	return status
}

func (sh *shell) kill(target string, s signals.Signal) int {
	pid, err := strconv.Atoi(target)
	switch j := sh.findJob(target); {
	case j != nil:
		pid = j.pid
	case strings.HasPrefix(target, "%"):
		return sh.failf(1, "kill: %s: no such job", target)
	case err != nil:
		return sh.failf(1, "kill: %s: arguments must be process or job IDs", target)
	case pid == 0: // The process group, which is the script and its jobs.
		for _, p := range sh.machine.running(asJob) {
			p.send(s)
		}
		pid = sh.pid
	}
	p := sh.machine.find(max(pid, -pid))
	if p == nil {
		return sh.failf(1, "kill: (%d) - No such process", pid)
	}
	p.send(s)
	return 0
}

func (sh *shell) listSignals(specs []string) (status int) {
	if specs = withoutDashes(specs); len(specs) == 0 {
		return sh.print("kill", signalTable())
	}
	for _, spec := range specs {
		n, err := strconv.Atoi(spec)
		if n > statusSignalled {
			n -= statusSignalled
		}
		if s, ok := signals.Parse(spec); err != nil && ok {
			sh.print("kill", strconv.Itoa(int(s))+"\n")
		} else if err == nil && signals.Signal(n) <= signals.RTMax && signals.Signal(n).Name() != "" {
			sh.print("kill", signals.Signal(n).Name()+"\n")
		} else {
			status = sh.failf(1, "kill: %s: invalid signal specification", spec)
		}
	}
	return status
}
