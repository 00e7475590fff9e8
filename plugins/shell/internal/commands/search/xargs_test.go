package search_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestXargs(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "batches",
			Script: `seq 5 | xargs
				seq 5 | xargs -n2 echo n
				printf 'a b\nc\n\nd\n' | xargs -L1
				seq 100000 | xargs echo | wc -w
				seq 9 | xargs -s 12`,
			Stdout: "1 2 3 4 5\nn 1 2\nn 3 4\nn 5\na b\nc\nd\n100000\n1 2 3\n4 5 6\n7 8 9\n",
		},
		{
			Name:   "quotes",
			Script: `echo "a 'b c' \"d e\" f\\ g ''" | xargs printf '[%s]'; echo "it's" | xargs echo`,
			Stdout: "[a][b c][d e][f g][]",
			Stderr: "xargs: unmatched single quote; by default quotes are special to xargs unless you use the -0 option\n",
			Status: 1,
		},
		{
			Name: "delimiters",
			Script: `printf 'a b\0c\0' | xargs -0 printf '[%s]'
				printf "a b\nit's\n" | xargs -d '\n' printf '[%s]'
				printf a,b | xargs -d, -n1`,
			Stdout: "[a b][c][a b][it's]a\nb\n",
		},
		{
			Name: "replaces",
			Script: `printf ' a b\nc\n' | xargs -I{} echo '<{}>' {}
				echo x | xargs -I % -n1 sh -c 'echo %%'
				echo y | xargs -i echo {}`,
			Stdout: "<a b> a b\n<c> c\nxx\ny\n",
		},
		{
			Name:   "empty input",
			Script: `xargs echo ran < zero; xargs -r echo ran < zero; xargs -I{} echo ran < zero`,
			Stdout: "ran\n",
		},
		{
			Name:   "sources",
			Script: `xargs -a notes -E gamma; echo a 'b\ c' | xargs -t echo`,
			Stdout: "alpha Beta one\na b c\n",
			Stderr: "echo a 'b c'\n",
		},
		{
			Name: "statuses",
			Script: `echo a | xargs false; echo $?
				seq 3 | xargs -n1 sh -c 'exit 255'; echo $?
				echo a | xargs nope; echo $?`,
			Stdout: "123\n124\n127\n",
			Stderr: "xargs: sh: exited with status 255; aborting\nxargs: nope: No such file or directory\n",
		},
		{
			Name:   "parallel",
			Script: `seq 20 | xargs -P4 -n1 echo | sort -n | paste -sd,`,
			Stdout: "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20\n",
		},
	})
}
