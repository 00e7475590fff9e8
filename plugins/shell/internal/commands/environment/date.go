package environment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

func date(ctx context.Context, call *command.Call) error {
	var dates []string
	var reference, list string
	layout := "%a %b %e %H:%M:%S %Z %Y"
	zone := call.Getenv("TZ")
	precision := func(flag, separator, nanoseconds string) func(string) error {
		return func(value string) error {
			unit, err := call.Choose(flag, cmp.Or(value, "date"), "date", "hours", "minutes", "seconds", "ns")
			clock := map[string]string{"hours": "%H", "minutes": "%R", "seconds": "%T", "ns": nanoseconds}[unit]
			layout = "%F"
			if clock != "" {
				layout += separator + clock + "%:z"
			}
			return err
		}
	}
	flags := call.Flags()
	flags.Strings(&dates, "-d --date=TEXT", "show the time that TEXT describes, not now")
	flags.String(&list, "-f --file=FILE", "show the time that each line of FILE describes")
	flags.String(&reference, "-r --reference=FILE", "show when FILE last changed")
	flags.On("-u --utc --universal", "use UTC", func() { zone = "UTC" })
	flags.On("-R --rfc-email", "write as in an email's header", func() { layout = "%a, %d %b %Y %T %z" })
	flags.Func("-I --iso-8601[=UNIT]", "write ISO 8601, down to date, hours, minutes, seconds or ns",
		precision("--iso-8601", "T", "%T,%N"))
	flags.Func("--rfc-3339=UNIT", "write RFC 3339, down to date, seconds or ns", precision("--rfc-3339", " ", "%T.%N"))
	args, err := flags.ParseOperands(0, 1)
	if err != nil {
		return err
	}
	if len(args) == 1 {
		var isFormat bool
		if layout, isFormat = strings.CutPrefix(args[0], "+"); !isFormat {
			return fmt.Errorf("invalid date %s", quote.Curly(args[0]))
		}
	}
	now := time.Now().In(timefmt.Zone(zone))
	switch {
	case reference != "" && (list != "" || dates != nil) || list != "" && dates != nil:
		return errors.New("the options to specify dates for printing are mutually exclusive")
	case reference != "":
		info, err := call.Stat(reference)
		if err != nil {
			return err
		}
		now, dates = info.ModTime().In(now.Location()), nil
	case list != "":
		text, err := call.ReadInput(ctx, list)
		if err != nil || len(text) == 0 {
			return err
		}
		dates = strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	default:
		dates = dates[max(len(dates)-1, 0):]
	}
	if len(dates) == 0 {
		fmt.Fprintln(call.Stdout, timefmt.Format(layout, now))
	}
	return printDates(ctx, call, dates, layout, now)
}

func printDates(ctx context.Context, call *command.Call, dates []string, layout string, now time.Time) error {
	for _, text := range dates {
		if err := call.Stopped(ctx); err != nil {
			return err
		}
		if moment, ok := timefmt.Parse(text, now); ok {
			fmt.Fprintln(call.Stdout, timefmt.Format(layout, moment))
		} else {
			call.Failf("invalid date %s", quote.Curly(text))
		}
	}
	return nil
}
