package filter

type kind uint8

const (
	identity    kind = iota
	constant         // value
	variable         // name
	index            // target, key
	iterate          // target
	pipe             // left, right
	comma            // the parts
	collect          // body
	apply            // function of the arguments, of which the last varies slowest
	operate          // operator of left, right
	conditional      // condition, then, else
	bind             // source, body; pattern
	invoke           // the arguments; definition
	parameter        // name
	special          // form of the arguments
)

// node is an expression. Each kind says what its fields hold.
type node struct {
	kind kind
	// single is set if the node gives exactly one result, or an error. Such a node runs without continuations.
	single bool
	// optional is set on an index or an iteration that is followed by "?".
	optional bool
	args     []*node

	value      any
	name       *name
	pattern    *pattern
	definition *definition
	function   Function
	operator   operator
	form       form
}

type (
	operator func(m *machine, a, b any) (any, error)
	// form is a built-in that runs its arguments itself.
	form func(m *machine, n *node, env *scope, in item, emit consumer) error
)

// name is the identity of one variable, parameter or label in the source.
type name struct{ text string }

type definition struct {
	params []*name
	body   *node
	// outer is the innermost name that is in scope where the function is defined.
	outer *name
}

// pattern is what follows "as". Each alternative takes the value bound to whole apart, by binding names in turn.
type pattern struct {
	whole        *name
	alternatives [][]assignment
}

type assignment struct {
	name   *name
	source *node
}

func newNode(k kind, args ...*node) *node {
	n := &node{kind: k, args: args, single: true}
	for _, arg := range args {
		n.single = n.single && arg.single
	}
	switch k {
	case iterate, comma, parameter, special:
		n.single = false
	case collect:
		n.single = true
	}
	return n
}

func newConstant(v any) *node         { return &node{kind: constant, value: v, single: true} }
func newVariable(name *name) *node    { return &node{kind: variable, name: name, single: true} }
func newIdentity() *node              { return newNode(identity) }
func newEmpty() *node                 { return newNode(comma) }
func newField(n *node, key any) *node { return newNode(index, n, newConstant(key)) }

func newApply(f Function, args ...*node) *node {
	n := newNode(apply, args...)
	n.function = f
	return n
}

func newOperate(o operator, left, right *node) *node {
	n := newNode(operate, left, right)
	n.operator = o
	return n
}

func newSpecial(f form, args ...*node) *node { return &node{kind: special, form: f, args: args} }

func newBind(source *node, p *pattern, body *node) *node {
	n := newNode(bind, source, body)
	n.pattern, n.single = p, n.single && p.alternatives == nil
	return n
}

// scope is a chain of bindings. A parameter's value is a *closure.
type scope struct {
	parent *scope
	name   *name
	value  any
}

type closure struct {
	body *node
	env  *scope
}

func (s *scope) find(name *name) *scope {
	if name == nil {
		return nil
	}
	for s.name != name {
		s = s.parent
	}
	return s
}
