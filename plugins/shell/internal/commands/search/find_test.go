package search_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestFind(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "names",
			Script: `find . -name '*.go' | sort
				find src -iname 'APP*'
				find . -path '*/util/*'
				find src/ -maxdepth 1 -name '.*'
				find . -regex '.*/\(app\|run\)\.[a-z]+' | sort
				find . -regextype posix-extended -iregex '.*/(NOTES|x)'`,
			Stdout: "./src/main.go\n./src/util/run.go\nsrc/app.js\n./src/util/run.go\nsrc/.env\n./src/app.js\n" +
				"./src/util/run.go\n./notes\n",
		},
		{
			Name: "operators",
			Script: `find . -type f \( -name '*.js' -o -name zero \) | sort
				find src ! -name '*.go' -type f | sort
				find . -name src -prune -o -type f -print | sort
				find notes -false , -print`,
			Stdout: "./src/app.js\n./zero\nsrc/.env\nsrc/app.js\n./data.bin\n./notes\n./zero\nnotes\n",
		},
		{
			Name: "depth",
			Script: `find . -mindepth 2 -type d
				find src/util -depth
				find src -maxdepth 0
				find src -name '*.go' -print -quit | wc -l`,
			Stdout: "./src/util\nsrc/util/run.go\nsrc/util\nsrc\n1\n",
		},
		{
			Name: "sizes",
			Script: `find . -empty | sort
				find . -type f -size -1k
				find . -type f -size +50c | sort
				find notes -size 1`,
			Stdout: "./empty\n./zero\n./zero\n./notes\n./src/main.go\nnotes\n",
		},
		{
			Name: "times",
			Script: `touch -d '3 days ago' notes; touch -d '90 minutes ago' zero; touch -d 2020-01-01 data.bin
for test in '-mtime +2' '-mtime 3' '-mtime +3' '-mtime -1' '-mtime 0' '-mmin +60' '-mmin -100' '-newer notes' '! -newermt 2021-01-01'; do
  echo $test: $(find notes zero data.bin $test)
done`,
			Stdout: "-mtime +2: notes data.bin\n-mtime 3: notes\n-mtime +3: data.bin\n-mtime -1: zero\n" +
				"-mtime 0: zero\n-mmin +60: notes zero data.bin\n-mmin -100: zero\n-newer notes: zero\n" +
				"! -newermt 2021-01-01: data.bin\n",
		},
		{
			Name: "permissions",
			Script: `chmod 755 notes
				chmod 600 zero
				find notes zero -perm 600
				find notes zero -perm -u+x
				find notes zero -perm /077
				find notes zero -executable`,
			Stdout: "zero\nnotes\nnotes\nnotes\n",
		},
		{
			Name: "links",
			Script: `ln -s notes l
				ln -s nope dead
				find . -type l | sort
				find . -xtype l
				find -L l dead -type f
				find . -lname 'not*'
				ln notes hard
				find . -samefile notes | sort`,
			Stdout: "./dead\n./l\n./dead\nl\n./l\n./hard\n./notes\n",
		},
		{
			Name:   "link loops",
			Script: `ln -s .. src/util/up; find -L src -name run.go`,
			Stdout: "src/util/run.go\n",
			Stderr: "find: File system loop detected; ‘src/util/up’ is part of the same file system loop as ‘src’.\n",
			Status: 1,
		},
		{
			Name: "printf",
			Script: `touch -d '2020-01-02 03:04:05' src/app.js
				find src -name app.js -printf '%p %f %h %P %d %y %s %m %#m %M|%-8f|%5s|%%\n%TY-%Tm-%Td %TT %T@ %T+\n%t\0' | tr '\0' '\n'`,
			Stdout: "src/app.js app.js src app.js 1 f 16 644 0644 -rw-r--r--|app.js  |   16|%\n" +
				"2020-01-02 03:04:05.0000000000 1577934245.0000000000 2020-01-02+03:04:05.0000000000\n" +
				"Thu Jan  2 03:04:05.0000000000 2020\n",
		},
		{
			Name: "exec",
			Script: `find notes zero -exec echo '<{}>' \; 
				find notes zero -exec wc -l {} +
				find src -type f -exec grep -q package {} \; -print | sort
				find src -name run.go -execdir echo {} \;`,
			Stdout: "<notes>\n<zero>\n 8 notes\n 0 zero\n 8 total\nsrc/main.go\nsrc/util/run.go\n./run.go\n",
		},
		{
			Name: "exec statuses",
			Script: `find notes -exec false \; ; echo $?
				find notes -exec false {} +; echo $?
				find notes -exec nope {} \;`,
			Stdout: "0\n1\n",
			Stderr: "find: ‘nope’: No such file or directory\n",
		},
		{
			Name: "deletes",
			Script: `find src -name '*.go' -delete
				find . -type d -empty -delete
				find src -type d -delete
				find . | sort`,
			Stdout: ".\n./data.bin\n./notes\n./src\n./src/.env\n./src/app.js\n./zero\n",
			Stderr: "find: cannot delete ‘src’: Directory not empty\n",
		},
		{
			Name:   "into files",
			Script: `find notes -fprint out -fprintf out2 '%f!'; cat out out2; find notes -print0 | tr '\0' @`,
			Stdout: "notes\nnotes!notes@",
		},
		{
			Name: "bad input",
			Script: `find nope
				find . -nope
				find . -name
				find . -type x
				find . -exec echo {}
				find . -name a b
				find . \( -true
				find . -o -true
				find . -maxdepth x`,
			Stderr: "find: ‘nope’: No such file or directory\nfind: unknown predicate `-nope'\n" +
				"find: missing argument to `-name'\nfind: Unknown argument to -type: x\n" +
				"find: missing argument to `-exec'\nfind: paths must precede expression: `b'\n" +
				"find: invalid expression; I was expecting to find a ')' somewhere but did not see one.\n" +
				"find: invalid expression; you have used a binary operator '-o' with nothing before it.\n" +
				"find: Expected a positive decimal integer argument to -maxdepth, but got ‘x’\n",
			Status: 1,
		},
	})
}
