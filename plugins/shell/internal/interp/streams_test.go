package interp_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestRedirections(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "files",
			Script: `echo a >f; echo b >>f; cat <f; { echo o; echo e >&2; } >g 2>&1; cat g; { echo o; echo e >&2; } &>h
echo more &>>h; cat h; >empty; wc -c <empty`,
			Stdout: "a\nb\no\ne\no\ne\nmore\n0\n",
		},
		{
			Name: "descriptors above 2",
			Script: `exec 4>log; echo one >&4; { echo two >&5; } 5>>log; exec 4>&-; cat log; echo x >&4; exec 3<log
read a <&3; exec 6<&3-; read b <&6; echo $a $b; read <&3`,
			Stdout: "one\ntwo\none two\n",
			Stderr: "bash: 4: Bad file descriptor\nbash: 3: Bad file descriptor\n",
			Status: 1,
		},
		{
			Name: "a failed redirection fails one command",
			Script: `wc -l <absent; echo "in=$?"; echo x >no/dir/f; echo "out=$?"; v='a b'; echo >$v; echo >$u; echo >''
echo x >.; echo $?`,
			Stdout: "in=1\nout=1\n1\n",
			Stderr: "bash: absent: No such file or directory\nbash: no/dir/f: No such file or directory\n" +
				"bash: $v: ambiguous redirect\nbash: $u: ambiguous redirect\nbash: : No such file or directory\n" +
				"bash: .: Is a directory\n",
		},
		{
			Name:   "named descriptors",
			Script: `exec {fd}>f; echo $((fd >= 10)); echo a >&$fd; exec {fd}>&-; cat f; { echo b >&$w; } {w}>g; cat g`,
			Stdout: "1\na\nb\n",
		},
		{
			Name: "swapping streams",
			Script: `{ echo out; echo err >&2; } 3>&1 1>&2 2>&3 3>&-; echo x >/dev/stderr; echo y >/dev/fd/1
echo z >/dev/null; cat /dev/stdin <<<w`,
			Stdout: "err\ny\nw\n",
			Stderr: "out\nx\n",
		},
		{
			Name:   "noclobber",
			Script: `set -C; echo a >f; echo b >f; echo c >|f; echo d >/dev/null; echo e >>f; cat f`,
			Stdout: "c\ne\n",
			Stderr: "bash: f: cannot overwrite existing file\n",
		},
		{
			Name:   "reading and writing one file",
			Script: `printf 'abc\ndef\n' >f; exec 3<>f; read -n 2 v <&3; printf X >&3; cat f`,
			Stdout: "abX\ndef\n",
		},
		{
			Name:   "a full device and a closed descriptor",
			Script: `echo x >/dev/full; echo $?; echo x >&-; echo $?`,
			Stdout: "1\n1\n",
			Stderr: "bash: echo: write error: No space left on device\nbash: echo: write error: Bad file descriptor\n",
		},
		{
			Name:   "writing through symbolic links",
			Script: `mkdir d; echo v1 >d/t; ln -s t d/l; ln -s d e; echo v2 >e/l; cat d/t; readlink d/l`,
			Stdout: "v2\nt\n",
		},
		{
			Name: "here-documents",
			Script: "v=1; cat <<A; cat <<'B'; cat <<-C\n$v $(echo 2) `echo 3` \\$v \"q\" \\\" a\\\nb\nA\n$v \\\nB\n" +
				"\t\ttabs\n\tC",
			Stdout: "1 2 3 $v \"q\" \\\" ab\n$v \\\ntabs\n",
		},
		{
			Name: "here-documents in pipelines, substitutions and functions",
			Script: `cat <<A | tr a b
aa
A
v=$(cat <<'A'
it's )
A
); echo "$v"; f() { cat; } <<A
$1
A
f x; cat 3<<A <&3 <<<"string"
three
A`,
			Stdout: "bb\nit's )\nx\nstring\n",
		},
		{
			Name: "an unclosed here-document",
			Script: `cat <<EOF
text`,
			Stdout: "text\n",
			Stderr: "bash: warning: here-document at line 1 delimited by end-of-file (wanted `EOF')\n",
		},
		{
			Name: "command substitution",
			Script: "echo \"$(printf 'a\\n\\n')\" \"`echo \\`echo b\\` \\\"c\\\"`\" $(case x in x) echo d;; esac) $( #" +
				" )\necho e) \"$()\"; echo f >f; echo $(<f) `<f`; v=$(printf 'a\\0b'); echo $v",
			Stdout: "a b c d e \nf f\nab\n",
			Stderr: "bash: warning: command substitution: ignored null byte in input\n",
		},
		{
			Name:   "substitution waits for all writers",
			Script: `v=$({ sleep 0.02; echo late; } & echo early); echo $v`,
			Stdout: "early late\n",
		},
	})
}

func TestRead(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "fields",
			Script: `read a b <<<'  x  y  z  '; echo "[$a][$b]"; read <<<'  r  '; echo "[$REPLY]"
IFS=: read a b c <<<'1::3:4:'; echo "[$a][$b][$c]"; IFS=: read a b <<<'1:2:'; echo "[$b]"
IFS=, read -a v <<<'p,,q,'; declare -p v`,
			Stdout: "[x][y  z]\n[  r  ]\n[1][][3:4:]\n[2]\ndeclare -a v=([0]=\"p\" [1]=\"\" [2]=\"q\")\n",
		},
		{
			Name:   "backslashes",
			Script: `read a b <<<$'x\\ y z\\\nw'; echo "[$a][$b]"; read -r a <<<'x\y'; echo "$a"`,
			Stdout: "[x y][zw]\nx\\y\n",
		},
		{
			Name: "counts and delimiters",
			Script: `printf 'héllo wor:ld\0x' | { read -n 2 a; read -N 4 b; read -d : c; read -d '' d; read e
echo "$? [$a][$b][$c][$d][$e]"; }; read -n 0 z <<<a; echo "$? [$z]"`,
			Stdout: "1 [hé][llo ][wor][ld][x]\n0 []\n",
		},
		{
			Name: "the rest is left for the next command",
			Script: `printf '1\n2\n3\n' >f; { read a; cat; } <f; cat f | { read a; read b; cat; }; { read a; head -n 1
read b; echo $b; } <f`,
			Stdout: "2\n3\n3\n2\n3\n",
		},
		{
			Name:   "a file that is written through another descriptor between reads",
			Script: `printf 'a\nb\n' >f; exec 3<f 4<>f; read x <&3; printf 'c\nd\n' >&4; read y <&3; echo $x $y`,
			Stdout: "a d\n",
		},
		{
			Name:   "a file that changes between reads",
			Script: `printf 'a\nb\n' >f; exec 3<f; read x <&3; printf 'c\nd\n' >f; read y <&3; echo $x $y`,
			Stdout: "a d\n",
		},
		{
			Name: "timeouts",
			Script: `read -t 0.02 v < <(exec sleep 60); echo $?; kill $!; read -t 0 <<<x; echo $?; read -t x; read -u 9
read 1a <<<x; read -n x; echo $?`,
			Stdout: "142\n0\n1\n",
			Stderr: "bash: read: x: invalid timeout specification\n" +
				"bash: read: 9: invalid file descriptor: Bad file descriptor\n" +
				"bash: read: `1a': not a valid identifier\nbash: read: x: invalid number\n",
		},
		{
			Name: "mapfile",
			Script: `printf 'a\nb\nc' >f; mapfile v <f; declare -p v; mapfile -t -s 1 -n 1 v <f; declare -p v
readarray -t -O 3 v <f; declare -p v; mapfile -d , -t <<<'x,y'; declare -p MAPFILE; mapfile -t -C echo -c 2 v <f`,
			Stdout: "declare -a v=([0]=$'a\\n' [1]=$'b\\n' [2]=\"c\")\ndeclare -a v=([0]=\"b\")\n" +
				"declare -a v=([0]=\"b\" [3]=\"a\" [4]=\"b\" [5]=\"c\")\n" +
				"declare -a MAPFILE=([0]=\"x\" [1]=$'y\\n')\n1 b\n",
		},
	})
}

func TestPrinting(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "echo",
			Script: `echo -n a; echo -e 'b\tc\0101\x41\c' d; echo -E 'e\n' -n; echo -- -x; echo -nx; echo -e '\1\z'`,
			Stdout: "ab\tcAAe\\n -n\n-- -x\n-nx\n\\1\\z\n",
		},
		{
			Name: "printf strings",
			Script: `printf '%s-%5s-%-5s-%.2s-%*s-%c|%%\n' a b c def 3 g hi; printf '%s,%s;' 1 2 3
printf '%b|%b' 'a\n\101' 'b\cc' d; printf '\101\x41\"\n'`,
			Stdout: "a-    b-c    -de-  g-h|%\n1,2;3,;a\nA|bAA\"\n",
		},
		{
			Name: "printf numbers",
			Script: `printf '%d %i %5d %-5d| %05d %+d % d %.3d %x %#X %#o %u %d %d %d\n' 1 0x10 2 3 -4 5 6 7 255 255 8 -1 "'a" 010 ''
printf '%f %.2f %e %g %g %G %08.2f %.0f %#.0f %.20f\n' 1 2.675 1234.5 0.00001 100000000 1e-10 -3.14159 2.5 1 0.1`,
			Stdout: "1 16     2 3    | -0004 +5  6 007 ff 0XFF 010 18446744073709551615 97 8 0\n" +
				"1.000000 2.67 1.234500e+03 1e-05 1e+08 1E-10 -0003.14 2 1. 0.10000000000000000000\n",
		},
		{
			Name: "printf mistakes",
			Script: `printf '%d\n' 1x abc 99999999999999999999; echo $?; printf '%y'; printf '%'; printf
printf '%f\n' 1.5x; printf -v 1a x; echo $?`,
			Stdout: "1\n0\n9223372036854775807\n1\n1.500000\n2\n",
			Stderr: "bash: printf: 1x: invalid number\nbash: printf: abc: invalid number\n" +
				"bash: printf: warning: 99999999999999999999: Numerical result out of range\n" +
				"bash: printf: `y': invalid format character\nbash: printf: `%': missing format character\n" +
				"printf: usage: printf [-v var] format [arguments]\nbash: printf: 1.5x: invalid number\n" +
				"bash: printf: `1a': not a valid identifier\n",
		},
		{
			Name: "printf quoting and variables",
			Script: `printf '%q ' 'a b' '' "it's" $'\n' '~a' 'a,b' é '#'; printf -v 'a[1]' %03d 7; echo ${a[1]}
printf '%(%F %T)T|%6(%Y)T\n' 86400 0; TZ=Asia/Tokyo printf '%(%H %Z)T\n' 0`,
			Stdout: "a\\ b '' it\\'s $'\\n' \\~a a\\,b é \\# 007\n1970-01-02 00:00:00|  1970\n09 JST\n",
		},
		{
			Name: "zones that are given as rules",
			Script: `for TZ in CET-1CEST,M3.5.0,M10.5.0/3 '<+03>-3' UTC+02:30 XST5XDT; do
export TZ; printf '%(%H:%M %Z)T ' 1704110400 1720000000; echo; done`,
			Stdout: "13:00 CET 11:46 CEST \n15:00 +03 12:46 +03 \n09:30 UTC 07:16 UTC \n07:00 XST 05:46 XDT \n",
		},
		{
			Name:   "long spans of time",
			Script: `date -d '1970-01-01 UTC + 1700000000 seconds' +%s; date -d '2000-01-01 UTC 9000000 hours' +%F`,
			Stdout: "1700000000\n3026-09-19\n",
		},
	})
}
