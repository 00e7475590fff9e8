package plugintest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// pluginVariable is set for the plugin, and must not reach its guests.
const pluginVariable = "PLUGINTEST_SECRET"

// session stands in for a host during one check: it has a data directory, and the workers that the check starts.
type session struct {
	*verifier
	ctx  context.Context
	root string
	// token is text that no guest can make up.
	token    string
	owner    *protocol.Owner
	hostLock *flock.Flock
	workers  []*worker.Worker

	// The rest is of the latest worker.
	worker   *worker.Worker
	declared *protocol.Descriptor
	services worker.Services
}

// grant is what the operator gives a worker.
type grant struct {
	// access defaults to the most that the plugin may have.
	access           sdk.Access
	readOnly, hidden []string
	network, tools   bool
}

func newSession(ctx context.Context, v *verifier) (s *session, err error) {
	s = &session{verifier: v, ctx: ctx, token: rand.Text()}
	if s.root, err = os.MkdirTemp("", "verify"); err != nil {
		return nil, err
	}
	s.owner = &protocol.Owner{Installation: newID(), Host: newID(), LocksDir: s.path("hosts")}
	s.hostLock = flock.New(s.path("hosts", s.owner.GetHost()))
	for _, dir := range []string{"hosts", "run", "workspace", "tmp", "home"} {
		err = cmp.Or(err, os.Mkdir(s.path(dir), 0o755))
	}
	if err = cmp.Or(err, s.hostLock.Lock()); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

func (s *session) path(names ...string) string { return filepath.Join(s.root, filepath.Join(names...)) }

func (s *session) close() error {
	for _, w := range s.workers {
		w.Retire()
	}
	return errors.Join(s.hostLock.Close(), os.RemoveAll(s.root))
}

func (s *session) spec() worker.Spec {
	return worker.Spec{
		Command: s.Command, Dir: s.Dir, Env: append(slices.Clip(s.Env), pluginVariable+"="+s.token),
		Pins: s.Pins, Attach: s.Attach, RunDir: s.path("run"), Log: s.Log, Mask: s.Mask,
	}
}

// step makes one call of a worker's start.
func (s *session) step(name string, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(s.ctx, s.StartTimeout)
	defer cancel()
	if err := call(ctx); err != nil {
		return s.explain(name, err)
	}
	return nil
}

func (s *session) explain(call string, err error) error {
	if status.Code(err) == codes.Unavailable && s.worker.Died() {
		return fmt.Errorf("%s lost the worker: %s", call, s.worker.Fate())
	}
	return fmt.Errorf("%s failed: %s", call, status.Convert(err).Message())
}

// configure starts a worker, and returns its answer to the config with some more settings.
func (s *session) configure(g grant, more map[string]any) (reply *protocol.DescribeResponse, err error) {
	config, err := configWith(s.Config, more)
	if err != nil {
		return nil, err
	}
	err = s.step("the launch", func(ctx context.Context) (err error) {
		s.worker, err = worker.Start(ctx, s.spec())
		return err
	})
	if err != nil {
		return nil, err
	}
	s.workers = append(s.workers, s.worker)
	err = s.step("Describe", func(ctx context.Context) (err error) {
		reply, err = s.worker.Describe(ctx, &protocol.DescribeRequest{
			Backend: "verified", ConfigJson: config, ConfigDir: s.Dir, Access: string(cmp.Or(g.access, s.Access)),
			Owner: s.owner, Network: g.network,
		})
		return err
	})
	return reply, err
}

func configWith(config any, more map[string]any) ([]byte, error) {
	var given map[string]json.RawMessage
	encoded, err := json.Marshal(config)
	if err = cmp.Or(err, json.Unmarshal(encoded, &given)); err != nil {
		return nil, fmt.Errorf("the config is not a JSON object: %w", err)
	}
	settings := map[string]any{}
	for name, value := range given {
		settings[name] = value
	}
	for name, value := range more {
		settings[name] = value
	}
	return json.Marshal(settings)
}

// describe starts a worker, which must accept the config.
func (s *session) describe(g grant) (*protocol.Descriptor, error) {
	reply, err := s.configure(g, nil)
	if err != nil {
		return nil, err
	}
	var mistakes sdk.Diagnostics
	for _, d := range reply.GetDiagnostics() {
		mistakes = append(mistakes, sdk.Diagnostic{Path: d.GetPath(), Summary: d.GetSummary(), Detail: d.GetDetail()})
	}
	switch s.declared = reply.GetDescriptor_(); {
	case len(mistakes) > 0:
		return nil, fmt.Errorf("the plugin does not accept its config: %s", strings.ReplaceAll(mistakes.Error(), "\n", "; "))
	case s.declared == nil:
		return nil, errors.New("the answer to Describe has neither a descriptor nor diagnostics")
	}
	return s.declared, nil
}

// bind starts a worker, and gives it the session's workspace.
func (s *session) bind(g grant) error {
	if _, err := s.describe(g); err != nil {
		return err
	}
	request := &protocol.BindRequest{Workspace: newID(), CacheDir: s.path("cache"), Tools: g.tools, Mounts: []*protocol.Mount{
		{
			Path: sdk.WorkspaceDir, Source: s.path("workspace"), Writable: cmp.Or(g.access, s.Access) == sdk.AccessWrite,
			ReadOnly: g.readOnly, Hidden: g.hidden,
		},
		{Path: sdk.TempDir, Source: s.path("tmp"), Writable: true},
		{Path: sdk.HomeDir, Source: s.path("home"), Writable: true},
	}}
	if s.services = nil; g.network || g.tools {
		s.services = services{s.token}
	}
	return s.step("Bind", func(ctx context.Context) error { return s.worker.Attend(ctx, request, g.network) })
}
