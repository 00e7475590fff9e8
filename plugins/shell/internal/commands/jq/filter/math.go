package filter

import (
	"math"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

func mathFunction(signature string) Function {
	name, arity, _ := strings.Cut(signature, "/")
	var f func(x [3]float64) any
	switch one, two := unaryMath(name), binaryMath(name); {
	case arity == "0" && one != nil:
		f = func(x [3]float64) any { return one(x[0]) }
	case arity == "2" && two != nil:
		f = func(x [3]float64) any { return two(x[0], x[1]) }
	default:
		f = otherMath(signature)
	}
	if f == nil {
		return nil
	}
	return func(in any, args []any) (any, error) {
		if len(args) == 0 {
			args = []any{in}
		}
		var x [3]float64
		for i, arg := range args {
			var ok bool
			if x[i], ok = value.Float(arg); !ok && strings.HasPrefix(name, "is") {
				return false, nil
			} else if !ok {
				return nil, Errorf("%s number required", describe(arg))
			}
		}
		return f(x), nil
	}
}

func otherMath(signature string) func(x [3]float64) any {
	switch signature {
	case "isnan/0":
		return func(x [3]float64) any { return math.IsNaN(x[0]) }
	case "isinfinite/0":
		return func(x [3]float64) any { return math.IsInf(x[0], 0) }
	case "isnormal/0":
		return func(x [3]float64) any { return math.Abs(x[0]) >= 0x1p-1022 && !math.IsInf(x[0], 0) }
	case "fma/3":
		return func(x [3]float64) any { return math.FMA(x[0], x[1], x[2]) }
	case "frexp/0":
		return func(x [3]float64) any { f, e := math.Frexp(x[0]); return value.ArrayOf(f, float64(e)) }
	case "modf/0":
		return func(x [3]float64) any { whole, f := math.Modf(x[0]); return value.ArrayOf(f, whole) }
	case "lgamma_r/0":
		return func(x [3]float64) any { y, sign := math.Lgamma(x[0]); return value.ArrayOf(y, float64(sign)) }
	}
	return nil
}

type named[F any] struct {
	names string
	f     F
}

func lookup[F any](name string, table []named[F]) (none F) {
	for _, entry := range table {
		for candidate := range strings.SplitSeq(entry.names, " ") {
			if candidate == name {
				return entry.f
			}
		}
	}
	return none
}

func unaryMath(name string) func(float64) float64 {
	return lookup(name, []named[func(float64) float64]{
		{"floor", math.Floor}, {"ceil", math.Ceil}, {"round", math.Round}, {"trunc", math.Trunc},
		{"rint nearbyint", math.RoundToEven}, {"fabs", math.Abs}, {"sqrt", math.Sqrt}, {"cbrt", math.Cbrt},
		{"exp", math.Exp}, {"exp2", math.Exp2}, {"expm1", math.Expm1},
		{"exp10 pow10", func(x float64) float64 { return math.Pow(10, x) }},
		{"log", math.Log}, {"log2", math.Log2}, {"log10", log10}, {"log1p", math.Log1p}, {"logb", math.Logb},
		{"sin", math.Sin}, {"cos", math.Cos}, {"tan", math.Tan}, {"asin", math.Asin}, {"acos", math.Acos},
		{"atan", math.Atan}, {"sinh", math.Sinh}, {"cosh", math.Cosh}, {"tanh", math.Tanh}, {"asinh", math.Asinh},
		{"acosh", math.Acosh}, {"atanh", math.Atanh}, {"erf", math.Erf}, {"erfc", math.Erfc}, {"tgamma", math.Gamma},
		{"j0", math.J0}, {"j1", math.J1}, {"y0", math.Y0}, {"y1", math.Y1},
		{"gamma lgamma", func(x float64) float64 { y, _ := math.Lgamma(x); return y }},
		{"significand", func(x float64) float64 { f, _ := math.Frexp(x); return 2 * f }},
	})
}

// log10 is exact for powers of ten, which Go's is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func binaryMath(name string) func(x, y float64) float64 {
	small := func(n float64) int { return int(max(-1e5, min(n, 1e5))) }
	return lookup(name, []named[func(x, y float64) float64]{
		{"pow", math.Pow}, {"atan2", math.Atan2}, {"fmod", math.Mod}, {"drem remainder", math.Remainder},
		{"hypot", math.Hypot}, {"fmin", math.Min}, {"fmax", math.Max}, {"fdim", math.Dim}, {"copysign", math.Copysign},
		{"nextafter nexttoward", math.Nextafter},
		{"ldexp scalb scalbln", func(x, y float64) float64 { return math.Ldexp(x, small(y)) }},
		{"jn", func(n, x float64) float64 { return math.Jn(small(n), x) }},
		{"yn", func(n, x float64) float64 { return math.Yn(small(n), x) }},
	})
}
