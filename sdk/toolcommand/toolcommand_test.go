package toolcommand_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk/toolcommand"
)

func TestRun(t *testing.T) {
	const help = "Usage: tool a.echo [JSON | -]\nSay it back.\nNothing changes.\n\nArguments:\n{\n  \"type\": \"object\"\n}\n"
	const hint = "\nTry 'tool --help' for more information.\n"
	for _, c := range []struct {
		args                  []string
		stdin, stdout, stderr string
		status                int
	}{
		{args: nil, stdout: "a.echo     Say it back.\na.nothing\n"},
		{args: []string{"--list"}, stdout: "a.echo     Say it back.\na.nothing\n"},
		{args: []string{"--help", "a.echo"}, stdout: help},
		{args: []string{"a.echo", "--help"}, stdout: help},
		{args: []string{"a.echo"}, stdin: "unread", stdout: "{}\n"},
		{args: []string{"a.nothing"}, stdout: "null\n"},
		{args: []string{"a.echo", `{"n": 12345678901234567890}`}, stdout: "{\"n\": 12345678901234567890}\n"},
		{args: []string{"a.echo", "-"}, stdin: "\ufeff{\"q\":1}\r\n", stdout: "{\"q\":1}\n"},
		{args: []string{"a.other"}, stderr: "tool: a.other: not granted\n", status: 1},
		{
			args: []string{"a.echo", "-"}, status: 1,
			stderr: "tool: a.echo: the arguments are not JSON: unexpected end of JSON input\n",
		},
		{
			args: []string{"--help", "b"}, status: 1,
			stderr: "tool: b: this backend is granted no such tool; `tool --list` shows those that it is\n",
		},
		{args: []string{"--all"}, stderr: "tool: unrecognized option '--all'" + hint, status: 2},
		{
			args: []string{"a.echo", "{q:", "1}"}, status: 2,
			stderr: `tool: too many arguments: quote the JSON, as in tool NAME '{"key": "value"}'` + hint,
		},
	} {
		var stdout, stderr strings.Builder
		command := toolcommand.Command{List: list, Call: call, Stdin: strings.NewReader(c.stdin), Stdout: &stdout, Stderr: &stderr}
		status := command.Run(t.Context(), c.args)
		if status != c.status || stdout.String() != c.stdout || stderr.String() != c.stderr {
			t.Errorf("tool %q gave %d, %q, %q\nwant %d, %q, %q", c.args, status, &stdout, &stderr, c.status, c.stdout, c.stderr)
		}
	}
}

func list(context.Context) ([]toolcommand.Tool, error) {
	return []toolcommand.Tool{
		{Name: "a.echo", Description: "Say it back.\nNothing changes.", Input: json.RawMessage(`{"type":"object"}`)},
		{Name: "a.nothing"},
	}, nil
}

func call(_ context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	switch name {
	case "a.echo":
		return arguments, nil
	case "a.nothing":
		return nil, nil
	}
	return nil, errors.New("not granted")
}
