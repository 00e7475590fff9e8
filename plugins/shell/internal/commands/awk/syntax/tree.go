// Package syntax parses awk programs: POSIX, with the extensions of gawk that are in common use.
package syntax

import "fmt"

// Program is a parsed awk program.
type Program struct {
	Begin, End, BeginFile, EndFile []*Node
	Rules                          []Rule
	Functions                      map[string]*Function
}

// Rule is a pattern and its action. Either may be nil, and Until is set for a range.
type Rule struct {
	Pattern, Until, Action *Node
}

// Function is a function that the program defines.
type Function struct {
	Params []string
	Body   *Node
	// Height is how deeply the body nests, which bounds the stack that one call needs.
	Height int
}

// Node is an expression or a statement. Each [Kind] says what the fields hold.
type Node struct {
	Kind   Kind
	Text   string
	Number float64
	Args   []*Node
	Line   int
}

// Kind tells nodes apart.
type Kind uint8

// The kinds of expression.
const (
	Number      Kind = iota
	String           // Text
	Regex            // Text
	Variable         // Text is the name.
	Field            // the index
	Element          // the array, then the subscripts
	In               // the array, then the subscripts
	Group            // what the parentheses hold
	Assign           // target, value; Text is "" or the operator before "="
	Increment        // target; Number is the step, and Text "post" when the old value is the result
	Conditional      // condition, then, else
	And              // left, right
	Or               // left, right
	Not              // operand
	Sign             // operand; Number is 1 or -1
	Compare          // left, right; Text is the operator
	Match            // subject, pattern
	Arithmetic       // left, right; Text is the operator
	Concat           // the parts
	Call             // the arguments; Text names a function of the program
	Builtin          // the arguments; Text is the name
	Getline          // target or nil, source or nil; Text is "", "<" or "|"
)

// The kinds of statement. An expression is a statement too.
const (
	Block  Kind = Getline + 1 + iota // the statements
	If                               // condition, then, else or nil
	Loop                             // start, condition, step (each may be nil), body
	Do                               // body, condition
	ForIn                            // variable, array, body
	Switch                           // subject, then pairs of a label (nil for default) and a block
	Print                            // destination or nil, then the items; Text is the redirection
	Printf                           // as Print
	Delete                           // a Variable or an Element
	Jump                             // value or nil; Text is break, continue, next, nextfile, return or exit
)

// Assignable reports whether the node can be assigned to.
func (n *Node) Assignable() bool { return n.Kind == Variable || n.Kind == Field || n.Kind == Element }

// Error is a fault in a program's text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// arity returns how many arguments a built-in function takes.
func arity(name string) (least, most int, ok bool) {
	const many = 1 << 20
	switch name {
	case "rand", "systime":
		return 0, 0, true
	case "length", "srand", "fflush":
		return 0, 1, true
	case "int", "sqrt", "exp", "log", "sin", "cos", "tolower", "toupper", "system", "strtonum", "compl", "isarray",
		"typeof":
		return 1, 1, true
	case "close", "mktime":
		return 1, 2, true
	case "index", "atan2", "lshift", "rshift":
		return 2, 2, true
	case "substr", "sub", "gsub", "match":
		return 2, 3, true
	case "split", "patsplit":
		return 2, 4, true
	case "gensub":
		return 3, 4, true
	case "asort", "asorti":
		return 1, 3, true
	case "strftime":
		return 0, 3, true
	case "sprintf":
		return 1, many, true
	case "and", "or", "xor":
		return 2, many, true
	}
	return 0, 0, false
}
