package filter

import (
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// item is a value, with its place if places are being tracked.
type item struct {
	value any
	path  *step
}

type consumer func(item) error

// computed returns a result that was worked out from in, and so has no place.
func computed(in item, v any) item {
	if in.path == nil {
		return item{value: v}
	}
	return item{v, lost}
}

// plain returns in as the input of an expression whose results' places are not wanted.
func (m *machine) plain(in item) item {
	if !m.Yq {
		in.path = nil
	}
	return in
}

// one runs a single node, without tracking places.
func (m *machine) one(n *node, env *scope, in any) (any, error) {
	switch n.kind {
	case identity:
		return in, nil
	case constant:
		return n.value, nil
	case variable:
		return env.find(n.name).value, nil
	case index:
		if o, ok := in.(*value.Object); ok && n.args[0].kind == identity {
			if key, ok := n.args[1].value.(string); ok {
				return o.Get(key), nil
			}
		}
	}
	m.enter()
	v, err := m.compound(n, env, in)
	m.leave()
	return v, err
}

func (m *machine) compound(n *node, env *scope, in any) (any, error) {
	switch n.kind {
	case collect:
		return m.collect(n.args[0], env, item{value: in})
	case apply:
		return m.applyOnce(n, env, in)
	case invoke:
		return m.one(n.definition.body, enterFunction(n, env), in)
	case special:
		var result any
		err := n.form(m, n, env, item{value: in}, func(out item) error { result = out.value; return nil })
		return result, err
	}
	first, err := m.one(n.args[0], env, in)
	if err != nil {
		return nil, err
	}
	switch n.kind {
	case pipe:
		return m.one(n.args[1], env, first)
	case conditional:
		return m.one(n.branch(first), env, in)
	case bind:
		return m.one(n.args[1], &scope{env, n.pattern.whole, first}, in)
	}
	second, err := m.one(n.args[1], env, in)
	if err != nil {
		return nil, err
	} else if n.kind == index {
		return m.index(first, second)
	}
	return n.operator(m, first, second)
}

func (n *node) branch(condition any) *node {
	if value.IsTrue(condition) {
		return n.args[1]
	}
	return n.args[2]
}

func (m *machine) applyOnce(n *node, env *scope, in any) (v any, err error) {
	start := len(m.arguments)
	for _, arg := range n.args {
		if v, err = m.one(arg, env, in); err != nil {
			break
		}
		m.arguments = append(m.arguments, v)
	}
	if err == nil {
		v, err = n.function(in, m.arguments[start:])
	}
	m.arguments = m.arguments[:start]
	return v, err
}

func enterFunction(n *node, env *scope) *scope {
	inner := env.find(n.definition.outer)
	for i, arg := range n.args {
		var passed any
		if arg.kind == parameter {
			passed = env.find(arg.name).value
		} else {
			passed = &closure{arg, env}
		}
		inner = &scope{inner, n.definition.params[i], passed}
	}
	return inner
}

// resolve returns the argument that a parameter stands for, and any other node as it is.
func resolve(n *node, env *scope) (*node, *scope) {
	if n.kind == parameter {
		c := env.find(n.name).value.(*closure)
		return c.body, c.env
	}
	return n, env
}

// each passes every result of a node to emit.
func (m *machine) each(n *node, env *scope, in item, emit consumer) error {
	m.enter()
	err := m.tail(n, env, in, emit)
	m.leave()
	return err
}

// tail loops over whatever is in tail position, so that a function that ends by calling itself uses no stack.
func (m *machine) tail(n *node, env *scope, in item, emit consumer) error {
	for {
		if n, env = resolve(n, env); n.single && in.path == nil {
			v, err := m.one(n, env, in.value)
			if err != nil {
				return err
			}
			return emit(item{value: v})
		}
		switch n.kind {
		case invoke:
			m.checkStopped()
			n, env = n.definition.body, enterFunction(n, env)
			continue
		case comma:
			if len(n.args) == 0 {
				return nil
			}
			for _, part := range n.args[:len(n.args)-1] {
				if err := m.each(part, env, in, emit); err != nil {
					return err
				}
			}
			n = n.args[len(n.args)-1]
			continue
		case pipe, conditional, bind:
		default:
			return m.generate(n, env, in, emit)
		}
		head, headEnv := resolve(n.args[0], env)
		if !head.single || m.Yq || n.kind == pipe && in.path != nil || n.kind == bind && n.pattern.alternatives != nil {
			return m.generate(n, env, in, emit)
		}
		switch first, err := m.one(head, headEnv, in.value); {
		case err != nil:
			return err
		case n.kind == pipe:
			n, in.value = n.args[1], first
		case n.kind == conditional:
			n = n.branch(first)
		default:
			n, env = n.args[1], &scope{env, n.pattern.whole, first}
		}
	}
}

func (m *machine) generate(n *node, env *scope, in item, emit consumer) error {
	if documents, ok := in.value.(Together); ok && !n.takesAll() {
		return documents(func(document any) error { return m.each(n, env, item{document, top}, emit) })
	}
	switch n.kind {
	case identity:
		return emit(in)
	case constant, variable:
		v, _ := m.one(n, env, nil)
		return emit(computed(in, v))
	case collect:
		all, err := m.collect(n.args[0], env, m.plain(in))
		return yield(in, all, err, emit)
	case apply:
		return m.applyAll(n, env, in, make([]any, len(n.args)), len(n.args), emit)
	case special:
		return n.form(m, n, env, in, emit)
	case iterate:
		if n.args[0].kind == identity {
			return m.iterate(n, in, emit)
		}
		return m.each(n.args[0], env, in, func(target item) error { return m.iterate(n, target, emit) })
	case pipe:
		return m.each(n.args[0], env, in, func(middle item) error { return m.each(n.args[1], env, middle, emit) })
	}
	return m.generatePairs(n, env, in, emit)
}

// generatePairs runs the kinds of node that run one part for each result of another.
func (m *machine) generatePairs(n *node, env *scope, in item, emit consumer) error {
	switch n.kind {
	case conditional:
		return m.values(n.args[0], env, in, func(v any) error { return m.each(n.branch(v), env, in, emit) })
	case bind:
		return m.bindAll(n, env, in, func(inner *scope) error { return m.each(n.args[1], inner, in, emit) })
	case index:
		return m.values(n.args[1], env, in, func(key any) error {
			return m.each(n.args[0], env, in, func(target item) error { return m.descend(n, target, key, emit) })
		})
	}
	return m.values(n.args[1], env, in, func(right any) error {
		return m.values(n.args[0], env, in, func(left any) error {
			v, err := n.operator(m, left, right)
			return yield(in, v, err, emit)
		})
	})
}

func yield(in item, v any, err error, emit consumer) error {
	if err != nil {
		return err
	}
	return emit(computed(in, v))
}

func (m *machine) values(n *node, env *scope, in item, use func(any) error) error {
	return m.each(n, env, m.plain(in), func(out item) error { return use(out.value) })
}

func (m *machine) collect(n *node, env *scope, in item) (any, error) {
	var all []any
	err := m.each(n, env, in, func(out item) error { all = append(all, out.value); return nil })
	return value.NewArray(all), err
}

func (m *machine) applyAll(n *node, env *scope, in item, args []any, missing int, emit consumer) error {
	if missing == 0 {
		v, err := n.function(in.value, args)
		return yield(in, v, err, emit)
	}
	return m.values(n.args[missing-1], env, in, func(v any) error {
		args[missing-1] = v
		return m.applyAll(n, env, in, args, missing-1, emit)
	})
}

// bindAll calls body with a scope for each way in which a result of the node's source fits its pattern.
func (m *machine) bindAll(n *node, env *scope, in item, body func(*scope) error) error {
	return m.values(n.args[0], env, in, func(v any) (err error) {
		inner := &scope{env, n.pattern.whole, v}
		if n.pattern.alternatives == nil {
			return body(inner)
		}
		for _, steps := range n.pattern.alternatives {
			for _, step := range steps {
				inner = &scope{inner, step.name, nil}
			}
		}
		for _, steps := range n.pattern.alternatives {
			if err = m.assignAll(steps, inner, body); asRaised(err) == nil {
				break
			}
		}
		return err
	})
}

func (m *machine) assignAll(steps []assignment, env *scope, body func(*scope) error) error {
	if len(steps) == 0 {
		return body(env)
	}
	return m.values(steps[0].source, env, item{}, func(v any) error {
		return m.assignAll(steps[1:], &scope{env, steps[0].name, v}, body)
	})
}
