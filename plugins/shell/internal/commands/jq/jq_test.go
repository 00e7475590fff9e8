package jq_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestFlags(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "keys keep their order",
			Script: `echo '{"name":"p","scripts":{"z":"1","a":"2"},"deps":{}}' | jq '.scripts.m="3" | .version="1.0.0" | del(.deps)'`,
			Stdout: `{
  "name": "p",
  "scripts": {
    "z": "1",
    "a": "2",
    "m": "3"
  },
  "version": "1.0.0"
}
`,
		},
		{
			Name:   "output forms",
			Script: `echo '{"b":[1,{}],"a":"é\t"}' > f; jq -cS . f; jq --tab .b f; jq --indent 1 .b f; jq -a .a f; jq -r .a f; jq -j '.a,1' f; jq -C . f; jq --raw-output0 .a f | tr '\0' @`,
			Stdout: "{\"a\":\"é\\t\",\"b\":[1,{}]}\n[\n\t1,\n\t{}\n]\n[\n 1,\n {}\n]\n\"\\u00e9\\t\"\né\t\né\t1\x1b[1;39m{\n  \x1b[0m\x1b[1;34m\"b\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[1;39m[\n    \x1b[0;39m1\x1b[0m\x1b[1;39m,\n    \x1b[1;39m{}\x1b[0m\x1b[1;39m\n  \x1b[1;39m]\x1b[0m\x1b[1;39m,\n  \x1b[0m\x1b[1;34m\"a\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"é\\t\"\x1b[0m\x1b[1;39m\n\x1b[1;39m}\x1b[0m\né\t@",
		},
		{
			Name:   "variables",
			Script: `echo 7 8 > v.json; echo text > t; jq -nc --arg k 'a b' --argjson j '{"x":1}' --slurpfile v v.json --rawfile t t '{($k): $v, $j, $t}, ($ARGS.named|keys)'; jq -nc '$ARGS.positional' --args a b; jq -nc --jsonargs '$ARGS.positional' 1 '{}'; V=x jq -n '$ENV.V, env.V'`,
			Stdout: `{"a b":[7,8],"j":{"x":1},"t":"text\n"}
["j","k","t","v"]
["a","b"]
[1,{}]
"x"
"x"
`,
		},
		{
			Name:   "inputs",
			Script: `seq 3 | jq -sc .; seq 3 | jq -n '[inputs]|add'; seq 4 | jq -c '[., input]'; printf 'a\nb' | jq -R .; printf 'a\nb\n' | jq -Rs 'split("\n")|length'; echo 1 > f; jq input_filename f; echo '[1,{"a":2}]' | jq -c --stream .`,
			Stdout: `[1,2,3]
6
[1,2]
[3,4]
"a"
"b"
3
"f"
[[0],1]
[[1,"a"],2]
[[1,"a"]]
[[1]]
`,
		},
		{
			Name:   "filter in a file",
			Script: `printf '# double\ndef d: .*2;\nd' > p.jq; echo 2 | jq -f p.jq; echo 3 | jq; echo 4 | jq -- -.`,
			Stdout: "4\n3\n-4\n",
		},
		{
			Name:   "exit status",
			Script: `for f in true null empty '1,false'; do jq -ne "$f"; echo $?; done; jq -n '"bye\n"|halt_error(3)'; echo $?; jq -n '1,halt,2'`,
			Stdout: "true\n0\nnull\n1\n4\n1\nfalse\n1\n3\n1\n",
			Stderr: "bye\n",
		},
		{
			Name:   "debug",
			Script: `jq -n '1|debug|debug("m")|stderr'`,
			Stdout: "1\n",
			Stderr: "[\"DEBUG:\",1]\n[\"DEBUG:\",\"m\"]\n1",
		},
		{
			Name:   "numbers keep their spelling",
			Script: `echo '[1.0,1.10,100000000000000000001,1e3,-0,0.00001,3.14,1e-7,0.1234567890123456789]' | jq -c '., map(.+0), (.[2]==100000000000000000000)'; jq -nc '[1e17+0,1e15+0,123456789012345678+0,1/3,infinite,nan,1e-5+0]'`,
			Stdout: `[1.0,1.10,100000000000000000001,1E+3,-0,0.00001,3.14,1E-7,0.1234567890123456789]
[1,1.1,1e+20,1000,0,1e-05,3.14,1e-07,0.12345678901234568]
false
[1e+17,1000000000000000,123456789012345680,0.3333333333333333,1.7976931348623157e+308,null,1e-05]
`,
		},
		{
			Name:   "byte order mark and long values",
			Script: `printf '\xef\xbb\xbf{"a":"\\ud83d\\ude00\\u0000/\\/"}\r\n' | jq .a; jq -nc '[range(30000)|{a:"x\\\"\(.)",b:(./7)}]' | jq -c 'length,.[-1],(map(.a|length)|add)'`,
			Stdout: "\"😀\\u0000//\"\n30000\n{\"a\":\"x\\\\\\\"29999\",\"b\":4285.571428571428}\n228890\n",
		},
	})
}

func TestErrors(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "run time",
			Script: `printf '1\n{"a":1}\n[]\n' | jq .a; echo $?; jq -n '{a:1}|error'; jq -n '"abcdefghijklmnopqrstuvwxyz"[]'`,
			Stdout: "1\n5\n",
			Stderr: `jq: error (at <stdin>:1): Cannot index number with string "a"
jq: error (at <stdin>:3): Cannot index array with string "a"
jq: error (at <unknown>) (not a string): {"a":1}
jq: error (at <unknown>): Cannot iterate over string ("abcdefghij...)
`,
			Status: 5,
		},
		{
			Name:   "malformed input",
			Script: `for s in hello '{"a":1' '{"a":1,}' '[1,]' '[1 2]' '{a:1}' '"abc' ']' '1 }' '"\q"' '{"a"}' 'tru '; do echo "$s" | jq -c .; done`,
			Stdout: "1\n",
			Stderr: `jq: parse error: Invalid numeric literal at line 2, column 0
jq: parse error: Unfinished JSON term at EOF at line 2, column 0
jq: parse error: Expected another key-value pair at line 1, column 8
jq: parse error: Expected another array element at line 1, column 4
jq: parse error: Expected separator between values at line 1, column 5
jq: parse error: Invalid numeric literal at line 1, column 3
jq: parse error: Unfinished string at EOF at line 2, column 0
jq: parse error: Unmatched ']' at line 1, column 1
jq: parse error: Unmatched '}' at line 1, column 3
jq: parse error: Invalid escape at line 1, column 4
jq: parse error: Objects must consist of key:value pairs at line 1, column 5
jq: parse error: Invalid literal at line 1, column 4
`,
			Status: 5,
		},
		{
			Name:   "missing file",
			Script: `echo 1 > f; jq . gone; echo $?`,
			Stdout: "2\n",
			Stderr: "jq: error: Could not open file gone: No such file or directory\n",
		},
		{
			Name:   "undefined names",
			Script: `jq -n 'foo(1)'; jq -n '$x'`,
			Stderr: `jq: error: foo/1 is not defined at <top-level>, line 1:
foo(1)
jq: 1 compile error
jq: error: $x is not defined at <top-level>, line 1:
$x
jq: 1 compile error
`,
			Status: 3,
		},
		{
			Name:   "messages",
			Script: `jq -nr 'def t(f): try f catch .; t({}|has(0)), t([[1]]|join(",")), t([{}]|@csv), t("x"|tonumber), t(1/(0|.*1)), t(1|test("a")), t(1|keys), t({}|sort), t(1|{(.):2}), t([1]|.[-3]=1), t(path(1)), t("a"|-.), t({}+1), t(true|length), t("a"|floor), t([]|.["a"]), t("x"|fromdate)'`,
			Stdout: `Cannot check whether object has a number key
string ("") and array ([1]) cannot be added
object ({}) is not valid in a csv row
Invalid numeric literal at EOF at line 1, column 1 (while parsing 'x')
number (1) and number (0) cannot be divided because the divisor is zero
number (1) cannot be matched, as it is not a string
number (1) has no keys
object ({}) cannot be sorted, as it is not an array
Cannot use number (1) as object key
Out of bounds negative array index
Invalid path expression with result 1
string ("a") cannot be negated
object ({}) and number (1) cannot be added
boolean (true) has no length
string ("a") number required
Cannot index array with string "a"
date "x" does not match format "%Y-%m-%dT%H:%M:%SZ"
`,
		},
		{
			Name: "limits",
			Script: `jq -n 'def f: 1+f; f'; jq -n 'reduce range(20000) as $i (0;[.])' | tail -c 0; jq -n '"x"*1e12'; jq -n '[]|.[1e9]=1'
jq -n 'reduce range(200000) as $i ([0,1];[[.[0]],[.[1]]]) | .[0]==.[1]'
printf '[%.0s' {1..10001} | jq .`,
			Stderr: `jq: error (at <unknown>): calls or values nest too deeply
jq: error (at <unknown>): value nests more than 10000 levels deep
jq: error (at <unknown>): Repeat string result too long
jq: error (at <unknown>): Array index too large
jq: error (at <unknown>): calls or values nest too deeply
jq: parse error: Exceeds depth limit for parsing at line 1, column 10001
`,
			Status:  5,
			Differs: "jq has other limits, or none",
		},
	})
}
