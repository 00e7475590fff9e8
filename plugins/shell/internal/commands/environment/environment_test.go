package environment_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestEnvironment(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "env",
			Script: `env -i A=1 B=2 env -u A; X=1 env X=2 printenv X; mkdir d; env -C d pwd; env nope; echo $?
printenv NOPE; echo $?`,
			Stdout: "B=2\n2\n/workspace/d\n127\n1\n",
			Stderr: "env: ‘nope’: No such file or directory\n",
		},
		{
			Name: "date formats",
			Script: `date -d @86400; date -ud @1700000000 '+%F %T %j %U %V %a %b %e %-d %_m %^a %I%p %s %z %:z %3N %y %%'
date -d @0 -Iseconds; date -d @0 -R; date -d @0 --rfc-3339=ns; TZ=America/New_York date -d @0 '+%H %Z'
TZ=JST-9 date -d @0 +%H`,
			Stdout: "Fri Jan  2 00:00:00 UTC 1970\n" +
				"2023-11-14 22:13:20 318 46 46 Tue Nov 14 14 11 TUE 10PM 1700000000 +0000 +00:00 000 23 %\n" +
				"1970-01-01T00:00:00+00:00\nThu, 01 Jan 1970 00:00:00 +0000\n1970-01-01 00:00:00.000000000+00:00\n" +
				"19 EST\n09\n",
		},
		{
			Name: "date reads dates",
			Script: `for d in 2024-02-29 '2024-02-29T10:20:30Z' '2024-01-31 10:00 +0200' '2024-03-01 -1 day' '2024-01-01 + 2 weeks' 'Jan 5, 2023 3pm' '5 March 2021' 12/25/2020 'Thu, 01 Jan 1970 00:00:05 GMT' 'Tue Nov 14 22:13:20 UTC 2023' '2024-01-31 next month' '2024-01-01 3 hours ago' 20240506; do date -d "$d" '+%F %T'; done
date -d 2023-02-30; date -d soon`,
			Stdout: "2024-02-29 00:00:00\n2024-02-29 10:20:30\n2024-01-31 08:00:00\n2024-02-29 00:00:00\n" +
				"2024-01-15 00:00:00\n2023-01-05 15:00:00\n2021-03-05 00:00:00\n2020-12-25 00:00:00\n" +
				"1970-01-01 00:00:05\n2023-11-14 22:13:20\n2024-03-02 00:00:00\n2023-12-31 21:00:00\n" +
				"2024-05-06 00:00:00\n",
			Stderr: "date: invalid date ‘2023-02-30’\ndate: invalid date ‘soon’\n",
			Status: 1,
		},
		{
			Name:   "date relative to now",
			Script: `past=$(date -d '2 days ago' +%s); (( ($(date +%s) - past) / 3600 == 48 )) && date -d 'next friday' +%a`,
			Stdout: "Fri\n",
		},
		{
			Name: "timeout",
			Script: `timeout 0.02 sleep 60; echo $?; timeout 60 sh -c 'exit 3'; echo $?
timeout --preserve-status 0.02 sleep 60; echo $?
until timeout 0.05 bash -c 'trap "echo cleanup" EXIT; while :; do :; done' | grep .; do :; done; timeout 60 nope; echo $?; timeout x true`,
			Stdout: "124\n3\n143\ncleanup\n127\n",
			Stderr: "timeout: failed to run command ‘nope’: No such file or directory\n" +
				"timeout: invalid time interval ‘x’\nTry 'timeout --help' for more information.\n",
			Status: 125,
		},
		{
			Name:   "sleep",
			Script: `sleep 0.001 0.001s; sleep x; sleep`,
			Stderr: "sleep: invalid time interval ‘x’\nTry 'sleep --help' for more information.\n" +
				"sleep: missing operand\nTry 'sleep --help' for more information.\n",
			Status: 1,
		},
		{
			Name:   "which and yes",
			Script: `PATH=/usr/bin which cat nope; echo $?; yes a b | head -n 2`,
			Stdout: "/usr/bin/cat\n1\na b\na b\n",
		},
	})
}

func TestOddOperands(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "no time to kill after",
			Script: `timeout -k 0 0.01 sleep 60; echo $?`,
			Stdout: "124\n",
		},
		{
			Name:   "a file to change to",
			Script: `touch f; env -C f true; echo $?`,
			Stdout: "125\n",
			Stderr: "env: cannot change directory to 'f': Not a directory\n",
		},
	})
}
