package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

var touch = command.Command{
	Name: "touch", Summary: "create files or change their times", Usage: filesUsage, Run: runTouch,
}

type toucher struct {
	call                   *command.Call
	access, modification   bool
	noCreate, noFollow     bool
	date, stamp, reference string
	accessTime, modTime    time.Time
}

func runTouch(_ context.Context, call *command.Call) error {
	t := &toucher{call: call}
	flags := call.Flags()
	flags.Bool(&t.access, "-a", "change only the time of access")
	flags.Bool(&t.noCreate, "-c --no-create", "create no file")
	flags.String(&t.date, "-d --date=DATE", "use a date such as 2024-05-01 or '2 days ago'")
	flags.Bool(&t.noFollow, "-h --no-dereference", "change a link, not its target")
	flags.Bool(&t.modification, "-m", "change only the time of modification")
	flags.String(&t.reference, "-r --reference=FILE", "use the times of FILE")
	flags.String(&t.stamp, "-t=STAMP", "use [[CC]YY]MMDDhhmm[.ss]")
	names, err := flags.Parse()
	if err == nil && len(names) == 0 {
		err = call.UsageErrorf("missing file operand")
	}
	if err == nil {
		err = t.chooseTimes()
	}
	if err != nil {
		return err
	}
	return forEach(call, names, t.touch)
}

func (t *toucher) chooseTimes() error {
	zone := dates.Zone(t.call)
	t.accessTime = time.Now()
	t.modTime = t.accessTime
	if t.reference != "" {
		info, err := t.call.Stat(t.reference)
		if err != nil {
			return failure("failed to get attributes of", t.reference, err)
		}
		t.accessTime, t.modTime = info.AccessTime, info.ModTime()
	}
	for _, when := range []*time.Time{&t.accessTime, &t.modTime} {
		ok := true
		if t.stamp != "" {
			*when, ok = parseStamp(t.stamp, when.In(zone))
		} else if t.date != "" {
			*when, ok = timefmt.Parse(t.date, when.In(zone))
		}
		if !ok {
			return fmt.Errorf("invalid date format %s", quote.Curly(cmp.Or(t.stamp, t.date)))
		}
	}
	if t.access && !t.modification {
		t.modTime = time.Time{}
	} else if t.modification && !t.access {
		t.accessTime = time.Time{}
	}
	return nil
}

func parseStamp(stamp string, now time.Time) (time.Time, bool) {
	digits, seconds, _ := strings.Cut(stamp, ".")
	layout := "200601021504 05"
	if len(digits) == len("MMDDhhmm") {
		digits = now.Format("2006") + digits
	} else if len(digits) == len("YYMMDDhhmm") {
		layout = layout[2:]
	}
	when, err := time.ParseInLocation(layout, digits+" "+cmp.Or(seconds, "00"), now.Location())
	return when, err == nil
}

func (t *toucher) touch(name string) error {
	files := t.call.Files()
	setTimes := files.Chtimes
	if t.noFollow {
		setTimes = files.Lchtimes
	}
	err := setTimes(name, t.accessTime, t.modTime)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case err == nil, missing && t.noCreate:
		return nil
	case t.noFollow:
		return failure("setting times of", name, err)
	}
	file, openErr := t.call.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	if openErr != nil {
		return cannot("touch", name, openErr)
	}
	defer file.Close()
	// A new file has the kernel's time, which is coarser than ours, and so is never ahead of the next file's.
	if _, onDisk := file.(command.RegularFile); !onDisk || t.date+t.stamp+t.reference == "" {
		return nil
	}
	if err := setTimes(name, t.accessTime, t.modTime); err != nil {
		return cannot("touch", name, err)
	}
	return nil
}
