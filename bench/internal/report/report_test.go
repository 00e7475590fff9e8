package report

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestFiguresGoFromASectionThroughThePageToTheChart(t *testing.T) {
	const ms = time.Millisecond
	section := Section{Notes: []string{"A note."}, Rows: []Row{
		{Work: "`a | b <c>`", Peer: "slow", Ours: ms, Theirs: 50 * ms, Target: 2},
		{Work: "`a | b <c>`", Peer: "quick", Ours: ms, Theirs: 1999 * time.Microsecond, Target: 2},
		{Work: "`a | b <c>`", Peer: "broken", Ours: ms, GaveUp: "gave up", Target: 2},
		{Work: "untargeted", Peer: "any", Ours: ms, Theirs: ms},
	}}
	page, err := Replace("## Shell\n<!-- measured: shell -->\nold\n<!-- end -->\nkept\n", "shell", section.Markdown())
	if err != nil || strings.Contains(page, "old") || !strings.HasSuffix(page, "A note.\n\n<!-- end -->\nkept\n") {
		t.Fatalf("the page is %q, %v", page, err)
	}
	want := []bar{{heading: "Shell"}, {work: "a | b <c>", peer: "quick", ratio: 2, target: 2, missed: true}}
	if got := bars(page); !slices.Equal(got, want) {
		t.Errorf("the bars of\n%s\nare %+v", page, got)
	}
	if err := xml.Unmarshal([]byte(Chart(page)), new(struct{})); err != nil {
		t.Error(err)
	}
	if _, err := Replace(page, "module", ""); err == nil {
		t.Error("a suite with no place on the page was dropped in silence")
	}
}
