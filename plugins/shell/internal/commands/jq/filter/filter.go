// Package filter is the language of jq 1.7, over the ordered values of package value. It also speaks the dialect of yq.
package filter

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/extend"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// Function is a built-in that gives one result for an input and one value of each argument. It must not keep args.
type Function func(in any, args []any) (any, error)

// Host is what a filter can reach. Functions are named with their arity, as in "length/0".
type Host struct {
	Variables map[string]any
	// Functions and Library add to the built-ins or replace them. Library is source in which each "def" starts a line
	// after the first. Its definitions see the built-ins but neither themselves nor each other.
	Functions map[string]Function
	Library   string
	// Zone gives the local time zone.
	Zone func() *time.Location
	// Environ gives the value of $ENV.
	Environ func() []string
	// Input gives the next input, or io.EOF.
	Input func() (any, error)
	// Yq selects yq's dialect. In it every value knows its place, and stepping into a scalar finds nothing.
	Yq bool
}

// Filter is a compiled filter. It is not safe for concurrent use.
type Filter struct {
	root    *node
	machine machine
	unwatch func() bool
}

// CompileError is a fault in a filter's text.
type CompileError struct {
	Message string
	Offset  int
}

func (e *CompileError) Error() string { return e.Message }

// Raised is an error that a filter can catch.
type Raised struct{ Value any }

func (e *Raised) Error() string {
	if text, ok := e.Value.(string); ok {
		return text
	}
	return value.Abridge(e.Value, 1<<20)
}

// Errorf returns a [*Raised] with a message.
func Errorf(format string, args ...any) error { return &Raised{fmt.Sprintf(format, args...)} }

// abort is the panic that leaves a parse or a run at once.
type abort struct{ error }

func catch(err *error) {
	switch fault := recover().(type) {
	case nil:
	case abort:
		*err = fault.error
	default:
		panic(fault)
	}
}

// Compile returns the filter in source, which stops when ctx ends. The error is a [*CompileError].
func Compile(ctx context.Context, source string, host Host) (filter *Filter, err error) {
	defer catch(&err)
	f := &Filter{machine: machine{Host: host, ctx: ctx}}
	f.root = (&parser{machine: &f.machine, source: source, yq: host.Yq}).program()
	f.unwatch = context.AfterFunc(ctx, func() { f.machine.stopped.Store(true) })
	return f, nil
}

// Release frees what the filter holds. It must not be run afterwards.
func (f *Filter) Release() {
	f.unwatch()
	for _, re := range f.machine.patterns {
		re.Release()
	}
}

// Run passes each result for one input to emit. In yq's dialect, path is where in the input the result is from, or nil.
func (f *Filter) Run(in any, emit func(result any, path *value.Array) error) (err error) {
	defer catch(&err)
	m, start := &f.machine, item{value: in}
	m.depth, m.arguments = 0, m.arguments[:0]
	if !m.Yq {
		return m.each(f.root, nil, start, func(out item) error { return emit(out.value, nil) })
	}
	start.path = top
	return m.each(f.root, nil, start, func(out item) error { return emit(out.value, out.path.from(top)) })
}

// Together is an input that stands for several documents at once, as in yq's eval-all.
type Together func(yield func(document any) error) error

// maxDepth bounds the nesting of a run, and so Go's stack.
const maxDepth = 150_000

type machine struct {
	Host
	ctx       context.Context
	stopped   atomic.Bool
	depth     int
	arguments []any
	joiner    extend.Joiner
	// defined holds the built-ins written in the language that have been parsed so far.
	defined  map[string]*definition
	patterns map[patternKey]*regex.Regexp
}

func (m *machine) enter() {
	if m.depth++; m.depth > maxDepth || m.stopped.Load() {
		m.abort()
	}
}

func (m *machine) leave() { m.depth-- }

func (m *machine) checkStopped() {
	if m.stopped.Load() {
		m.abort()
	}
}

func (m *machine) abort() {
	if m.stopped.Load() {
		panic(abort{context.Canceled})
	}
	panic(abort{errors.New("calls or values nest too deeply")})
}
