package bc

// guardDigits are carried beyond the scale, so that truncating a result gives its true digits.
const guardDigits = 15

// series computes the functions of -l, at a working scale.
type series struct {
	*machine
	places int
}

func (m *machine) loadLibrary() {
	m.scale = 20
	define := func(name string, arity int, f func(s series, args []number) number) {
		m.functions[name] = &function{params: make([]string, arity), native: func(args []number) number {
			return f(series{m, m.scale + guardDigits}, args).at(m.scale)
		}}
	}
	define("s", 1, func(s series, args []number) number { return s.wave(args[0], 1) })
	define("c", 1, func(s series, args []number) number { return s.wave(args[0], 0) })
	define("a", 1, func(s series, args []number) number { return s.arctangent(args[0]) })
	define("l", 1, func(s series, args []number) number { return s.logarithm(args[0]) })
	define("e", 1, func(s series, args []number) number { return s.exponential(args[0]) })
	define("j", 2, func(s series, args []number) number { return s.bessel(args[0].toInt(), args[1]) })
}

func (s series) product(a, b number) number { return a.times(b, s.places).at(s.places) }

// sum adds up terms, each of which is the one before times factor and divided by divisor(k), until they vanish.
func (s series) sum(term, factor number, divisor func(k int) number) number {
	total := term
	for k := 1; term.sign() != 0; k++ {
		s.checkStopped()
		term = s.product(term, factor).over(divisor(k), s.places)
		total = total.plus(term)
	}
	return total
}

// oddPowers returns x + x·factor/3 + x·factor²/5 + ...
func (s series) oddPowers(x, factor number) number {
	total := x
	for k := 3; x.sign() != 0; k += 2 {
		s.checkStopped()
		x = s.product(x, factor)
		total = total.plus(x.over(whole(k), s.places))
	}
	return total
}

func magnitude(x number) number {
	if x.sign() < 0 {
		return x.negated()
	}
	return x
}

// wave is the sine if its series starts at the power 1, and the cosine if at 0.
func (s series) wave(x number, start int) number {
	s.places += x.at(0).length()
	if magnitude(x).compare(whole(7)) > 0 {
		turn := s.product(whole(8), s.arctangent(one))
		x = x.minus(s.product(x.over(turn, 0), turn))
	}
	return s.sum(x.power(start, s.places), s.product(x, x).negated(), func(k int) number {
		return whole((2*k + start - 1) * (2*k + start))
	})
}

func (s series) arctangent(x number) number {
	const halvings = 4
	s.places += 2
	for range halvings {
		x = x.over(one.plus(one.plus(s.product(x, x)).root(s.places)), s.places)
	}
	return s.product(s.oddPowers(x, s.product(x, x).negated()), whole(1<<halvings))
}

func (s series) logarithm(x number) number {
	if x.sign() <= 0 { // GNU's answer for minus infinity.
		return one.minus(whole(10).power(s.scale, 0))
	}
	s.places += x.scale
	multiple := whole(2)
	for tenth := one.over(whole(10), 1); magnitude(x.minus(one)).compare(tenth) > 0; {
		s.checkStopped()
		x, multiple = x.root(s.places), multiple.plus(multiple)
	}
	ratio := x.minus(one).over(x.plus(one), s.places)
	return s.product(s.oddPowers(ratio, s.product(ratio, ratio)), multiple)
}

func (s series) exponential(x number) number {
	if x.sign() < 0 {
		if x.toInt() < -3*s.places {
			return zero
		}
		return one.over(s.exponential(x.negated()), s.places)
	}
	checkBits(1.45 * float64(x.toInt()))
	s.places += x.toInt() / 2
	squarings := 0
	for ; x.toInt() > 0; squarings++ {
		x = x.over(whole(2), s.places)
	}
	result := s.sum(one, x, whole)
	for range squarings {
		s.checkStopped()
		result = s.product(result, result)
	}
	return result
}

func (s series) bessel(order int, x number) number {
	if order < 0 {
		order, x = -order, x.negated()
	}
	checkBits(1.45 * float64(magnitude(x).toInt()))
	s.places += magnitude(x).toInt() / 2
	half, first := x.over(whole(2), s.places), one
	for k := 1; k <= order && first.sign() != 0; k++ {
		s.checkStopped()
		first = s.product(first, half).over(whole(k), s.places)
	}
	return s.sum(first, s.product(half, half).negated(), func(k int) number { return whole(k * (k + order)) })
}
