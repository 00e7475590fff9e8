package files

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var du = command.Command{
	Name: "du", Summary: "add up the space that files take", Usage: "[OPTION]... [FILE]...", Run: runDu,
}

type usageMeter struct {
	call *command.Call
	scale
	all, apparent, inodes, total    bool
	separate, everyLink, sameDevice bool
	maxDepth                        int
	threshold                       int64
	excluded                        []string
	ending                          *string
	walker                          walk.Walker

	// seen holds what could be met twice: files with several names, and with several roots or links, everything.
	seen     map[[2]uint64]bool
	seeAll   bool
	device   uint64
	sums     []int64
	grandSum int64
}

func (m *usageMeter) declare(flags *command.Flags) {
	flags.Bool(&m.all, "-a --all", "print files too, not just directories")
	flags.On("-s --summarize", "print only each operand", set(&m.maxDepth, 0))
	flags.Int(&m.maxDepth, "-d --max-depth=N", "print at most N levels down")
	flags.Bool(&m.total, "-c --total", "end with the sum of all")
	m.scale.declare(flags, "-B --block-size=SIZE")
	flags.On("-k", "print sizes in KiB (default)", set(&m.scale, scale{}))
	flags.On("-m", "print sizes in MiB", set(&m.scale, scale{unit: 1 << 20}))
	flags.On("-b --bytes", "the same as --apparent-size -B1", func() { m.apparent, m.scale = true, scale{unit: 1} })
	flags.Bool(&m.apparent, "--apparent-size", "add up lengths, not the space on disk")
	flags.Bool(&m.inodes, "--inodes", "count files")
	flags.Bool(&m.separate, "-S --separate-dirs", "don't add subdirectories to a directory")
	flags.Bool(&m.everyLink, "-l --count-links", "count a file for each of its names")
	flags.Bool(&m.sameDevice, "-x --one-file-system", "stay on one file system")
	flags.Strings(&m.excluded, "--exclude=GLOB", "leave out what fits")
	flags.Func("-t --threshold=SIZE", "print only what is larger, or with -SIZE, smaller", func(value string) error {
		digits, negative := strings.CutPrefix(value, "-")
		var ok bool
		if m.threshold, ok = size.Parse(digits); !ok {
			return fmt.Errorf("invalid --threshold argument %s", quote.Always(value))
		}
		if negative {
			m.threshold = -m.threshold
		}
		return nil
	})
	m.walker.Follow.Declare(flags)
	m.ending = declareZero(flags, "-0 --null")
}

func runDu(ctx context.Context, call *command.Call) error {
	m := &usageMeter{call: call, maxDepth: math.MaxInt, seen: map[[2]uint64]bool{}}
	m.walker = walk.Walker{System: call, Enter: m.enter, Leave: m.leave, Fail: m.fail}
	flags := call.Flags()
	m.declare(flags)
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	m.seeAll = len(names) > 1 || m.walker.Follow == walk.FollowAll
	for _, name := range names {
		if err := m.walker.Walk(ctx, name); err != nil {
			return err
		}
	}
	if m.total {
		m.threshold = 0
		m.print(m.grandSum, "total")
	}
	return nil
}

func (m *usageMeter) fail(e *walk.Entry, err error) {
	if !errors.Is(err, walk.ErrLoop) {
		m.call.Fail(cannot("access", e.Path, err))
	}
}

func (m *usageMeter) enter(e *walk.Entry) (bool, error) {
	info, err := e.Info()
	if err != nil {
		m.fail(e, err)
		return false, nil
	}
	if e.Depth == 0 {
		m.device = info.Device
	}
	id := [2]uint64{info.Device, info.Inode}
	if glob.MatchAnyTail(m.excluded, e.Path) || m.seen[id] || m.sameDevice && info.Device != m.device {
		return false, nil
	}
	if !m.everyLink && (m.seeAll || info.Links > 1 && !e.IsDir()) {
		m.seen[id] = true
	}
	amount := info.Blocks * blockSize
	if m.inodes {
		amount = 1
	} else if m.apparent {
		amount = info.Size()
	}
	m.sums, m.grandSum = append(m.sums, amount), m.grandSum+amount
	if e.IsDir() {
		return true, nil
	}
	return false, m.leave(e)
}

func (m *usageMeter) leave(e *walk.Entry) error {
	sum := m.sums[e.Depth]
	m.sums = m.sums[:e.Depth]
	if e.Depth > 0 && (!m.separate || !e.IsDir()) {
		m.sums[e.Depth-1] += sum
	}
	if e.Depth == 0 || e.Depth <= m.maxDepth && (m.all || e.IsDir()) {
		m.print(sum, e.Path)
	}
	return m.call.OutputErr()
}

func (m *usageMeter) print(sum int64, name string) {
	if m.threshold > 0 && sum < m.threshold || m.threshold < 0 && sum > -m.threshold {
		return
	}
	unit := int64(1024)
	if m.inodes {
		unit = 1
	}
	m.call.Stdout.WriteString(m.format(sum, unit) + "\t" + name + *m.ending)
}
