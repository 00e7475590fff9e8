package interp_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestConditions(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "test by number of arguments",
			Script: `t() { test "$@"; printf %s $?; }; t; t ''; t -n; t ! ''; t -z ''; t = = =; t ! = x; t '(' a ')'
t a -a ''; t ! a = b; t a = a -o b = c -a ''; t '(' a = b ')' -o ! ''; t 2 -gt ' 1 '; t a '<' b; echo`,
			Stdout: "11000010100000\n",
		},
		{
			Name:   "mistakes in test",
			Script: `[ a -eq 1 ]; [ a b ]; [ a b c ]; [ a; [ a = a b c ]; echo $?`,
			Stdout: "2\n",
			Stderr: "bash: [: a: integer expression expected\nbash: [: a: unary operator expected\n" +
				"bash: [: b: binary operator expected\nbash: [: missing `]'\nbash: [: too many arguments\n",
		},
		{
			Name: "files",
			Script: `mkdir d; echo x >f; : >e; ln -s f l; ln -s no broken; chmod +x f
for t in '-e f' '-f d' '-d d' '-s e' '-s f' '-L l' '-e broken' '-h broken' '-x f' '-x e' '-c /dev/null' 'f -ef l' 'f -nt no' 'no -ot f' '-t 1' '-x /bin/sh'; do [ $t ]
printf %s $?; done; echo`,
			Stdout: "0101001001000010\n",
		},
		{
			Name: "double brackets",
			Script: `v='a b'; p='a*'; [[ $v == $p ]]; printf $?; [[ $v == "$p" ]]; printf $?
[[ $u || ( a < b && ! -z $v ) ]]; printf $?; [[ 1+1 -eq 2 && 010 -eq 8 ]]; printf $?; [[ ab == @(a|b)+(b) ]]
printf $?; [[ -o errexit
]]; echo $?`,
			Stdout: "010001\n",
		},
		{
			Name: "regular expressions",
			Script: `[[ 'v1.22 x' =~ ^v([0-9]+)\.([0-9]+)( y)? ]] && declare -p BASH_REMATCH; r='a|b'; [[ b =~ $r ]]
printf $?; [[ b =~ "$r" ]]; printf $?; [[ 'a b' =~ (a b|c) ]]; printf $?; [[ . =~ ["."] ]]; printf $?
[[ '\' =~ ["."] ]]; printf $?; r='('; [[ a =~ $r ]]; echo $? ${#BASH_REMATCH[@]}`,
			Stdout: "declare -a BASH_REMATCH=([0]=\"v1.22\" [1]=\"1\" [2]=\"22\" [3]=\"\")\n010012 0\n",
		},
	})
}

func TestBuiltins(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "getopts",
			Script: `f() { local OPTIND o; while getopts ab:c o; do echo "$o ${OPTARG-none} $OPTIND"; done
shift $((OPTIND-1)); echo "rest $*"; }; f -ac -bx -b y -- -a; f -z -b`,
			Stdout: "a none 1\nc none 2\nb x 3\nb y 5\nrest -a\n? none 2\n? none 3\nrest \n",
			Stderr: "bash: illegal option -- z\nbash: option requires an argument -- b\n",
		},
		{
			Name:   "silent getopts",
			Script: `while getopts :a: o -x -a; do echo "$o $OPTARG"; done; echo $OPTIND $o`,
			Stdout: "? x\n: a\n3 ?\n",
		},
		{
			Name: "set and shift",
			Script: `set -- a b c; shift; echo $@; shift 5; echo $? $#; set -f x; echo $1; set --; echo $#; set - y
echo $1; set -o | grep -e pipefail -e noglob; set +o | grep noglob; set -o nope; echo $?`,
			Stdout: "b c\n1 2\nx\n0\ny\nnoglob         \ton\npipefail       \toff\nset -o noglob\n2\n",
			Stderr: "bash: set: nope: invalid option name\n",
		},
		{
			Name: "shopt",
			Script: `shopt -s extglob; shopt extglob nullglob; echo $?; shopt -p extglob; shopt -q nullglob; echo $?
shopt -s nope; shopt -po errexit; shopt -s checkhash; shopt -p checkhash; echo $SHELLOPTS; shopt | wc -l`,
			Stdout: "extglob        \ton\nnullglob       \toff\n1\nshopt -s extglob\n1\nset +o errexit\n" +
				"shopt -s checkhash\nbraceexpand:hashall:interactive-comments\n57\n",
			Stderr: "bash: shopt: nope: invalid shell option name\n",
		},
		{
			Name: "cd",
			Script: `mkdir -p a/b; ln -s a/b l; cd l; pwd; pwd -P; cd ..; pwd; cd -; cd -P ..; echo $PWD $OLDPWD; cd nope
cd nope/..; cd a b; cd; pwd; CDPATH=$OLDPWD cd b`,
			Stdout: "/workspace/l\n/workspace/a/b\n/workspace\n/workspace/l\n/workspace/a /workspace/l\n/home/guest\n" +
				"/workspace/a/b\n",
			Stderr: "bash: cd: nope: No such file or directory\nbash: cd: nope/..: No such file or directory\n" +
				"bash: cd: too many arguments\n",
		},
		{
			Name: "the directory stack",
			Script: `mkdir a b; pushd a; pushd ../b; dirs -v; pushd; pushd +2; echo ~1 ${DIRSTACK[2]}; popd; popd +1
popd; pushd nope; dirs -c`,
			Stdout: "/workspace/a /workspace\n/workspace/b /workspace/a /workspace\n 0  /workspace/b\n" +
				" 1  /workspace/a\n 2  /workspace\n/workspace/a /workspace/b /workspace\n" +
				"/workspace /workspace/a /workspace/b\n/workspace/a /workspace/b\n/workspace/a /workspace/b\n" +
				"/workspace/a\n",
			Stderr: "bash: popd: directory stack empty\nbash: pushd: nope: No such file or directory\n",
		},
		{
			Name: "what a name stands for",
			Script: `f() { :; }; type -t f cd if cat nope; type cd if; command -v f cd nope; echo $?; command -V nope
type f; PATH=/usr/bin; type cat; type -P echo; cat </dev/null; type cat; hash; hash -r; hash`,
			Stdout: "function\nbuiltin\nkeyword\nfile\ncd is a shell builtin\nif is a shell keyword\nf\ncd\n0\n" +
				"f is a function\nf () \n{ \n    :\n}\ncat is /usr/bin/cat\n/usr/bin/echo\n" +
				"cat is hashed (/usr/bin/cat)\nhits\tcommand\n   2\t/usr/bin/cat\nhash: hash table empty\n",
			Stderr: "bash: command: nope: not found\n",
		},
		{
			Name: "command and builtin pass over functions",
			Script: `echo() { builtin echo "[$*]"; }; echo a; command echo b; builtin nope; cat() { :; }
command cat <<<c`,
			Stdout: "[a]\nb\nc\n",
			Stderr: "bash: builtin: nope: not a shell builtin\n",
		},
		{
			Name: "source",
			Script: `echo 'echo $# $1; v=1; return 3; echo no' >lib; set -- x; . ./lib a b; echo $? $v $1; source lib
. ./nope; echo $?`,
			Stdout: "2 a\n3 1 x\n1 x\n1\n",
			Stderr: "bash: ./nope: No such file or directory\n",
		},
		{
			Name:   "umask",
			Script: `umask; umask 027; umask -S; : >f; stat -c %a f; umask g+w,o=r; umask -p; umask 9`,
			Stdout: "0022\nu=rwx,g=rx,o=\n640\numask 0003\n",
			Stderr: "bash: umask: 9: octal number out of range\n",
			Status: 1,
		},
		{
			Name:   "ulimit is remembered",
			Script: `ulimit -S -n 100; ulimit -n; (ulimit -f 5; ulimit -f; ulimit -Hf); ulimit -n x`,
			Stdout: "100\n5\n5\n",
			Stderr: "bash: ulimit: x: invalid number\n",
			Status: 1,
		},
		{
			Name: "compgen",
			Script: `fa() { :; }; fb() { :; }; compgen -A function f; compgen -W 'one two three' t; zz1=1; compgen -v zz
compgen -W a b; echo $?`,
			Stdout: "fa\nfb\ntwo\nthree\nzz1\n1\n",
		},
		{
			Name:   "posix mode",
			Script: `set -o posix; v=1 :; echo $v; eval 'echo a'; . ./nope; echo no`,
			Stdout: "1\na\n",
			Stderr: "bash: ./nope: No such file or directory\n",
			Status: 1,
		},
	})
}

func TestPrograms(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "bash -c",
			Script: `bash -c 'echo $0 $1 $#; exit 3' name a b; echo $?; v=1; export w=2
sh -lc 'echo "[$v][$w]"' 2>/dev/null; bash -euo pipefail -c 'false; echo no'; bash -c 'echo ${u?}'; echo $?
bash -n -c 'if'; echo $?`,
			Stdout: "name a 2\n3\n[][2]\n127\n2\n",
			Stderr: "bash: u: parameter not set\nbash: -c: syntax error: unexpected end of file\n",
		},
		{
			Name: "scripts",
			Script: `printf '#!/bin/bash\necho $0 $1\n' >s; ./s; chmod +x s; ./s a; printf 'echo plain' >p; chmod +x p
PATH=$PWD:$PATH; p; printf '#!/usr/bin/env bash\necho env\n' >e; chmod +x e; ./e; bash s b; ./nope; mkdir d; ./d
bash nope; echo $?`,
			Stdout: "./s a\nplain\nenv\ns b\n127\n",
			Stderr: "bash: ./s: Permission denied\nbash: ./nope: No such file or directory\nbash: ./d: Is a directory\n" +
				"bash: nope: No such file or directory\n",
		},
		{
			Name: "other interpreters",
			Script: `printf '#!/bin/sed -f\ns/a/b/\n' >s; chmod +x s; echo a | ./s
printf '#!/usr/bin/env -S bash -e\nfalse; echo no\n' >t; chmod +x t; ./t; echo $?`,
			Stdout: "b\n1\n",
		},
		{
			Name:   "a script on standard input leaves what follows",
			Script: `printf 'read v\ndata\necho $v $1\nif :; then\ncat <<E\nx\nE\nfi\n' | bash -s arg`,
			Stdout: "data arg\nx\n",
		},
		{
			Name: "exported functions",
			Script: `f() { echo "f $1"; cat <<E
doc
E
}; export -f f; bash -c 'f a'; echo b | xargs bash -c 'f $0'`,
			Stdout: "f a\ndoc\nf b\ndoc\n",
		},
		{
			Name: "exec",
			Script: `(trap 'echo no' EXIT; exec echo a; echo no); (exec -a name bash -c 'echo $0'); (exec >f; echo b)
cat f`,
			Stdout: "a\nname\nb\n",
		},
		{
			Name:   "builtins that are programs too",
			Script: `env echo -n a; /bin/echo b; env test a = b; echo $?; env printf '%s\n' c; env true; echo $?`,
			Stdout: "ab\n1\nc\n0\n",
		},
		{
			Name:   "a handler for missing commands",
			Script: `command_not_found_handle() { echo "no $1"; return 9; }; nope a; echo $?`,
			Stdout: "no nope\n9\n",
		},
	})
}
