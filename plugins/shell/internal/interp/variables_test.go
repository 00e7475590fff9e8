package interp_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestArithmetic(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "operators and precedence",
			Script: `echo $((1+2*3)) $((2**3**2)) $((-2**2)) $((7/2)) $((-7%3)) $((1<<4|1)) $((~5&7^1)) $((!0)) $((1<2==1)) $((0||2&&3)) $((1?2:3)) $((0?1:0?2:3)) $((1,2)) $[1+1] $(()) $((1--1)) $((--1))`,
			Stdout: "7 512 4 3 -1 17 3 1 1 1 2 3 2 2 0 2 1\n",
		},
		{
			Name:   "bases and overflow",
			Script: `echo $((0x1F)) $((017)) $((2#101)) $((36#Z)) $((64#_)) $((10#08)) $((9223372036854775807+1)) $((-9223372036854775808/-1)) $((1<<64))`,
			Stdout: "31 15 5 35 63 8 -9223372036854775808 -9223372036854775808 1\n",
		},
		{
			Name: "assignment",
			Script: `((x=5, x+=2, x<<=1, y=x++ + ++x, a[x]=3, a[x]++, z=w=2)); echo $x $y ${a[16]} $z$w
let 'q = 2 * 3' r=q+1; echo $q $r`,
			Stdout: "16 30 4 22\n6 7\n",
		},
		{
			Name:   "variables hold expressions, and expansion supplies operators",
			Script: `a='b+1' b=2 op='*' e=; echo $((a*2)) $(($a*2)) $((b $op 4)) $((e+u)) $(("$b" + 1))`,
			Stdout: "6 4 8 0 3\n",
		},
		{
			Name:   "a branch not taken has no effect",
			Script: `x=1; echo $((0&&x++)) $((1||1/0)) $((1?x:x++)) $x`,
			Stdout: "0 1 1 1\n",
		},
		{
			Name: "mistakes",
			Script: `echo $((1/0))
echo $((08))
echo $((1+))
echo $((1.5))
echo $((2**-1))
echo $((1 2))
echo $((1=2))
echo $(('1'))
((1/0)); echo $?; let 1+; echo $?`,
			Stdout: "1\n1\n",
			Stderr: "bash: 1/0: division by 0 (error token is \"0\")\n" +
				"bash: 08: value too great for base (error token is \"08\")\n" +
				"bash: 1+: syntax error: operand expected (error token is \"+\")\n" +
				"bash: 1.5: syntax error: invalid arithmetic operator (error token is \".5\")\n" +
				"bash: 2**-1: exponent less than 0 (error token is \"1\")\n" +
				"bash: 1 2: syntax error in expression (error token is \"2\")\n" +
				"bash: 1=2: attempted assignment to non-variable (error token is \"=2\")\n" +
				"bash: '1': syntax error: operand expected (error token is \"'1'\")\n" +
				"bash: ((: 1/0: division by 0 (error token is \"0\")\n" +
				"bash: let: 1+: syntax error: operand expected (error token is \"+\")\n",
		},
		{
			Name: "keys of an associative array",
			Script: `declare -A m; k='a b]$x'; ((m[$k]++, m[$k]+=2, m[plain]=1, m['q']=4))
echo "${m[$k]} ${m[plain]} $((m[q] + m[$k]))"`,
			Stdout: "3 1 7\n",
		},
		{
			Name:   "statuses",
			Script: `((0)); echo $?; ((2)); echo $?; (()); echo $?; let 0; echo $?; readonly r=1; ((r=2)); echo $?`,
			Stdout: "1\n0\n1\n1\n1\n",
			Stderr: "bash: r: readonly variable\n",
		},
		{
			Name:   "double parentheses that are subshells",
			Script: `((echo a; echo b) | wc -l); echo $((echo c) ); echo $(( (1+2) * (3) ))`,
			Stdout: "2\nc\n9\n",
		},
	})
}

func TestArrays(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "indexed",
			Script: `a=(x 'y z' [5]=w v); a+=(u); a[-1]+=!; a[1+1]=t; declare -p a
echo ${#a[@]} ${#a[1]} ${a[-2]} $a ${!a[@]}; unset 'a[0]' 'a[-1]'; declare -p a`,
			Stdout: "declare -a a=([0]=\"x\" [1]=\"y z\" [2]=\"t\" [5]=\"w\" [6]=\"v\" [7]=\"u!\")\n" +
				"6 3 v x 0 1 2 5 6 7\ndeclare -a a=([1]=\"y z\" [2]=\"t\" [5]=\"w\" [6]=\"v\")\n",
		},
		{
			Name: "strings and arrays turn into each other",
			Script: `s=x; s+=(y); t=x; t[2]=z; a=(1 2); a=3; a+=4; declare -p s t a; v=q
echo ${v[0]} ${v[@]} ${#v[@]} ${!v[@]} "[${v[1]}]"`,
			Stdout: "declare -a s=([0]=\"x\" [1]=\"y\")\ndeclare -a t=([0]=\"x\" [2]=\"z\")\n" +
				"declare -a a=([0]=\"34\" [1]=\"2\")\nq q 1 0 []\n",
		},
		{
			Name: "bad subscripts",
			Script: `a=(1); echo "[${a[-2]}]"; a[-2]=x; echo same line
a[0]=(1)
a[]=1
unset 'a[-5]'; echo $?; echo $((a[-3]))`,
			Stdout: "[]\n1\n0\n",
			Stderr: "bash: a: bad array subscript\nbash: a[-2]: bad array subscript\n" +
				"bash: a[0]: cannot assign list to array member\nbash: a[]: bad array subscript\n" +
				"bash: unset: [-5]: bad array subscript\nbash: a: bad array subscript\n",
		},
		{
			Name: "associative",
			Script: `declare -A m=([one]=1 ['t w o']=2 [a.b]=3); m[x/y]=4; m+=([one]+=1); k='t w o'; unset 'm[$k]'
declare -p m; echo ${!m[@]} ${m[@]} ${#m[@]} "[$m]"; [[ -v m[one] ]] && echo set`,
			Stdout: "declare -A m=([a.b]=\"3\" [x/y]=\"4\" [one]=\"11\" )\na.b x/y one 3 4 11 3 []\nset\n",
		},
		{
			Name:   "keys and values in turn",
			Script: `declare -A m=(a 1 b); declare -p m; declare -A e=(); declare -A n; declare -p e n`,
			Stdout: "declare -A m=([b]=\"\" [a]=\"1\" )\ndeclare -A e=()\ndeclare -A n\n",
		},
		{
			Name:   "elements see the old array, and subscripts the new",
			Script: `a=(1 2); a=("${a[@]}" "${a[0]}" [a[0]+4]=x); declare -p a; i=0; b=([i++]=a [i++]=b); echo $i`,
			Stdout: "declare -a a=([0]=\"1\" [1]=\"2\" [2]=\"1\" [5]=\"x\")\n2\n",
		},
		{
			Name: "comments and newlines in a literal",
			Script: `a=(
  x # one
  'y' z{1,2}
); echo "${a[@]}"`,
			Stdout: "x y z1 z2\n",
		},
		{
			Name:   "a literal in a string",
			Script: `declare -a a='(1 "2 3")'; declare b='(1 2)'; eval c=(4 5); declare -p a b c`,
			Stdout: "declare -a a=([0]=\"1\" [1]=\"2 3\")\ndeclare -- b=\"(1 2)\"\ndeclare -a c=([0]=\"4\" [1]=\"5\")\n",
		},
		{
			Name:   "a subshell changes its own copy",
			Script: `a=(1 2); declare -A m=([k]=v); (a[0]=x; m[k]=w; unset 'a[1]'); : $(a+=(3)); declare -p a m`,
			Stdout: "declare -a a=([0]=\"1\" [1]=\"2\")\ndeclare -A m=([k]=\"v\" )\n",
		},
		{
			Name:   "converting between kinds",
			Script: `a=(1); declare -A a; declare -A m; declare -a m; declare +a a; s=x; declare -A s; declare -p s`,
			Stdout: "declare -A s=([0]=\"x\" )\n",
			Stderr: "bash: declare: a: cannot convert indexed to associative array\n" +
				"bash: declare: m: cannot convert associative to indexed array\n" +
				"bash: declare: a: cannot destroy array variables in this way\n",
		},
		{
			Name:   "unsetting all elements",
			Script: `a=(1 2); unset 'a[@]'; declare -p a; s=x; unset 's[0]'; echo ${s-gone}; s=x; unset 's[1]'; echo $?`,
			Stdout: "declare -a a=()\ngone\n1\n",
			Stderr: "bash: unset: s: not an array variable\n",
		},
		{
			Name: "tests of being set",
			Script: `a=([1]=x); e=(); declare -A m=([k]=)
for t in a 'a[1]' 'a[@]' 'e[@]' 'm[k]' 'm[z]' 'm[@]' 'a[0+1]' 'a[-1]' 1 0; do test -v "$t"; printf %s $?; done
echo`,
			Stdout: "10010110010\n",
		},
	})
}

func TestDeclarations(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "attributes",
			Script: `declare -i i=1+2; i+=4; declare -l l=AB; declare -u u=ab; u+=c; declare -rx r=1; declare n
declare -ai a=(1+1 2*2); declare -p i l u r n a; declare +i i; i+=1; echo $i`,
			Stdout: "declare -i i=\"7\"\ndeclare -l l=\"ab\"\ndeclare -u u=\"ABC\"\ndeclare -rx r=\"1\"\ndeclare -- n\n" +
				"declare -ai a=([0]=\"2\" [1]=\"4\")\n71\n",
		},
		{
			Name:   "dynamic scope",
			Script: `x=g; inner() { echo $x; x=changed; }; outer() { local x=l; inner; echo $x; }; outer; echo $x`,
			Stdout: "l\nchanged\ng\n",
		},
		{
			Name: "local without a value, and unset",
			Script: `x=g; f() { local x; echo "[${x-unset}]"; x=1; unset x; echo "[${x-unset}]"; x=2; local x; echo $x
local; }; f; echo $x; local y`,
			Stdout: "[unset]\n[unset]\n2\ndeclare -- x=\"2\"\ng\n",
			Stderr: "bash: local: can only be used in a function\n",
			Status: 1,
		},
		{
			Name:   "unset from a callee uncovers the outer variable",
			Script: `x=g; drop() { unset x; }; f() { local x=l; drop; echo $x; }; f`,
			Stdout: "g\n",
		},
		{
			Name: "declare -g",
			Script: `f() { local x=l; declare -g x=g; declare -ga a=(1); declare y=1; echo $x; }; f
echo $x ${a[0]} "[$y]"`,
			Stdout: "l\ng 1 []\n",
		},
		{
			Name: "assignments in declarations are not split",
			Script: `v='a  b'; export e=$v; f() { local l=$v*; echo "$l"; }; f; echo "$e"; c=export; $c w=$v; echo "$w"
builtin declare q=$v; echo "$q"`,
			Stdout: "a  b*\na  b\na\na\n",
		},
		{
			Name: "readonly",
			Script: `readonly r=1; r=2; echo same line
unset r; f() { local r=3; echo $?; }; f; declare r=4; export r=5; r=6 true; for r in a; do :; done
read r <<<x; echo $? $r`,
			Stdout: "1\n1 1\n",
			Stderr: "bash: r: readonly variable\nbash: unset: r: cannot unset: readonly variable\n" +
				"bash: local: r: readonly variable\nbash: declare: r: readonly variable\n" +
				"bash: r: readonly variable\nbash: r: readonly variable\nbash: r: readonly variable\n" +
				"bash: r: readonly variable\n",
		},
		{
			Name: "bindings last for one command",
			Script: `f() { echo $x; x=2; printenv x; }; x=1 f; echo "[$x]"; a=1 b=$a printenv b; x=3 eval 'echo $x'
y=4 export y; echo $y; z=5 :; echo "[$z]"`,
			Stdout: "1\n2\n[]\n1\n3\n4\n[]\n",
		},
		{
			Name: "export",
			Script: `export a=1; b=2; export b; export -n a; arr=(1); export arr; set -a; c=3; set +a; printenv a b arr c
f() { local b=l; printenv b; }; f; export 1x=2`,
			Stdout: "2\n3\nl\n",
			Stderr: "bash: export: `1x=2': not a valid identifier\n",
			Status: 1,
		},
		{
			Name: "namerefs",
			Script: `declare -n r=t; r=1; echo $t ${!r}; add() { local -n out=$1; out+=(x); out[5]=y; }; add list
declare -p list; declare -n e='list[5]'; e=z; echo $e; unset r; echo "[$t]"; unset -n r; declare -p r`,
			Stdout: "1 t\ndeclare -a list=([0]=\"x\" [5]=\"y\")\nz\n[]\n",
			Stderr: "bash: declare: r: not found\n",
			Status: 1,
		},
		{
			Name:   "a nameref as a loop variable",
			Script: `a=1 b=2; declare -n r; for r in a b; do echo $r; done`,
			Stdout: "1\n2\n",
		},
		{
			Name: "bad namerefs",
			Script: `declare -n s=s; declare -n b='1 2'; declare -n p=q q=p; echo "[$p]"; declare -n e; e=target; e=v
declare -p e target`,
			Stdout: "[]\ndeclare -n e=\"target\"\ndeclare -- target=\"v\"\n",
			Stderr: "bash: declare: s: nameref variable self references not allowed\n" +
				"bash: declare: `1 2': invalid variable name for name reference\n" +
				"bash: warning: p: circular name reference\n",
		},
		{
			Name:   "set prints values to be read back",
			Script: `zza='a b' zzb=$'\n' zzc=(1) zzd=plain zze=; set | grep ^zz; declare -p nothing`,
			Stdout: "zza='a b'\nzzb=$'\\n'\nzzc=([0]=\"1\")\nzzd=plain\nzze=\n",
			Stderr: "bash: declare: nothing: not found\n",
			Status: 1,
		},
		{
			Name: "listings by attribute",
			Script: `declare -i zzi=1; declare -a zza=(1); export zzx=1; readonly zzr=2; declare -i | grep zz
declare -a | grep zz; export -p | grep zz; readonly | grep zz`,
			Stdout: "declare -i zzi=\"1\"\ndeclare -a zza=([0]=\"1\")\ndeclare -x zzx=\"1\"\ndeclare -r zzr=\"2\"\n",
		},
		{
			Name:   "local options",
			Script: `f() { local -; set -u; }; f; echo $-`,
			Stdout: "hB\n",
		},
		{
			Name:   "the same series after a seed",
			Script: `RANDOM=42; echo $RANDOM $RANDOM; SECONDS=100; echo $((SECONDS / 10))`,
			Stdout: "17772 26794\n10\n",
		},
		{
			Name: "the call stack",
			Script: `g() { echo ${FUNCNAME[@]:0:2} ${BASH_LINENO[@]:0:2} $LINENO; }
f() { g; }
f; echo "[$FUNCNAME]"
echo 'echo $BASH_SOURCE $LINENO; h() { echo $BASH_SOURCE; caller 0; }; h' >lib; . ./lib`,
			Stdout: "g f 2 3 1\n[]\n./lib 1\n./lib\n1 source ./lib\n",
		},
		{
			Name: "subshell identity",
			Script: `echo $BASH_SUBSHELL $(echo $BASH_SUBSHELL); ( (echo $BASH_SUBSHELL) )
[ $$ = $(echo $$) ] && [ $BASHPID != $(echo $BASHPID) ] && echo ok`,
			Stdout: "0 1\n2\nok\n",
		},
	})
}

func TestSubscripts(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "filled from the end, with changes in between",
			Script: `for i in {9..1}; do a[i]=$i; ((i % 3)) || { unset "a[$i]"; a+=(x); }; done; (a[0]=s); echo ${!a[@]} ${a[@]}`,
			Stdout: "0 1 2 4 5 7 8 9 10 x 1 2 4 5 7 8 x x\n",
		},
		{
			Name: "keys with special characters are expanded once",
			Script: `declare -A m; for k in "it's" 'a]b' '$(echo x)'; do m[$k]=1; [[ -v m[$k] ]] && unset m["$k"]; done
declare -p m`,
			Stdout: "declare -A m=()\n",
		},
		{
			Name: "a mistake in a literal drops its line",
			Script: `a=(1 & 2); echo same line
echo $?; a=([-1]=x y); declare -p a; a['0']=z`,
			Stdout: "1\ndeclare -a a=([0]=\"y\")\n",
			Stderr: "bash: syntax error near unexpected token `&'\nbash: `a=(1 & 2); echo same line'\n" +
				"bash: [-1]=x: bad array subscript\n" +
				"bash: '0': syntax error: operand expected (error token is \"'0'\")\n",
			Status: 1,
		},
	})
}
