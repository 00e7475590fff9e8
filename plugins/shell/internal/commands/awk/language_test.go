package awk_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestEverydayPrograms(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "sum by key",
			Script: `printf 'a 1\nb 2.5\na 3\n' | awk '{s[$1]+=$2} END {for (k in s) print k, s[k]}' | sort`,
			Stdout: "a 4\nb 2.5\n",
		},
		{
			Name:   "csv columns",
			Script: `printf 'n,v\nx,1\ny,22\n' | awk -F, -v OFS='\t' 'NR>1 && $2>5 {$1=toupper($1); print; print NF, $NF}'`,
			Stdout: "Y\t22\n2\t22\n",
		},
		{
			Name: "two files",
			Script: `printf 'a 1\nb 2\n' > x; printf 'b\nc\n' > y
awk 'NR==FNR {m[$1]=$2; next} $1 in m {print FILENAME, $1, m[$1]} !($1 in m) {print FNR, "none"}' x y`,
			Stdout: "y b 2\n2 none\n",
		},
		{
			Name:   "unique lines and ranges",
			Script: `printf 'a\nb\na\nc\nd\nb\n' > f; awk '!seen[$0]++' f; awk '/b/,/c/' f; awk 'NR==2,NR==2' f; awk 'END{print NR, $0}' f`,
			Stdout: "a\nb\nc\nd\nb\na\nc\nb\nb\n6 b\n",
		},
		{
			Name:   "operands that assign",
			Script: `echo 1 > f; awk '{print v, $0}' v=a f 'v=b\tc' f; echo in | awk '{print x, FILENAME}' x=1`,
			Stdout: "a 1\nb\tc 1\n1 -\n",
		},
		{
			Name:   "program in a file",
			Script: `printf '#!/usr/bin/awk -f\r\nBEGIN {\r\n  print "hi", \\\r\n ARGC, ARGV[1] # note\r\n}\r\n' > p.awk; awk -f p.awk one`,
			Stdout: "hi 2 one\n",
		},
		{
			Name:   "in place",
			Script: `printf 'a 1\nb 2\n' > f; cp f g; gawk -i inplace '{print $2} END {print "done"}' f g; cat f g`,
			Stdout: "done\n1\n2\n1\n2\n",
		},
		{
			Name:   "exit runs END",
			Script: `seq 5 | awk '{print} NR==2 {exit 3} END {print "end"}'; echo $?; awk 'BEGIN {exit} END {exit 4}'`,
			Stdout: "1\n2\nend\n3\n",
			Status: 4,
		},
	})
}

func TestExpressions(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "precedence",
			Script: `awk 'BEGIN {print 1+2*3, 2^3^2, -2^2, 2^-1, 7%3, -7%3, 5.5%2, 1 -1, 1 " " -1, !0+1, (1<2) (2<1), 1?2:3, 2**3
x = y = 4; x ^= 2; y %= 3; print x, y, x++ + ++x, x--, -x; print (1,2) in a, 1 && z = 5, z}'`,
			Stdout: "7 512 -4 0.5 1 -1 1.5 0 1-1 2 10 2 8\n16 1 34 18 -17\n0 1 5\n",
		},
		{
			Name:   "comparison",
			Script: `echo '10 9 abc 1e1 +10 0x10 .5' | awk '{print ($1>$2), ($1>"9"), ($3>$1), ($1==$4), ($1==$5), $6+0, $7+0, ($8==0), ($8==""), (u==0), (u=="")}'`,
			Stdout: "1 0 1 1 1 0 0.5 0 1 1 1\n",
		},
		{
			Name:   "truth",
			Script: `printf '0\n0.0\n\n a\n1\n' | awk '{print $0 ? "t" : "f", ($0 "") ? "t" : "f"}'`,
			Stdout: "f t\nf t\nf f\nt t\nt t\n",
		},
		{
			Name:   "number output",
			Script: `awk 'BEGIN {print 1e6, 1e16, 2^53, 2^64, 0.1+0.2, 1/3, 100000000/3, -0, 1e-7, 011, 0x1F, "3x"+1, -log(0); OFMT="%.2f"; CONVFMT="%.3f"; x=3.14159; print x, x ""; a[x]; for (k in a) print k}'`,
			Stdout: `1000000 10000000000000000 9007199254740992 18446744073709551616 0.3 0.333333 3.33333e+07 0 1e-07 9 31 4 +inf
3.14 3.142
3.142
`,
		},
		{
			Name: "printf",
			Script: `awk 'BEGIN {printf "%5d|%-5d|%05d|%+d|%.3d|%x|%#o|%X|%u|%c%c|%5.2f|%e|%g|%G|%10.3s|%-4s|%%|%*d|%i|%d|%d\n", 1, 2, -3, 4, 5, 255, 8, 255, 7, 65, "hey", 3.14159, 1234.5, 1e-5, 1e20, "abcdef", "é", 4, 9, 2.9, "7up", 2^63
printf("%s %s\n", "a", 1.5); printf "%c|%5c|100%\n", 233, "é"; print sprintf("%6.1f%%", 99.95)}'`,
			Stdout: `    1|2    |-0003|+4|005|ff|010|FF|7|Ah| 3.14|1.234500e+03|1e-05|1E+20|       abc|é   |%|   9|2|7|9223372036854775808
a 1.5
é|    é|100%
 100.0%
`,
		},
		{
			Name:   "concatenation in a loop",
			Script: `awk 'BEGIN {for (i=0; i<2000; i++) {s = s i ","; if (i==1000) t = s; u = u "x"}; t = t "!"; print length(s), length(t), substr(t, length(t)-5), substr(s, length(t)-5, 8), length(u)}'`,
			Stdout: "8890 3896 1000,! 1000,100 2000\n",
		},
		{
			Name:   "parenthesized print",
			Script: `awk 'BEGIN {print (1)(2); print (1,2); print (1>2) ? "a" : "b"; print 1, 2 > "o" ".txt"; close("o.txt"); getline l < "o.txt"; print l; print length "x"}'`,
			Stdout: "12\n1 2\nb\n1 2\n0x\n",
		},
	})
}

func TestStatements(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "loops",
			Script: `awk 'BEGIN {for (i=0;;i++) {if (i==1) continue; else if (i>2) break; print i}
do print "once"; while (0)
while (j++<2)
  print j
if (0) print "no"
else
  print "yes"
for (;k<1;k++);
}'`,
			Stdout: "0\n2\nonce\n1\n2\nyes\n",
		},
		{
			Name:   "switch",
			Script: `printf 'a\n2\nzed\nq\n' | awk '{switch ($1) {case "a": print "A"; case 2: print "two"; break; case /^z/: print "z"; break; default: print "other"}}'`,
			Stdout: "A\ntwo\ntwo\nz\nother\n",
		},
		{
			Name: "functions",
			Script: `awk 'function fib(n) {return n<2 ? n : fib(n-1)+fib(n-2)}
function fill(a, n,   i) {for (i=1; i<=n; i++) a[i]=i*i}
function outer(b) {fill(b, 2)}
function set(v) {v=1}
BEGIN {print fib(15); outer(x); print length(x), x[2], "[" i "]"; set(y); y=2; print y}'`,
			Stdout: "610\n2 4 []\n2\n",
		},
		{
			Name:   "next and exit inside functions",
			Script: `seq 4 | awk 'function skip() {next} function quit() {exit 7} NR==2 {x = 1 skip()} NR==4 {quit()} {print}'`,
			Stdout: "1\n3\n",
			Status: 7,
		},
		{
			Name:   "files",
			Script: `seq 3 > a; seq 4 6 > b; awk 'BEGINFILE {if (ERRNO) {print "no", FILENAME; nextfile}} FNR==2 {nextfile} {print} ENDFILE {print FILENAME, FNR}' a gone b`,
			Stdout: "1\na 2\nno gone\n4\nb 2\n",
		},
	})
}

func TestArrays(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "membership and deletion",
			Script: `awk 'BEGIN {a[1]; a["1"]=2; a[01]++; a["01"]; a[1,2]; a[1000]; a[-1]; print length(a), a[1], ((1,2) in a), (3 in a); delete a[1]; print length(a); delete a; print length(a)
for (i=50; i>0; i-=7) b[i]; n=0; for (k in b) n+=k; print n; for (i=1; i<=60; i++) b[i]++; print length(b), b[50]}'`,
			Stdout: "5 3 1 0\n4\n0\n204\n60 1\n",
		},
		{
			Name:   "arrays of arrays",
			Script: `awk 'BEGIN {a["x"]["p"]=1; a["x"]["q"]=2; a["y"]=3; split("u v", a["z"]); print length(a), length(a["x"]), isarray(a["x"]), ("p" in a["x"]), a["z"][2], typeof(a), typeof(1), typeof("s"), typeof(none)}'`,
			Stdout: "3 2 1 1 v array number string untyped\n",
		},
		{
			Name: "sorting",
			Script: `awk 'function bylen(i, a, j, b) {return length(a)-length(b)}
BEGIN {n=split("10 9 pear apple 100", v); asort(v, w); print w[1], w[2], w[3], w[4], w[5]; c["b"]=1; c["a"]=3; c["c"]=2; asorti(c, k); print k[1] k[2] k[3]
PROCINFO["sorted_in"]="@val_num_desc"; for (i in c) printf "%s", i; PROCINFO["sorted_in"]="@ind_str_desc"; for (i in c) printf "%s", i; print ""; asort(v, w, "bylen"); print w[1], w[n]}'`,
			Stdout: "9 10 100 apple pear\nabc\nacbcba\n9 apple\n",
		},
		{
			Name:   "numeric keys in order",
			Script: `printf '3\n1\n2\n10\n' | awk '{a[$1]} END {for (k in a) print k}'`,
			Stdout: "1\n2\n3\n10\n",
		},
	})
}
