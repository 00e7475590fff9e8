package pool

import (
	"strings"
	"testing"
)

func TestTheQueueTakesWorkspacesInTurn(t *testing.T) {
	var q queue
	var turns []*turn
	for key := range strings.SplitSeq("a a a a b c b", " ") {
		turns = append(turns, q.join(Want{Key: key}))
	}
	if !q.leave(turns[3]) {
		t.Error("a waiting turn could not leave")
	}
	var order string
	for q.length > 0 {
		free := true
		q.serve(func(want Want) *Lease {
			if !free {
				return nil
			}
			free, order = false, order+want.Key
			return &Lease{}
		})
	}
	if order != "abcaba" {
		t.Errorf("the order is %s", order)
	}
	if q.leave(turns[0]) {
		t.Error("a turn that was granted left as if it had not been")
	}
}
