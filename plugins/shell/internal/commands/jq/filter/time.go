package filter

import (
	"math"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

func (m *machine) timeFunction(signature string) Function {
	zone := func() *time.Location { return time.UTC }
	if signature == "localtime/0" || signature == "strflocaltime/1" {
		zone = m.Zone
	}
	switch signature {
	case "now/0":
		return func(any, []any) (any, error) { return float64(time.Now().UnixMicro()) / 1e6, nil }
	case "gmtime/0", "localtime/0":
		return func(in any, _ []any) (any, error) {
			if seconds, ok := value.Float(in); ok {
				return breakDown(time.Unix(saturate(seconds), 0).In(zone()), seconds-math.Floor(seconds)), nil
			}
			return nil, Errorf("%s() requires numeric inputs", signature[:len(signature)-2])
		}
	case "mktime/0":
		return func(in any, _ []any) (any, error) {
			if when, ok := assemble(in, time.UTC); ok {
				return float64(when.Unix()), nil
			} else if value.KindOf(in) == value.ArrayKind {
				return nil, Errorf("mktime requires parsed datetime inputs")
			}
			return nil, Errorf("mktime requires array inputs")
		}
	case "strftime/1", "strflocaltime/1":
		return func(in any, args []any) (any, error) { return formatTime(signature, in, args[0], zone()) }
	case "strptime/1":
		return onTexts("strptime/1 requires string inputs and arguments", func(text, layout string) (any, error) {
			when, ok := parseTime(layout, text)
			if !ok {
				return nil, Errorf(`date "%s" does not match format "%s"`, text, layout)
			}
			return breakDown(when, 0), nil
		})
	}
	return nil
}

func formatTime(signature string, in, layout any, zone *time.Location) (any, error) {
	when, ok := assemble(in, zone)
	if seconds, isNumber := value.Float(in); isNumber {
		when = time.Unix(saturate(seconds), 0).In(zone)
	} else if !ok {
		return nil, Errorf("%s requires parsed datetime inputs", signature)
	}
	text, ok := layout.(string)
	if !ok {
		return nil, Errorf("%s requires a string format", signature)
	}
	return timefmt.Format(text, when), nil
}

func breakDown(t time.Time, fraction float64) any {
	return value.ArrayOf(float64(t.Year()), float64(t.Month()-1), float64(t.Day()), float64(t.Hour()),
		float64(t.Minute()), float64(t.Second())+fraction, float64(t.Weekday()), float64(t.YearDay()-1))
}

func assemble(in any, zone *time.Location) (time.Time, bool) {
	var parts [6]int
	a, ok := in.(*value.Array)
	ok = ok && a.Len() >= len(parts)
	for i := 0; ok && i < len(parts); i++ {
		var n float64
		n, ok = value.Float(a.At(i))
		parts[i] = int(saturate(n))
	}
	return time.Date(parts[0], time.Month(parts[1]+1), parts[2], parts[3], parts[4], parts[5], 0, zone), ok
}
