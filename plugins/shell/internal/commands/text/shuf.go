package text

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

var shuf = command.Command{
	Name: "shuf", Summary: "print lines in random order", Usage: "[OPTION]... [FILE]", Run: runShuf,
}

// deck is what shuf draws from: lines, or the numbers from low on. Numbers are only stored once they have moved.
type deck struct {
	size  int
	lines []string
	low   int
	moved map[int]int
}

// take returns a card and, unless it is to be put back, moves the last into its place.
func (d *deck) take(i int, putBack bool) string {
	if !putBack {
		d.size--
	}
	if d.moved == nil {
		card := d.lines[i]
		if !putBack {
			d.lines[i] = d.lines[d.size]
		}
		return card
	}
	card := d.low + i + d.moved[i]
	if !putBack {
		d.moved[i] = d.size + d.moved[d.size] - i
		delete(d.moved, d.size)
	}
	return strconv.Itoa(card)
}

func runShuf(ctx context.Context, call *command.Call) error {
	var echo, repeat bool
	var numbers, output, source string
	count := math.MaxInt
	flags := call.Flags()
	flags.Bool(&echo, "-e --echo", "the operands are the lines")
	flags.String(&numbers, "-i --input-range=LOW-HIGH", "the numbers from LOW to HIGH are the lines")
	flags.Int(&count, "-n --head-count=N", "print at most N lines")
	flags.String(&output, "-o --output=FILE", "write to FILE")
	flags.String(&source, "--random-source=FILE", "take the seed from the start of FILE")
	flags.Bool(&repeat, "-r --repeat", "a line may be drawn again")
	delimiter := declareZero(flags)
	operands, err := flags.Parse()
	if err != nil {
		return err
	}
	d := &deck{lines: operands, size: len(operands)}
	if numbers != "" {
		d, err = numberDeck(call, numbers, operands)
	} else if !echo {
		d, err = lineDeck(ctx, call, operands, *delimiter)
	}
	if err != nil {
		return err
	}
	random, err := seeded(ctx, call, source)
	if err != nil {
		return err
	}
	if repeat && d.size == 0 && count > 0 {
		return errors.New("no lines to repeat")
	}
	return replace.Buffered(call, output, func(out *bufio.Writer) (err error) {
		for ; count > 0 && d.size > 0 && err == nil; count-- {
			out.WriteString(d.take(random.IntN(d.size), repeat))
			if err = out.WriteByte(*delimiter); err == nil {
				err = ctx.Err()
			}
		}
		return err
	})
}

func numberDeck(call *command.Call, bounds string, operands []string) (*deck, error) {
	lowText, highText, _ := strings.Cut(bounds, "-")
	low, lowErr := strconv.ParseUint(lowText, 10, strconv.IntSize-2)
	high, highErr := strconv.ParseUint(highText, 10, strconv.IntSize-2)
	if lowErr != nil || highErr != nil || high+1 < low {
		return nil, fmt.Errorf("invalid input range: %s", quote.Curly(bounds))
	}
	return &deck{size: int(high + 1 - low), low: int(low), moved: map[int]int{}}, call.CheckOperands(operands, 0, 0)
}

func lineDeck(ctx context.Context, call *command.Call, operands []string, delimiter byte) (*deck, error) {
	if err := call.CheckOperands(operands, 0, 1); err != nil {
		return nil, err
	}
	in, err := call.Open(ctx, append(operands, "-")[0])
	if err != nil {
		return nil, err
	}
	defer in.Close()
	d := &deck{}
	return d, lines.Each(in, delimiter, func(line []byte, _ bool) error {
		d.lines, d.size = append(d.lines, string(line)), d.size+1
		return nil
	})
}

func seeded(ctx context.Context, call *command.Call, source string) (*rand.Rand, error) {
	if source == "" {
		return rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), nil
	}
	in, err := call.Open(ctx, source)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	seed, err := io.ReadAll(io.LimitReader(in, 1024))
	return rand.New(rand.NewChaCha8(sha256.Sum256(seed))), err
}
