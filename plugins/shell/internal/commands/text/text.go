// Package text holds the commands that filter lines of text.
package text

import (
	"bufio"
	"context"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

// Commands returns the family.
func Commands() []command.Command {
	return []command.Command{
		cat, column, comm, cut, expand, fold, head, iconv, join, nl, numfmtCommand, paste, rev, seq, shuf, sort,
		stringsCommand, tac, tail, tr, tsort, unexpand, uniq, wc,
	}
}

const filesUsage = "[OPTION]... [FILE]..."

// declareZero adds -z, and returns the byte that will end each line.
func declareZero(flags *command.Flags) *byte {
	delimiter := byte('\n')
	flags.On("-z --zero-terminated", "lines end in NUL, not newline", func() { delimiter = 0 })
	return &delimiter
}

// eachLine calls use for each line of each input.
func eachLine(
	ctx context.Context, call *command.Call, names []string, delimiter byte, use func(line []byte, terminated bool) error,
) error {
	return call.EachInput(ctx, names, func(in *command.Input) error { return lines.Each(in, delimiter, use) })
}

func writeLine(out *bufio.Writer, line []byte, delimiter byte) {
	out.Write(line)
	out.WriteByte(delimiter)
}

// openLines opens inputs that are to be read side by side. All that are named "-" share one reader.
func openLines(
	ctx context.Context, call *command.Call, names []string, delimiter byte,
) (readers []*lines.Reader, closeAll func(), err error) {
	var inputs []*command.Input
	closeAll = func() {
		for i, in := range inputs {
			readers[i].Release()
			in.Close()
		}
	}
	var stdin *lines.Reader
	for _, name := range names {
		in, err := call.Open(ctx, name)
		if err != nil {
			return readers, closeAll, err
		}
		reader := stdin
		if name != "-" || stdin == nil {
			reader = lines.NewReader(in, delimiter)
		}
		if name == "-" {
			stdin = reader
		}
		inputs, readers = append(inputs, in), append(readers, reader)
	}
	return readers, closeAll, nil
}

func firstErr(readers []*lines.Reader) error {
	for _, reader := range readers {
		if err := reader.Err(); err != nil {
			return err
		}
	}
	return nil
}

// namesFrom reads the operands from a file, for --files0-from.
func namesFrom(ctx context.Context, call *command.Call, list string, operands []string) ([]string, error) {
	if list == "" {
		return operands, nil
	}
	if err := call.CheckOperands(operands, 0, 0); err != nil {
		return nil, err
	}
	content, err := call.ReadInput(ctx, list)
	if err == nil && len(content) == 0 {
		err = command.Exit(0)
	}
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00"), err
}
