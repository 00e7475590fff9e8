package text

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var tail = command.Command{Name: "tail", Summary: "print the end of each file", Usage: filesUsage, Run: runTail}

// followed is a file that tail -f watches. Its info is nil while the file is missing.
type followed struct {
	name   string
	info   *confined.Info
	offset int64
}

func runTail(ctx context.Context, call *command.Call) error {
	var follow, retry bool
	interval := 50 * time.Millisecond
	flags := call.Flags()
	p := declarePortion(call, flags, "with +N, start at the Nth")
	flags.Bool(&follow, "-f", "go on printing what is added to the file of that name")
	flags.Bool(&follow, "--follow[=HOW]", "the same as -f")
	flags.On("-F", "the same as -f --retry", func() { follow, retry = true, true })
	flags.Bool(&retry, "--retry", "wait for files that are missing")
	flags.Func("-s --sleep-interval=SECONDS", "look for more this often", func(value string) error {
		seconds, err := strconv.ParseFloat(value, 64)
		if err != nil || !(seconds >= 0) {
			return fmt.Errorf("invalid number of seconds: %s", quote.Curly(value))
		}
		interval = max(time.Duration(min(seconds, math.MaxInt32)*float64(time.Second)), time.Millisecond)
		return nil
	})
	args := modernised(call.Args)
	if len(args) > 0 && len(args) <= 2 && len(args[0]) > 1 && args[0][0] == '+' && chars.IsDigit(args[0][1]) {
		args = append([]string{"-n"}, args...)
	}
	names, err := flags.ParseArgs(args)
	if err != nil {
		return err
	}
	var watched []followed
	var seen []string
	err = p.each(ctx, names, func(in *command.Input) error {
		err := p.printLast(in)
		seen = append(seen, in.Name)
		if file, info := in.Regular(); file != nil && in.Name != "-" {
			offset, _ := file.Seek(0, io.SeekCurrent) // At worst the file is printed again.
			watched = append(watched, followed{in.Name, info, offset})
		}
		return err
	})
	for _, name := range names {
		if retry && !slices.Contains(seen, name) {
			watched = append(watched, followed{name: name})
		}
	}
	switch {
	case err != nil || !follow:
		return err
	case len(watched) > 0:
		return p.follow(ctx, watched, interval)
	case len(seen) == 0:
		call.Failf("no files remaining")
	case seen[0] == "/dev/null": // The customary way to wait for ever.
		<-ctx.Done()
	}
	return nil
}

func (p *portion) printLast(in *command.Input) error {
	out := p.call.Stdout
	if p.sign == "+" {
		skip := max(p.count-1, 0)
		return lines.EachChunk(in, func(chunk []byte) error {
			if skip > 0 {
				chunk = chunk[p.first(chunk, &skip):]
			}
			_, err := out.Write(chunk)
			return err
		})
	}
	file, info := in.Regular()
	if file == nil {
		held, err := p.holdLast(in, io.Discard)
		out.Write(held)
		return err
	}
	floor, err := file.Seek(0, io.SeekCurrent)
	start := max(info.Size()-p.count, floor)
	if err == nil && !p.inBytes && p.count > 0 {
		start, err = p.startOfLastLines(in, floor, info.Size())
	}
	if err == nil {
		_, err = file.Seek(start, io.SeekStart)
	}
	if err != nil {
		return err
	}
	return lines.Copy(out, in)
}

// startOfLastLines reads a regular file backwards.
func (p *portion) startOfLastLines(in *command.Input, floor, end int64) (int64, error) {
	buffer := make([]byte, 8<<10)
	end-- // The last byte can't be the start of a further line.
	for left := p.count; end > floor; {
		block := buffer[:min(int64(len(buffer)), end-floor)]
		end -= int64(len(block))
		if _, err := in.ReadAt(block, end); err != nil {
			return 0, err
		}
		for i := len(block); ; {
			if i = bytes.LastIndexByte(block[:i], *p.delimiter); i < 0 {
				break
			}
			if left--; left == 0 {
				return end + int64(i) + 1, nil
			}
		}
	}
	return floor, nil
}

func (p *portion) follow(ctx context.Context, watched []followed, interval time.Duration) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	current := &watched[len(watched)-1]
	for {
		if err := p.call.Stdout.Flush(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		for i := range watched {
			if f := &watched[i]; p.hasGrown(f) {
				if f != current {
					current = f
					p.title(f.name)
				}
				if err := p.printGrowth(ctx, f); err != nil {
					return err
				}
			}
		}
	}
}

func (p *portion) hasGrown(f *followed) bool {
	info, err := p.call.Stat(f.name)
	switch {
	case err != nil:
		f.info = nil
		return false
	case f.info == nil:
		p.call.Warnf("%s has appeared;  following new file", quote.Always(f.name))
		f.offset = 0
	case !info.SameFile(f.info):
		p.call.Warnf("%s has been replaced;  following new file", quote.Always(f.name))
		f.offset = 0
	case info.Size() < f.offset:
		p.call.Warnf("%s: file truncated", quote.IfNeeded(f.name))
		f.offset = 0
	}
	f.info = info
	return info.Size() > f.offset
}

func (p *portion) printGrowth(ctx context.Context, f *followed) error {
	return p.call.EachInput(ctx, []string{f.name}, func(in *command.Input) error {
		start := f.offset
		f.offset = f.info.Size()
		return lines.Copy(p.call.Stdout, io.NewSectionReader(in, start, f.offset-start))
	})
}
