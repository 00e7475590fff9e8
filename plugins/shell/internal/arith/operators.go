package arith

// level is how tightly an operator binds.
type level int

const (
	levelNone level = iota
	levelAssignment
	levelConditional
	levelOr
	levelAnd
	levelBitOr
	levelBitXor
	levelBitAnd
	levelEquality
	levelOrder
	levelShift
	levelSum
	levelProduct
	levelPower
	levelUnary
)

// operator returns the binary operator that comes next, unless it is part of an assignment.
func (r *reader) operator() (string, level) {
	op, level := r.symbol()
	if r.peek(len(op)) == '=' && level.assigns() {
		return "", levelNone
	}
	return op, level
}

// assignmentOperator returns the "+" of a "+=" that comes next, and so on.
func (r *reader) assignmentOperator() string {
	if op, level := r.symbol(); r.peek(len(op)) == '=' && level.assigns() {
		return op
	}
	return ""
}

func (l level) assigns() bool {
	return l >= levelBitOr && l <= levelBitAnd || l >= levelShift && l <= levelProduct
}

func (r *reader) symbol() (string, level) {
	c, next := r.peek(0), r.peek(1)
	length, found := 1, levelNone
	switch c {
	case '+', '-':
		found = levelSum
	case '*', '/', '%':
		if found = levelProduct; c == '*' && next == c {
			length, found = 2, levelPower
		}
	case '<', '>':
		if found = levelOrder; next == c {
			length, found = 2, levelShift
		} else if next == '=' {
			length = 2
		}
	case '=', '!':
		if next == '=' {
			length, found = 2, levelEquality
		}
	case '&':
		if found = levelBitAnd; next == c {
			length, found = 2, levelAnd
		}
	case '|':
		if found = levelBitOr; next == c {
			length, found = 2, levelOr
		}
	case '^':
		found = levelBitXor
	case '?':
		found = levelConditional
	}
	if found == levelNone {
		return "", levelNone
	}
	return r.text[r.pos : r.pos+length], found
}

// apply works out a op b, where b began at the offset at.
func (r *reader) apply(op string, a, b int64, at int) int64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/", "%":
		switch {
		case r.skipping > 0:
			return 0
		case b == 0:
			r.fail("division by 0", at)
		case op == "/":
			return a / b
		}
		return a % b
	case "**":
		if b < 0 && r.skipping == 0 {
			r.fail("exponent less than 0", r.last)
		}
		return power(a, b)
	case "<<":
		return a << (b & 63)
	case ">>":
		return a >> (b & 63)
	case "&":
		return a & b
	case "|":
		return a | b
	case "^":
		return a ^ b
	}
	return truth(compare(op, a, b))
}

func compare(op string, a, b int64) bool {
	switch op {
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	case ">=":
		return a >= b
	}
	return (a == b) == (op == "==")
}

func unary(op byte, value int64) int64 {
	switch op {
	case '-':
		return -value
	case '!':
		return truth(value == 0)
	case '~':
		return ^value
	}
	return value
}

func power(base, exponent int64) int64 {
	result := int64(1)
	for ; exponent > 0; base, exponent = base*base, exponent>>1 {
		if exponent&1 == 1 {
			result *= base
		}
	}
	return result
}

// step is what ++ or -- adds.
func step(sign byte) int64 { return unary(sign, 1) }

func truth(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
