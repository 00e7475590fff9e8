package plugintest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

func declaresNative(d *protocol.Descriptor) bool {
	return d.GetCapabilities() != nil && d.GetCapabilities().Native != nil
}

func checkNative(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	if s.declared.GetCapabilities().GetNative() {
		return s.expect(job{snippet: "spawn"}, "hello")
	}
	e, err := s.run(job{snippet: "spawn"})
	if err == nil && strings.TrimSpace(e.stdout.String()) == "hello" {
		return errors.New("a guest started a native program, although the plugin declares that none can")
	}
	return err
}

func lists(names func(*protocol.Capabilities) []string) func(*protocol.Descriptor) bool {
	return func(d *protocol.Descriptor) bool { return len(names(d.GetCapabilities())) > 0 }
}

func checkCommands(s *session) error {
	return s.checkEach("command", s.descriptor.GetCapabilities().GetCommands())
}

func checkImports(s *session) error {
	return s.checkEach("import", s.descriptor.GetCapabilities().GetImports())
}

func (s *session) checkEach(snippet string, names []string) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := s.succeed(job{snippet: snippet, arg: name}); err != nil {
			return fmt.Errorf("it declares %q, but %w", name, err)
		}
	}
	e, err := s.run(job{snippet: snippet, arg: "no-such-name"})
	if err == nil && e.succeeded() {
		return fmt.Errorf("the snippet %s succeeds for a name that does not exist, so it shows nothing", snippet)
	}
	return err
}

// locksItself leaves out a plugin whose filter would be on its guests' processes.
func locksItself(d *protocol.Descriptor) bool {
	return slices.Contains(d.GetCapabilities().GetConfinement(), "seccomp") && !d.GetSupervises() &&
		!d.GetCapabilities().GetNative()
}

// checkSeccomp counts filters, since the kit may be under one itself.
func checkSeccomp(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	inherited, known := proc.SeccompFilters(os.Getpid())
	if !known {
		return notRun("this system does not show a process's filters")
	}
	if filters, _ := proc.SeccompFilters(s.worker.PID()); filters <= inherited {
		return errors.New("it declares seccomp, but has no filter once it is bound; call Binding.Lock in Bind")
	}
	return nil
}

func limitCheck(limit sdk.Limit, snippet string) check {
	declared := func(d *protocol.Descriptor) bool { return d.GetLimits()[string(limit)] != "" }
	return check{string(limit) + " limit", declared, snippet + " hello", func(s *session) error {
		if limit == sdk.LimitDisk && !writesFiles(s.descriptor) {
			return notRun("guests can't write to the workspace")
		}
		return s.checkLimit(limit, job{snippet: snippet, arg: "/workspace/large", limits: tight(limit)})
	}}
}

// tight sets one limit well below what its snippet takes, and above what any language needs to start.
func tight(limit sdk.Limit) *protocol.Limits {
	limits := usualLimits()
	switch limit {
	case sdk.LimitCPU:
		limits.CpuNanos = int64(time.Second)
	case sdk.LimitMemory:
		limits.MemoryBytes = 128 << 20
	case sdk.LimitDisk:
		limits.DiskBytes = 4 << 20
	case sdk.LimitProcesses:
		limits.Processes = 32
	}
	return limits
}

func (s *session) checkLimit(limit sdk.Limit, greedy job) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	e, err := s.run(greedy)
	if err != nil {
		return fmt.Errorf("over its limit, %w", err)
	}
	cannotFork := limit == sdk.LimitProcesses && declaresNative(s.declared) && !s.declared.GetCapabilities().GetNative() &&
		e.exited() && !e.succeeded()
	if e.result.GetLimit() != string(limit) && !cannotFork {
		return fmt.Errorf("%s, and its result does not name the limit %s", e, limit)
	}
	return cmp.Or(os.RemoveAll(s.path("workspace/large")), s.expect(job{snippet: "hello", limits: greedy.limits}, "hello"))
}
