package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/toolcommand"
)

const (
	// maxHeld is how many bytes of arguments and results one exec's tool commands may have in the plugin at once.
	maxHeld  = 128 << 20
	maxWords = 1024
)

// invocation is one run of a guest's tool command, as [wire.ToolGreeting] describes it.
type invocation struct {
	*guest
	request *bufio.Reader
	mine    int64 // Its part of what the guest holds.
	// refusal is the answer, once set. The request is still read to its end, or the guest might never get to read that.
	refusal error
}

// command does the work of a guest's tool command, unless there is a refusal for it.
func (g *guest) command(reply io.Writer, request *bufio.Reader, refusal error) {
	i := &invocation{guest: g, request: request, refusal: refusal}
	defer func() { g.held.Add(-i.mine) }()
	words, input, err := i.read()
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(g.life)
	defer cancel()
	go func() {
		_, _ = request.ReadByte() // Nothing more comes, so this returns when the command has gone.
		cancel()
	}()
	status, stdout, stderr := 1, &bytes.Buffer{}, &strings.Builder{}
	if i.refusal == nil {
		command := toolcommand.Command{List: i.list, Call: i.call, Stdin: bytes.NewReader(input), Stdout: stdout, Stderr: stderr}
		status = command.Run(ctx, words)
	} else {
		fmt.Fprintln(stderr, "tool:", i.refusal)
	}
	if _, err := fmt.Fprintf(reply, "%d\x00%s\x00", status, strings.ReplaceAll(stderr.String(), "\x00", "")); err == nil {
		_, _ = stdout.WriteTo(reply)
	}
}

func (i *invocation) read() (words []string, input []byte, err error) {
	digits, err := i.request.ReadSlice(0)
	if err != nil {
		return nil, nil, err
	}
	count, err := strconv.Atoi(string(digits[:len(digits)-1]))
	if count > maxWords {
		i.refusal = errors.New("too many arguments")
	}
	for ; err == nil && count > 0; count-- {
		var word []byte
		if word, err = i.field(); i.refusal == nil {
			words = append(words, string(word))
		}
	}
	if err == nil {
		input, err = i.field()
	}
	return words, input, err
}

func (i *invocation) field() (field []byte, err error) {
	for {
		part, err := i.request.ReadSlice(0)
		if i.refusal == nil && i.hold(len(part)) {
			field = append(field, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSuffix(field, []byte{0}), err
		}
	}
}

func (i *invocation) hold(size int) bool {
	i.mine += int64(size)
	if i.held.Add(int64(size)) > maxHeld {
		i.refusal = fmt.Errorf("an exec's calls may have %d MiB of arguments and results under way at once", maxHeld>>20)
	}
	return i.refusal == nil
}

func (i *invocation) list(ctx context.Context) (listed []toolcommand.Tool, err error) {
	tools, err := i.req.Tools.List(ctx)
	for _, tool := range tools {
		listed = append(listed, toolcommand.Tool{
			Name: tool.Name, Description: tool.Description, Input: tool.InputSchema, Output: tool.OutputSchema,
		})
	}
	return listed, err
}

func (i *invocation) call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	result, err := i.req.Tools.Call(ctx, name, arguments)
	if err == nil && !i.hold(len(result)) {
		return nil, fmt.Errorf("the tool ran, and its result was dropped: %w", i.refusal)
	}
	return result, err
}
