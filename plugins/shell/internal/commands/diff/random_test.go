package diff_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestPatchUndoesAndRedoesAnyDiff(t *testing.T) {
	const pairs = 25
	random, files := rand.New(rand.NewPCG(1, 2)), map[string]string{}
	for i := range 2 * pairs {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString([]string{"a\n", "b\n", "c\n", "\n", "-- x\n", "@@\n"}[random.IntN(6)])
		}
		files[fmt.Sprint("ab"[i%2:][:1], i/2)] = text.String() + []string{"", "", "end"}[random.IntN(3)]
	}
	shelltest.Run(t, []shelltest.Case{{
		Name: "round trip", Files: files, Stdout: fmt.Sprintln(4 * pairs),
		Script: `for a in a*; do
				for style in -u -U0 -c --normal; do
					diff $style $a b${a#a} > p
					cp $a f
					patch -sf f p && cmp f b${a#a} && patch -sfR f p && cmp f $a && ((++passed))
				done
			done
			echo $passed`,
	}})
}

func TestLargeUnrelatedFiles(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{{
		Name:   "still make a right patch",
		Script: `seq 3000 > a; shuf a > b; diff -u a b | patch -s a; cmp a b && echo same`, Stdout: "same\n",
	}})
}

func TestRandomPatches(t *testing.T) {
	shelltest.Scramble(t, map[string]string{"f": "a\nb\n"}, `patch -t -o /dev/null -r /dev/null f <<< %s`, "\n", []string{
		"--- f", "+++ f", "*** f", "@@ -1 +1 @@", "@@ -1,2 +1,2 @@", "@@ -0,0 +1 @@", "@@ -9 +0,0 @@", "@@ -2,0 +2,0 @@", "@@ -",
		" a", " b", "-a", "-b", "+c", "", `\ No newline`, "***************", "*** 1,2 ****", "--- 1 ----", "! a", "  b", "- a",
		"1c1", "0a1", "2,1d0", "< a", "---", "> c", "diff --git a/f b/f", "deleted file mode 100644", "--- /dev/null",
	})
}
