package timefmt

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// reading is a date as far as it has been read.
type reading struct {
	year, month, day, hour, minute, second, nanosecond int
	zone                                               *time.Location
	hasDate, hasTime                                   bool

	// weekday is -1 if none is named. ordinal is 1 after "next" and -1 after "last".
	weekday, ordinal    int
	years, months, days int
	seconds             int64
}

// item is one thing that a date may be made of.
type item struct {
	form  *regexp.Regexp
	apply func(r *reading, groups []string)
}

const (
	monthNames   = "jan feb mar apr may jun jul aug sep oct nov dec"
	weekdayNames = "sun mon tue wed thu fri sat"
)

var items = sync.OnceValue(func() []item {
	const (
		month = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|` +
			`oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?`
		weekday = `(sun|mon|tue|wed|thu|fri|sat)(?:day|s|sday|nesday|rs?|rsday|urday)?\b`
		unit    = `(year|month|fortnight|week|day|hour|minute|min|second|sec)s?\b`
	)
	form := func(text string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + text + `)`) }
	return []item{
		{form(`(\d{4})-(\d\d?)-(\d\d?)(?:t|\b)`), func(r *reading, g []string) { r.setDate(g[1], g[2], g[3]) }},
		{form(`(\d{4})/(\d\d?)/(\d\d?)\b`), func(r *reading, g []string) { r.setDate(g[1], g[2], g[3]) }},
		{form(`(\d\d?)/(\d\d?)(?:/(\d{2,4}))?\b`), func(r *reading, g []string) { r.setDate(g[3], g[1], g[2]) }},
		{form(`([+-]?\s*\d{1,12}|last|next|this)?\s*` + unit + `(\s+ago)?`), (*reading).shift},
		{form(`(\d{4})(\d\d)(\d\d)\b`), func(r *reading, g []string) { r.setDate(g[1], g[2], g[3]) }},
		{form(`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:([ap])m\b)?(?:([+-])(\d\d?):?(\d\d)?\b)?`), (*reading).setTime},
		{form(`(\d\d?)()()()\s*([ap])m\b()()()`), (*reading).setTime},
		{form(`(\d\d?)[\s-]*` + month + `(?:[\s-]*(\d{4})\b)?`), func(r *reading, g []string) { r.setDate(g[3], g[2], g[1]) }},
		{form(month + `\s*(\d\d?)\b`), func(r *reading, g []string) { r.setDate("", g[1], g[2]) }},
		{form(`(\d{4})\b`), func(r *reading, g []string) { r.year = integer(g[1]) }},
		{form(`(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?\b`), func(r *reading, g []string) { r.setOffset(g[1], g[2], g[3]) }},
		{form(`(utc|ut|gmt|z|[ecmp][sd]t|cet|cest|bst|jst)\b`), (*reading).setZone},
		{form(`(?:(last|next|this)\s+)?` + weekday), func(r *reading, g []string) {
			r.ordinal, r.weekday = ordinal(g[1]), strings.Index(weekdayNames, g[2])/4
		}},
		{form(`(yesterday|today|tomorrow|now)\b`), func(r *reading, g []string) {
			r.days += map[string]int{"yesterday": -1, "tomorrow": 1}[g[1]]
		}},
	}
})

// Parse reads a date as GNU's date -d does, such as "2024-03-01 12:00 UTC", "@1700000000" or "2 days ago". What it
// leaves out comes from now.
func Parse(text string, now time.Time) (_ time.Time, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if seconds, isStamp := strings.CutPrefix(text, "@"); isStamp {
		whole, fraction, _ := strings.Cut(seconds, ".")
		n, err := strconv.ParseInt(whole, 10, 56)
		nanoseconds := int64(fractionOf(fraction))
		if strings.HasPrefix(whole, "-") {
			nanoseconds = -nanoseconds
		}
		return time.Unix(n, nanoseconds).In(now.Location()), err == nil && strings.Trim(fraction, "0123456789") == ""
	}
	r := reading{year: now.Year(), month: int(now.Month()), day: now.Day(), zone: now.Location(), weekday: -1}
	for rest := text; rest != ""; rest = strings.TrimLeft(rest, " \t\n,") {
		var groups []string
		i := slices.IndexFunc(items(), func(it item) bool {
			groups = it.form.FindStringSubmatch(rest)
			return groups != nil
		})
		if i < 0 {
			return time.Time{}, false
		}
		items()[i].apply(&r, groups)
		rest = rest[len(groups[0]):]
	}
	if !r.hasDate && !r.hasTime && r.weekday < 0 && text != "" {
		r.hour, r.minute, r.second, r.nanosecond = now.Hour(), now.Minute(), now.Second(), now.Nanosecond()
	}
	t, ok := r.moment()
	return t.In(now.Location()), ok
}

func (r *reading) moment() (_ time.Time, valid bool) {
	t := time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second, r.nanosecond, r.zone)
	valid = t.Day() == r.day && int(t.Month()) == r.month && t.Hour() == r.hour && t.Minute() == r.minute
	if r.weekday >= 0 && !r.hasDate {
		ahead := (r.weekday - int(t.Weekday()) + 7) % 7
		if r.ordinal < 0 || ahead == 0 {
			ahead += 7 * r.ordinal
		}
		r.days += ahead
	}
	t = t.AddDate(r.years, r.months, r.days)
	return time.Unix(t.Unix()+r.seconds, int64(t.Nanosecond())), valid // A Duration holds only three centuries.
}

func (r *reading) setDate(year, month, day string) {
	if len(year) == 2 {
		r.year = 1969 + (integer(year)+31)%100
	} else if year != "" {
		r.year = integer(year)
	}
	if r.month = integer(month); len(month) >= 3 {
		r.month = strings.Index(monthNames, month[:3])/4 + 1
	}
	r.day, r.hasDate = integer(day), true
}

func (r *reading) setTime(g []string) {
	r.hour, r.minute, r.second, r.nanosecond, r.hasTime = integer(g[1]), integer(g[2]), integer(g[3]), fractionOf(g[4]), true
	if g[5] != "" && r.hour <= 12 {
		r.hour = r.hour%12 + 12*strings.Index("ap", g[5])
	}
	if g[6] != "" {
		r.setOffset(g[6], g[7], g[8])
	}
}

func (r *reading) setOffset(sign, hours, minutes string) {
	r.zone = time.FixedZone("", integer(sign+"1")*(3600*integer(hours)+60*integer(minutes)))
}

func (r *reading) setZone(g []string) {
	r.zone = time.FixedZone("", 3600*map[string]int{
		"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
		"cet": 1, "cest": 2, "bst": 1, "jst": 9,
	}[g[1]])
}

func (r *reading) shift(g []string) {
	n := 1
	if g[1] != "" {
		n = ordinal(g[1]) + integer(strings.Join(strings.Fields(g[1]), ""))
	}
	if g[3] != "" {
		n = -n
	}
	switch g[2] {
	case "year":
		r.years += n
	case "month":
		r.months += n
	case "fortnight", "week", "day":
		r.days += n * map[string]int{"fortnight": 14, "week": 7, "day": 1}[g[2]]
	default:
		r.seconds += int64(n) * map[byte]int64{'h': 3600, 'm': 60, 's': 1}[g[2][0]]
	}
}

func ordinal(word string) int { return map[string]int{"last": -1, "next": 1}[word] }

// integer reads what a form has matched. An absent number is zero.
func integer(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func fractionOf(digits string) (nanoseconds int) { return integer((digits + "000000000")[:9]) }
