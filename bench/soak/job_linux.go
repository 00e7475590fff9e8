package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// job is one exec, and what came of it.
type job struct {
	kind              *kind
	book              *book
	backend, id, file string
	n                 int
	// note is what the file holds.
	note             string
	repeat, putFirst bool

	sent, ended time.Time
	result      *host.Result
	// disturbed is set if a blow hit the host, or a worker that may have been this exec's.
	disturbed bool
}

func (j *job) String() string {
	return fmt.Sprintf("%s (%s on %s in %s)", j.id, j.kind.name, j.backend, j.book.name)
}

func (j *job) signature() string { return j.book.name + " " + j.id + "\n" }

func (j *job) input() string { return strings.Repeat(j.signature(), 20*j.n) }

// expected is the result of a job that nothing disturbs. A runaway's output may stop anywhere.
func (j *job) expected() *host.Result {
	want := &host.Result{Status: host.Completed, ExitCode: new(0), Stdout: j.signature()}
	switch j.kind {
	case reckon:
		sum := strconv.Itoa(j.n * (j.n + 1) / 2)
		if want.Stdout += sum + "\n"; j.backend == "module" {
			want.Value = []byte(sum)
		}
	case fail:
		want.Status, want.ExitCode, want.Stderr = host.Failed, &j.n, j.id+"\n"
	case read:
		want.Stdout += j.note
	case pipe:
		want.Stdout += strings.ToUpper(j.input())
	case litter:
		want.Stdout += strings.Repeat(j.book.name+"\n", 2)
	case flood:
		want.Stdout += strings.Repeat(j.book.name+"\n", outputLimit/len(j.book.name))
	}
	if j.kind.limit != "" {
		want.Status, want.ExitCode, want.Limit = host.Killed, nil, j.kind.limit
	}
	return want
}

// cutShort reports whether the job ended as one does whose worker or host was killed or stopped.
func (j *job) cutShort() bool {
	r := j.result
	return r.Status == host.Lost || r.Limit == sdk.LimitTimeout && j.kind.limit != sdk.LimitTimeout
}

// right reports whether the result is the expected one, or the start of it if a blow explains that.
func (j *job) right() bool {
	got, want := j.result, j.expected()
	begins := strings.HasPrefix(want.Stdout, got.Stdout)
	switch {
	case got.ID != j.id || got.TeardownError != "":
		return false
	case j.cutShort():
		return j.disturbed && begins
	case j.kind == flood && len(got.Stdout)+len(got.Stderr) != outputLimit:
		return false
	case j.kind.limit != "":
		return got.Status == want.Status && got.Limit == want.Limit && begins
	}
	return describe(got) == describe(want)
}

// describe gives all of a result that a repeat must have too.
func describe(r *host.Result) string {
	exit := "none"
	if r.ExitCode != nil {
		exit = strconv.Itoa(*r.ExitCode)
	}
	return fmt.Sprintf("%s, limit %q, exit code %s, value %q, truncated %t, stderr %q, stdout %q",
		r.Status, r.Limit, exit, r.Value, r.Truncated, r.Stderr, r.Stdout)
}

// lateness is how long after it reached its limit a runaway's caller had the result.
//
// The moment is the guest's last mark, which errs on the late side. A limit of time runs from there, and one of CPU too, at the
// share of a core that the guest got. The host's clock counts if it shows more, as it does when a mark was late or lost.
func (j *job) lateness() time.Duration {
	usage, limits := j.result.Usage, j.kind.limits
	var mark float64
	for line := range strings.Lines(j.result.Stderr) {
		if seconds, err := strconv.ParseFloat(strings.TrimSpace(line), 64); err == nil {
			mark = max(mark, seconds)
		}
	}
	ran := usage.Wall
	if mark > 0 {
		ran = j.ended.Sub(time.UnixMicro(int64(mark * 1e6)))
	}
	switch j.kind.limit {
	case sdk.LimitTimeout:
		return max(ran, usage.Wall) - limits.Timeout
	case sdk.LimitCPU:
		return max(ran, usage.Wall) - time.Duration(float64(usage.Wall)*float64(limits.CPU)/float64(max(usage.CPU, limits.CPU)))
	default:
		return ran
	}
}
