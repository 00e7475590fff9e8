package ways

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// OnCommandLine starts the command, given with its first arguments, for each piece of work. Files for it go in scratch.
func OnCommandLine(command []string, scratch string) Way {
	var stdout bytes.Buffer
	run := func(stdin string, args ...string) Run {
		return into(&stdout, func() error {
			var stderr strings.Builder
			cmd := exec.Command(command[0], slices.Concat(command[1:], args)...)
			if cmd.Stdout, cmd.Stderr = &stdout, &stderr; stdin != "" {
				cmd.Stdin = strings.NewReader(stdin)
			}
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%w: %s", err, &stderr)
			}
			return nil
		})
	}
	save := func(name string, content []byte) string {
		name = filepath.Join(scratch, name)
		_ = os.WriteFile(name, content, 0o600) // The command will miss it.
		return name
	}
	return Way{
		Name: "Command line",
		Exec: func(e Exec) Run {
			args := []string{"exec", "--workspace", Workspace, "--backend", e.Backend, "-f", save("source", []byte(e.Source))}
			if e.Input != nil {
				args = append(args, "--input-file", save("input", e.Input))
			}
			return run(e.Stdin, args...)
		},
		Write: func(name, content string) Run { return run(content, "workspace", "put", Workspace, name) },
		Read:  func(name string) Run { return run("", "workspace", "get", Workspace, name) },
		List: func(folder string) Run {
			return decoding(run("", "workspace", "ls", "--json", Workspace, folder),
				func(files []any) (string, error) { return strconv.Itoa(len(files)), nil })
		},
		Snapshot: func() Run { return run("", "workspace", "snapshot", Workspace) },
	}
}

// toolReply is the reply to a tools/call.
type toolReply struct {
	Result struct {
		Content           []struct{ Text string }
		StructuredContent result
		IsError           bool
	}
}

func (r toolReply) text() (string, error) {
	if len(r.Result.Content) == 0 || r.Result.IsError {
		return "", fmt.Errorf("the call failed: %.500v", r)
	}
	return r.Result.Content[0].Text, nil
}

// OverMCP starts the command as an MCP server, and is its client until stop.
func OverMCP(command []string) (way Way, stop func() error, err error) {
	cmd := exec.Command(command[0], slices.Concat(command[1:], []string{"mcp", "--workspace", Workspace})...)
	requests, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return Way{}, nil, err
	}
	replies := bufio.NewReader(output)
	call := func(tool string, arguments any) Run {
		request := append(encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": map[string]any{
			"name": tool, "arguments": arguments, "_meta": map[string]any{
				"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": struct{}{},
			},
		}}), '\n')
		return func() (string, time.Duration, error) {
			began := time.Now()
			if _, err := requests.Write(request); err != nil {
				return "", 0, err
			}
			reply, err := replies.ReadString('\n')
			return reply, time.Since(began), err
		}
	}
	type path = map[string]string
	return Way{
		Name: "MCP",
		Exec: func(e Exec) Run {
			return decoding(call("exec", e), func(r toolReply) (string, error) { return r.Result.StructuredContent.output() })
		},
		Write: func(name, content string) Run {
			return decoding(call("write_file", path{"path": name, "content": content}), toolReply.text)
		},
		Read: func(name string) Run { return decoding(call("read_file", path{"path": name}), toolReply.text) },
		List: func(folder string) Run {
			return decoding(call("list_files", path{"path": folder}), func(r toolReply) (string, error) {
				text, err := r.text()
				return strconv.Itoa(strings.Count(text, "\n") + 1), err
			})
		},
		Edit: func(name, oldText, newText string) Run {
			return decoding(call("edit_file", editArguments(name, oldText, newText)), toolReply.text)
		},
	}, func() error { return errors.Join(requests.Close(), cmd.Wait()) }, nil
}
