package shell_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// grammars pair a command that has a hole with pieces to fill it with, one pair for each parser in the interpreter.
var grammars = [][2]string{
	{"%", `if then fi for in do done case esac while { } ( ) (( )) [[ ]] ; ;; & && | ! < > << <<- <<< >& 2> {v}> ' " $' \ # ` +
		"` $( $(( ${ <( = =( a f() function coproc time alias =~ : echo \n"},
	{`echo % "%"`, `${ } v a m r u 1 @ * # ! [ ] [@] : - = ? + % / // ^ , ~ @Q @A @P @K @a -1 9 ' " \ $ é { .. \xff`},
	{"echo $((%))", `v a m r u [ ] ( ) 0 1 08 0x 64# 9223372036854775807 + - * / % ** << ++ = += ? : , && ! ~ ' " $v`},
	{
		`p='%'; echo ${v#$p} ${v%%$p} ${v//$p/&} ${v^^$p} $p; GLOBIGNORE=$p; echo *`,
		`* ? [ ] ! ^ - [: :] [= . alpha @( !( *( +( | ) \ a é / \xff`,
	},
	{`printf '%' 1 -2 x 1e9 "'"; echo -e '%'`, `% - + # 0 5 . * l d s q Q b c f g a x n ( )T \ u U 7`},
	{"[ % ]", `! \( \) -a -o -n -v -t = -eq -nt a 1 '' 'a[1]' 'a['`},
	{"f() { %; }; f", `declare\_ local\_ unset\_ export\_ read\_ mapfile\_ -n\_ -a\_ -A\_ -i\_ -g\_ -p\_ +n\_ ` +
		`v a m r FUNCNAME _ [1] [-9] [@] = += =(1) ; \_`},
	{"%", `set\_ shopt\_ trap\_ kill\_ wait\_ jobs\_ getopts\_ pushd\_ popd\_ dirs\_ cd\_ umask\_ ` +
		`ulimit\_ hash\_ type\_ compgen\_ caller\_ shift\_ - + -- -o -n -l -p 0 1 -9 % %? a '' : ; \_ \_`},
	{"date -d '%' '+%'", `2024 - 01 31 : T Z + / @ . ago next day mar fri pm % N z ^ _ \_`},
}

// FuzzScript checks that no source crashes the shell. Its seeds are made up from the grammars.
func FuzzScript(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, grammar := range grammars {
		pieces := strings.Split(grammar[1], " ")
		for range 300 {
			var filling strings.Builder
			for range 1 + random.IntN(9) {
				filling.WriteString(pieces[random.IntN(len(pieces))])
				if grammar[0] == "[ % ]" || random.IntN(5) == 0 {
					filling.WriteString(" ")
				}
			}
			text := strings.NewReplacer(`\_`, " ", `\xff`, "\xff").Replace(filling.String())
			f.Add(strings.NewReplacer("%%", "%%", "%", text).Replace(grammar[0]))
		}
	}
	backend, mounts := shelltest.Open(f, shell.Open, shell.Config{}), shelltest.Mounts(f, nil)
	f.Fuzz(func(t *testing.T, source string) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		const setup = "shopt -s extglob; v=aé/b a=(1 [5]=2); declare -A m=([k]=v); declare -n r=a; set -- x y\n"
		got := shelltest.ExecContext(ctx, t, backend, mounts, sdk.Request{Source: setup + source, Limits: sdk.Limits{Disk: 1 << 20}})
		if strings.Contains(got.Stderr, "internal error") {
			t.Errorf("%q\n%s", source, got.Stderr)
		}
	})
}
