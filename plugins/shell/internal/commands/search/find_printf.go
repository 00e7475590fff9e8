package search

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

func (f *finder) formatter(file, format string) test {
	out := f.output(file)
	var pieces []func(e *walk.Entry) string
	literal := func(text string) { pieces = append(pieces, func(*walk.Entry) string { return text }) }
	for format != "" && !strings.HasPrefix(format, `\c`) {
		plain := strings.IndexAny(format+"%", `%\`)
		switch c, escapeSize := chars.Unescape(format[1:]); {
		case plain > 0:
			literal(format[:plain])
			format = format[plain:]
		case format[0] == '\\' && escapeSize > 0:
			literal(string([]byte{c}))
			format = format[1+escapeSize:]
		case format[0] == '\\' || strings.HasPrefix(format, "%%"):
			literal(format[:1])
			format = format[1+strings.Count(format[:1], "%"):]
		default:
			rest := strings.TrimLeft(format[1:], "-+ #0123456789.")
			layout := format[:len(format)-len(rest)]
			value, length := f.directive(rest)
			if value == nil {
				return f.fail("unrecognized format directive `%s'", format[:min(len(layout)+1, len(format))])
			}
			format = rest[length:]
			if rest[0] != 'm' && rest[0] != 'd' {
				layout = "%" + strings.TrimLeft(layout[1:], "0") // Only those two are numbers to printf.
			}
			if octal := value; rest[0] == 'm' && strings.Contains(layout, "#") {
				value = func(e *walk.Entry) string { return "0" + octal(e) }
			}
			pieces = append(pieces, padded(layout, value))
		}
	}
	return func(e *walk.Entry) bool {
		for _, piece := range pieces {
			out.WriteString(piece(e))
		}
		return true
	}
}

func padded(layout string, value func(*walk.Entry) string) func(*walk.Entry) string {
	if layout == "%" {
		return value
	}
	return func(e *walk.Entry) string { return fmt.Sprintf(layout+"s", value(e)) }
}

// directive returns what gives the value of the directive at the start of text, and its length.
func (f *finder) directive(text string) (value func(*walk.Entry) string, length int) {
	zone := dates.Zone(f.call)
	switch {
	case text == "":
		return nil, 0
	case strings.Contains("act", text[:1]):
		return func(e *walk.Entry) string {
			when := timeOf(f.info(e), text[0]).In(zone)
			return when.Format("Mon Jan _2 15:04:05") + fraction(when) + when.Format(" 2006")
		}, 1
	case strings.Contains("ACT", text[:1]) && len(text) > 1:
		return func(e *walk.Entry) string { return formatTime(timeOf(f.info(e), text[0]|0x20).In(zone), text[1]) }, 2
	case strings.Contains("pfhPHdlyYugUG", text[:1]):
		return func(e *walk.Entry) string { return f.describeName(e, text[0]) }, 1
	case strings.Contains("skbmMinD", text[:1]):
		return func(e *walk.Entry) string { return f.describeInode(e, text[0]) }, 1
	}
	return nil, 0
}

func fraction(when time.Time) string { return fmt.Sprintf(".%09d0", when.Nanosecond()) }

func formatTime(when time.Time, letter byte) string {
	switch letter {
	case '@':
		return strconv.FormatInt(when.Unix(), 10) + fraction(when)
	case '+':
		return when.Format("2006-01-02+15:04:05") + fraction(when)
	case 'S', 'T', 'X':
		return timefmt.Format("%"+string(letter), when) + fraction(when)
	}
	return timefmt.Format("%"+string(letter), when)
}

func (f *finder) describeName(e *walk.Entry, letter byte) string {
	switch letter {
	case 'p':
		return e.Path
	case 'f':
		return e.Name
	case 'h':
		dir, _ := walk.Split(e.Path)
		return dir
	case 'P':
		return strings.TrimPrefix(e.Path[len(f.root):], "/")
	case 'H':
		return f.root
	case 'd':
		return strconv.Itoa(e.Depth)
	case 'l':
		return f.linkTarget(e)
	case 'y':
		return string(perm.Letter(e.Type))
	case 'Y':
		info, err := f.call.Stat(e.Path)
		if errors.Is(err, syscall.ELOOP) {
			return "L"
		} else if err != nil {
			return "N"
		}
		return string(perm.Letter(info.Mode()))
	case 'u', 'g':
		return identity.User
	}
	return strconv.Itoa(identity.ID)
}

func (f *finder) describeInode(e *walk.Entry, letter byte) string {
	switch info := f.info(e); letter {
	case 's':
		return strconv.FormatInt(info.Size(), 10)
	case 'k':
		return strconv.FormatInt(size.Units(info.Blocks, 2), 10)
	case 'b':
		return strconv.FormatInt(info.Blocks, 10)
	case 'm':
		return strconv.FormatUint(uint64(perm.Of(info.Mode())), 8)
	case 'M':
		return perm.Long(info.Mode())
	case 'i':
		return strconv.FormatUint(info.Inode, 10)
	case 'n':
		return strconv.FormatUint(info.Links, 10)
	default:
		return strconv.FormatUint(info.Device, 10)
	}
}

func (f *finder) lister(file string) test {
	out, zone := f.output(file), dates.Zone(f.call)
	return func(e *walk.Entry) bool {
		info := f.info(e)
		fmt.Fprintf(out, "%9d %6d %s %3d %-8s %-8s %8d %s %s", info.Inode, size.Units(info.Blocks, 2),
			perm.Long(info.Mode()), info.Links, identity.User, identity.User, info.Size(),
			dates.Listing(info.ModTime().In(zone), time.Now()), quote.Escaped(e.Path, ` "`))
		if target := f.linkTarget(e); target != "" {
			out.WriteString(" -> " + quote.Escaped(target, ` "`))
		}
		out.WriteByte('\n')
		return true
	}
}
