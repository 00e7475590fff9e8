package yq_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// config makes the file that most cases read.
const config = `cat > c.yml <<'END'
# The service.
---
name: "web" # quoted
version: 1.10
mask: 0x1F
empty:
my-key: [a, b]
script: |
  make
  make test
containers:
  # the first
  - name: app
    image: app:1 # pinned
  - name: sidecar
    image: proxy:2
# The end.
END
`

func TestQueries(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "scalars",
			Script: config + `yq '.name, .version, .mask, .empty, .absent, .my-key[1], .containers.0.name, .containers[-1].image, .script, .name.x' c.yml`,
			Stdout: "web\n1.10\n0x1F\n\nnull\nb\napp\nproxy:2\nmake\nmake test\n\n",
		},
		{
			Name:   "subtrees",
			Script: config + `yq .containers c.yml; yq e '.containers[] | select(.name == "side*")' c.yml; test "$(yq c.yml)" = "$(<c.yml)"`,
			Stdout: `# the first
- name: app
  image: app:1 # pinned
- name: sidecar
  image: proxy:2
name: sidecar
image: proxy:2
`,
		},
		{
			Name:   "functions",
			Script: config + `yq '(.containers | length), (keys | .[0]), (.containers | map(.name) | join(",")), has("mask"), (.version | tag), (.my-key | type), (.name | upcase), (.name | line_comment), (.absent // "x"), (.containers[0].image | sub("(\w+):(\d)", "${2}-$1")), (.containers[1].name | path | join(".")), (.containers[0].name | key), (.containers[] | .name | select(test("^s")) | parent | .image)' c.yml`,
			Stdout: `2
name
app,sidecar
true
!!float
!!seq
WEB
quoted
x
1-app
containers.1.name
name
proxy:2
`,
		},
		{
			Name:   "absent keys and odd numbers",
			Script: `printf -- '- {zip: 01234, mask: 0x1E, n: a}\n- {zip: 5}\n' > z.yml; yq '.[].n // "none"' z.yml; yq '.[] | select(.n | test("a")) | "z" + .zip' z.yml; yq '.[1].zip = .[0].zip | .[1].m = .[0].mask | .[] | split_doc' z.yml`,
			Stdout: `a
none
z01234
{zip: 01234, mask: 0x1E, n: a}
---
{zip: 01234, m: 0x1E}
`,
		},
		{
			Name:   "building",
			Script: `yq -n '.a.b = "x" | .n = 1 + 2 | .s = "true" | .l = [1, {"k": "two\nlines"}] | .t = "v" + 1'; yq -n '[3, 1, 3] | (unique, sort, (.[] as $i ireduce (0; . + $i)))'`,
			Stdout: `a:
  b: x
n: 3
s: "true"
l:
  - 1
  - k: |-
      two
      lines
t: v1
- 3
- 1
- 1
- 3
- 3
7
`,
		},
		{
			Name:   "environment",
			Script: `export N=5 S='a: b'; yq -n '.n = env(N) | .s = strenv(N) | .m = env(S) | .e = ("${N}x" | envsubst)'; yq -n 'env(GONE)'`,
			Stdout: "n: 5\ns: \"5\"\nm:\n  a: b\ne: 5x\n",
			Stderr: "Error: value for env variable 'GONE' not provided in env()\n",
			Status: 1,
		},
		{
			Name:   "status",
			Script: config + `yq -e .absent c.yml; echo $?; yq . gone.yml`,
			Stdout: "null\n1\n",
			Stderr: `Error: no matches found
Error: open gone.yml: no such file or directory
`,
			Status: 1,
		},
	})
}

func TestEdits(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "keep comments and order",
			Script: config + `yq -i '.name = "api" | .version = "2" | (.containers[] | select(.name == "app")).image = "app:2" | .my-key += ["c"] | del(.mask)' c.yml; cat c.yml`,
			Stdout: `# The service.
---
name: "api" # quoted
version: "2"
empty:
my-key: [a, b, c]
script: |
  make
  make test
containers:
  # the first
  - name: app
    image: app:2 # pinned
  - name: sidecar
    image: proxy:2
# The end.
`,
		},
		{
			Name:   "items take their comments along",
			Script: `printf -- '- c # three\n- a # one\n- b # two\n' > l.yml; yq 'sort' l.yml; yq 'del(.[0])' l.yml; yq '.[1] = "z"' l.yml`,
			Stdout: `- a # one
- b # two
- c # three
- a # one
- b # two
- c # three
- z # one
- b # two
`,
		},
		{
			Name:   "keys",
			Script: `printf 'b: 1 # one\na:\n  d: !Ref x\n  c: 2\n' > k.yml; yq 'sort_keys(..)' k.yml; yq 'with(.a; .c += 1 | .e = [])' k.yml; yq 'pick(["a"])' k.yml; yq '.a |= with_entries(.key |= upcase) | .a | keys' k.yml`,
			Stdout: `a:
  c: 2
  d: !Ref x
b: 1 # one
b: 1 # one
a:
  d: !Ref x
  c: 3
  e: []
a:
  d: !Ref x
  c: 2
- D
- C
`,
		},
		{
			Name:   "styles and comments",
			Script: `printf 'a: x # old\nb: [1]\n' > s.yml; yq '.a style="double" | .b style=""' s.yml; yq '.a line_comment="new"' s.yml; yq '... comments=""' s.yml; yq -P . s.yml`,
			Stdout: `a: "x" # old
b:
  - 1
a: x # new
b: [1]
a: x
b: [1]
a: x # old
b:
  - 1
`,
		},
		{
			Name:   "a failed edit changes nothing",
			Script: `echo 'a: 1' > f.yml; yq -i '.a = env(GONE)' f.yml; cat f.yml`,
			Stdout: "a: 1\n",
			Stderr: "Error: value for env variable 'GONE' not provided in env()\n",
		},
		{
			Name:   "empty file",
			Script: `: > e.yml; yq . e.yml; yq -i '.a = 1' e.yml; cat e.yml`,
			Stdout: "\na: 1\n",
		},
		{
			Name:   "anchors",
			Script: `printf 'a: &x\n  k: 1\nb: *x\n' > a.yml; yq '.a.k = 2' a.yml; yq 'explode(.)' a.yml; yq .b.k a.yml`,
			Stdout: "a: &x\n  k: 2\nb: *x\na:\n  k: 1\nb:\n  k: 1\n1\n",
		},
		{
			Name:    "merge keys",
			Script:  `printf 'a: &x\n  k: 1\nb:\n  <<: *x\n  j: 2\n' > a.yml; yq '.b.j = 3' a.yml; yq .b a.yml`,
			Stdout:  "a: &x\n  k: 1\nb:\n  <<: *x\n  j: 3\nk: 1\nj: 2\n",
			Differs: "yq writes the tag !!merge, and leaves an alias whose anchor is not in the output",
		},
	})
}

func TestDocumentsAndFormats(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "several documents",
			Script: `printf 'kind: A\nn: 1\n---\n# second\nkind: B\nn: 2\n' > m.yml; yq .kind m.yml; yq -N .n m.yml; yq 'select(di == 1)' m.yml; yq -i '(select(.kind == "B") | .n) = 5' m.yml; cat m.yml; yq ea '[.n]' m.yml`,
			Stdout: `A
---
B
1
2
# second
kind: B
n: 2
kind: A
n: 1
---
# second
kind: B
n: 5
- 1
- 5
`,
		},
		{
			Name: "merging files",
			Script: `printf 'a:\n  x: 1 # one\nl: [1]\n' > 1.yml; printf 'a:\n  y: 2\nl: [2]\n' > 2.yml
yq ea 'select(fi == 0) * select(fi == 1)' 1.yml 2.yml; yq ea '. as $i ireduce ({}; . *+ $i)' 1.yml 2.yml -o=json -I=0; yq '. * load("2.yml") | .a' 1.yml`,
			Stdout: `a:
  x: 1 # one
  y: 2
l: [2]
{"a":{"x":1,"y":2},"l":[1,2]}
x: 1 # one
y: 2
`,
		},
		{
			Name:   "json",
			Script: `echo '{"z":[1,"2",null],"a":{"t":"true"}}' > j.json; yq . j.json; yq -oy . j.json; yq -P < j.json; yq -r '.z[1]' j.json; yq -p json -o yaml .a j.json; echo 'a: [1, x]' | yq -o=json; echo 'a: {b: 1}' | yq '.a | @json'`,
			Stdout: `{
  "z": [
    1,
    "2",
    null
  ],
  "a": {
    "t": "true"
  }
}
z:
  - 1
  - "2"
  - null
a:
  t: "true"
z:
  - 1
  - "2"
  - null
a:
  t: "true"
2
t: "true"
{
  "a": [
    1,
    "x"
  ]
}
{"b":1}
`,
		},
		{
			Name:   "other formats",
			Script: `echo '[{a: 1, b: "x,y"}, {a: 2, b: z}]' > t.yml; yq -o=csv t.yml; yq -o=tsv t.yml; yq -o=props '.[1]' t.yml; yq -o=shell '.[0]' t.yml; printf 'a,b\n1,x\n' | yq -p csv -o json -I0`,
			Stdout: `a,b
1,"x,y"
2,z
a	b
1	x,y
2	z
a = 2
b = z
a=1
b='x,y'
[{"a":1,"b":"x"}]
`,
		},
		{
			Name: "alias bombs",
			Script: `{ echo 'a0: &a0 [x, x]'; for i in {1..40}; do echo "a$i: &a$i [*a$((i-1)), *a$((i-1))]"; done; } | yq -o=json
echo '&a [*a]' | yq .`,
			Stderr: `Error: bad file '-': aliases expand to more than 2000000 values
Error: bad file '-': anchor 'a' contains itself
`,
			Status:  1,
			Differs: "yq tries to expand them",
		},
	})
}
