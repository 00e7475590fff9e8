package jq_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestLanguage(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "paths",
			Script: `jq -nc '{a:{b:[1,2,3]},"c d":null} | .a.b[1], .a.b[-1], .a.b[1:], .a.b[:-1], ."c d".x, .["a"].b[9], [.a.b[]], [.a.b.x?], [.[]?|.[]?], ("héllo"|.[1:3]), [..|numbers], [paths], [paths(type=="number")], getpath(["a","x"]), [path(.a.b[0,1], ..|select(.==3))?]'`,
			Stdout: `2
3
[2,3]
[1,2]
null
null
[1,2,3]
[]
[[1,2,3]]
"él"
[1,2,3]
[["a"],["a","b"],["a","b",0],["a","b",1],["a","b",2],["c d"]]
[["a","b",0],["a","b",1],["a","b",2]]
null
[["a","b",2]]
`,
		},
		{
			Name:   "order of results",
			Script: `jq -nc '[(1,2)+(10,20)], ["\(1,2)-\(3,4)"], [{a:(1,2),b:(3,4)}], ([[1,2],[3,4]]|[.[0,1][0,1]]), [range(0,1;3,4)], [(true,false) and (true,false)], [if (true,false) then 1 else 2 end], [(null,1,2)//3], [(null,false)//(3,4)]'`,
			Stdout: `[11,12,21,22]
["1-3","2-3","1-4","2-4"]
[{"a":1,"b":3},{"a":1,"b":4},{"a":2,"b":3},{"a":2,"b":4}]
[1,3,2,4]
[0,1,2,0,1,2,3,1,2,1,2,3]
[true,false,false]
[1,2]
[1,2]
[3,4]
`,
		},
		{
			Name:   "operators",
			Script: `jq -nc '"a"+"b", [1]+[2], {a:1}+{b:2,a:3}, null+1, [1,2,1]-[1], {a:{b:1}}*{a:{c:2}}, "ab"*2, "a,b"/",", 7%3, -7%3, 1-2-3, -(1+2), ([null,true,false,0,"a",[],{},[0],{a:1}]|sort), ({a:1,b:2}=={b:2,a:1}), (1<"a"), (nan<nan)'`,
			Stdout: `"ab"
[1,2]
{"a":3,"b":2}
1
[2]
{"a":{"b":1,"c":2}}
"abab"
["a","b"]
1
-1
-4
-3
[null,false,true,0,"a",[],[0],{},{"a":1}]
true
true
true
`,
		},
		{
			Name:   "assignment",
			Script: `jq -nc '{a:[1,2,3],b:1} | (.a[]|=.*2), (.b+=1), (.a[1]=.b), (.x.y[1]=0), (.a[1:]=[9]), (.z//=5), ((.a[]|select(.>1))|=empty), ((.a,.b)=0), del(.a[0,2],.b), (.b=(1,2)).b, pick(.a[0]), to_entries[1], delpaths([["a",0],["a"]]), setpath(["a",0];5)'`,
			Stdout: `{"a":[2,4,6],"b":1}
{"a":[1,2,3],"b":2}
{"a":[1,1,3],"b":1}
{"a":[1,2,3],"b":1,"x":{"y":[null,0]}}
{"a":[1,9],"b":1}
{"a":[1,2,3],"b":1,"z":5}
{"a":[1],"b":1}
{"a":0,"b":0}
{"a":[2]}
1
2
{"a":[1]}
{"key":"b","value":1}
{"b":1}
{"a":[5,2,3],"b":1}
`,
		},
		{
			Name:   "old versions stay as they were",
			Script: `jq -nc '[foreach range(40) as $i ({}; .["k\($i%25)"]=$i)] | map(add), (.[30]|.k3,length)'; jq -nc '[range(30)] as $a | ($a|.[0]=7) as $b | ($b|.[1]=8) as $c | ($b+[5]) as $d | ($c+[6]) as $e | [$a,$b,$c,$d,$e] | map(.[:2]+.[-1:])'`,
			Stdout: `[0,1,3,6,10,15,21,28,36,45,55,66,78,91,105,120,136,153,171,190,210,231,253,276,300,325,350,375,400,425,450,475,500,525,550,575,600,625,650,675]
28
25
[[0,1,29],[7,1,29],[7,8,29],[7,1,5],[7,8,6]]
`,
		},
		{
			Name:   "updating in a loop takes linear time",
			Script: `jq -n 'reduce range(100000) as $i ({}; .["k\($i)"]+=1) | length'; jq -n 'reduce range(100000) as $i ([]; .+[$i]) | .[]|=.+1 | add'; jq -n 'reduce range(300000) as $i (""; .+"0123456789") | length'`,
			Stdout: "100000\n5000050000\n3000000\n",
		},
		{
			Name:   "bindings",
			Script: `jq -nc '[1,{a:2,b:[3]}] as [$x,{$a,b:[$y],("a"):$z}] | [$x,$a,$y,$z]'; jq -nc '([1],{a:2}) as [$a] ?// {$a} | $a'; jq -nc '1 as $x | def f: $x; 2 as $x | [f,$x,$__loc__.line]'`,
			Stdout: "[1,2,3,2]\n1\n2\n[1,2,1]\n",
		},
		{
			Name:   "functions",
			Script: `jq -nc 'def fac: if .<2 then 1 else .*(.-1|fac) end; def twice(f): f|f; def add2($a;$b): $a+$b+a; def g(f): def h: f; h; (10|fac), (3|twice(.*2)), [add2(1,2;10)], g(g(4)), (0|until(.>=300000;.+1)), [1|while(.<9;.*2)], [limit(3;1|repeat(.*3))]'`,
			Stdout: "3628800\n12\n[12,13,13,14]\n4\n300000\n[1,2,4,8]\n[3,3,3]\n",
		},
		{
			Name:   "control",
			Script: `jq -nc 'reduce (1,2,3) as $x (0;.+$x), [foreach (1,2,3) as $x (0;.+$x;[$x,.])], [label $o|1,break $o,2], first(range(5;9)), nth(2;range(9)), last(1,2), isempty(empty), (try error({a:1}) catch .a), [(1,error("x"),2)?], (try ((try 1 catch 2)|error("d")) catch .), (3|if .==1 then "a" elif .==3 then "b" end), (if false then 1 end)'`,
			Stdout: "6\n[[1,1],[2,3],[3,6]]\n[1]\n5\n2\n2\ntrue\n1\n[1]\n\"d\"\n\"b\"\nnull\n",
		},
		{
			Name:   "objects",
			Script: `jq -nc '"k" as $v | {a:1,"b c":2,if:3} | {a,"b c",if,$v,"x\(.a)":.a|-.,(.a|tostring):2,@base64 "e\(1)":0}'`,
			Stdout: "{\"a\":1,\"b c\":2,\"if\":3,\"v\":\"k\",\"x1\":-1,\"1\":2,\"eMQ==\":0}\n",
		},
	})
}

func TestBuiltins(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "arrays",
			Script: `jq -nc '[{n:"b",v:2},{n:"a",v:2},{n:"c",v:1}] | sort_by(.v), sort_by(.v,.n)[1], (group_by(.v)|map(length)), unique_by(.v), min_by(.v), max_by(.v), (map(.v)|add,unique,min,max,reverse,any(.>1),all(.>1),index(2),rindex(2),indices([2,1]),bsearch(3),contains([1]),inside([1,2]),first,last), INDEX(.n).a, (.[0].n|IN("a","b"))'
jq -nc '([1,[2,[3]]]|flatten,flatten(1),[tostream],fromstream(tostream)), ([[1,2],[3]]|transpose,[combinations]), [range(5;0;-2)], ([]|add,min), [1|truncate_stream([[0],1],[[1,0],2],[[1,0]])]'`,
			Stdout: `[{"n":"c","v":1},{"n":"b","v":2},{"n":"a","v":2}]
{"n":"a","v":2}
[1,2]
[{"n":"c","v":1},{"n":"b","v":2}]
{"n":"c","v":1}
{"n":"a","v":2}
5
[1,2]
1
2
[1,2,2]
true
false
0
1
[1]
-4
true
true
2
1
{"n":"a","v":2}
true
[1,2,3]
[1,2,[3]]
[[[0],1],[[1,0],2],[[1,1,0],3],[[1,1,0]],[[1,1]],[[1]]]
[1,[2,[3]]]
[[1,3],[2,null]]
[[1,3],[2,3]]
[5,3,1]
null
null
[[[0],2],[[0]]]
`,
		},
		{
			Name:   "objects",
			Script: `jq -nc '{b:1,a:{c:null}} | keys, keys_unsorted, has("a"), ("b"|in({b:0})), map_values(type), with_entries(.key|=ascii_upcase), walk(if type=="number" then .+1 else . end), contains({a:{}}), ([{name:"n",value:1}]|from_entries), [.[]|objects,scalars], length, tojson, (tojson|fromjson), tostring'`,
			Stdout: `["a","b"]
["b","a"]
true
true
{"b":"number","a":"object"}
{"B":1,"A":{"c":null}}
{"b":2,"a":{"c":null}}
true
{"n":1}
[1,{"c":null}]
2
"{\"b\":1,\"a\":{\"c\":null}}"
{"b":1,"a":{"c":null}}
"{\"b\":1,\"a\":{\"c\":null}}"
`,
		},
		{
			Name:   "strings",
			Script: `jq -nc '"Héllo, World" | length, utf8bytelength, ascii_downcase, split(", "), ltrimstr("Hé"), rtrimstr("x"), startswith("H"), endswith("d"), (explode|implode), contains("o,"), ([1,null,"a"]|join("-")), ("12"|tonumber), ("a,b"|index(","))'`,
			Stdout: `12
13
"héllo, world"
["Héllo","World"]
"llo, World"
"Héllo, World"
true
true
"Héllo, World"
true
"1--a"
12
1
`,
		},
		{
			Name:   "formats",
			Script: `jq -nr '[1,"a\"b\tc'"'"'",null,true] | @csv, @tsv, @sh, @json, @html, (.[1]|@uri,@base64,(@base64|@base64d)), @sh "echo \(.[1])", @text "\(.)"'`,
			Stdout: `1,"a""b	c'",,true
1	a"b\tc'		true
1 'a"b	c'\''' null true
[1,"a\"b\tc'",null,true]
[1,&quot;a\&quot;b\tc&apos;&quot;,null,true]
a%22b%09c%27
YSJiCWMn
a"b	c'
echo 'a"b	c'\'''
[1,"a\"b\tc'",null,true]
`,
		},
		{
			Name:   "regular expressions",
			Script: `jq -nc '"Foo 12 é 345" | test("foo";"i"), [match("\\d+";"g")|[.offset,.length]], match("(x)?(?<n>1)"), capture("(?<w>\\w+) (?<n>\\d+)"), [scan("\\d+")], [scan("(\\d)(\\d)")], sub("(?<d>\\d+)";"<\(.d)>"), gsub("\\s";"_"), gsub("^\\w";"x"), [sub("o";"1","2")], [splits(" +")], split("\\d";null), gsub("(?=o)";"-"), ("abc"|gsub("";"-")), test("F o o";"x")'`,
			Stdout: `true
[[4,2],[9,3]]
{"offset":4,"length":1,"string":"1","captures":[{"offset":-1,"string":null,"length":0,"name":null},{"offset":4,"length":1,"string":"1","name":"n"}]}
{"w":"Foo","n":"12"}
["12","345"]
[["1","2"],["3","4"]]
"Foo <12> é 345"
"Foo_12_é_345"
"xoo 12 é 345"
["F1o 12 é 345","F2o 12 é 345"]
["Foo","12","é","345"]
["Foo ",""," é ","","",""]
"F-o-o 12 é 345"
"-a-b-c-"
true
`,
		},
		{
			Name:   "mathematics",
			Script: `jq -nc '[2.5,-2.5]|map(floor),map(ceil),map(round),map(fabs),map(abs),(16|sqrt,log2),(1000|log10),pow(2;10),(nan|isnan),(infinite|isinfinite),(1|exp)'`,
			Stdout: `[2,-3]
[3,-2]
[3,-3]
[2.5,2.5]
[2.5,2.5]
4
4
3
1024
true
true
2.718281828459045
`,
		},
		{
			Name:   "time",
			Script: `jq -nc '1425599507 | todate, gmtime, (gmtime|mktime), strftime("%A %d %b %Y"), (todate|fromdate), ("05/03/2015"|strptime("%d/%m/%Y")|mktime), (now>1e9)'; jq -nc '("2023-01-05T10:00:00+02:00"|strptime("%FT%T%z")), ("Thu, 5 january 23 1:02 pm"|strptime("%a, %d %B %y %I:%M %p")|mktime), ("2023-01-05T10:00:00.1Z"|try fromdate catch .)'; TZ=EST5 jq -n '0|strflocaltime("%H")'`,
			Stdout: `"2015-03-05T23:51:47Z"
[2015,2,5,23,51,47,4,63]
1425599507
"Thursday 05 Mar 2015"
1425599507
1425513600
true
[2023,0,5,10,0,0,4,4]
1672923720
"date \"2023-01-05T10:00:00.1Z\" does not match format \"%Y-%m-%dT%H:%M:%SZ\""
"19"
`,
		},
	})
}
