package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// MountState is how a mount looks from inside a sandbox: when its root last changed, and whether guests can write to it.
type MountState = wire.MountState

// client is the plugin's end of an agent's stream. The agent shares a sandbox with guests, so it is not trusted.
type client struct{ session *mux.Session }

// newClient gives accepted each connection that the agent hands over, and closes it afterwards.
func newClient(stream io.ReadWriteCloser, accepted func(port int, conn sdk.Conn)) client {
	return client{mux.New(stream, mux.Plugin, func(channel *mux.Channel) {
		defer channel.Close()
		var at wire.Accepted
		payload, err := (&wire.Reader{From: channel, Limit: 64}).Expect(wire.KindAccepted)
		if err == nil && json.Unmarshal(payload, &at) == nil {
			accepted(at.Port, channel)
		}
	})}
}

// call opens a channel and waits for the one record that answers it.
func (c client) call(ctx context.Context, request []byte, answer wire.Kind) (*mux.Channel, []byte, error) {
	channel, err := c.session.Open(request)
	if err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = channel.Close() })
	payload, err := (&wire.Reader{From: channel}).Expect(answer)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = channel.Close()
		return nil, nil, err
	}
	return channel, payload, nil
}

func (c client) greet(ctx context.Context, hello wire.Hello) (welcome wire.Welcome, err error) {
	channel, payload, err := c.call(ctx, wire.Encode(wire.KindHello, hello), wire.KindWelcome)
	if err != nil {
		return welcome, err
	}
	defer channel.Close()
	if err := json.Unmarshal(payload, &welcome); err != nil || len(welcome.Mounts) != len(hello.Mounts) {
		return welcome, errors.New("the agent's greeting makes no sense")
	}
	return welcome, nil
}

func (c client) dial(ctx context.Context, port int) (sdk.Conn, error) {
	channel, _, err := c.call(ctx, wire.Encode(wire.KindDial, wire.Dial{Port: port}), wire.KindConnected)
	if err != nil {
		return nil, err
	}
	return channel, nil
}

// ports makes a Survey or a Mirror.
func (c client) ports(ctx context.Context, kind wire.Kind, given wire.Ports) (ports wire.Ports, err error) {
	channel, payload, err := c.call(ctx, wire.Encode(kind, given), wire.KindPorts)
	if err != nil {
		return nil, err
	}
	defer channel.Close()
	if err := json.Unmarshal(payload, &ports); err != nil || len(ports) > max(wire.MaxPorts, len(given)) {
		return nil, errors.New("the agent's list of ports makes no sense")
	}
	return ports, nil
}

// ending is an exec's result, and whether a remote sandbox is known to have no change to fetch.
type ending struct {
	sdk.Result
	filesQuiet bool
}

func (c client) exec(ctx context.Context, req *sdk.Request, callable bool, token string) (ending, error) {
	hasStdin := !knownEmpty(req.Stdin)
	records := encodeExec(req, callable, hasStdin, token)
	first := records[:min(len(records), mux.MaxFrame)]
	channel, err := c.session.Open(first)
	if err != nil {
		return ending{}, err
	}
	defer channel.Close()
	defer context.AfterFunc(ctx, func() { _ = channel.Interrupt() })()
	if _, err := channel.Write(records[len(first):]); err != nil && !errors.Is(err, mux.ErrClosed) {
		return ending{}, err // An agent that closed the channel has said why.
	}
	if hasStdin {
		go func() {
			// Input that broke off must not pass for input that ended.
			if _, err := io.Copy(channel, req.Stdin); err == nil {
				_ = channel.CloseWrite()
			} else {
				_ = channel.Interrupt()
			}
		}()
	}
	return collect(channel, req)
}

func knownEmpty(stdin io.Reader) bool {
	text, ok := stdin.(*strings.Reader)
	return stdin == nil || ok && text.Len() == 0
}

func encodeExec(req *sdk.Request, callable, hasStdin bool, token string) []byte {
	exec := wire.Exec{
		Cwd: []byte(req.Cwd), Callable: callable, HasStdin: hasStdin, Token: token,
		Limits: wire.Limits{
			CPU: req.Limits.CPU, Memory: req.Limits.Memory, Disk: req.Limits.Disk, Processes: req.Limits.Processes,
		},
	}
	if req.Network != nil {
		exec.Network, exec.Authority = true, req.Network.Authority()
	}
	for _, variable := range req.Env {
		exec.Env = append(exec.Env, []byte(variable))
	}
	records := wire.Append(wire.Encode(wire.KindExec, exec), wire.KindSource, req.Source)
	if callable {
		records = wire.Append(records, wire.KindInput, []byte(req.Input))
	}
	return records
}

// collect passes output on until the result comes.
func collect(channel *mux.Channel, req *sdk.Request) (ending, error) {
	var value []byte
	var limit sdk.Limit
	for records := (&wire.Reader{From: channel}); ; {
		kind, payload, err := records.Next()
		if err != nil {
			return ending{}, err
		}
		switch kind {
		case wire.KindStdout:
			_, err = req.Stdout.Write(payload)
		case wire.KindStderr:
			_, err = req.Stderr.Write(payload)
		case wire.KindValue:
			if len(value)+len(payload) > protocol.MaxPayload {
				limit = sdk.LimitOutput
			} else {
				value = append(value, payload...)
			}
		case wire.KindResult:
			result, err := decodeResult(payload)
			result.Limit = cmp.Or(result.Limit, limit)
			result.Result = withValue(result.Result, value, req.Stderr)
			return result, err
		default:
			return ending{}, fmt.Errorf("the agent sent a record of kind %d during an exec", kind)
		}
		if err != nil || limit != "" {
			_ = channel.Interrupt()
		}
	}
}

func decodeResult(payload []byte) (ending, error) {
	var ended wire.Result
	if err := json.Unmarshal(payload, &ended); err != nil {
		return ending{}, fmt.Errorf("read the agent's result: %w", err)
	}
	known := ended.Limit == "" || slices.Contains(sdk.AllLimits(), sdk.Limit(ended.Limit))
	if !known || ended.ExitCode != int(int32(ended.ExitCode)) || ended.CPU < 0 || ended.PeakMemory < 0 {
		return ending{}, errors.New("the agent's result makes no sense")
	}
	result := sdk.Result{
		ExitCode: ended.ExitCode, Limit: sdk.Limit(ended.Limit), CPU: ended.CPU, PeakMemory: ended.PeakMemory,
		Leftovers: ended.Leftovers,
	}
	if ended.Teardown != "" {
		result.TeardownError = errors.New(ended.Teardown)
	}
	return ending{result, ended.FilesQuiet}, nil
}

// withValue keeps the value of a guest that succeeded. The guest can write anything there, which is its own failure.
func withValue(result sdk.Result, value []byte, stderr io.Writer) sdk.Result {
	switch {
	case len(value) == 0 || result.ExitCode != 0 || result.Limit != "":
	case json.Valid(value) && utf8.Valid(value):
		result.Value = value
	default:
		fmt.Fprintln(stderr, "the guest's value is not valid JSON")
		result.ExitCode = 1
	}
	return result
}
