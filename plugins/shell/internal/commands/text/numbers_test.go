package text_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestNumfmt(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{Name: "to", Script: `numfmt --to=si -- 0 999 1000 1001 9999 999999 -1500 | xargs; numfmt --to=iec-i --suffix=B 1023 1024 123456789 | xargs`, Stdout: "0 999 1.0K 1.1K 10K 1.0M -1.5K\n1023B 1.0KiB 118MiB\n"},
		{Name: "from", Script: `numfmt --from=auto 1K 1.5Ki 1.25 9007199254740993 | xargs; numfmt --from=iec --to-unit=1024 2G; numfmt --from-unit=Ki --to=iec 2048`, Stdout: "1000 1536 1.25 9007199254740993\n2097152\n2.0M\n"},
		{Name: "rounding", Script: `for r in up down nearest towards-zero; do numfmt --to=si --round=$r -- 1250 -1240; done | xargs`, Stdout: "1.3K -1.2K 1.2K -1.3K 1.3K -1.2K 1.2K -1.2K\n"},
		{Name: "format", Script: `numfmt --to=iec --format='[%8.2f]' 5000; numfmt --format=%-6f. 12; numfmt --format=%06f 12; numfmt --padding=5 --to=si 2000`, Stdout: "[   4.89K]\n12    .\n000012\n 2.0K\n"},
		{Name: "fields", Script: `numfmt --header --field=2- --to=si; echo a,2000,3000 | numfmt -d, --field 3 --to=si`, Stdin: "a b\nx   12000 3000\n", Stdout: "a b\nx     12K 3.0K\na,2000,3.0K\n"},
		{Name: "bad number", Script: `numfmt 1 x 2`, Stdout: "1\n", Stderr: "numfmt: invalid number: ‘x’\n", Status: 2},
		{Name: "going on", Script: `numfmt --invalid=warn 1K 2`, Stdout: "1K\n2\n", Stderr: "numfmt: rejecting suffix in input: ‘1K’ (consider using --from)\n"},
	})
}

func TestTsort(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{Name: "order", Script: `tsort | xargs`, Stdin: "d e\na b a c\nc d b d z z\n", Stdout: "a z c b d e\n"},
		{Name: "odd", Script: `tsort`, Stdin: "a", Stderr: "tsort: -: input contains an odd number of tokens\n", Status: 1},
		{Name: "loop", Script: `tsort`, Stdin: "a b b c c a c d", Stdout: "a\nb\nc\nd\n", Stderr: "tsort: -: input contains a loop:\ntsort: a\ntsort: b\ntsort: c\n", Status: 1},
	})
}

func TestFormatsAndFailures(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "seq",
			Script: `seq -f '%%%Lg%%' 2; seq -f '%05.1f' -1 -1; seq -f %g 999999 1000000`,
			Stdout: "%1%\n%2%\n-01.0\n999999\n1e+06\n",
		},
		{
			Name:   "a line of many fields",
			Script: `seq -s " " 300000 | numfmt --field=300000 --to=si | tail -c 5`,
			Stdout: "300K\n",
		},
		{
			Name:   "an interval that is no number",
			Script: `tail -s nan; echo $?`,
			Stdout: "1\n",
			Stderr: "tail: invalid number of seconds: ‘nan’\n",
		},
	})
}
