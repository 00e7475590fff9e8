package environment

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
)

// forever is the longest that a command waits.
const forever = 100 * 365 * 24 * time.Hour

func parseDuration(call *command.Call, text string) (time.Duration, error) {
	number, unit := text, time.Second
	if i := strings.LastIndexAny(text, "smhd"); i > 0 && i == len(text)-1 {
		number = text[:i]
		unit = [...]time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}[strings.Index("smhd", text[i:])]
	}
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || !(n >= 0) {
		return 0, call.UsageErrorf("invalid time interval %s", quote.Curly(text))
	}
	return time.Duration(min(n*float64(unit), float64(forever))), nil
}

func sleep(ctx context.Context, call *command.Call) error {
	args, err := call.Flags().ParseOperands(1, -1)
	if err != nil {
		return err
	}
	var total time.Duration
	for _, arg := range args {
		d, err := parseDuration(call, arg)
		if err != nil {
			return err
		}
		total = min(total+d, forever)
	}
	select {
	case <-time.After(total):
	case <-ctx.Done():
	}
	return nil
}

func timeout(ctx context.Context, call *command.Call) error {
	const statusTimedOut = 124
	var preserve, verbose bool
	var grace time.Duration
	signal := signals.Term
	flags := call.Flags()
	flags.StopAtOperand = true
	flags.Func("-s --signal=SIGNAL", "end the command with SIGNAL, not TERM", func(name string) error {
		var ok bool
		if signal, ok = signals.Parse(name); !ok || !signal.Real() {
			return call.UsageErrorf("%s: invalid signal", quote.Curly(name))
		}
		return nil
	})
	flags.Func("-k --kill-after=DURATION", "also end its EXIT trap after this long", func(text string) (err error) {
		grace, err = parseDuration(call, text)
		return err
	})
	flags.Bool(&preserve, "--preserve-status", "exit with the command's status even after a timeout")
	flags.Bool(&verbose, "-v --verbose", "report a timeout")
	flags.Accept("--foreground", "leave the command in the foreground")
	args, err := flags.ParseOperands(2, -1)
	if err != nil {
		return err
	}
	limit, err := parseDuration(call, args[0])
	if err != nil {
		return err
	}
	limit, grace = cmp.Or(limit, forever), cmp.Or(grace, forever)
	killing, kill := context.WithTimeoutCause(ctx, limit+grace, signals.Kill)
	defer kill()
	limited, cancel := signals.After(killing, limit, signal)
	defer cancel()
	status := runChild(limited, call, failedToRun, command.Child{Argv: args[1:]})
	if limited.Err() == nil {
		return status
	}
	if verbose {
		call.Warnf("sending signal %s to command %s", signal.Name(), quote.Curly(args[1]))
	}
	switch {
	case killing.Err() != nil:
		return command.Exit(signals.Kill.Status())
	case preserve || signal == signals.Kill:
		return command.Exit(signal.Status())
	}
	return command.Exit(statusTimedOut)
}

// timeCommand is /usr/bin/time. Processor time and memory are not known for one command, and show as zero.
func timeCommand(ctx context.Context, call *command.Call) error {
	format := "%Uuser %Ssystem %Eelapsed"
	flags := call.Flags()
	flags.StopAtOperand = true
	flags.String(&format, "-f --format=FORMAT", "report with FORMAT, which may hold %e %E %U %S %M %x %C")
	flags.On("-p --portability", "report as POSIX says", func() { format = "real %e\nuser %U\nsys %S" })
	args, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	start := time.Now()
	status := runChild(ctx, call, "cannot run ", command.Child{Argv: args})
	spent := time.Since(start)
	fmt.Fprintln(call.Stderr, strings.NewReplacer(
		"%e", fmt.Sprintf("%.2f", spent.Seconds()),
		"%E", fmt.Sprintf("%d:%05.2f", spent/time.Minute, (spent%time.Minute).Seconds()),
		"%U", "0.00", "%S", "0.00", "%M", "0", "%x", strconv.Itoa(int(status)), "%C", strings.Join(args, " "),
		"%%", "%", `\n`, "\n", `\t`, "\t",
	).Replace(format))
	return status
}
