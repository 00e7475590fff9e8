package filter

import (
	"errors"
	"io"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

func asRaised(err error) *Raised {
	raised, _ := errors.AsType[*Raised](err)
	return raised
}

// stop is the error that ends a generator early. Each use makes its own, and knows it by its address.
type stop struct{ _ byte }

func (*stop) Error() string { return "break" }

func (s *stop) absorb(err error) error {
	if err == s {
		return nil
	}
	return err
}

// try catches only what its body raises, and not what the users of its results do.
func try(m *machine, n *node, env *scope, in item, emit consumer) error {
	var downstream error
	err := m.each(n.args[0], env, in, func(out item) error { downstream = emit(out); return downstream })
	if raised := asRaised(err); raised != nil && downstream == nil {
		return m.each(n.args[1], env, computed(in, raised.Value), emit)
	}
	return err
}

func alternative(m *machine, n *node, env *scope, in item, emit consumer) error {
	found := false
	err := m.each(n.args[0], env, in, func(out item) error {
		switch {
		case value.IsTrue(out.value):
			found = true
			return emit(out)
		case m.Yq: // There each result that is false is replaced.
			found = true
			return m.each(n.args[1], env, in, emit)
		}
		return nil
	})
	if err != nil || found {
		return err
	}
	return m.each(n.args[1], env, in, emit)
}

func label(m *machine, n *node, env *scope, in item, emit consumer) error {
	target := &stop{}
	return target.absorb(m.each(n.args[0], &scope{env, n.name, target}, in, emit))
}

func leave(_ *machine, n *node, env *scope, _ item, _ consumer) error {
	return env.find(n.name).value.(*stop)
}

func reduce(m *machine, n *node, env *scope, in item, emit consumer) error {
	return m.each(n.args[1], env, in, func(state item) error {
		keep := func(out item) error { state = out; return nil }
		err := m.bindAll(n, env, in, func(inner *scope) error {
			before := state
			state = computed(state, nil)
			return m.each(n.args[2], inner, before, keep)
		})
		if err != nil {
			return err
		}
		return m.each(n.args[3], env, state, emit)
	})
}

func foreach(m *machine, n *node, env *scope, in item, emit consumer) error {
	return m.each(n.args[1], env, in, func(state item) error {
		return m.bindAll(n, env, in, func(inner *scope) error {
			return m.each(n.args[2], inner, state, func(out item) error {
				state = out
				return m.each(n.args[3], inner, out, emit)
			})
		})
	})
}

// first returns the first result of a node, if it has one.
func (m *machine) first(n *node, env *scope, in item) (result any, found bool, err error) {
	if n, env = resolve(n, env); n.single && in.path == nil {
		result, err = m.one(n, env, in.value)
		return result, true, err
	}
	done := &stop{}
	err = m.each(n, env, in, func(out item) error { result, found = out.value, true; return done })
	return result, found, done.absorb(err)
}

func limit(m *machine, n *node, env *scope, in item, emit consumer) error {
	return m.values(n.args[0], env, in, func(count any) error {
		left, ok := value.Float(count)
		if !ok {
			return Errorf("Invalid limit: %s", describe(count))
		} else if left == 0 {
			return nil
		} else if left < 0 {
			return m.each(n.args[1], env, in, emit)
		}
		done := &stop{}
		return done.absorb(m.each(n.args[1], env, in, func(out item) error {
			if err := emit(out); err != nil {
				return err
			}
			if left--; left <= 0 {
				return done
			}
			return nil
		}))
	})
}

// count is range, for an input that holds its three bounds.
func count(m *machine, _ *node, _ *scope, in item, emit consumer) error {
	var bounds [3]float64
	for i, bound := range in.value.(*value.Array).Values() {
		var ok bool
		if bounds[i], ok = value.Float(bound); !ok {
			return Errorf("Range bounds must be numeric")
		}
	}
	for i, end, by := bounds[0], bounds[1], bounds[2]; by > 0 && i < end || by < 0 && i > end; i += by {
		m.checkStopped()
		if err := emit(computed(in, i)); err != nil {
			return err
		}
	}
	return nil
}

func inputs(m *machine, _ *node, _ *scope, in item, emit consumer) error {
	for m.Input != nil {
		v, err := m.Input()
		if errors.Is(err, io.EOF) {
			break
		}
		if err := yield(in, v, err, emit); err != nil {
			return err
		}
	}
	return nil
}
