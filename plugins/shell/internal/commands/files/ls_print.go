package files

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

const blockSize = 512

func (l *lister) printTotal(items []listed) {
	var total int64
	for _, item := range items {
		total += item.info.Blocks * blockSize
	}
	l.call.Stdout.WriteString("total " + l.format(total, 1024) + "\n")
}

// fields returns the columns that come before a name, all of which are aligned to the right.
func (l *lister) fields(item listed) (fields []string) {
	info := item.info
	if l.inodes {
		fields = append(fields, strconv.FormatUint(info.Inode, 10))
	}
	if l.blocks {
		fields = append(fields, l.format(info.Blocks*blockSize, 1024))
	}
	if l.layout != 'l' {
		return fields
	}
	fields = append(slices.Grow(fields, 5), perm.Long(item.mode), strconv.FormatUint(info.Links, 10))
	for _, omitted := range [...]bool{l.noOwner, l.noGroup} {
		if !omitted && l.numeric {
			fields = append(fields, strconv.Itoa(identity.ID))
		} else if !omitted {
			fields = append(fields, identity.User)
		}
	}
	return append(fields, l.format(info.Size(), 1))
}

func (l *lister) timeText(item listed) string {
	when := l.timeOf(item).In(l.zone)
	switch l.timeStyle {
	case "", "locale":
		return dates.Listing(when, l.now)
	case "full-iso":
		return when.Format(dates.Full)
	case "long-iso":
		return when.Format("2006-01-02 15:04")
	case "iso":
		if strings.Contains(dates.Listing(when, l.now), ":") {
			return when.Format("01-02 15:04")
		}
		return when.Format("2006-01-02 ")
	}
	return timefmt.Format(l.timeStyle[1:], when)
}

func (l *lister) mark(mode fs.FileMode) string {
	switch mark := indicator(mode); {
	case l.marks == "classify", l.marks == "file-type" && mark != "*", l.marks == "slash" && mark == "/":
		return mark
	}
	return ""
}

// nameText returns the name as it is shown, and how many of its bytes take no room.
func (l *lister) nameText(item listed) (text string, invisible int) {
	text = l.quote(item.name)
	if i := strings.Index("/@*|=", indicator(item.mode)); l.colour && indicator(item.mode) != "" {
		coloured := "\x1b[" + [...]string{"01;34", "01;36", "01;32", "33", "01;35"}[i] + "m" + text + "\x1b[0m"
		if !l.coloured {
			coloured, l.coloured = "\x1b[0m"+coloured, true
		}
		text, invisible = coloured, len(coloured)-len(text)-strings.Count(coloured, "\x1b")
	}
	if l.layout != 'l' || item.mode&fs.ModeSymlink == 0 {
		return text + l.mark(item.mode), invisible
	}
	target, _ := l.call.Files().Readlink(item.path) // A link that has gone leads nowhere.
	text += " -> " + l.quote(target)
	if info, err := l.call.Stat(item.path); err == nil && l.marks != "slash" {
		text += l.mark(info.Mode())
	}
	return text, invisible
}

// cell is an item as it is shown.
type cell struct {
	text  string
	width int
}

// print lists items, in columns that are wide enough for the others too.
func (l *lister) print(items, others []listed) {
	var widths [8]int
	rows := make([][]string, 0, len(items)+len(others))
	for _, item := range slices.Concat(items, others) {
		fields := l.fields(item)
		for i, field := range fields {
			widths[i] = max(widths[i], len(field))
		}
		rows = append(rows, fields)
	}
	var cells []cell
	var line []byte
	for r, item := range items {
		line = line[:0]
		for i, field := range rows[r] {
			for n := len(field); n < widths[i] && l.layout != 'm'; n++ {
				line = append(line, ' ')
			}
			line = append(append(line, field...), ' ')
		}
		if l.layout == 'l' {
			line = append(append(line, l.timeText(item)...), ' ')
		}
		name, invisible := l.nameText(item)
		line = append(line, name...)
		if l.layout == 'l' || l.layout == '1' {
			line = append(line, '\n')
			l.call.Stdout.Write(line)
		} else {
			cells = append(cells, cell{string(line), chars.Width(string(line)) - invisible})
		}
	}
	switch {
	case len(cells) == 0:
	case l.layout == 'm':
		l.printSeparated(cells, ',')
	case l.width == 0:
		l.printSeparated(cells, ' ')
	default:
		l.printColumns(cells)
	}
}

func (l *lister) printSeparated(cells []cell, separator byte) {
	out, column := l.call.Stdout, 0
	for i, c := range cells {
		if i > 0 {
			out.WriteByte(separator)
			if l.width > 0 && column+c.width+2 >= l.width {
				out.WriteByte('\n')
				column = 0
			} else {
				out.WriteByte(' ')
				column += 2
			}
		}
		out.WriteString(c.text)
		column += c.width
	}
	out.WriteByte('\n')
}

// columnWidths returns the widths of as many columns as fit.
func (l *lister) columnWidths(cells []cell) []int {
	const gap, narrowest, most = 2, 3, 1000
	for count := min(len(cells), max(l.width/narrowest, 1), most); ; count-- {
		widths, rows, total := slices.Repeat([]int{narrowest}, count), (len(cells)+count-1)/count, count*narrowest
		for i := 0; i < len(cells) && (total < l.width || count == 1); i++ {
			column, need := i/rows, cells[i].width
			if l.layout == 'x' {
				column = i % count
			}
			if column < count-1 {
				need += gap
			}
			total += max(need-widths[column], 0)
			widths[column] = max(widths[column], need)
		}
		if total < l.width || count == 1 {
			return widths
		}
	}
}

func (l *lister) printColumns(cells []cell) {
	const tab = 8
	out, widths := l.call.Stdout, l.columnWidths(cells)
	rows := (len(cells) + len(widths) - 1) / len(widths)
	for r := range rows {
		at, start := 0, 0
		for column, width := range widths {
			i := column*rows + r
			if l.layout == 'x' {
				i = r*len(widths) + column
			}
			if i >= len(cells) {
				break
			}
			for ; at < start; at++ {
				if l.colour || start/tab <= (at+1)/tab {
					out.WriteByte(' ')
				} else {
					out.WriteByte('\t')
					at += tab - at%tab - 1
				}
			}
			out.WriteString(cells[i].text)
			at, start = start+cells[i].width, start+width
		}
		out.WriteByte('\n')
	}
}
