package interp_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestQuoting(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "quotes and escapes",
			Script: `printf '<%s>' 'a b' "c  d" e\ f $'g\th\x41\101\u00e9\cA' $"i" "\$x \a \\" ''; echo`,
			Stdout: "<a b><c  d><e f><g\thAAé\u0001><i><$x \\a \\><>\n",
		},
		{
			Name: "a line continuation joins words, names and operators",
			Script: `ec\
ho a\
b; v=1; echo $\
v && \
echo c`,
			Stdout: "ab\n1\nc\n",
		},
		{
			Name:   "bytes that are not UTF-8 pass through",
			Script: `v=$'\xff\xfe'; echo "${#v}"; printf '%q\n' "$v"; [[ $v == ?? ]] && echo two`,
			Stdout: "2\n$'\\377\\376'\ntwo\n",
		},
		{
			Name:   "a lone dollar is text",
			Script: `echo $ "$" a$ $% "a$"b`,
			Stdout: "$ $ a$ $% a$b\n",
		},
	})
}

func TestSplitting(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "default separators",
			Script: `v=$' a  b\tc\n'; printf '<%s>' $v x$v"y" "$v"; echo`,
			Stdout: "<a><b><c><x><a><b><c><y>< a  b\tc\n>\n",
		},
		{
			Name:   "separators that are not white space",
			Script: `IFS=': '; v=':a::b : c:'; printf '<%s>' $v; echo`,
			Stdout: "<><a><><b><c>\n",
		},
		{
			Name:   "empty words and lists",
			Script: `e=; set --; printf '<%s>' $e "$e" "$@" "$@$e" "$@"''  "$*" x"$@"y; echo`,
			Stdout: "<><><><xy>\n",
		},
		{
			Name:   "at and star",
			Script: `set -- 'a b' '' c; IFS=-; printf '<%s>' "$@" "$*" $* x"$@"y; v=$@ w=$*; echo "$v|$w"`,
			Stdout: "<a b><><c><a b--c><a b><><c><xa b><><cy>a b  c|a b--c\n",
		},
		{
			Name:   "an empty IFS splits nothing",
			Script: `set -- 'a b' '' c; IFS=; printf '<%s>' $* $@ "$*"; echo`,
			Stdout: "<a b><c><a b><c><a bc>\n",
		},
		{
			Name:   "a separator of several bytes",
			Script: `IFS=é; v=aébèc; set -- $v; echo "$# $*"`,
			Stdout: "2 aébèc\n",
		},
		{
			Name: "operands are split unless quoted",
			Script: `printf '<%s>' ${u:-a b} "${u:-a b}" ${u:-"a b" c} "${u:-'a'}" ${u:-'a b'} "${u:-"x y"}" "${u:-\}\a}"
echo`,
			Stdout: "<a><b><a b><a b><c><'a'><a b><x y><}\\a>\n",
		},
		{
			Name:   "a list in an operand",
			Script: `set -- 'a b' c; printf '<%s>' "${u:-"$@"}" ${1+"$@"} "${u:-x$@y}" ${u:-$@}; echo`,
			Stdout: "<a b><c><a b><c><xa b><cy><a><b><c>\n",
		},
		{
			Name: "empty arrays in tests of being set",
			Script: `a=(); b=(''); c=('' '')
printf '<%s>' "${a[@]-u}" "${a[@]:+p}" "${b[@]:-e}" "${b[@]+p}" "${c[@]:-e}" "${a[@]+"${a[@]}"}" "${b[@]:+p}"; echo`,
			Stdout: "<u><e><p><><><>\n",
		},
	})
}

func TestBraces(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "lists, nesting and sequences",
			Script: `echo a{b,c{d,e},}f {1..3} {3..1} {01..10..4} {a..e..2} {-2..1} {x} {} {a,b {1..a} "{a,b}" {a\,b,c} {1..7..-3} {-01..01}`,
			Stdout: "abf acdf acef af 1 2 3 3 2 1 01 05 09 a c e -2 -1 0 1 {x} {} {a,b {1..a} {a,b} a,b c " +
				"1 4 7 -01 000 001\n",
		},
		{
			Name:   "braces come before variables",
			Script: `a=1 ax=2; echo {$a,b}x ${a}{y,z} {"a b",$(echo c)}`,
			Stdout: "2 bx 1y 1z a b c\n",
		},
		{
			Name:   "empty alternatives vanish",
			Script: `printf '<%s>' {,a,} {'',b}; echo`,
			Stdout: "<a><><b>\n",
		},
		{
			Name:   "not in assignments",
			Script: `v={a,b}; echo $v; declare w={a,b}; echo $w; set +B; echo {a,b}`,
			Stdout: "{a,b}\nb\n{a,b}\n",
		},
		{
			Name: "tildes",
			Script: `HOME=/h; echo ~ ~/a a~ "~" ~"/a" x=~:~ {~,b} ~nobody-here ${u:-~}; v=~/a:~/b:c~; echo $v
w=${u:-~:~}; echo $w`,
			Stdout: "/h /h/a a~ ~ ~/a x=/h:/h /h b ~nobody-here /h\n/h/a:/h/b:c~\n/h:/h\n",
		},
	})
}

func TestParameters(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "defaults",
			Script: `e=; echo "${u-a} ${e-a} ${e:-a} ${e+b} ${e:+b} ${u:=c} $u"`,
			Stdout: "a  a b  c c\n",
		},
		{
			Name:   "a missing parameter ends the script",
			Script: `echo before; : "${u:?is needed}"; echo after`,
			Stdout: "before\n",
			Stderr: "bash: u: is needed\n",
			Status: 1,
		},
		{
			Name:   "nounset",
			Script: `set -u; a=(); echo "${a[@]}" "$@" ${u-ok}; echo $1; echo after`,
			Stdout: "ok\n",
			Stderr: "bash: $1: unbound variable\n",
			Status: 1,
		},
		{
			Name: "nounset with elements and lengths",
			Script: `set -u; a=(x); (echo ${a[3]}); (echo ${#u}); (echo $((u))); (echo ${u[@]}); (echo ${u/a/b})
(echo ${!u}); echo ${#a[3]}`,
			Stdout: "\n0\n",
			Stderr: "bash: a[3]: unbound variable\nbash: u: unbound variable\nbash: u: unbound variable\n" +
				"bash: u: unbound variable\nbash: u: invalid indirect expansion\n",
		},
		{
			Name: "prefixes and suffixes",
			Script: `p=/a/b.tar.gz; echo ${p##*/} ${p%.*} ${p%%.*} ${p#*/} ${p%"*"} ${p#[!a]} "${p#'/a'}"; s='*x'
echo ${s#\*} ${s#"*"}`,
			Stdout: "b.tar.gz /a/b.tar /a/b a/b.tar.gz /a/b.tar.gz a/b.tar.gz /b.tar.gz\nx x\n",
		},
		{
			Name: "replacement",
			Script: `s=banana
echo ${s/a/o} ${s//a/o} ${s/#b/B} ${s/%a/A} ${s//[an]} ${s/a*n/-} ${s//a/<&>} ${s//a/\&} "${s//a/"&"}" ${s/#/>} ${s/%/<} ${s//}`,
			Stdout: "bonana bonono Banana bananA b b-a b<a>n<a>n<a> b&n&n& b&n&n& >banana banana< banana\n",
		},
		{
			Name: "replacing slashes and backslashes",
			Script: `s='a/b\c'; echo "${s//\//_}" "${s////_}" "${s//\\/\\\\}" "${s//'\'/x}" "${s/\//'q'}"; e=
echo "[${e/*/x}][${u/*/x}][${e/#/x}]"`,
			Stdout: "a_b\\c a_b\\c a/b\\\\c a/bxc aqb\\c\n[x][][x]\n",
		},
		{
			Name: "substrings",
			Script: `s=héllo
echo ${s:1} ${s:1:2} ${s: -2} ${s:(-3):2} ${s:1:-1} ${s::2} "[${s:9}]" "[${s: -9}]" ${s:1?2:3} ${#s} "[${s:1:}]"
LC_ALL=C; echo ${#s}`,
			Stdout: "éllo él lo ll éll hé [] [] llo 5 []\n6\n",
		},
		{
			Name: "a negative length out of range",
			Script: `s=abc; echo ${s:2:-2}; echo same line
echo next line $?`,
			Stdout: "next line 1\n",
			Stderr: "bash: -2: substring expression < 0\n",
		},
		{
			Name: "slices of parameters and arrays",
			Script: `set -- a b c; a=([1]=x [5]=y [9]=z)
echo ${@:2} ${@: -1} ${*:1:2} / ${a[@]:2} / ${a[@]: -1} / ${a[@]:1:2} / ${@:5} ${a[5]:0:1}`,
			Stdout: "b c c a b / y z / z / x y / y\n",
		},
		{
			Name:   "case",
			Script: `s='éa bc'; echo ${s^} ${s^^} ${s^^[ab]} ${s@U} ${s@u}; s=ABC; echo ${s,} ${s,,} ${s~~} ${s@L}`,
			Stdout: "Éa bc ÉA BC éA Bc ÉA BC Éa bc\naBC abc abc abc\n",
		},
		{
			Name:   "operators apply to each element",
			Script: `a=(ab 'c b'); printf '<%s>' "${a[@]%b}" "${a[@]/b/x}" "${a[*]^}" "${a[@]/#/-}" "${a[@]@Q}"; echo`,
			Stdout: "<a><c ><ax><c x><Ab C b><-ab><-c b><'ab'><'c b'>\n",
		},
		{
			Name: "transformations",
			Script: `s=$'it\'s'; n=$'a\nb'; e='a\tb'; declare -ir i=3; a=(1 'x y'); declare -A m=([k]='v w')
echo ${s@Q} ${n@Q} "${e@E}" ${i@a} "${i@A}" "${s@A}" "${a[@]@A}" "${m[@]@A}" "${a[@]@K}" "${m[@]@K}" "${m[@]@k}" "${a[@]@a}" "[${u@Q}${u@A}${u@a}]" "${a@A}" "${m@A}" "${m@a}"`,
			Stdout: "'it'\\''s' $'a\\nb' a\tb ir declare -ir i='3' s='it'\\''s' declare -a a=([0]=\"1\" [1]=\"x y" +
				"\") declare -A m=([k]=\"v w\" ) 0 \"1\" 1 \"x y\" k \"v w\"  k v w a a [] declare -a a='1' dec" +
				"lare -A m A\n",
		},
		{
			Name: "transformations of parameters",
			Script: `set -- a 'b c'
printf '<%s>' "${@@Q}" "${*@Q}" "${@@A}" "${1@A}" "${@@a}" "${@@K}" "${?@a}" "${1@K}"; echo`,
			Stdout: "<'a'><'b c'><'a' 'b c'><set><--><'a'><'b c'><><><><'a'><'b c'><><'a'>\n",
		},
		{
			Name:   "prompts",
			Script: `v=x; p='\\ $v \101 $((1+1))\n\[\]'; echo "${p@P}"`,
			Stdout: "\\ x A 2\n\n",
		},
		{
			Name: "indirection",
			Script: `a=(x y); v=a; r='a[1]'; all='a[@]'; n=1; set -- p
printf '<%s>' ${!v} ${!r} "${!all}" ${!n} ${!#} ${!v:-d} ${!r/y/z} "${!a[@]}"; pre1=1 pre2=2
echo ${!pre*} "${!pre@}"`,
			Stdout: "<x><y><x><y><p><p><x><z><0><1>pre1 pre2 pre1 pre2\n",
		},
		{
			Name: "bad indirection",
			Script: `r='a b'; echo ${!r}
echo ${!u}
e=; echo ${!e}
declare d; echo "[${!d}]"
r=t; echo ${!r:=new} $t`,
			Stdout: "[]\nnew new\n",
			Stderr: "bash: a b: invalid variable name\nbash: u: invalid indirect expansion\n" +
				"bash: : invalid variable name\n",
		},
		{
			Name: "a bad substitution fails only when reached",
			Script: `if false; then echo ${a b}; fi; echo ok; echo ${%}; echo skipped
echo ${#a:-x}
echo ${a[]}
echo ${a[0][0]}
echo $?`,
			Stdout: "ok\n1\n",
			Stderr: "bash: ${%}: bad substitution\nbash: ${#a:-x}: bad substitution\nbash: ${a[]}: bad substitution\n" +
				"bash: ${a[0][0]}: bad substitution\n",
		},
		{
			Name:   "special parameters that look like operators",
			Script: `set -- a bb; echo ${#} ${##} ${#2} ${#@} ${#?} ${##2} ${#:-x} ${10-none} $10 ${#-}`,
			Stdout: "2 1 2 2 1 2 none a0 2\n",
		},
		{
			Name:   "the last argument",
			Script: `: a b; echo $_; f() { :; }; f c; echo $_; v=1; echo "[$_]"`,
			Stdout: "b\nc\n[]\n",
		},
		{
			Name:   "a replacement that uses its own pattern",
			Script: `v=xab; echo ${v/a?/$(: $BASHPID; echo ${v/a?/y})}`,
			Stdout: "xxy\n",
		},
		{
			Name:   "a search for a pattern with a star inside",
			Script: `v=xa1a2b3; echo ${v/a?*b/-} ${v/a2*3/-} ${v/a*c/-} ${v//[0-9]a*b/-}`,
			Stdout: "x-3 xa1- xa1a2b3 xa-3\n",
		},
	})
}

func TestGlobs(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "wildcards, dots and order",
			Script: `: >b >a >.h >'c d' >B; echo * .* ?\ ? [ab] [!ab] [[:upper:]] "*" z* [a; v='[ab]'; echo $v "$v"`,
			Stdout: "B a b c d .h c d a b B B * z* [a\na b [ab]\n",
		},
		{
			Name:   "directories",
			Script: `mkdir -p d/e f; : >d/x >d/e/y >g; echo */ */* d/*/y ./d/x* d//? */nothing`,
			Stdout: "d/ f/ d/e d/x d/e/y ./d/x d//e d//x */nothing\n",
		},
		{
			Name: "options",
			Script: `: >a >.h >Z; shopt -s nullglob; echo [ z* ]; shopt -s dotglob; echo *; shopt -s nocaseglob; echo z*
set -f; echo *`,
			Stdout: "[ ]\n.h Z a\nZ\n*\n",
		},
		{
			Name: "failglob",
			Script: `shopt -s failglob; echo z*; echo same line
echo $?`,
			Stdout: "1\n",
			Stderr: "bash: no match: z*\n",
		},
		{
			Name: "globstar",
			Script: `mkdir -p a/b; : >x.go >a/y.go >a/b/z.go; shopt -s globstar; echo **/*.go; echo **; echo a/**
echo **/; echo **/**/z.go`,
			Stdout: "a/b/z.go a/y.go x.go\na a/b a/b/z.go a/y.go x.go\na/ a/b a/b/z.go a/y.go\na/ a/b/\na/b/z.go\n",
		},
		{
			Name: "extglob",
			Script: `shopt -s extglob
: >a.c >b.h >ab.c >.x.c; echo !(*.c) @(a|b).* +([ab]).c ?(a)b.* *(z); v=aaab
echo ${v##+(a)} ${v#+(a)} ${v%%?(a)b} ${v//@(a|b)/-} ${v//*(z)/-}`,
			Stdout: "b.h a.c b.h a.c ab.c ab.c b.h *(z)\nb aab aa ---- -a-a-a-b\n",
		},
		{
			Name:   "GLOBIGNORE",
			Script: `mkdir d; : >a.o >a.c >.h >d/b.o; GLOBIGNORE='*.o:d'; echo * d/*; unset GLOBIGNORE; echo *`,
			Stdout: ".h a.c d/b.o\na.c a.o d\n",
		},
		{
			Name:   "escaped wildcards in variables",
			Script: `: >'*' >a; v='\*'; echo $v; v='\a*'; echo $v; echo [\-a] ["a"]`,
			Stdout: "\\*\na\na a\n",
		},
		{
			Name: "sets",
			Script: `for p in '[]a]' '[!]]' '[a-]' '[[:digit:]x]' '[z-a]' '[\]]' '[[]' '[[=a=]]'; do for c in a ] - 1 [; do [[ $c == $p ]] && printf %s $c; done
echo; done`,
			Stdout: "a]\na-1[\na-\n1\n\n]\n[\na\n",
		},
		{
			Name:   "classes beyond ASCII",
			Script: `for c in ٣ é $'\u2003' €; do for k in alpha word blank punct nope; do [[ $c == [[:$k:]] ]]; printf $?; done; echo; done`,
			Stdout: "00111\n00111\n11011\n11101\n",
		},
	})
}
