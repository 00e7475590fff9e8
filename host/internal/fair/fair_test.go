package fair

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestTheQueueTakesOwnersAndThenKeysInTurn(t *testing.T) {
	var q Queue[string]
	for item := range strings.FieldsSeq("Aa1 Aa2 Aa3 Aa4 Ab1 Ac1 Ab2 Ba1 Ba2") {
		q.Join(item[:1], item[1:2], item)
	}
	if !q.Leave("A", "a", "Aa4") || q.LenOf("A") != 6 || q.Len() != 8 {
		t.Errorf("after one left, A has %d of %d", q.LenOf("A"), q.Len())
	}
	var order []string
	for q.Len() > 0 {
		free := true
		q.Serve(func(item string) bool {
			if !free {
				return false
			}
			free, order = false, append(order, item)
			return true
		})
	}
	if got := strings.Join(order, " "); got != "Aa1 Ba1 Ab1 Ba2 Ac1 Aa2 Ab2 Aa3" {
		t.Errorf("the order is %s", got)
	}
	if q.Leave("A", "a", "Aa1") {
		t.Error("an item that was served left as if it had not been")
	}
}

func TestSmallClaimsDoNotKeepALargeOneOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate
		g.SetLimit(10)
		in := make(chan string, 10)
		take := func(ctx context.Context, owner string, amount int64) {
			go func() {
				if g.Take(ctx, Claim{Owner: owner, Amount: amount}, func() {}) == nil {
					in <- owner
				}
			}()
			synctest.Wait()
		}
		want := func(owners ...string) {
			t.Helper()
			var got []string
			for synctest.Wait(); len(in) > 0; {
				got = append(got, <-in)
			}
			if slices.Sort(got); !slices.Equal(got, owners) {
				t.Fatalf("%v got in, not %v", got, owners)
			}
		}
		take(t.Context(), "first", 4)
		take(t.Context(), "over the limit", 20)
		take(t.Context(), "small", 1)
		want("first")
		g.Give(4)
		want("over the limit")
		g.Give(20)
		want("small")

		impatient, leave := context.WithCancel(t.Context())
		take(impatient, "large", 10)
		take(t.Context(), "behind it", 1)
		want()
		leave()
		want("behind it")

		take(t.Context(), "after a raise", 10)
		g.SetLimit(12)
		want("after a raise")
	})
}

func TestOneOwnersFloodFillsOnlyItsOwnQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate
		g.SetLimit(1)
		for range MaxWaiting + 1 {
			go g.Take(t.Context(), Claim{Owner: "flood", Amount: 1}, func() {}) //nolint:errcheck // They end with the test.
		}
		synctest.Wait()
		if err := g.Take(t.Context(), Claim{Owner: "flood", Amount: 1}, func() {}); !errors.Is(err, ErrFull) {
			t.Errorf("one more got %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		if err := g.Take(ctx, Claim{Owner: "other", Amount: 1}, cancel); !errors.Is(err, context.Canceled) {
			t.Errorf("another owner was not let wait: %v", err)
		}
	})
}
