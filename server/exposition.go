package server

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// exposition is a page in Prometheus's text format. Its client library would add half a millisecond to the start of
// every worker, which is this same program.
type exposition bytes.Buffer

const (
	counter = "counter"
	gauge   = "gauge"
)

// family is one metric, all of whose samples must be written before the next begins.
type family struct {
	out  *bytes.Buffer
	name string
}

func (e *exposition) family(name, kind, help string) family {
	f := family{(*bytes.Buffer)(e), "bulkhead_" + name}
	fmt.Fprintf(f.out, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", f.name, help, kind)
	return f
}

// single writes a gauge that has no labels.
func (e *exposition) single(name, help string, value int64) {
	e.family(name, gauge, help).sample(value)
}

// sample takes the labels' names and values in turn.
func (f family) sample(value int64, labels ...string) { f.line("", value, labels) }

func (f family) line(suffix string, value any, labels []string) {
	f.out.WriteString(f.name + suffix)
	before := "{"
	for label := range slices.Chunk(labels, 2) {
		fmt.Fprintf(f.out, `%s%s="%s"`, before, label[0], escapeLabel(label[1]))
		before = ","
	}
	if len(labels) > 0 {
		f.out.WriteByte('}')
	}
	fmt.Fprintf(f.out, " %v\n", value)
}

// escapeLabel is for a refusal's code, which a plugin may have made up.
func escapeLabel(value string) (escaped []byte) {
	for _, r := range value {
		switch r {
		case '\\', '"':
			escaped = append(escaped, '\\', byte(r))
		case '\n':
			escaped = append(escaped, `\n`...)
		default:
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}

// buckets reach from a warm exec to a long build, in seconds.
var buckets = [...]float64{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800}

type histogram struct {
	counts [len(buckets) + 1]int64
	sum    float64
}

func (h *histogram) observe(d time.Duration) {
	i, _ := slices.BinarySearch(buckets[:], d.Seconds())
	h.counts[i]++
	h.sum += d.Seconds()
}

func (f family) histogram(h *histogram, labels ...string) {
	var total int64
	for i, count := range h.counts {
		bound := "+Inf"
		if i < len(buckets) {
			bound = strconv.FormatFloat(buckets[i], 'g', -1, 64)
		}
		total += count
		f.line("_bucket", total, append(labels, "le", bound))
	}
	f.line("_sum", h.sum, labels)
	f.line("_count", total, labels)
}
