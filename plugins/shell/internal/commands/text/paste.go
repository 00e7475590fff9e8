package text

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

var paste = command.Command{
	Name: "paste", Summary: "put the lines of files side by side", Usage: filesUsage, Run: runPaste,
}

func runPaste(ctx context.Context, call *command.Call) error {
	list, serial := "\t", false
	flags := call.Flags()
	flags.String(&list, "-d --delimiters=LIST", "put these characters between lines, in turn (default tab)")
	flags.Bool(&serial, "-s --serial", "make one line of each file")
	delimiter := declareZero(flags)
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	joiners, err := parseJoiners(list)
	if err != nil {
		return err
	}
	if serial {
		return call.EachInput(ctx, names, func(in *command.Input) error {
			defer call.Stdout.WriteByte(*delimiter)
			count := 0
			return lines.Each(in, *delimiter, func(line []byte, _ bool) error {
				if count++; count > 1 {
					call.Stdout.WriteString(joiners[(count-2)%len(joiners)])
				}
				_, err := call.Stdout.Write(line)
				return err
			})
		})
	}
	if len(names) == 0 {
		names = []string{"-"}
	}
	readers, closeAll, err := openLines(ctx, call, names, *delimiter)
	defer closeAll()
	var row []byte
	for more := true; more && err == nil; err = firstErr(readers) {
		more, row = false, row[:0]
		for i, reader := range readers {
			if i > 0 {
				row = append(row, joiners[(i-1)%len(joiners)]...)
			}
			line, ok := reader.Next()
			more, row = more || ok, append(row, line...)
		}
		if more {
			writeLine(call.Stdout, row, *delimiter)
		}
	}
	return err
}

func parseJoiners(list string) (joiners []string, err error) {
	if list == "" {
		return []string{""}, nil
	}
	for rest := list; rest != ""; {
		_, size := utf8.DecodeRuneInString(rest)
		joiner := rest[:size]
		switch {
		case rest == `\`:
			return nil, fmt.Errorf("delimiter list ends with an unescaped backslash: %s", list)
		case joiner != `\`:
		case rest[1] == '0':
			joiner, size = "", 2
		default:
			joiner, size = rest[1:2], 2
			if c, n := chars.Unescape(joiner); n > 0 && !chars.IsDigit(joiner[0]) {
				joiner = string(rune(c))
			}
		}
		joiners, rest = append(joiners, joiner), rest[size:]
	}
	return joiners, nil
}
