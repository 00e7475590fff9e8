package files_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestCp(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "files",
			Script: `cp a.txt c
				cp -v a.txt b.log empty
				cp -t src b.log
				cat c empty/* src/b.log
				cp /dev/null c
				wc -c c
				cp a.txt /dev/stdout | cat`,
			Stdout: "'a.txt' -> 'empty/a.txt'\n'b.log' -> 'empty/b.log'\none\none\ntwo\nthree\ntwo\nthree\n" +
				"0 c\none\n",
		},
		{
			Name: "trees",
			Script: `cp -r src d
				cp -r src d
				cp -r src/. empty
				cp -rT src/lib d
				cp --parents src/lib/x.go empty
				find d empty | sort`,
			Stdout: "d\nd/lib\nd/lib/x.go\nd/main.go\nd/src\nd/src/lib\nd/src/lib/x.go\nd/src/main.go\nd/x.go\n" +
				"empty\nempty/lib\nempty/lib/x.go\nempty/main.go\nempty/src\nempty/src/lib\n" +
				"empty/src/lib/x.go\n",
		},
		{
			Name: "modes and times",
			Script: `chmod 777 a.txt
				touch -d 2020-01-01 a.txt src
				cp a.txt c
				cp -p a.txt d
				cp -a src e
				cp a.txt b.log
				stat -c %a c d b.log
				stat -c %y d e`,
			Stdout: "755\n777\n644\n2020-01-01 00:00:00.000000000 +0000\n2020-01-01 00:00:00.000000000 +0000\n",
		},
		{
			Name: "links",
			Script: `ln -s main.go src/l
				ln src/main.go src/h
				cp src/l f
				cp -r src r
				cp -rL src L
				cp -a src A
				stat -c '%n %F %h' f r/l r/h L/l A/h
				cp -s a.txt s
				cp -l a.txt h
				stat -c '%F %h' s h`,
			Stdout: "f regular file 1\nr/l symbolic link 1\nr/h regular file 1\nL/l regular file 1\n" +
				"A/h regular file 2\nsymbolic link 1\nregular file 2\n",
		},
		{
			Name: "keeps what is there",
			Script: `cp -n a.txt b.log
				touch -d 2020-01-01 a.txt
				cp -u a.txt b.log
				echo n | cp -i a.txt b.log
				cat b.log`,
			Stdout: "two\nthree\n",
			Stderr: "cp: overwrite 'b.log'? ",
		},
		{
			Name:   "backups",
			Script: `cp -bv a.txt b.log; cp --backup=numbered a.txt b.log; cp -b a.txt b.log; ls b*`,
			Stdout: "'a.txt' -> 'b.log' (backup: 'b.log~')\nb.log\nb.log.~1~\nb.log.~2~\nb.log~\n",
		},
		{
			Name: "failures",
			Script: `cp
				cp a.txt
				cp nope x
				cp src x
				cp a.txt a.txt
				cp a.txt b.log c
				cp a.txt no/f
				cp a.txt no/
				cp -r src a.txt
				cp -r src src/lib
				ln -s a.txt l
				cp l a.txt
				cp -P l a.txt
				cat a.txt`,
			Stdout: "one\n",
			Stderr: "cp: missing file operand\nTry 'cp --help' for more information.\n" +
				"cp: missing destination file operand after 'a.txt'\n" +
				"Try 'cp --help' for more information.\ncp: cannot stat 'nope': No such file or directory\n" +
				"cp: -r not specified; omitting directory 'src'\n" +
				"cp: 'a.txt' and 'a.txt' are the same file\ncp: target 'c': No such file or directory\n" +
				"cp: cannot create regular file 'no/f': No such file or directory\n" +
				"cp: cannot create regular file 'no/': Not a directory\n" +
				"cp: cannot overwrite non-directory 'a.txt' with directory 'src'\n" +
				"cp: cannot copy a directory, 'src', into itself, 'src/lib/src'\n" +
				"cp: 'l' and 'a.txt' are the same file\ncp: 'l' and 'a.txt' are the same file\n",
		},
		{
			Name:   "two sources with one name",
			Script: `cp b.log src/a.txt; cp a.txt src/a.txt empty; cat empty/a.txt`,
			Stdout: "one\n",
			Stderr: "cp: will not overwrite just-created 'empty/a.txt' with 'src/a.txt'\n",
		},
	})
}

func TestMv(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "renames",
			Script: `mv a.txt c; mv -v c b.log empty; mv src/lib .; mv -T lib src/new; find . -type f | sort`,
			Stdout: "renamed 'c' -> 'empty/c'\nrenamed 'b.log' -> 'empty/b.log'\n./.hidden\n./empty/b.log\n" +
				"./empty/c\n./src/main.go\n./src/new/x.go\n",
		},
		{
			Name:   "keeps what is there",
			Script: `mv -n a.txt b.log; mv -b a.txt b.log; cat b.log b.log~`,
			Stdout: "one\ntwo\nthree\n",
		},
		{
			Name: "between mounts",
			Script: `ln -s main.go src/l
				chmod 700 src/lib
				t=$(mktemp -d)
				mv src "$t"
				ls
				mv "$t/src" back
				rmdir "$t"
				stat -c '%n %F %a' back/*`,
			Stdout: "a.txt\nb.log\nempty\nback/l symbolic link 777\nback/lib directory 700\n" +
				"back/main.go regular file 644\n",
		},
		{
			Name: "failures",
			Script: `mv nope x
				mv a.txt a.txt
				mv src src/lib
				mv src a.txt
				mv a.txt no/f
				mv a.txt no/
				mv -T empty src
				mv -T a.txt src
				ln -s a.txt l
				mv l a.txt
				cat a.txt`,
			Stdout: "one\n",
			Stderr: "mv: cannot stat 'nope': No such file or directory\n" +
				"mv: 'a.txt' and 'a.txt' are the same file\n" +
				"mv: cannot move 'src' to a subdirectory of itself, 'src/lib/src'\n" +
				"mv: cannot overwrite non-directory 'a.txt' with directory 'src'\n" +
				"mv: cannot move 'a.txt' to 'no/f': No such file or directory\n" +
				"mv: cannot move 'a.txt' to 'no/': Not a directory\n" +
				"mv: cannot move 'empty' to 'src': Directory not empty\n" +
				"mv: cannot overwrite directory 'src' with non-directory\n" +
				"mv: 'l' and 'a.txt' are the same file\n",
		},
	})
}

func TestLn(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "links",
			Script: `ln -s a.txt l
				ln -sfv b.log l
				ln a.txt h
				ln -s src/main.go
				ln -sr a.txt src/lib/r
				readlink l main.go src/lib/r
				stat -c %h h`,
			Stdout: "'l' -> 'b.log'\nb.log\nsrc/main.go\n../../a.txt\n2\n",
		},
		{
			Name:   "a link to a directory",
			Script: `ln -s src cur; ln -sfn empty cur; readlink cur; ln -s ../a.txt cur; ls empty`,
			Stdout: "empty\na.txt\n",
		},
		{
			Name: "failures",
			Script: `ln -s x a.txt
				ln a.txt b.log
				ln nope x
				ln src x
				ln -sf a.txt a.txt
				ln -f a.txt a.txt
				cat a.txt`,
			Stdout: "one\n",
			Stderr: "ln: failed to create symbolic link 'a.txt': File exists\n" +
				"ln: failed to create hard link 'b.log': File exists\n" +
				"ln: failed to access 'nope': No such file or directory\n" +
				"ln: src: hard link not allowed for directory\nln: 'a.txt' and 'a.txt' are the same file\n" +
				"ln: 'a.txt' and 'a.txt' are the same file\n",
		},
	})
}

func TestInstall(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "installs",
			Script: `install a.txt x
				install -Dvm 600 a.txt p/q/r
				install -d -m 700 d/e
				install -t empty a.txt b.log
				stat -c '%n %a' x p p/q/r d d/e empty/*
				install src y`,
			Stdout: "install: creating directory 'p'\ninstall: creating directory 'p/q'\n'a.txt' -> 'p/q/r'\n" +
				"x 755\np 755\np/q/r 600\nd 755\nd/e 700\nempty/a.txt 755\nempty/b.log 755\n",
			Stderr: "install: omitting directory 'src'\n",
			Status: 1,
		},
	})
}

func TestRefusals(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "a link to nothing is not written through",
			Script: `echo 1 > f; ln -s nowhere g; cp f g; ls; cp --remove-destination f g; cat g`,
			Stdout: "f\ng\n1\n",
			Stderr: "cp: not writing through dangling symlink 'g'\n",
		},
		{
			Name:   "a backup does not replace the source",
			Script: `echo 1 > f; echo 2 > f~; for c in mv cp install ln; do $c -b f~ f 2> /dev/null; done; cat f f~`,
			Stdout: "1\n2\n", Differs: "GNU's ln goes ahead",
		},
		{
			Name:   "no backup is no leave to overwrite",
			Script: `mkdir a b c; echo 1 > a/f; echo 2 > b/f; mv --backup=none a/f b/f c; cat c/f b/f`,
			Stdout: "1\n2\n",
			Stderr: "mv: will not overwrite just-created 'c/f' with 'b/f'\n",
		},
		{
			Name:   "an absolute template below a directory",
			Script: `mktemp -p . /aXXX; echo $?`,
			Stdout: "1\n",
			Stderr: "mktemp: invalid template, ‘/aXXX’; with --tmpdir, it may not be absolute\n",
		},
		{
			Name:   "an unknown time for colour",
			Script: `ls --color=bad 2>&1 | head -n 1`,
			Stdout: "ls: invalid argument ‘bad’ for ‘--color’\n",
		},
	})
}
