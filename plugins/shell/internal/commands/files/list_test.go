package files_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestLs(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "names",
			Script: `ls; ls -a src; ls -A; ls -d src a.txt; ls src a.txt empty; ls -r`,
			Stdout: "a.txt\nb.log\nempty\nsrc\n.\n..\nlib\nmain.go\n.hidden\na.txt\nb.log\nempty\nsrc\na.txt\n" +
				"src\na.txt\n\nempty:\n\nsrc:\nlib\nmain.go\nsrc\nempty\nb.log\na.txt\n",
		},
		{
			Name:   "recursive",
			Script: `ls -R`,
			Stdout: ".:\na.txt\nb.log\nempty\nsrc\n\n./empty:\n\n./src:\nlib\nmain.go\n\n./src/lib:\nx.go\n",
		},
		{
			Name:   "marks",
			Script: `ln -s src l; chmod +x a.txt; ls -F; ls -p; ls l; ls -F l; ls --group-directories-first`,
			Stdout: "a.txt*\nb.log\nempty/\nl@\nsrc/\na.txt\nb.log\nempty/\nl\nsrc/\nlib\nmain.go\nl@\nempty\n" +
				"l\nsrc\na.txt\nb.log\n",
		},
		{
			Name: "long",
			Script: `ln -s a.txt l
				touch -h -d '2020-01-02 03:04' a.txt b.log l
				ls -og a.txt b.log l
				ls -ogh --time-style=long-iso a.txt
				ls -og --full-time a.txt
				ls -ogL --time-style=+%Y l`,
			Stdout: "-rw-r--r-- 1  4 Jan  2  2020 a.txt\n-rw-r--r-- 1 10 Jan  2  2020 b.log\n" +
				"lrwxrwxrwx 1  5 Jan  2  2020 l -> a.txt\n-rw-r--r-- 1 4 2020-01-02 03:04 a.txt\n" +
				"-rw-r--r-- 1 4 2020-01-02 03:04:00.000000000 +0000 a.txt\n-rw-r--r-- 1 4 2020 l\n",
		},
		{
			Name: "human sizes",
			Script: `for n in 1023 1025 10239 10241 1048575 5000000; do truncate -s $n f
				ls -ogh --time-style=+ f
				done`,
			Stdout: "-rw-r--r-- 1 1023  f\n-rw-r--r-- 1 1.1K  f\n-rw-r--r-- 1 10K  f\n-rw-r--r-- 1 11K  f\n" +
				"-rw-r--r-- 1 1.0M  f\n-rw-r--r-- 1 4.8M  f\n",
		},
		{
			Name: "orders",
			Script: `touch -d 2020-01-01 b.log
				touch v10 v9
				ls -t a.txt b.log
				ls -S a.txt b.log
				ls -v v*
				ls -X a.txt b.log v9`,
			Stdout: "a.txt\nb.log\nb.log\na.txt\nv9\nv10\nv9\nb.log\na.txt\n",
		},
		{
			Name:   "columns",
			Script: `touch file{1..12} a-much-longer-name; ls -C -w 50; ls -x -w 50; ls -m -w 50`,
			Stdout: "a-much-longer-name  file1   file2  file6  src\na.txt\t\t    file10  file3  file7\n" +
				"b.log\t\t    file11  file4  file8\nempty\t\t    file12  file5  file9\n" +
				"a-much-longer-name  a.txt   b.log   empty  file1\n" +
				"file10\t\t    file11  file12  file2  file3\nfile4\t\t    file5   file6   file7  file8\n" +
				"file9\t\t    src\na-much-longer-name, a.txt, b.log, empty, file1,\n" +
				"file10, file11, file12, file2, file3, file4,\nfile5, file6, file7, file8, file9, src\n",
		},
		{
			Name:   "filters and quoting",
			Script: `touch 'a b' c~; ls -B -I '*.log' -Q; ls -b a*`,
			Stdout: "\"a b\"\n\"a.txt\"\n\"empty\"\n\"src\"\na\\ b\na.txt\n",
		},
		{
			Name:   "colour",
			Script: `TERM=xterm ls --color=always | cat -v; ls --color=auto src`,
			Stdout: "a.txt\nb.log\n^[[0m^[[01;34mempty^[[0m\n^[[01;34msrc^[[0m\nlib\nmain.go\n",
		},
		{
			Name:   "failures",
			Script: `ls nope a.txt; echo $?; ls -z`,
			Stdout: "a.txt\n2\n",
			Stderr: "ls: cannot access 'nope': No such file or directory\nls: invalid option -- 'z'\n" +
				"Try 'ls --help' for more information.\n",
			Status: 2,
		},
		{
			Name:   "link loops",
			Script: `ln -s .. src/lib/up; ls -RL src`,
			Stdout: "src:\nlib\nmain.go\n\nsrc/lib:\nup\nx.go\n",
			Stderr: "ls: src/lib/up: not listing already-listed directory\n",
			Status: 2,
		},
		{
			Name:   "owner",
			Script: `touch -d 2020-01-02 a.txt; ls -l a.txt; ls -n a.txt; stat -c '%U %g' a.txt`,
			Stdout: "-rw-r--r-- 1 guest guest 4 Jan  2  2020 a.txt\n" +
				"-rw-r--r-- 1 1000 1000 4 Jan  2  2020 a.txt\nguest 1000\n",
			Differs: "every file belongs to the made-up user",
		},
	})
}

func TestPaths(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "basename",
			Script: `basename /a/b.txt .txt
				basename a/b//
				basename /
				basename ''
				basename -s .c a.c x/b.c
				basename .c .c
				basename a b c`,
			Stdout: "b\nb\n/\n\na\nb\n.c\n",
			Stderr: "basename: extra operand ‘c’\nTry 'basename --help' for more information.\n",
			Status: 1,
		},
		{
			Name:   "dirname",
			Script: `dirname a/b a / /a a/b/ a//b '' //a`,
			Stdout: "a\n.\n/\n/\na\na\n.\n/\n",
		},
		{
			Name: "readlink",
			Script: `ln -s src/lib l
				readlink l
				readlink a.txt; echo $?
				readlink -f l/../new
				readlink -f no/new
				readlink -e l/new
				readlink -m no/../l/new
				readlink -n l`,
			Stdout: "src/lib\n1\n/workspace/src/new\n/workspace/src/lib/new\nsrc/lib",
		},
		{
			Name: "realpath",
			Script: `ln -s src/lib l
				ln -s o o
				realpath l l/.. new no/new o a.txt/
				realpath -s l/..
				realpath --relative-to=l a.txt l src
				realpath --relative-base=src l a.txt
				realpath /dev/null`,
			Stdout: "/workspace/src/lib\n/workspace/src\n/workspace/new\n/workspace\n../../a.txt\n.\n..\nlib\n" +
				"/workspace/a.txt\n/dev/null\n",
			Stderr: "realpath: no/new: No such file or directory\n" +
				"realpath: o: Too many levels of symbolic links\nrealpath: a.txt/: Not a directory\n",
		},
		{
			Name: "mktemp",
			Script: `f=$(mktemp)
				stat -c %a "$f"
				rm "$f"
				d=$(mktemp -d x.XXX)
				stat -c %a "$d"
				mktemp -p src --suffix=.go aXXXX | sed 's/a....\.go/ok/'
				mktemp aXX
				mktemp no/XXX`,
			Stdout: "600\n700\nsrc/ok\n",
			Stderr: "mktemp: too few X's in template ‘aXX’\n" +
				"mktemp: failed to create file via template ‘no/XXX’: No such file or directory\n",
			Status: 1,
		},
	})
}

func TestStat(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "formats",
			Script: `ln -s a.txt l
				touch -d '2020-01-02 03:04:05.5' a.txt
				stat -c '%n %s %F %a %A %f %h %N' a.txt l .hidden
				stat --printf '%Y %.3Y\t%y|%5s|%-5s|%%\n' a.txt
				stat -Lc %s l
				stat nope`,
			Stdout: "a.txt 4 regular file 644 -rw-r--r-- 81a4 1 'a.txt'\n" +
				"l 5 symbolic link 777 lrwxrwxrwx a1ff 1 'l' -> 'a.txt'\n" +
				".hidden 0 regular empty file 644 -rw-r--r-- 81a4 1 '.hidden'\n" +
				"1577934245 1577934245.500\t2020-01-02 03:04:05.500000000 +0000|    4|4    |%\n4\n",
			Stderr: "stat: cannot statx 'nope': No such file or directory\n",
			Status: 1,
		},
		{
			Name:   "default",
			Script: `stat a.txt | cut -c1-8; stat -c %F /dev/null src`,
			Stdout: "  File: \n  Size: \nDevice: \nAccess: \nAccess: \nModify: \nChange: \n Birth: \n" +
				"character special file\ndirectory\n",
		},
	})
}

func TestDu(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "sizes",
			Script: `du -b a.txt b.log
				du -cb src/main.go src/lib/x.go
				du --inodes src
				du -a --inodes --exclude='*.go' src
				du -s --inodes .
				du -d1 --inodes . | sort`,
			Stdout: "4\ta.txt\n10\tb.log\n13\tsrc/main.go\n12\tsrc/lib/x.go\n25\ttotal\n2\tsrc/lib\n4\tsrc\n" +
				"1\tsrc/lib\n2\tsrc\n9\t.\n1\t./empty\n4\t./src\n9\t.\n",
		},
		{
			Name: "hard links count once",
			Script: `truncate -s 2M a.txt
				ln a.txt h
				du -ch --apparent-size a.txt h
				du -m --apparent-size a.txt
				du nope`,
			Stdout: "2.0M\ta.txt\n2.0M\ttotal\n2\ta.txt\n",
			Stderr: "du: cannot access 'nope': No such file or directory\n",
			Status: 1,
		},
	})
}

func TestTree(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "draws",
			Script: `ln -s src l; tree; tree -a -L 1 --dirsfirst -F; tree -d src`,
			Stdout: ".\n├── a.txt\n├── b.log\n├── empty\n├── l -> src\n└── src\n    ├── lib\n" +
				"    │\u00a0\u00a0 └── x.go\n    └── main.go\n\n5 directories, 4 files\n./\n├── empty/\n" +
				"├── l -> src/\n├── src/\n├── .hidden\n├── a.txt\n└── b.log\n\n4 directories, 3 files\n" +
				"src\n└── lib\n\n2 directories\n",
		},
		{
			Name: "filters",
			Script: `tree -I 'src|*.log' --noreport
				tree -P '*.go' --prune
				tree -fi src
				tree --charset ascii src
				echo lib > .gitignore
				tree --gitignore`,
			Stdout: ".\n├── a.txt\n└── empty\n.\n└── src\n    ├── lib\n    │\u00a0\u00a0 └── x.go\n" +
				"    └── main.go\n\n3 directories, 2 files\nsrc\nsrc/lib\nsrc/lib/x.go\nsrc/main.go\n\n" +
				"2 directories, 2 files\nsrc\n|-- lib\n|   `-- x.go\n`-- main.go\n\n" +
				"2 directories, 2 files\n.\n├── a.txt\n├── b.log\n├── empty\n└── src\n    └── main.go\n\n" +
				"3 directories, 3 files\n",
		},
		{
			Name:   "sizes",
			Script: `tree -hp src/lib | sed -n 2p; tree -s src/lib | sed -n 2p`,
			Stdout: "└── [-rw-r--r--   12]  x.go\n└── [         12]  x.go\n",
		},
		{
			Name:   "nothing to draw",
			Script: `tree empty; tree nope`,
			Stdout: "empty\n\n0 directories, 0 files\nnope  [error opening dir]\n\n0 directories, 0 files\n",
			Status: 2,
		},
	})
}

func TestFile(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "text",
			Script: `printf '#!/bin/bash\n' > s
				printf 'é\r\n' > u
				printf 'ab' > n
				echo '{"a":1}' > j
				printf 'caf\xe9\n' > l
				printf '\xef\xbb\xbfa\n' > bom
				file a.txt s u n j l bom .hidden src nope`,
			Stdout: "a.txt:   ASCII text\ns:       Bourne-Again shell script, ASCII text executable\n" +
				"u:       Unicode text, UTF-8 text, with CRLF line terminators\n" +
				"n:       ASCII text, with no line terminators\nj:       JSON text data\n" +
				"l:       ISO-8859 text\nbom:     Unicode text, UTF-8 (with BOM) text\n.hidden: empty\n" +
				"src:     directory\nnope:    cannot open `nope' (No such file or directory)\n",
		},
		{
			Name: "binary",
			Script: `printf '\0\1\2\3' > d
				ln -s d l
				printf '\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\2\0\0\0\3\x08\6\0\0\0' > p
				file -b d l p
				file -i a.txt d p src
				file -b --mime-type - < a.txt`,
			Stdout: "data\nsymbolic link to d\nPNG image data, 2 x 3, 8-bit/color RGBA, non-interlaced\n" +
				"a.txt: text/plain; charset=us-ascii\nd:     application/octet-stream; charset=binary\n" +
				"p:     image/png; charset=binary\nsrc:   inode/directory; charset=binary\ntext/plain\n",
		},
	})
}
