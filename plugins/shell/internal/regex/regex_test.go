package regex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func mustCompile(t *testing.T, pattern string, options Options) *Regexp {
	t.Helper()
	re, err := Compile(t.Context(), pattern, options)
	if err != nil {
		t.Fatalf("%q: %v", pattern, err)
	}
	t.Cleanup(re.Release)
	return re
}

func TestDialects(t *testing.T) {
	basic, extended, perl := Options{}, Options{Syntax: Extended}, Options{Syntax: Perl}
	for _, c := range []struct {
		options             Options
		pattern, text, want string
	}{
		{basic, `a+(b)`, "aa+(b)", "a+(b)"},
		{basic, `\(ab\)\{2\}\|x`, "abababx", "abab,ab"},
		{basic, `^*a^$b$`, "*a^$b", "*a^$b"},
		{basic, `\(.\)\1`, "abccd", "cc,c"},
		{basic, `\<é\w*\>`, "céd été", "été"},
		{basic, `[]a\]*`, `]a\b`, `]a\`},
		{basic, `a.*`, "ab\xffc", "ab"},
		{Options{Bytes: true}, `a..`, "aéb", "aé"},
		{extended, `a|ab|abc`, "abcd", "abc"},
		{extended, `(a|ab)(c|bcd)`, "abcd", "abcd,a,bcd"},
		{extended, `x{,2}y{`, "xxxy{", "xxy{"},
		{extended, `(a*)*b`, "aab", "aab,"},
		{extended, `(a|ab)\1?`, "abab", "abab,ab"},
		{Options{IgnoreCase: true}, `ÉtÉ\(k\)\1`, "étéKk", "étéKk,K"},
		{Options{Escapes: true}, `\xC3\xA9[\t\n]\+`, "é\t\nn", "é\t\n"},
		{Options{Multiline: true}, `^b.*$`, "a\nbc\nd", "bc"},
		{Options{Syntax: Fixed, List: true, Word: true}, "a.\nb", "ab a. b", "a."},
		{Options{Syntax: Awk}, `[\]\/]+\y`, "x]/a", "]/"},
		{perl, `a|ab`, "ab", "a"},
		{perl, `<.+?>`, "<a><b>", "<a>"},
		{perl, `id=\K\d+(?=;)`, "id=1, id=23;", "23"},
		{perl, `(?<![$\d])\d+`, "$12 34", "34"},
		{perl, `(?i)(?<q>["'])\p{Greek}\k<q>`, `"α' 'β'`, "'β','"},
		{perl, `a++a|b`, "aab", "b"},
		{perl, `(?x) \Qa.\E \s # comment`, "ab a. ", "a. "},
	} {
		var got []string
		for pair := range slices.Chunk(mustCompile(t, c.pattern, c.options).Submatches([]byte(c.text), 0), 2) {
			got = append(got, c.text[max(pair[0], 0):max(pair[1], 0)])
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%q on %q: got %q, want %q", c.pattern, c.text, got, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	for pattern, want := range map[string]Error{
		`\(a`: errOpenGroup, `a\)`: errCloseGroup, `[a`: errOpenBracket, `a\{1`: errOpenBrace, `a\{2,1\}`: errInterval,
		`\1`: errBackref, `a\`: errTrailing, `[[:nope:]]`: errClassName, `[:space:]`: errClassSyntax, `[z-a]`: errRange,
		`\(\(a\{999\}\)\{999\}\)\{999\}`: errTooBig, strings.Repeat(`\(`, 1e5): errTooBig,
	} {
		if _, err := Compile(t.Context(), pattern, Options{}); !errors.Is(err, want) {
			t.Errorf("%.40q: got %v, want %v", pattern, err, want)
		}
	}
}

func randomPattern(random *rand.Rand, depth int) string {
	atoms := []string{"a", "b", "c", "ab", "é", "X", ".", "[ab]", "[^a]", " ", "^", "$", "abcX"}
	if depth == 0 {
		return atoms[random.IntN(len(atoms))]
	}
	a, b := randomPattern(random, random.IntN(depth)), randomPattern(random, depth-1)
	switch random.IntN(6) {
	case 0:
		return a + "|" + b
	case 1:
		// The body can't be empty, since engines disagree on what an empty round of a loop captures.
		return "((" + a + ")[a-c])" + []string{"*", "+", "?", "{1,2}", "{2,}"}[random.IntN(5)] + b
	case 2:
		return []string{"a*", ".*", "[ab]+", "é?"}[random.IntN(4)] + b
	case 3:
		return "(" + a + ")" + b
	}
	return a + b
}

func randomText(random *rand.Rand, pieces ...string) []byte {
	var text []byte
	for range random.IntN(30) {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return text
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 4000 {
		pattern := randomPattern(random, 4)
		options := Options{Syntax: []Syntax{Extended, Perl}[i%2], IgnoreCase: i%3 == 0}
		reference := regexp.MustCompile(map[bool]string{true: "(?i)"}[options.IgnoreCase] + pattern)
		if options.Syntax == Extended {
			reference.Longest()
		}
		re := mustCompile(t, pattern, options)
		options.Lines = true
		byLine := mustCompile(t, pattern, options)
		for range 8 {
			text := randomText(random, "a", "b", "c", "ab", "é", "É", "X", "x", " ", "abcX")
			got, want := re.Submatches(text, 0), reference.FindSubmatchIndex(text)
			if !slices.Equal(got, want) || re.Match(text) != (want != nil) {
				t.Fatalf("%q %+v on %q: got %v, want %v", pattern, options, text, got, want)
			}
			text = randomText(random, "a", "b", "c", "é", "X", "\n", "\n")
			wantStart, at := -1, 0
			for line := range bytes.Lines(text) {
				if reference.Match(bytes.TrimSuffix(line, []byte("\n"))) {
					wantStart = at
					break
				}
				at += len(line)
			}
			if start, _ := byLine.FindLine(text); start != wantStart {
				t.Fatalf("%q on the lines of %q: got %d, want %d", pattern, text, start, wantStart)
			}
		}
	}
}

func TestNoPatternPanics(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := append(strings.Split(`\\\(()[]{}|*+?^$.-,:=<!120abwxcKQpé`, ""), "(?", "[:", "\xff", "\n")
	for i := range 30000 {
		pattern := randomText(random, pieces...)
		options := Options{Syntax: Syntax(i % 5), Escapes: i%7 == 0, Bytes: i%11 == 0, List: i%3 == 0}
		if re, err := Compile(t.Context(), string(pattern[:len(pattern)/2]), options); err == nil {
			text := randomText(random, pieces...)
			if found := re.Submatches(text, 0) != nil; found != re.Match(text) || re.Err() != nil {
				t.Fatalf("%q %+v on %q: found %v, error %v", pattern[:len(pattern)/2], options, text, found, re.Err())
			}
		}
	}
}

func TestLongListOfWords(t *testing.T) {
	var words []string
	for i := range 20000 {
		words = append(words, fmt.Sprint("w", i*7))
	}
	re := mustCompile(t, strings.Join(words, "\n"), Options{Syntax: Fixed, List: true, Word: true})
	for i := range 50000 {
		if got := re.Match(fmt.Append(nil, "a w", i, " b")); got != (i%7 == 0) {
			t.Fatalf("w%d: got %v", i, got)
		}
	}
}

func TestCatastrophicPatterns(t *testing.T) {
	text := append(bytes.Repeat([]byte("a"), 5000), 'c')
	if got := mustCompile(t, `(a*)*b|(a|aa)+c`, Options{Syntax: Extended}).Submatches(text, 0); got[1] != len(text) {
		t.Errorf("got %v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	re, err := Compile(ctx, `^(a*)*\1$`, Options{Syntax: Extended})
	if err != nil {
		t.Fatal(err)
	}
	if re.Match(text) || !errors.Is(re.Err(), context.Canceled) {
		t.Errorf("got error %v", re.Err())
	}
}
