package awk_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestFields(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "assignment",
			Script: `echo ' a  b   c ' | awk '{$2="X"; print; $6="f"; print; print NF; NF=2; print; $0="p q r"; print $3, NF; $1=$1; OFS="-"; print; $1=$1; print; i=1; print $(i+1), $i++, i, $NF}'`,
			Stdout: "a X c\na X c   f\n6\na X\nr 3\np q r\np-q-r\nq-0-1-r\n",
		},
		{
			Name:   "separators",
			Script: `echo 'a|b.c  d,e;;f' > f; for fs in '|' . ' ' '[ ]' '[,;]+' '' '\t'; do awk -F "$fs" '{print NF, $2}' f; done; echo 'a:b c' | awk '{FS=":"; print $1}'`,
			Stdout: "2 b.c  d,e;;f\n2 c  d,e;;f\n2 d,e;;f\n3 \n3 e\n13 |\n1 \na:b\n",
		},
		{
			Name:   "patterns and widths",
			Script: `echo 'a,"b,c",,d' | awk -v FPAT='([^,]*)|("[^"]+")' '{print NF, $2, $4}'; echo 'abcdéfg' | awk -v FIELDWIDTHS='2 1:2 *' '{print $1, $2, $3}'`,
			Stdout: "4 \"b,c\" d\nab dé fg\n",
		},
		{
			Name:   "paragraphs",
			Script: `printf '\n\na:b\nc\n\n\nd\n' | awk -v RS= -F: '{print NR, NF, $NF}'`,
			Stdout: "1 3 c\n2 1 d\n",
		},
		{
			Name:   "record patterns",
			Script: `printf 'a1b22c' | awk -v RS='[0-9]+' '{print $0, RT}'; printf 'a\r\nb\r\n' | awk -v RS='\r\n' -v ORS='|' 1; printf 'x\0y\0' | awk -v RS='\0' '{print NR $0}'; seq 3 | awk -v RS='^$' '{print length}'`,
			Stdout: "a 1\nb 22\nc \na|b|1x\n2y\n6\n",
		},
		{
			Name:   "records across buffers",
			Script: `seq 60000 | awk '{n+=$1} END {print n}'; seq 60000 | awk -v RS='0\n' 'END {print NR}'; seq 60000 | tr '\n' ' ' | awk '{print NF, $NF}'`,
			Stdout: "1800030000\n6000\n60000 60000\n",
		},
	})
}

func TestStringFunctions(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "substr and index",
			Script: `awk 'BEGIN {s="héllo"; print length(s), substr(s,2,3), substr(s,0,2), substr(s,-1), substr(s,4,9), substr(s,9) "|", substr(s,1.5,2), index(s,"l"), index(s,""), toupper(s), length(12.50)}'; echo é | LC_ALL=C awk '{print length}'`,
			Stdout: "5 éll hé héllo lo | hé 3 1 HÉLLO 4\n2\n",
		},
		{
			Name: "sub and gsub",
			Script: `awk 'BEGIN {s="banana"; print gsub(/a/,"[&]",s), s; s="abc"; gsub(/b*/,"-",s); print s; s="a.b"; sub(/\./,"\\&",s); print s; s="aa"; gsub(/^a/,"x",s); print s; s="a"; sub("a","\\\\&",s); print s; s="a b"; gsub(" ","\\ ",s); print s}'
echo 'a b' | awk '{sub(/a/,"x y"); print NF; gsub(/y/,"1 2",$2); print NF, $0}'`,
			Stdout: "3 b[a]n[a]n[a]\n-a-c-\na&b\nxa\n\\a\na\\ b\n3\n3 x 1 2 b\n",
		},
		{
			Name:   "gensub and match",
			Script: `awk 'BEGIN {print gensub(/(a+)(b)/,"\\2\\1","g","aab ab"), gensub(/o/,"0",2,"foo boo"); print match("key=val",/(\w+)=(\w+)/,m), RSTART, RLENGTH, m[1], m[2], m[2,"start"]; print match("x",/y/), RSTART, RLENGTH; r="^[0-9]{2}$"; print ("12" ~ r), ("a/b" ~ /[/]/), ("a/b" !~ /\//)}'`,
			Stdout: "baa ba fo0 boo\n1 1 7 key val 5\n0 0 -1\n1 1 0\n",
		},
		{
			Name:   "split",
			Script: `awk 'BEGIN {print split("a:b:",p,":"), p[3] "|"; print split("",p), length(p); print split(" a  b ",p); print split("a1b22c",p,/[0-9]+/,s), s[2]; print patsplit("x12y3",p,/[0-9]+/), p[1]; split("10 9",p); print (p[1]>p[2])}'`,
			Stdout: "3 |\n0 0\n2\n3 22\n2 12\n1\n",
		},
		{
			Name:   "ignoring case",
			Script: `printf 'Foo\nbar\n' | awk 'BEGIN {IGNORECASE=1} /FOO/ {print; print ($0=="fOO"), index($0,"O"); gsub(/O/,"0"); print}'`,
			Stdout: "Foo\n1 2\nF00\n",
		},
		{
			Name: "numbers and time",
			Script: `awk 'BEGIN {print int(-3.9), sqrt(16), exp(0), atan2(0,-1), and(12,10), or(12,10), xor(12,10), lshift(1,4), rshift(16,2), strtonum("0x1f"), strtonum("017"); srand(5); a=rand(); print srand(5), a==rand(), a<1
print strftime("%F %T %j", 86400*365), mktime("2020 02 30 0 0 0"), mktime("x"), (systime()>1e9)}'; TZ=EST5 awk 'BEGIN {print strftime("%H", 0), strftime("%H", 0, 1)}'`,
			Stdout: `-3 4 1 3.14159 8 14 6 16 4 31 15
5 1 1
1971-01-01 00:00:00 001 1583020800 -1 1
19 00
`,
		},
	})
}

func TestRedirection(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "getline",
			Script: `seq 5 > f; awk 'NR==1 {getline; print NR, $0; getline x; print NR, x, $0; while ((getline y < "f") > 0) n++; print n, NR; print (getline z < "gone"); "echo a b" | getline; print $2, NF, NR; "echo c" | getline w; print w; exit}' f`,
			Stdout: "2 2\n3 3 2\n5 3\n-1\nb 2 3\nc\n",
		},
		{
			Name:   "commands",
			Script: `awk 'BEGIN {c="echo 1; echo 2; exit 3"; while ((c | getline v) > 0) s+=v; print s, close(c), close("none"); print "before"; r=system("echo inside; exit 2"); print r; "yes" | getline y; close("yes"); print y}'`,
			Stdout: "3 3 -1\nbefore\ninside\n2\ny\n",
		},
		{
			Name:   "pipes out",
			Script: `printf 'b\na\n' | awk 'BEGIN {print "head"} {print | "sort"} END {close("sort"); print "tail"}'; printf 'b\na\n' | awk '{print | "sort"} END {print "end"}'`,
			Stdout: "head\na\nb\ntail\na\nb\nend\n",
		},
		{
			Name:   "files out",
			Script: `printf 'a 1\nb 2\na 3\n' | awk '{print $2 > ($1 ".txt"); printf "%s", $1 >> "all"} END {print "e" > "/dev/stderr"; print "o" > "/dev/stdout"}'; cat a.txt all`,
			Stdout: "o\n1\n3\naba",
			Stderr: "e\n",
		},
		{
			Name:   "environment",
			Script: `V=1 awk 'BEGIN {print ENVIRON["V"]+1; ENVIRON["W"]="w"; system("echo $W")}'`,
			Stdout: "2\nw\n",
		},
		{
			Name:   "reader goes away",
			Script: `awk 'BEGIN {while (1) print "y"}' | head -n 1`,
			Stdout: "y\n",
		},
	})
}

func TestErrors(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "missing file",
			Script: `awk 1 gone`,
			Stderr: "awk: fatal: cannot open file `gone' for reading: No such file or directory\n",
			Status: 2,
		},
		{
			Name:   "division by zero",
			Script: `echo 0 | awk '{print "a"; print 1/$1}'`,
			Stdout: "a\n",
			Stderr: "awk: cmd. line:1: (FILENAME=- FNR=1) fatal: division by zero attempted\n",
			Status: 2,
		},
		{
			Name:   "misused names",
			Script: `awk 'BEGIN {a[1]; print a}'; awk 'BEGIN {x=1; x[1]}'; awk 'BEGIN {f(1)}'`,
			Stderr: "awk: cmd. line:1: fatal: attempt to use array `a' in a scalar context\nawk: cmd. line:1: fatal: attempt to use scalar `x' as an array\nawk: cmd. line:1: fatal: function `f' not defined\n",
			Status: 2,
		},
		{
			Name:   "syntax",
			Script: `awk 'BEGIN {print 1 +}'; awk '{'; awk 'BEGIN {"x" |& getline}'`,
			Stderr: `awk: cmd. line:1: syntax error at "}"
awk: cmd. line:1: syntax error: unexpected newline or end of string
awk: cmd. line:1: two-way pipes (|&) are not supported
`,
			Status:  1,
			Differs: "gawk also quotes the line",
		},
		{
			Name: "limits",
			Script: `awk 'function f(n) {return f(n+1)+1} BEGIN {f(0)}'
awk "BEGIN {print $(printf '(%.0s' {1..3000})1}"
awk 'BEGIN {$1e9=1}'; awk 'BEGIN {printf "%2000000000d", 1}'`,
			Stderr: `awk: fatal: function calls nest too deeply
awk: cmd. line:1: program nests more than 2000 levels deep
awk: fatal: NF set to 1000000000, which is out of range
awk: fatal: a width or a precision is too large
`,
			Status:  2,
			Differs: "gawk has no such limits",
		},
	})
}
