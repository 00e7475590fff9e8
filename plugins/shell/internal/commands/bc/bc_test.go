package bc_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestBc(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "scale",
			Script: `echo '7/2; scale=3; 7/2; -1/8; 1.25*1.25; 1.50+1; 10%3; 2^-2; 1.5^2; sqrt(2); 0*1.5; length(12.50); scale(12.50); .5>.25; !1; 1&&0' | bc`,
			Stdout: "3\n3.500\n-.125\n1.562\n2.50\n.001\n.250\n2.25\n1.414\n0\n4\n2\n1\n0\n0\n",
		},
		{
			Name:   "long numbers",
			Script: `echo '2^300' | bc; echo '2^300' | BC_LINE_LENGTH=0 bc; echo '2^300' | bc | bc | head -n 1`,
			Stdout: `20370359763344860862684456884093781610514683936659362506361404493543\
81299763336706183397376
2037035976334486086268445688409378161051468393665936250636140449354381299763336706183397376
20370359763344860862684456884093781610514683936659362506361404493543\
`,
		},
		{
			Name:   "library",
			Script: `echo '4*a(1); s(1); c(2); l(10); e(1); e(-3.5); l(.01); s(100); a(-7); j(1,2); e(30); scale=50; 4*a(1); scale=2; l(8)/l(2); e(0); l(1)' | bc -l`,
			Stdout: `3.14159265358979323844
.84147098480789650665
-.41614683654714238699
2.30258509299404568401
2.71828182845904523536
.03019738342231850073
-4.60517018598809136803
-.50636564110975879365
-1.42889927219073269641
.57672480775687338720
10686474581524.46214699046865074140
3.14159265358979323846264338327950288419716939937508
3.00
1.00
0
`,
		},
		{
			Name:   "bases",
			Script: `echo 'obase=16; 255; 10.5; obase=2; -5; .3; obase=100; 12345; obase=10; ibase=16; FF; 1.8; ibase=A; 10' | bc`,
			Stdout: "FF\nA.8\n-101\n.0100\n 01 23 45\n255\n1.5\n10\n",
		},
		{
			Name: "programs",
			Script: `bc -q <<'END'
/* a comment
   of two lines */
define f(n) {
  auto r
  if (n < 2) return (1)
  r = n * f(n - 1); return r
}
define void fill(*a[], n) { for (i = 0; i < n; i++) a[i] = i^2; }
f(20) # another
fill(v[], 4); v[3]
while (1) { if (++x > 3) break else continue }
print "x=", x, "\n"; "text
"
(y = 2); y *= 4; y--; last; . + 1
quit
5
END`,
			Stdout: "2432902008176640000\n9\nx=4\ntext\n2\n8\n8\n9\n",
		},
		{
			Name:   "syntax errors",
			Script: `printf '1 +\n2\n3 $ 4\n' | bc 2>/dev/null; echo '1 +* 2' | bc`,
			Stdout: "2\n",
			Stderr: "(standard_in) 1: syntax error\n",
		},
		{
			Name:   "run-time errors",
			Script: `printf '1/0\n5\nsqrt(-1)\n9^9^9\ndefine f(x) { return f(x) }\nf(1)\n' | bc`,
			Stdout: "5\n",
			Stderr: `Runtime error (func=(main), adr=0): Divide by zero
Runtime error (func=(main), adr=0): Square root of a negative number
Runtime error (func=(main), adr=0): number has more than 1000000 digits
Runtime error (func=f, adr=0): function calls nest too deeply
`,
			Differs: "GNU gives an address in its own code, and has no such limits",
		},
	})
}
