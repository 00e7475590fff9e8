package sed_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestAddresses(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "numbers",
			Script: `sed -n '2p;$p' five; sed 2,4d five; sed -n '4,2p' five; sed -n '2,$!p' five`,
			Stdout: "two\nfive\none\nfive\nfour\none\n",
		},
		{
			Name: "steps",
			Script: `sed -n '1~2p' five
				sed -n '0~3p' five
				sed -n '2,+1p' five
				sed -n '3,~4p' five
				sed -n '2,~2p' five
				sed -n '2,1~2p' five`,
			Stdout: "one\nthree\nfive\nthree\ntwo\nthree\nthree\nfour\ntwo\nthree\nfour\ntwo\nthree\n",
		},
		{
			Name: "patterns",
			Script: `sed -n '/two/,/four/p' five
				sed -n '\,^F,Ip' five
				sed -n '/t/,/t/p' five
				sed -n '/o/,+1p' five`,
			Stdout: "two\nthree\nfour\nfour\nfive\ntwo\nthree\none\ntwo\nfour\nfive\n",
		},
		{
			Name:   "from zero",
			Script: `sed '0,/o/s//0/' five; sed '1,/o/d' five`,
			Stdout: "0ne\ntwo\nthree\nfour\nfive\nthree\nfour\nfive\n",
		},
		{
			Name:   "a range whose start was skipped",
			Script: `sed -n '2d;2,3p' five; sed -n 'n;1,3p' five`,
			Stdout: "three\ntwo\n",
		},
		{
			Name:   "across files",
			Script: `sed -n '$p;3=' open five; sed -sn '$p;1F' open five`,
			Stdout: "3\nfive\nopen\ny\nfive\nfive\n",
		},
		{
			Name:   "a section",
			Script: `sed '/^\[db\]/,/^$/{s/port = .*/port = 1/}' app.conf`,
			Stdout: "# app\n[db]\nhost = localhost\nport = 1\n\n[web]\nport = 80\n",
		},
	})
}

func TestSubstitute(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "flags",
			Script: `echo aAaa | sed 's/a/x/2;p;s/a/y/Ig'; echo aaaa | sed s/a/b/2g; sed -n 's/t/T/p' five`,
			Stdout: "aAxa\nyyxy\nabbb\nTwo\nThree\n",
		},
		{
			Name:   "groups",
			Script: `sed -nE 's/^(\w+) = (.*)/\2:\1:&:\&/p' app.conf; echo ab | sed 's/\(x\)*\(b\)/[\1|\2]/'`,
			Stdout: "localhost:host:host = localhost:&\n5432:port:port = 5432:&\n80:port:port = 80:&\na[|b]\n",
		},
		{
			Name: "case",
			Script: `echo 'hello wörld' | sed -E 's/(\w+) (\w+)/\U\1\E \u\2/'
				echo 'FOO BAR' | sed -E 's/\w+/\L\u&/g'`,
			Stdout: "HELLO Wörld\nFoo Bar\n",
		},
		{
			Name:   "empty matches",
			Script: `echo baaac | sed 's/a*/x/g'; echo 'a b' | sed 's/\b/|/g'; echo ab | sed 's/^./x/g;s/$/!/g'`,
			Stdout: "xbxcx\n|a| |b|\nxb!\n",
		},
		{
			Name:   "delimiters",
			Script: `echo /a/b | sed 's|/a|/c|;s,/,\,,2;s/[/]/:/;s:\::\/:'; echo 'a|b' | sed 's|a\|b|x|'`,
			Stdout: "/c,b\nx\n",
		},
		{
			Name: "escapes",
			Script: `echo a,b | sed 's/,/\n\t\x41\o102\d067\x26/'
				printf 'a\tb\r\n' | sed 's/[\t]/ /;s/\r$//'
				echo a.b | sed 's/\./\\/'`,
			Stdout: "a\n\tABC&b\na b\na\\b\n",
		},
		{
			Name: "newline in the replacement",
			Script: `echo 'a b' | sed 's/ /\
/'`,
			Stdout: "a\nb\n",
		},
		{
			Name:   "back-references",
			Script: `echo 'the the cat' | sed -E 's/\b(\w+) \1/\1/'`,
			Stdout: "the cat\n",
		},
		{
			Name:   "multiline",
			Script: `sed 'N;s/^/>/Mg;s/$/</Mg;q' five; sed -z 's/\n/,/g' five`,
			Stdout: ">one<\n>two<\none,two,three,four,five,",
		},
		{
			Name:   "longest match",
			Script: `echo abcd | sed -E 's/a|ab|abc/x/'`,
			Stdout: "xd\n",
		},
		{
			Name:   "write and evaluate",
			Script: `sed -n 's/one/1/w out' five; cat out; echo x | sed 's/.*/echo &&/e'; sed '1e echo hi' open`,
			Stdout: "1\nxx\nhi\nx\ny",
		},
		{
			Name: "bytes",
			Script: `printf 'a\xe9b\n' | LC_ALL=C sed 's/a.b/ok/'
				echo é | LC_ALL=C sed 's/[\x80-\xff]/?/g'
				printf '\xef\xbb\xbfa\n' | sed '1s/^\xEF\xBB\xBF//'`,
			Stdout: "ok\n??\na\n",
		},
	})
}

func TestCommands(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "text on one line",
			Script: `sed -e '1i top' -e '/x/a\  indented' -e '$a end\tx' open
				sed '2,4c gone' five
				sed '$!c\z' open`,
			Stdout: "top\nx\n  indented\ny\nend\tx\none\ngone\nfive\nz\ny",
		},
		{
			Name: "text on several lines",
			Script: `sed '/web/a\
ssl = on\
  cert = x
/^#/c\
# new' app.conf`,
			Stdout: "# new\n[db]\nhost = localhost\nport = 5432\n\n[web]\nssl = on\n  cert = x\nport = 80\n",
		},
		{
			Name:   "text in two expressions",
			Script: `sed -e '1a\' -e 'added' open; sed -e '/x/{i\' -e 'top' -e '}' open`,
			Stdout: "x\nadded\nytop\nx\ny",
		},
		{
			Name: "a missing newline",
			Script: `sed p open
				echo
				sed '$a\' open
				sed '' open open
				echo
				sed -n '$p' open
				sed 2q open
				sed G open
				sed x open
				sed -n 'H;${x;p}' open`,
			Stdout: "x\nx\ny\ny\nx\ny\nx\ny\nx\ny\nyx\ny\nx\n\ny\n\n\nx\n\nx\ny",
		},
		{
			Name:   "hold space",
			Script: `sed -n '1!G;h;$p' five; sed -n 'H;${x;s/\n/,/g;p}' five; sed 'z;s/^$/-/' open`,
			Stdout: "five\nfour\nthree\ntwo\none\n,one,two,three,four,five\n-\n-",
		},
		{
			Name:   "joins lines",
			Script: `sed ':a;N;$!ba;s/\n/ /g' five; sed 'N;s/\n/+/' five; sed '$!N;P;D' five; sed 'n;d' five`,
			Stdout: "one two three four five\none+two\nthree+four\nfive\none\ntwo\nthree\nfour\nfive\none\n" +
				"three\nfive\n",
		},
		{
			Name: "jumps",
			Script: `echo 1234567 | sed -E ':a;s/([0-9])([0-9]{3})($|,)/\1,\2\3/;ta'
				sed 's/x/X/;T;s/$/!/' open
				sed '/x/{s/x/1/;b};s/^/-/' open`,
			Stdout: "1,234,567\nX!\ny1\n-y",
		},
		{
			Name:   "quits",
			Script: `sed 2q five; sed '2Q5' five; echo $?; { sed -n 1q; cat; } < five; seq 1 inf | sed 2q`,
			Stdout: "one\ntwo\none\n5\ntwo\nthree\nfour\nfive\n1\n2\n",
		},
		{
			Name: "files",
			Script: `sed '/x/r five' open
				sed 'R open' five
				sed '1r nope' open
				sed -n '/t/w out' five
				cat out
				echo new | sed '1r /dev/stdin' open
				sed -n '1w /dev/stdout' five`,
			Stdout: "x\none\ntwo\nthree\nfour\nfive\nyone\nx\ntwo\nythree\nfour\nfive\nx\nytwo\nthree\nx\nnew\n" +
				"yone\n",
		},
		{
			Name:   "transliterates",
			Script: `echo 'abc é' | sed 'y/abé /AB\n_/'`,
			Stdout: "ABc_\n\n",
		},
		{
			Name:   "lists",
			Script: `printf 'a\tb\\é\1\n' | sed -n l; echo abcdefghij | sed -n 'l 5'; sed = open`,
			Stdout: "a\\tb\\\\\\303\\251\\001$\nabcd\\\nefgh\\\nij$\n1\nx\n2\ny",
		},
		{
			Name:   "script file",
			Script: `printf '#n\n# comment\n/two/ {\n  s/w/W/ ; p\n}\n' > s.sed; sed -f s.sed five`,
			Stdout: "tWo\n",
		},
	})
}

func TestInPlace(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "edits",
			Script: `chmod 750 five; sed -i 's/one/1/;3,$d' five open; cat five open; stat -c %a five; ls -A`,
			Stdout: "1\ntwo\nx\ny750\napp.conf\nfive\nopen\n",
		},
		{
			Name: "backups",
			Script: `sed -i.bak 1d open
				cat open.bak
				mkdir b
				sed -i'b/*.old' 1d five
				ls b
				sed -n -i '$=' five
				cat five`,
			Stdout: "x\nyfive.old\n4\n",
		},
		{
			Name: "links",
			Script: `ln -s five l
				ln -s open m
				sed -i 1d l
				sed -i --follow-symlinks 1d m
				stat -c %F l m
				cat open
				wc -l < five`,
			Stdout: "regular file\nsymbolic link\ny5\n",
		},
		{
			Name:   "failures",
			Script: `sed -i 1d nope open; echo $?; cat open; mkdir d; sed -i 1d d; echo $?; sed -i p`,
			Stdout: "2\ny4\n",
			Stderr: "sed: can't read nope: No such file or directory\n" +
				"sed: couldn't edit d: not a regular file\nsed: no input files\n",
			Status: 4,
		},
		{
			Name:   "a bad script changes nothing",
			Script: `sed -i 's/a/b' open; cat open`,
			Stdout: "x\ny",
			Stderr: "sed: -e expression #1, char 5: unterminated `s' command\n",
		},
	})
}

func TestErrors(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "syntax",
			Script: `sed k five
				sed 's/a/b/x' five
				sed '/a' five
				sed '{p' five
				sed 'p}' five
				sed 1 five
				sed -e p -e 'pp' five
				sed a five`,
			Stderr: "sed: -e expression #1, char 1: unknown command: `k'\n" +
				"sed: -e expression #1, char 7: unknown option to `s'\n" +
				"sed: -e expression #1, char 2: unterminated address regex\n" +
				"sed: -e expression #1, char 0: unmatched `{'\n" +
				"sed: -e expression #1, char 2: unexpected `}'\n" +
				"sed: -e expression #1, char 1: missing command\n" +
				"sed: -e expression #2, char 2: extra characters after command\n" +
				"sed: -e expression #1, char 1: expected \\ after `a', `c' or `i'\n",
			Status: 1,
		},
		{
			Name: "operands",
			Script: `sed 's/a/\1/' five
				sed -E 's/(/x/' five
				sed 'y/a/bc/' five
				sed 'b x' five
				sed 0p five
				sed '1,p' five
				sed 's//x/' five`,
			Stderr: "sed: -e expression #1, char 7: invalid reference \\1 on `s' command's RHS\n" +
				"sed: -e expression #1, char 6: Unmatched ( or \\(\n" +
				"sed: -e expression #1, char 7: strings for `y' command are different lengths\n" +
				"sed: can't find label for jump to `x'\n" +
				"sed: -e expression #1, char 2: invalid usage of line address 0\n" +
				"sed: -e expression #1, char 3: unexpected `,'\n" +
				"sed: -e expression #1, char 0: no previous regular expression\n",
			Status: 1,
		},
		{
			Name: "files",
			Script: `sed p nope; echo $?
				sed -f nope five; echo $?
				sed 'w no/f' five; echo $?
				mkdir d
				sed p d; echo $?`,
			Stdout: "2\n4\n4\n4\n",
			Stderr: "sed: can't read nope: No such file or directory\n" +
				"sed: couldn't open file nope: No such file or directory\n" +
				"sed: couldn't open file no/f: No such file or directory\n" +
				"sed: read error on d: Is a directory\n",
		},
	})
}
