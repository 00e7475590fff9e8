package compile

import (
	"strings"
	"testing"
)

func TestDepthInDisguiseIsCounted(t *testing.T) {
	for _, disguise := range [][2]string{
		{"a++ /", "("}, {"a! /'/';", "("}, {"a.new /'/';", "("}, {"a<b> /", "("}, {"//\r", "["}, {"//\u2028", "["},
		{"", "new\u00a0"}, {"", "if(a)try{}catch{}else "}, {"", "if(a)do;while(b);else "}, {"", "if(a)var\nb;else "},
		{"", "a?function\nf(){}:"},
	} {
		if got := measure([]byte(disguise[0] + strings.Repeat(disguise[1], 5*maxConstructs))); got.constructs <= maxConstructs {
			t.Errorf("%q measured %+v", disguise, got)
		}
	}
}

func TestLengthIsNotDepth(t *testing.T) {
	for _, unit := range []string{
		"if (a < 1) { a++ }\nMath.abs(a)\n", "case 0: if (!a) a--; break;", "if (a) b(); else c();", "x = /[(]/.test(y) / 2;",
		"f(`${a}(`, '(') /* ( */ // (\n", "{ a: -1 },", "do a(); while (b);",
	} {
		if got := measure([]byte(strings.Repeat(unit, maxConstructs))); got.constructs > 20 {
			t.Errorf("%q measured %+v", unit, got)
		}
	}
}
