package interp_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestScripts(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "a script with options, a temporary directory and a clean-up",
			Script: `set -euo pipefail
usage() { echo "usage: build [-v] [-o DIR] FILE..." >&2; exit 2; }
set -- -v -o out a.txt 'b c.txt'
verbose=false out=.
while [[ $# -gt 0 ]]; do
  case "$1" in
    -v|--verbose) verbose=true; shift ;;
    -o) out="${2:?}"; shift 2 ;;
    -*) usage ;;
    *) break ;;
  esac
done
tmp=$(mktemp -d); trap 'rm -rf "$tmp"; echo cleaned' EXIT
for f in "$@"; do echo "${f%.txt}" >"$tmp/${f// /_}"; $verbose && echo "made $f"; done
mkdir -p "$out" && cp "$tmp"/* "$out" && ls "$out"`,
			Stdout: "made a.txt\nmade b c.txt\na.txt\nb_c.txt\ncleaned\n",
		},
		{
			Name: "files made by here-documents, then edited and patched",
			Script: `mkdir -p src && cat >src/main.py <<'EOF'
def greet(name):
    print(f"hello $USER {name}")
EOF
cp src/main.py old.py
sed -i 's/greet/welcome/' src/main.py
diff -u --label a --label b old.py src/main.py >change.patch || true
patch -s old.py <change.patch && cmp old.py src/main.py && cat old.py`,
			Stdout: "def welcome(name):\n    print(f\"hello $USER {name}\")\n",
		},
		{
			Name: "a pipeline over several lines that feeds a table",
			Script: `printf '%s\n' 'GET /a 200' 'GET /b 404' 'POST /a 200' >log
declare -A seen
while read -r count path; do seen[$path]=$count; done < <(
  cut -d ' ' -f 2 log |
    sort |
    uniq -c
)
for path in $(printf '%s\n' "${!seen[@]}" | sort); do printf '%-4s %3d\n' "$path" "${seen[$path]}"; done`,
			Stdout: "/a     2\n/b     1\n",
		},
		{
			Name: "names with spaces and newlines",
			Script: `mkdir d; touch 'd/a b.txt' $'d/c\nd.txt'
files=()
while IFS= read -r -d '' f; do files+=("$f"); done < <(find d -name '*.txt' -print0 | sort -z)
for f in "${files[@]}"; do mv -- "$f" "${f%.txt}.md"; done
printf '%q\n' d/*`,
			Stdout: "d/a\\ b.md\n$'d/c\\nd.md'\n",
		},
		{
			Name: "output copied to a log",
			Script: `{ echo one; echo two >&2; } 2>&1 | tee -a log | wc -l
exec 3>&1 > >(tr a-z A-Z); filter=$!
cat log; exec >&3; wait $filter`,
			Stdout: "2\nONE\nTWO\n",
		},
		{
			Name: "a pool of jobs",
			Script: `for i in 1 2 3 4 5; do
  while (($(jobs -rp | wc -l) >= 2)); do wait -n; done
  { echo $((i * i)) >$i.out; } &
done
wait; cat ./*.out | paste -sd+`,
			Stdout: "1+4+9+16+25\n",
		},
	})
}
