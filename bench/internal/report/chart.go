package report

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// bar is a piece of work beside its best peer, or else a heading.
type bar struct {
	heading, work, peer string
	ratio, target       float64
	missed              bool
}

// bars reads the page's tables, which are the only place that keeps the figures. Work with no target is left out.
func bars(page string) (list []bar) {
	var heading, work string
	for line := range strings.Lines(page) {
		if title, ok := strings.CutPrefix(line, "## "); ok {
			heading = strings.TrimSpace(title)
		}
		cells := strings.Split(strings.NewReplacer(`\|`, "|", "`", "", "| ", "\x00").Replace(strings.TrimSuffix(line, "|\n")), "\x00")
		if len(cells) != 7 {
			continue
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if cells[1] != "" {
			work = cells[1]
		}
		b := bar{work: work, peer: cells[3], missed: strings.HasPrefix(cells[5], "**")}
		b.ratio, _ = strconv.ParseFloat(strings.Trim(cells[5], "*"), 64)
		if b.target, _ = strconv.ParseFloat(cells[6], 64); b.target == 0 || b.ratio == 0 {
			continue
		}
		if heading != "" {
			list, heading = append(list, bar{heading: heading}), ""
		}
		// Of several peers, the chart shows the one against which the target is hardest to meet.
		if last := &list[len(list)-1]; last.work != work {
			list = append(list, b)
		} else if b.ratio/b.target < last.ratio/last.target {
			*last = b
		}
	}
	return list
}

// Chart draws the ratios of a page as SVG, on a logarithmic scale.
func Chart(page string) string {
	const width, labels, top, step, least, most = 1000, 600, 56, 17, 0.1, 100.0
	x := func(ratio float64) float64 {
		return labels + (width-labels-50)*math.Log(min(max(ratio, least), most)/least)/math.Log(most/least)
	}
	list := bars(page)
	height := top + step*len(list) + 10
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="11">`, width, height)
	draw(`<rect width="%d" height="%d" fill="white"/>`, width, height)
	draw(`<text x="8" y="20" font-size="13">The peer's time over Bulkhead's. A black mark is the target, and an orange bar misses it.</text>`)
	for _, ratio := range []float64{0.1, 1, 10, 100} {
		draw(`<path d="M%.1f %dV%d" stroke="#ccc"/><text x="%[1]f" y="%[4]d" text-anchor="middle">%[5]g×</text>`, x(ratio), top-8, height, top-12, ratio)
	}
	for i, b := range list {
		y := top + step*i
		if b.heading != "" {
			draw(`<text x="8" y="%d" font-weight="bold">%s</text>`, y+11, html.EscapeString(b.heading))
			continue
		}
		colour := map[bool]string{false: "#3a78b5", true: "#e08214"}[b.missed]
		draw(`<text x="20" y="%d">%s <tspan fill="#666">vs %s</tspan></text>`, y+11, html.EscapeString(b.work), html.EscapeString(b.peer))
		draw(`<path d="M%.1f %dH%.1f" stroke="%s" stroke-width="11"/>`, x(1), y+7, x(b.ratio), colour)
		draw(`<path d="M%.1f %dv15" stroke="black" stroke-width="2"/>`, x(b.target), y)
		draw(`<text x="%.1f" y="%d">%s×</text>`, x(max(b.ratio, b.target, 1))+5, y+11, Figure(b.ratio))
	}
	return svg.String() + "</svg>\n"
}
