package plugintest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

const attached notRun = "the kit did not start this plugin"

func checkHandshake(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	if !proto.Equal(s.declared, s.descriptor) {
		return fmt.Errorf("two workers gave different descriptors: {%v} and {%v}", s.descriptor, s.declared)
	}
	return checkDescriptor(s.declared)
}

// checkDescriptor finds the words that a host would refuse, or take as nothing declared.
func checkDescriptor(d *protocol.Descriptor) (err error) {
	mistake := func(format string, args ...any) { err = errors.Join(err, fmt.Errorf(format, args...)) }
	if kind := d.GetSourceKind(); kind != "" && !naming.Valid(kind) {
		mistake("the source kind %q is not %s", kind, naming.Rule)
	}
	if !slices.Contains([]sdk.Access{"", sdk.AccessNone, sdk.AccessRead, sdk.AccessWrite}, access(d)) {
		mistake("the access %q is not none, read or write", access(d))
	}
	for name, how := range d.GetLimits() {
		limit := sdk.Limit(name)
		if !slices.Contains(sdk.AllLimits(), limit) || limit == sdk.LimitTimeout || limit == sdk.LimitOutput {
			mistake("the limit %q is not cpu, memory, disk or processes", name)
		}
		if how := sdk.Enforcement(how); how != sdk.Hard && how != sdk.Sampled {
			mistake("the limit %s is held as %q, not as hard or sampled", name, how)
		}
	}
	for _, path := range d.GetHostPaths() {
		if !filepath.IsAbs(path) {
			mistake("the host path %q is not absolute", path)
		}
	}
	return err
}

func checkHealth(s *session) error {
	if _, err := s.describe(grant{}); err != nil {
		return err
	}
	return s.step("Health", func(ctx context.Context) error {
		reply, err := s.worker.Health(ctx, &protocol.HealthRequest{})
		if problem := reply.GetProblem(); problem != nil {
			s.obstacle = "the plugin can't work on this machine"
			return errors.New(strings.TrimSuffix(problem.GetCause()+"; "+problem.GetRemedy(), "; "))
		}
		if status.Code(err) == codes.Unimplemented {
			return nil
		}
		return err
	})
}

func checkByHand(s *session) error {
	if s.Attach != "" {
		return attached
	}
	ctx, cancel := context.WithTimeout(s.ctx, s.Patience)
	defer cancel()
	const due = "it must say on standard error that it is a plugin, and end with a code other than 0"
	switch code, stderr, err := worker.StartByHand(ctx, s.spec()); {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("it keeps running when %s is not set; %s", protocol.Handshake.MagicCookieKey, due)
	case err != nil:
		return err
	case code == 0 || !strings.Contains(strings.ToLower(stderr), "plugin"):
		return fmt.Errorf("it ended with %d and said %.300q; %s", code, stderr, due)
	}
	return nil
}

func checkDiagnostics(s *session) error {
	unknown := map[string]any{"no_such_setting": 1, "nor_this_one": 2}
	reply, err := s.configure(grant{}, unknown)
	if err != nil {
		return err
	}
	for _, d := range reply.GetDiagnostics() {
		if len(d.GetPath()) == 1 && d.GetSummary() != "" {
			delete(unknown, d.GetPath()[0])
		}
	}
	switch {
	case len(unknown) > 0:
		return fmt.Errorf("each unknown setting must get a diagnostic with its path and a summary; two of them got %v",
			reply.GetDiagnostics())
	case reply.GetDescriptor_() != nil:
		return errors.New("it gave a descriptor beside its diagnostics")
	}
	return nil
}

func checkExit(s *session) error {
	if s.Attach != "" {
		return attached
	}
	err := s.bind(grant{})
	if err == nil && s.Snippets["spin"] != "" {
		_, err = s.spin()
	}
	if err != nil {
		return err
	}
	s.worker.Disconnect()
	select {
	case <-s.worker.Exited():
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	case <-time.After(s.Patience):
		return fmt.Errorf("it is still running %s after its connection closed", s.Patience)
	}
}
