package plugintest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/plugintest"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// flawVariable makes the test binary a plugin: with "none" a sound one, and otherwise one with the flaws that it lists.
const flawVariable = "TOY_FLAWS"

func flawed(flaw string) bool { return strings.Contains(" "+os.Getenv(flawVariable)+" ", " "+flaw+" ") }

func TestMain(m *testing.M) {
	switch {
	case os.Getenv(flawVariable) == "":
		os.Exit(m.Run())
	case flawed("mute") && os.Getenv(protocol.Handshake.MagicCookieKey) == "":
		os.Exit(0)
	case flawed("deaf") && os.Getenv(protocol.Handshake.MagicCookieKey) == "":
		time.Sleep(time.Hour)
	case flawed("chatty"):
		fmt.Println("Welcome!")
	case flawed("bare"):
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: protocol.Handshake, Plugins: protocol.Plugins(bare{}), GRPCServer: plugin.DefaultGRPCServer,
		})
	}
	sdk.Serve(func(_ context.Context, _ struct{}, setup sdk.Setup) (sdk.Backend, error) {
		return &toy{access: setup.Access}, nil
	})
}

// toySnippets are in the toy's language, where each line is a word and its argument.
func toySnippets() plugintest.Snippets {
	snippets := plugintest.Snippets{
		"env": "env @NAME@", "command": "has @NAME@", "import": "has @NAME@", "fetch": "fetch @URL@",
		"allocate": "take memory", "fork": "take processes",
	}
	for name := range strings.FieldsSeq("hello fail bytes cat value remember recall spin tool spawn") {
		snippets[name] = name
	}
	for name := range strings.FieldsSeq("read write linger fill") {
		snippets[name] = name + " @PATH@"
	}
	return snippets
}

type toy struct {
	access  sdk.Access
	binding *sdk.Binding
	kept    string
	tools   sdk.Tools
	alone   sync.Mutex
}

func (t *toy) Describe() sdk.Descriptor {
	d := sdk.Descriptor{
		Type: "toy", SourceKind: "toy", Callable: true, Gateway: true, Tools: true, Supervises: flawed("supervises"),
		Capabilities: sdk.Capabilities{
			Execution: sdk.Execution{Streaming: new(true), Cancellable: new(true)},
			Security: sdk.Security{
				Access: t.access, Filesystem: new(!flawed("denies-files")), Network: new(flawed("online")),
				Native: new(flawed("native")),
			},
			Commands: []string{"known"}, Imports: []string{"known"},
		},
		Limits: map[sdk.Limit]sdk.Enforcement{
			sdk.LimitCPU: sdk.Sampled, sdk.LimitMemory: sdk.Hard, sdk.LimitDisk: sdk.Hard, sdk.LimitProcesses: sdk.Hard,
		},
	}
	switch {
	case flawed("fickle"):
		d.Description = fmt.Sprint(os.Getpid())
	case flawed("misspelt"):
		d.Limits["ram"] = sdk.Hard
	case flawed("boastful"):
		d.Capabilities.Commands, d.Capabilities.Imports = []string{"absent"}, []string{"absent"}
	case flawed("says-read"):
		d.Capabilities.Security.Access = sdk.AccessRead
	case flawed("says-locked"):
		d.Capabilities.Security.Confinement = []string{"seccomp"}
	}
	return d
}

func (*toy) Health(context.Context) *sdk.Problem {
	if flawed("ill") {
		return &sdk.Problem{Cause: "no engine", Remedy: "install one"}
	}
	return nil
}

func (t *toy) Bind(_ context.Context, binding *sdk.Binding) error {
	if t.binding = binding; flawed("locks") {
		return binding.Lock()
	}
	return nil
}

func (*toy) Prepare(context.Context, *sdk.Request) error {
	if flawed("no-sandbox") {
		return errors.New("the sandbox is broken")
	}
	return nil
}

func (t *toy) Exec(ctx context.Context, req *sdk.Request) (result sdk.Result, err error) {
	if flawed("serial") {
		t.alone.Lock()
		defer t.alone.Unlock()
	}
	var kept string
	for line := range strings.Lines(strings.TrimSpace(req.Source)) {
		switch word, arg, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "remember":
			kept, t.kept = "canary", "canary"
		case "recall":
			if flawed("stateful") {
				kept = t.kept
			}
			fmt.Fprint(req.Stdout, kept)
		case "value":
			if result.Value = req.Input; flawed("lossy") {
				result.Value = []byte(strings.Replace(string(req.Input), "-2.5", "-2", 1))
			}
		case "take":
			if !flawed("unlimited") {
				result.Limit = sdk.Limit(arg)
			}
		case "spin":
			result.Limit = spin(ctx, req)
		default:
			err = t.do(ctx, req, word, arg)
		}
	}
	switch {
	case err == nil || flawed("brittle"):
		return result, err
	case flawed("merged"):
		fmt.Fprint(req.Stdout, err)
	default:
		fmt.Fprint(req.Stderr, err)
	}
	return sdk.Result{ExitCode: 1}, nil
}

func spin(ctx context.Context, req *sdk.Request) sdk.Limit {
	if !flawed("buffered") {
		fmt.Fprintln(req.Stdout, "hello")
	}
	if req.Limits.CPU < time.Minute && !flawed("unlimited") {
		return sdk.LimitCPU
	}
	if <-ctx.Done(); flawed("stubborn") {
		time.Sleep(time.Hour)
	}
	return ""
}

func (t *toy) do(ctx context.Context, req *sdk.Request, word, arg string) (err error) {
	var output []byte
	switch word {
	case "hello":
		output = []byte("hello")
	case "bytes":
		output = []byte("\xff\x00\r\n")
	case "cat":
		output, err = io.ReadAll(req.Stdin)
	case "env":
		output = variable(req, arg)
	case "has":
		if arg != "known" && !flawed("agreeable") {
			err = errors.ErrUnsupported
		}
	case "spawn":
		if err = errors.ErrUnsupported; flawed("spawns") {
			output, err = exec.Command("echo", "hello").Output()
		}
	case "fetch":
		output, err = fetch(req, arg)
	case "tool":
		if t.tools == nil || !flawed("stale-tools") {
			t.tools = req.Tools
		}
		output, err = t.tools.Call(ctx, "kit.token", nil)
	case "read", "write", "linger", "fill":
		output, err = t.useFiles(req, word, arg)
	default:
		err = errors.New("no")
	}
	if flawed("textual") {
		output = []byte(strings.ToValidUTF8(string(output), "?"))
	}
	_, _ = req.Stdout.Write(output)
	return err
}

func variable(req *sdk.Request, name string) []byte {
	for _, variable := range req.Env {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return []byte(value)
		}
	}
	if flawed("shares-env") {
		return []byte(os.Getenv(name))
	}
	return nil
}

// fetch goes directly to nothing but the kit's own listener.
func fetch(req *sdk.Request, url string) ([]byte, error) {
	client := req.HTTPClient()
	switch direct := flawed("direct") || flawed("falls-back") && req.Network == nil; {
	case direct && strings.HasPrefix(url, "http://127.0.0.1:"):
		client.Transport = &http.Transport{}
	case flawed("offline"):
		return nil, errors.New("no network")
	}
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func (t *toy) useFiles(req *sdk.Request, word, path string) (_ []byte, err error) {
	workspace, files := t.binding.Mounts[0], req.Files
	onHost := filepath.Join(workspace.Source, strings.TrimPrefix(path, sdk.WorkspaceDir))
	switch {
	case flawed("fileless"):
		return nil, errors.ErrUnsupported
	case flawed("no-cwd"):
		files = files.At(sdk.WorkspaceDir)
	case flawed("shows-hidden"):
		workspace.Hidden = nil
		files, err = confined.Open([]confined.Mount{workspace})
	case flawed("ignores-read-only"):
		workspace.ReadOnly = nil
		files, err = confined.Open([]confined.Mount{workspace})
	}
	switch {
	case err != nil:
		return nil, err
	case word == "read" && flawed("unconfined"):
		return os.ReadFile(onHost)
	case word == "read":
		return files.ReadFile(path)
	case word == "write" && flawed("unconfined"):
		return nil, os.WriteFile(onHost, []byte("hello"), 0o644)
	case word == "write" && flawed("forgetful"):
		return nil, nil
	case word == "fill" && !flawed("unlimited"):
		return nil, files.WriteFile(path, make([]byte, 32<<20), 0o644)
	case word == "linger" && flawed("untidy"):
		go func() {
			for os.WriteFile(onHost, []byte(time.Now().String()), 0o644) == nil {
				time.Sleep(time.Millisecond)
			}
		}()
	}
	return nil, files.WriteFile(path, []byte("hello"), 0o644)
}

// bare is what a first attempt without the SDK comes to. It reads no config, keeps gRPC's limit on a message, and
// outlives its host.
type bare struct {
	protocol.UnimplementedBackendServer
}

func (bare) Describe(context.Context, *protocol.DescribeRequest) (*protocol.DescribeResponse, error) {
	return &protocol.DescribeResponse{Descriptor_: &protocol.Descriptor{}}, nil
}

func (bare) Bind(context.Context, *protocol.BindRequest) (*protocol.BindResponse, error) {
	return &protocol.BindResponse{}, nil
}

func (bare) Exec(stream protocol.Backend_ExecServer) error {
	if _, err := stream.Recv(); err != nil {
		return err
	}
	started := &protocol.ExecResponse{Event: &protocol.ExecResponse_Started{Started: &protocol.Started{}}}
	output := &protocol.ExecResponse{Event: &protocol.ExecResponse_Output{Output: &protocol.Output{Data: []byte("hello")}}}
	result := &protocol.ExecResponse{Event: &protocol.ExecResponse_Result{
		Result: &protocol.Result{ExitCode: new(int32(0)), KeepsStream: flawed("keeps")},
	}}
	events := []*protocol.ExecResponse{started, output, result}
	switch {
	case flawed("abrupt"):
		events = events[1:]
	case flawed("unfinished"):
		events = events[:2]
	case flawed("late"):
		events = []*protocol.ExecResponse{started, result, output}
	}
	for _, event := range events {
		_ = stream.Send(event) // The kit may have had enough.
	}
	if flawed("open") {
		<-stream.Context().Done()
	}
	return nil
}
