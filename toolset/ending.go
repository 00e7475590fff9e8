package toolset

import (
	"cmp"
	"fmt"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/utf8cut"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func endedBadly(result *host.Result) bool {
	return result.Status != host.Completed && result.Status != host.Failed
}

// ending says how an exec ended, where that is not plain from its output. It returns that as text, and as a copy of the
// result whose value fits and whose message has all the advice.
func (s *Set) ending(r host.Result, background bool) (*host.Result, string) {
	advice := s.advise(&r, background)
	if r.Message = joinLines(advice...); len(r.Value) > s.options.MaxOutput {
		r.Value, r.Truncated = nil, true
	}
	notes := []string{when(r.Value != nil, "value: "+string(r.Value))}
	if r.Status == host.Failed || r.Status == host.Completed && background {
		notes = append(notes, fmt.Sprintf("exit code %d", *r.ExitCode))
	}
	notes = append(notes, advice...)
	if r.Network != nil {
		const most = 5
		for _, refused := range r.Network.Refused[:min(len(r.Network.Refused), most)] {
			notes = append(notes, "network: refused "+refused.Host+": "+refused.Reason)
		}
	}
	var lines []string
	for _, note := range append(notes, r.TeardownError) {
		lines = append(lines, when(note != "", "["+note+"]"))
	}
	return &r, joinLines(lines...)
}

// advise says what went wrong, and what to try instead.
func (s *Set) advise(r *host.Result, background bool) []string {
	advice := []string{r.Message + when(r.Limit == sdk.LimitTimeout && !background, ". For a server or a long job, set background")}
	if most := s.options.MaxOutput; len(r.Value) > most {
		advice = append(advice, fmt.Sprintf("the value is too large to show: %s… (%d bytes in all; return less, or write it to a file)",
			utf8cut.TrimEnd(string(r.Value[:most])), len(r.Value)))
	}
	if native := s.nativeInstead(r); native != "" {
		advice = append(advice, fmt.Sprintf("backend %q has no native programs; backend %q runs them", r.Backend, native))
	}
	if len(r.Leftovers) > 0 && r.Message == "" {
		advice = append(advice, "ended what was still running ("+some(r.Leftovers)+"); set background to keep it")
	}
	return advice
}

// nativeInstead names a backend that may have the command which a virtual shell did not find.
func (s *Set) nativeInstead(r *host.Result) (id string) {
	const notFound = 127
	if r.ExitCode == nil || *r.ExitCode != notFound {
		return ""
	}
	for _, b := range s.backends {
		native := b.Capabilities.Security.Native
		nativeShell := b.SourceKind == sdk.KindShell && b.Problem == nil && native != nil && *native
		if b.ID == r.Backend && (nativeShell || b.SourceKind != sdk.KindShell) {
			return ""
		}
		id = cmp.Or(id, when(nativeShell, b.ID))
	}
	return id
}
