package text

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

var comm = command.Command{
	Name: "comm", Summary: "compare two sorted files line by line", Usage: "[OPTION]... FILE1 FILE2", Run: runComm,
}

// orderCheck watches two inputs that should be sorted. Unless asked, it speaks only once a line has had no partner.
type orderCheck struct {
	always, never bool
	unpaired      bool
	warned        [2]bool
}

func (c *orderCheck) declare(flags *command.Flags) {
	flags.Bool(&c.always, "--check-order", "stop at the first line that is out of order")
	flags.Bool(&c.never, "--nocheck-order", "don't check the order")
}

func (c *orderCheck) watches(side int) bool {
	return !c.never && (c.always || c.unpaired) && !c.warned[side]
}

func (c *orderCheck) report(call *command.Call, side int, problem string) error {
	c.warned[side] = true
	if c.always {
		return errors.New(problem)
	}
	call.Warnf("%s", problem)
	return nil
}

func (c *orderCheck) verdict() error {
	if c.warned[0] || c.warned[1] {
		return errors.New("input is not in sorted order")
	}
	return nil
}

func runComm(ctx context.Context, call *command.Call) error {
	var hidden [3]bool
	var check orderCheck
	joiner, total := "\t", false
	flags := call.Flags()
	flags.Bool(&hidden[0], "-1", "leave out the lines that only FILE1 has")
	flags.Bool(&hidden[1], "-2", "leave out the lines that only FILE2 has")
	flags.Bool(&hidden[2], "-3", "leave out the lines that both have")
	check.declare(flags)
	flags.String(&joiner, "--output-delimiter=TEXT", "put TEXT between the columns (default tab)")
	flags.Bool(&total, "--total", "end with the count of each column")
	delimiter := declareZero(flags)
	names, err := flags.ParseOperands(2, 2)
	if err != nil {
		return err
	}
	readers, closeAll, err := openLines(ctx, call, names, *delimiter)
	defer closeAll()
	if err != nil {
		return err
	}
	var current [2][]byte
	var present [2]bool
	advance := func(side int) {
		line, ok := readers[side].Next()
		if ok && check.watches(side) && bytes.Compare(line, current[side]) < 0 {
			err = check.report(call, side, fmt.Sprintf("file %d is not in sorted order", side+1))
		}
		current[side], present[side], err = append(current[side][:0], line...), ok, cmp.Or(err, readers[side].Err())
	}
	advance(0)
	advance(1)
	var counts [3]int
	for (present[0] || present[1]) && err == nil {
		column := 2
		if order := bytes.Compare(current[0], current[1]); !present[1] || present[0] && order < 0 {
			column = 0
		} else if !present[0] || order > 0 {
			column = 1
		}
		counts[column]++
		check.unpaired = check.unpaired || column < 2
		if !hidden[column] {
			for _, isHidden := range hidden[:column] {
				if !isHidden {
					call.Stdout.WriteString(joiner)
				}
			}
			writeLine(call.Stdout, current[column%2], *delimiter)
		}
		for side := range 2 {
			if column != 1-side {
				advance(side)
			}
		}
	}
	if total && err == nil {
		fmt.Fprint(call.Stdout, counts[0], joiner, counts[1], joiner, counts[2], joiner, "total", string(*delimiter))
	}
	return cmp.Or(err, check.verdict())
}
