package interp_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestCompound(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "if and lists",
			Script: `if false; then echo a; elif true; then echo b; else echo c; fi; false && echo d || echo e; ! true
echo $?; ! ! true; echo $?; if false; then :; fi; echo $?`,
			Stdout: "b\ne\n1\n0\n0\n",
		},
		{
			Name: "loops",
			Script: `for i in 1 2; do for ((j=0; j<9; j++)); do ((j==1)) && continue 2; echo $i$j; done; done
until ((++n>2)); do echo n$n; done; while :; do while :; do break 9; done; done; set -- a; for x; do echo $x; done
for y in; do :; done; for ((;;)) { break; }`,
			Stdout: "10\n20\nn1\nn2\na\n",
		},
		{
			Name: "break out of place",
			Script: `break; f() { break; }; for i in 1 2; do f; (continue); echo $i; done; for i in 1 2; do break 0; done
echo $?`,
			Stdout: "1\n2\n1\n",
			Stderr: "bash: break: only meaningful in a `for', `while', or `until' loop\n" +
				"bash: break: only meaningful in a `for', `while', or `until' loop\n" +
				"bash: continue: only meaningful in a `for', `while', or `until' loop\n" +
				"bash: break: only meaningful in a `for', `while', or `until' loop\n" +
				"bash: continue: only meaningful in a `for', `while', or `until' loop\n" +
				"bash: break: 0: loop count out of range\n",
		},
		{
			Name:   "break in a condition",
			Script: `while break; do echo no; done; for i in 1 2; do while continue 2; do :; done; echo no; done; echo $i`,
			Stdout: "2\n",
		},
		{
			Name: "case",
			Script: `for v in a b c '*' z; do case $v in (a) echo A ;& b) echo B ;;& [bc]|d) echo C ;; '*') echo star ;; *) ;; esac; done
case x in esac; shopt -s nocasematch; case A in a) echo folded; esac`,
			Stdout: "A\nB\nB\nC\nC\nstar\nfolded\n",
		},
		{
			Name:   "select",
			Script: `select v in a b; do echo "[$v] $REPLY"; done <<<$'2\n7'; echo $?`,
			Stdout: "[b] 2\n[] 7\n\n1\n",
			Stderr: "1) a\n2) b\n#? #? #? ",
		},
		{
			Name: "functions",
			Script: `f() { return 300; }; f; echo $?; function g { echo $# "$1"; }; g 'a b' c; function h() ( exit 3 ); h
echo $?; a-b.c() { echo odd; } >&2; a-b.c; unset -f f; f() for i in 1; do return; done; f; return`,
			Stdout: "44\n2 a b\n3\n",
			Stderr: "odd\nbash: return: can only `return' from a function or sourced script\n",
			Status: 2,
		},
		{
			Name: "functions print as bash lays them out",
			Script: `f() { local a=(1  2) b; if [[ -n $1 && ! ( $2 == x* ) ]]; then echo "a" >&2; elif ((x>1)); then :
else b | c & fi
for i in 1 2; do while read -r l; do :; done <f 2>/dev/null; done; case $1 in a|b) x;; *) ;; esac
(a; b) && { c; } || ! d
for ((i=0;i<1;i++)); do g() { :; }; done; cat <<EOF
$x
EOF
echo end; }; declare -f f; declare -F`,
			Stdout: "f () \n{ \n    local a=(1 2) b;\n    if [[ -n $1 && ! ( $2 == x* ) ]]; then\n" +
				"        echo \"a\" 1>&2;\n    else\n        if ((x>1)); then\n            :;\n        else\n" +
				"            b | c &\n        fi;\n    fi;\n    for i in 1 2;\n    do\n" +
				"        while read -r l; do\n            :;\n        done < f 2> /dev/null;\n    done;\n" +
				"    case $1 in \n        a | b)\n            x\n        ;;\n        *)\n\n        ;;\n    esac;\n" +
				"    ( a;\n    b ) && { \n        c\n    } || ! d;\n    for ((i=0; i<1; i++))\n    do\n" +
				"        function g () \n        { \n            :\n        };\n    done;\n    cat <<EOF\n$x\nEOF\n" +
				"\n    echo end\n}\ndeclare -f f\n",
		},
		{
			Name: "exit statuses",
			Script: `(exit 257); echo $?; (exit -1); echo $?; (exit x); echo $?; (false; exit); echo $?; v=$(exit 3)
echo $?; $(exit 4); echo $?; local_=$(exit 5) true; echo $?; exit 7`,
			Stdout: "1\n255\n2\n1\n3\n4\n0\n",
			Stderr: "bash: exit: x: numeric argument required\n",
			Status: 7,
		},
		{
			Name: "output before a syntax error stays",
			Script: `echo first
echo second; if then
echo third`,
			Stdout: "first\n",
			Stderr: "bash: syntax error near unexpected token `then'\nbash: `echo second; if then'\n",
			Status: 2,
		},
		{
			Name: "an unclosed quote",
			Script: `echo first
echo "second`,
			Stdout: "first\n",
			Stderr: "bash: unexpected EOF while looking for matching `\"'\n",
			Status: 2,
		},
		{
			Name: "a syntax error in eval fails only eval",
			Script: `eval 'echo a; fi'; echo $?; eval 'echo b
('; echo $?`,
			Stdout: "2\nb\n2\n",
			Stderr: "bash: eval: syntax error near unexpected token `fi'\nbash: eval: `echo a; fi'\n" +
				"bash: eval: syntax error: unexpected end of file\n",
		},
		{
			Name:   "reserved words are plain after the first",
			Script: `echo if then { } done; v=1 time true 2>/dev/null; echo a#b #c`,
			Stdout: "if then { } done\na#b\n",
		},
		{
			Name: "aliases",
			Script: `shopt -s expand_aliases
alias say='echo said ' w=world loop='for i in 1 2; do' echo='echo -n' nothing=
say w; 'echo'; loop \echo $i; done; nothing
unalias echo; alias say; type w; alias x; v=$(say it); \echo $v`,
			Stdout: "said world\n1\n2\nalias say='echo said '\nw is aliased to `world'\nsaid it\n",
			Stderr: "bash: alias: x: not found\n",
		},
	})
}

func TestErrexit(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "stops at the first failure",
			Script: `set -e; false || true; ! true; false && true; if false; then :; fi; while false; do :; done
false | true; echo on; (false; echo no); echo no`,
			Stdout: "on\n",
			Status: 1,
		},
		{
			Name: "is ignored all through a tested function",
			Script: `set -e; f() { false; echo in; }; f && echo after; if (false; echo sub); then :; fi
{ false && true; }; echo on; f; echo no`,
			Stdout: "in\nafter\nsub\non\n",
			Status: 1,
		},
		{
			Name: "command substitutions",
			Script: `set -e; v=$(false; echo a); echo $v $(false); f() { local l=$(false); }; f; shopt -s inherit_errexit
v=$(false; echo b); echo no`,
			Stdout: "a\n",
			Status: 1,
		},
		{
			Name: "pipefail",
			Script: `set -o pipefail; (exit 2) | (exit 3) | true; echo $? ${PIPESTATUS[@]}; set -euo pipefail
false | true; echo no`,
			Stdout: "3 2 3 0\n",
			Status: 1,
		},
		{
			Name: "arithmetic and redirections",
			Script: `(set -e; i=0; ((i++)); echo no); (set -e; { :; } <absent; echo no); (set -e; [[ a == b ]]; echo no)
echo $?`,
			Stdout: "1\n",
			Stderr: "bash: absent: No such file or directory\n",
		},
		{
			Name: "an error in an expansion under errexit",
			Script: `set -e; echo $((1/0)) || echo no
echo next`,
			Stdout: "next\n",
			Stderr: "bash: 1/0: division by 0 (error token is \"0\")\n",
		},
		{
			Name: "an assignment to a readonly under errexit",
			Script: `set -e; readonly r; r=1
echo next`,
			Stderr: "bash: r: readonly variable\n",
			Status: 1,
		},
	})
}

func TestTraps(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "EXIT sees the status and may change it",
			Script: `(trap 'echo bye $?' EXIT; exit 3); echo $?; trap 'echo last; exit 5' 0; (echo sub)
v=$(trap 'echo in' EXIT); echo $v`,
			Stdout: "bye 3\n3\nsub\nin\nlast\n",
			Status: 5,
		},
		{
			Name:   "EXIT sees the locals of a function that exits, but not of one that fails",
			Script: `set -e; f() { local t=here; trap 'echo cleanup $t' EXIT; $1; }; (f exit); f false`,
			Stdout: "cleanup here\ncleanup\n",
			Status: 1,
		},
		{
			Name: "ERR",
			Script: `trap 'echo err $? $LINENO $BASH_COMMAND' ERR; false
f() { false; true; }; f; false || true; (exit 2)
set -E; f`,
			Stdout: "err 1 1 false\nerr 2 2 ( exit 2 )\nerr 1 2 false\n",
		},
		{
			Name: "DEBUG",
			Script: `trap 'echo "> $BASH_COMMAND"' DEBUG; v=1; f() { :; }; f; for i in 1; do [[ a ]]; done; ((1))
case a in a) ;; esac; (:); trap - DEBUG`,
			Stdout: "> v=1\n> f\n> for i in 1\n> [[ -n a ]]\n> ((1))\n> case a in \n> trap - DEBUG\n",
		},
		{
			Name: "DEBUG in loops and pipelines",
			Script: `trap 'echo d$LINENO' DEBUG
for ((i=0; i<1; i++)); do
  : | :
done
set -T; f() {
  :
}
f`,
			Stdout: "d2\nd2\nd3\nd3\nd2\nd2\nd5\nd8\nd5\nd6\n",
		},
		{
			Name:   "RETURN",
			Script: `f() { trap 'echo returned' RETURN; echo in; }; f; g() { :; }; g; echo : >lib; . ./lib`,
			Stdout: "in\nreturned\nreturned\n",
		},
		{
			Name: "signals",
			Script: `trap 'echo got' USR1; kill -USR1 $$; trap '' TERM; kill $$; trap; trap - USR1 TERM; trap -p
trap x NOPE; trap 'echo a' 2 sighup; (trap); trap 2; trap -p INT HUP`,
			Stdout: "got\ntrap -- 'echo got' SIGUSR1\ntrap -- '' SIGTERM\ntrap -- 'echo a' SIGHUP\n" +
				"trap -- 'echo a' SIGINT\ntrap -- 'echo a' SIGHUP\n",
			Stderr: "bash: trap: NOPE: invalid signal specification\n",
		},
		{
			Name: "a signal ends a job after its EXIT trap",
			Script: `{ trap 'echo cleanup' EXIT; : >ready
while :; do sleep 0.01; done; } & until [ -e ready ]; do :; done; kill $!; wait $!; echo $?`,
			Stdout: "cleanup\n143\n",
		},
		{
			Name: "a trapped signal interrupts wait",
			Script: `trap 'v=got' USR1; sleep 60 & long=$!; while kill -USR1 $$; do sleep 0.01; done 2>&- &
wait $long; echo $? $v; kill $long $!`,
			Stdout: "138 got\n",
		},
		{
			Name:   "names of signals",
			Script: `kill -l 9 TERM 130 0; kill -l 99; kill -s NOPE $$; trap -l | head -n 1`,
			Stdout: "KILL\n15\nINT\nEXIT\n 1) SIGHUP\t 2) SIGINT\t 3) SIGQUIT\t 4) SIGILL\t 5) SIGTRAP\n",
			Stderr: "bash: kill: 99: invalid signal specification\nbash: kill: NOPE: invalid signal specification\n",
		},
		{
			Name: "xtrace",
			Script: `set -x; v='a b' w=; echo "$v" it\'s >/dev/null; a=(1 2); f() { local l=1; }; x=1 f
[[ $v == a* && ! -z 1 ]]; ((v2=1)); : $(echo in); for i in 1; do :; done; case a in a) esac; eval :; export e=1
declare -a d=(1 "2 3"); PS4='$i> '; set +x`,
			Stderr: "+ v='a b'\n+ w=\n+ echo 'a b' 'it'\\''s'\n+ a=(1 2)\n+ x=1\n+ f\n+ local l=1\n+ [[ a b == a* ]]\n" +
				"+ [[ ! -z 1 ]]\n+ (( v2=1 ))\n++ echo in\n+ : in\n+ for i in 1\n+ :\n+ case a in\n+ eval :\n++ :\n" +
				"+ export e=1\n+ e=1\n+ d=('1' '2 3')\n+ declare -a d\n+ PS4='$i> '\n1> set +x\n",
		},
		{
			Name: "verbose and noexec",
			Script: `set -v
echo a # comment
set +v -n
echo b`,
			Stdout: "a\n",
			Stderr: "echo a # comment\nset +v -n\n",
		},
	})
}

func TestJobs(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "statuses of jobs",
			Script: `(exit 3) & a=$!; (exit 4) & wait $!; echo $?; wait $a; echo $?; wait; echo $?; wait 99999; echo $?
wait %5; echo $?`,
			Stdout: "4\n3\n0\n127\n127\n",
			Stderr: "bash: wait: pid 99999 is not a child of this shell\nbash: wait: %5: no such job\n",
		},
		{
			Name: "wait -n",
			Script: `sleep 50 & slow=$!; (sleep 0.02; exit 2) & wait -n -p who; echo $? $((who == $!)); kill $slow
wait $slow; echo $?; wait -n; echo $?`,
			Stdout: "2 1\n143\n127\n",
		},
		{
			Name:   "a job has its own variables",
			Script: `v=1; a=(1); { sleep 0.02; echo $v ${a[@]}; v=3; } & v=2; a+=(2); wait; echo $v`,
			Stdout: "1 1\n2\n",
		},
		{
			Name:   "listing jobs",
			Script: `sleep 50 & sleep 50 | sleep 60 & jobs; jobs -p | wc -l; kill %1 %+; wait`,
			Stdout: "[1]-  Running                 sleep 50 &\n[2]+  Running                 sleep 50 | sleep 60 &\n2\n",
		},
		{
			Name:   "many short jobs",
			Script: `for i in {1..600}; do : & done; wait; echo done`,
			Stdout: "done\n",
		},
		{
			Name: "a coprocess",
			Script: `coproc { read -r l; echo "got $l"; read -r l; }; echo hi >&${COPROC[1]}; read -r r <&${COPROC[0]}
echo $r; echo >&${COPROC[1]}; wait`,
			Stdout: "got hi\n",
		},
		{
			Name: "head stops its producer",
			Script: `i=0; while :; do echo $((i+=1)); done | head -n 2; echo ${PIPESTATUS[@]}; yes | head -n 1
echo ${PIPESTATUS[@]}`,
			Stdout: "1\n2\n141 0\ny\n141 0\n",
		},
		{
			Name: "stages are subshells unless lastpipe",
			Script: `echo a | read v; echo "[$v]"; shopt -s lastpipe; echo b | read v; echo "[$v]"
{ echo e >&2; } |& cat`,
			Stdout: "[]\n[b]\ne\n",
		},
		{
			Name: "process substitution",
			Script: `comm -13 <(printf 'a\nb\n') <(printf 'b\nc\n'); while read -r l; do echo $l; done < <(echo x)
echo y > >(tr y z); wait $!; f() { cat "$1"; }; f <(echo w); . <(echo echo sourced)`,
			Stdout: "c\nx\nz\nw\nsourced\n",
		},
		{
			Name:   "time",
			Script: `TIMEFORMAT='took %0R %%'; time :; time ! true; echo $?`,
			Stdout: "1\n",
			Stderr: "took 0 %\ntook 0 %\n",
		},
	})
}

func TestReading(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "continuations within reserved words and operators",
			Script: `i\
f true &\
& x\
=1; then echo $x; fi`,
			Stdout: "1\n",
		},
		{
			Name: "a command has the line on which its second word ends",
			Script: `echo "a
b" $LINENO`,
			Stdout: "a\nb 2\n",
		},
		{
			Name:   "a recursive function",
			Script: `fib() { (($1 < 2)) && echo $1 || echo $(($(fib $(($1 - 1))) + $(fib $(($1 - 2))))); }; fib 10`,
			Stdout: "55\n",
		},
	})
}
