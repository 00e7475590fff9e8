// Package toolcommand is the `tool` command, by which a shell script calls the host's tools. The virtual shell and the
// sandbox's agent share it, so it imports nothing that would keep the agent from being static.
package toolcommand

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Summary says in a phrase what the command does.
const Summary = "call a tool of the host"

// maxInput bounds what is read from standard input. The host may hold arguments to less.
const maxInput = 64 << 20

const usage = `Usage: tool NAME [JSON | -]
Call a tool of the host, and print its result as JSON.

  NAME JSON         call it with a JSON object of arguments; without one, with {}
  NAME -            read the arguments from standard input
  --list            list the tools that this backend may call, as no arguments do
  --help NAME       describe one tool, with its schemas
  --help            show this text
`

// Tool describes a tool that may be called.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Input       json.RawMessage `json:"input_schema,omitempty"`
	Output      json.RawMessage `json:"output_schema,omitempty"`
}

// Command is one run of `tool`.
type Command struct {
	// List returns the tools that are granted.
	List func(ctx context.Context) ([]Tool, error)
	// Call calls one. Its error is shown to the guest after the tool's name.
	Call func(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error)

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run takes the words after the command's name. It returns 0, or 1 after a failure, or 2 after a mistake in the words.
func (c Command) Run(ctx context.Context, args []string) (status int) {
	var err error
	switch {
	case len(args) == 0, len(args) == 1 && (args[0] == "--list" || args[0] == "-l"):
		err = c.list(ctx)
	case len(args) == 1 && isHelp(args[0]):
		_, err = io.WriteString(c.Stdout, usage)
	case len(args) > 2:
		return c.misused("too many arguments: quote the JSON, as in tool NAME '{\"key\": \"value\"}'")
	case isHelp(args[0]):
		err = named(args[1], c.describe(ctx, args[1]))
	case strings.HasPrefix(args[0], "-"):
		return c.misused(fmt.Sprintf("unrecognized option '%s'", args[0]))
	case len(args) == 1:
		err = named(args[0], c.call(ctx, args[0], "{}"))
	case isHelp(args[1]):
		err = named(args[0], c.describe(ctx, args[0]))
	default:
		err = named(args[0], c.call(ctx, args[0], args[1]))
	}
	if err != nil {
		fmt.Fprintf(c.Stderr, "tool: %v\n", err)
		return 1
	}
	return 0
}

func isHelp(word string) bool { return word == "--help" || word == "-h" }

func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (c Command) misused(problem string) int {
	fmt.Fprintf(c.Stderr, "tool: %s\nTry 'tool --help' for more information.\n", problem)
	return 2
}

func (c Command) list(ctx context.Context) error {
	tools, err := c.List(ctx)
	if err != nil {
		return err
	}
	if len(tools) == 0 {
		fmt.Fprintln(c.Stderr, "tool: this backend is granted no tools")
	}
	width := 0
	for _, tool := range tools {
		width = max(width, len(tool.Name))
	}
	var text bytes.Buffer
	for _, tool := range tools {
		summary, _, _ := strings.Cut(strings.TrimSpace(tool.Description), "\n")
		text.WriteString(strings.TrimSpace(fmt.Sprintf("%-*s  %s", width, tool.Name, summary)) + "\n")
	}
	_, err = text.WriteTo(c.Stdout)
	return err
}

func (c Command) describe(ctx context.Context, name string) error {
	tools, err := c.List(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name })
	if i < 0 {
		return errors.New("this backend is granted no such tool; `tool --list` shows those that it is")
	}
	text := bytes.NewBufferString("Usage: tool " + name + " [JSON | -]\n")
	if description := strings.TrimSpace(tools[i].Description); description != "" {
		text.WriteString(description + "\n")
	}
	if err := errors.Join(addSchema(text, "Arguments", tools[i].Input),
		addSchema(text, "Result", tools[i].Output)); err != nil {
		return err
	}
	_, err = text.WriteTo(c.Stdout)
	return err
}

func addSchema(text *bytes.Buffer, title string, schema json.RawMessage) error {
	if len(schema) == 0 {
		return nil
	}
	text.WriteString("\n" + title + ":\n")
	defer text.WriteByte('\n')
	return json.Indent(text, schema, "", "  ")
}

func (c Command) call(ctx context.Context, name, word string) error {
	arguments, err := c.arguments(word)
	if err != nil {
		return err
	}
	result, err := c.Call(ctx, name, arguments)
	if err != nil {
		return err
	}
	if len(result) == 0 {
		result = json.RawMessage("null")
	}
	_, err = c.Stdout.Write(append(slices.Clip(result), '\n'))
	return err
}

func (c Command) arguments(word string) (json.RawMessage, error) {
	text := []byte(word)
	if word == "-" {
		var err error
		if text, err = io.ReadAll(io.LimitReader(c.Stdin, maxInput+1)); err != nil {
			return nil, fmt.Errorf("read the arguments: %w", err)
		}
		if len(text) > maxInput {
			return nil, fmt.Errorf("the arguments are longer than %d MiB", maxInput>>20)
		}
	}
	var arguments json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &arguments); err != nil {
		return nil, fmt.Errorf("the arguments are not JSON: %w", err)
	}
	return arguments, nil
}
