package git

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

const (
	defaultLayout = "Mon Jan 2 15:04:05 2006 -0700"
	isoLayout     = time.DateTime + " -0700"
	rfcLayout     = "Mon, 2 Jan 2006 15:04:05 -0700"
)

func (g *git) zone() *time.Location { return dates.Zone(g.call) }

func (g *git) formatDate(when time.Time, style string) string {
	if layout, ok := strings.CutPrefix(style, "format:"); ok {
		return timefmt.Format(layout, when)
	} else if layout, ok := strings.CutPrefix(style, "format-local:"); ok {
		return timefmt.Format(layout, when.In(g.zone()))
	}
	if style, local := strings.CutSuffix(style, "local"); local {
		text := g.formatDate(when.In(g.zone()), strings.TrimSuffix(style, "-"))
		return choose(style == "", text[:len(text)-len(" +0000")], text)
	}
	switch style {
	case "", "default":
		return when.Format(defaultLayout)
	case "short":
		return when.Format(time.DateOnly)
	case "iso", "iso8601":
		return when.Format(isoLayout)
	case "iso-strict", "iso8601-strict":
		return when.Format("2006-01-02T15:04:05-07:00")
	case "rfc", "rfc2822":
		return when.Format(rfcLayout)
	case "unix":
		return strconv.FormatInt(when.Unix(), 10)
	case "raw":
		return fmt.Sprint(when.Unix(), when.Format(" -0700"))
	case "relative":
		return ago(int(time.Now().Unix() - when.Unix()))
	}
	die("unknown date format %s", style)
	return ""
}

func ago(seconds int) string {
	round := func(n, unit int) int { return (n + unit/2) / unit }
	minutes := round(seconds, 60)
	hours := round(minutes, 60)
	days := round(hours, 24)
	switch months := round(days*12, 365); {
	case seconds < 0:
		return "in the future"
	case seconds < 90:
		return plural(seconds, "second") + " ago"
	case minutes < 90:
		return plural(minutes, "minute") + " ago"
	case hours < 36:
		return plural(hours, "hour") + " ago"
	case days < 14:
		return plural(days, "day") + " ago"
	case days < 70:
		return plural(round(days, 7), "week") + " ago"
	case days < 365:
		return plural(round(days, 30), "month") + " ago"
	case days < 5*365 && months%12 > 0:
		return plural(months/12, "year") + ", " + plural(months%12, "month") + " ago"
	}
	return plural(round(days, 365), "year") + " ago"
}

func (g *git) parseDate(text string) time.Time {
	if seconds, _, _ := strings.Cut(strings.TrimPrefix(text, "@"), " "); len(seconds) > 8 &&
		strings.Trim(seconds, "0123456789") == "" {
		return store.ParseSignature("<> " + strings.TrimPrefix(text, "@")).When
	}
	now := time.Now().In(g.zone())
	for _, layout := range [...]string{isoLayout, time.RFC3339, rfcLayout, defaultLayout} {
		if when, err := time.Parse(layout, text); err == nil { // These keep the zone that they name.
			return when
		}
	}
	when, ok := timefmt.Parse(text, now)
	if !ok {
		when, ok = timefmt.Parse(strings.TrimSuffix(strings.ReplaceAll(text, ".", " "), " ago")+" ago", now)
	}
	if !ok {
		die("invalid date format: %s", text)
	}
	return when
}
