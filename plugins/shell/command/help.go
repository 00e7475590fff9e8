package command

import (
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

// Help prints the command's usage and its flags, and returns Exit(0).
func (f *Flags) Help() error {
	const column = 30
	c := f.call
	fmt.Fprintln(c.Stdout, strings.TrimSpace("Usage: "+c.Name+" "+c.command.Usage))
	if summary := c.command.Summary; summary != "" {
		fmt.Fprintf(c.Stdout, "%s%s.\n", strings.ToUpper(summary[:1]), summary[1:])
	}
	c.Stdout.WriteByte('\n')
	for _, declared := range append(f.declared, flag{spec: "--help", help: "show this text"}) {
		label := declared.label()
		if len(label) > column {
			label += "\n" + strings.Repeat(" ", column+2)
		}
		fmt.Fprintf(c.Stdout, "  %-*s  %s\n", column, label, declared.help)
	}
	if f.Notes != "" {
		fmt.Fprintf(c.Stdout, "\n%s\n", strings.TrimSpace(f.Notes))
	}
	return Exit(0)
}

func (fl *flag) label() string {
	names, valueName, optional := fl.parts()
	label := strings.ReplaceAll(names, " ", ", ")
	if strings.HasPrefix(label, "--") {
		label = "    " + label
	}
	switch long := strings.Contains(names, "--"); {
	case valueName == "":
		return label
	case optional && long:
		return label + "[=" + valueName + "]"
	case optional:
		return label + "[" + valueName + "]"
	case long:
		return label + "=" + valueName
	}
	return label + " " + valueName
}

// Version answers --version, and returns Exit(0). Scripts look for "GNU" in it to choose between GNU and BSD flags.
func (c *Call) Version() error {
	fmt.Fprintf(c.Stdout, "%s (Bulkhead virtual shell, GNU-compatible)\n", c.Name)
	return Exit(0)
}

// UsageErrorf returns an error about the command line, which ends by pointing at --help.
func (c *Call) UsageErrorf(format string, args ...any) error {
	return fmt.Errorf("%s\nTry '%s --help' for more information.", //nolint:staticcheck,revive // GNU's wording.
		fmt.Sprintf(format, args...), c.Name)
}

// CheckOperands returns a usage error unless there are between least and most operands. A negative most is no limit.
func (c *Call) CheckOperands(operands []string, least, most int) error {
	switch n := len(operands); {
	case n < least && n == 0:
		return c.UsageErrorf("missing operand")
	case n < least:
		return c.UsageErrorf("missing operand after %s", quote.Curly(operands[n-1]))
	case most >= 0 && n > most:
		return c.UsageErrorf("extra operand %s", quote.Curly(operands[most]))
	}
	return nil
}

// ParseOperands is Parse followed by [Call.CheckOperands].
func (f *Flags) ParseOperands(least, most int) ([]string, error) {
	operands, err := f.Parse()
	if err != nil {
		return nil, err
	}
	return operands, f.call.CheckOperands(operands, least, most)
}
