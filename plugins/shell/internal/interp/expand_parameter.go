package interp

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// value is what a parameter holds: text, or if all is '@' or '*', a list that must not be changed.
type value struct {
	text string
	list []string
	all  byte
	set  bool
	// ref and variable are where it came from. A special or positional parameter has neither.
	ref      vars.Ref
	variable *vars.Variable
}

// quickValue gives a plain $name or $1 that is set, which is most expansions.
func (sh *shell) quickValue(p *syntax.Parameter) (string, bool) {
	if p.Op != "" || p.Index != nil || p.All != 0 || p.Length || p.Indirect {
		return "", false
	}
	if c := p.Name[0]; c < 'A' {
		if n := int(c - '1'); len(p.Name) == 1 && n < min(len(sh.params), 9) {
			return sh.params[n], true
		}
		return "", false
	}
	if v := sh.vars.Get(p.Name); v != nil && !v.Is(vars.Reference|vars.Computed) {
		return v.Value()
	}
	return "", false
}

// cutsOnly reports whether the result of an expansion is a piece of one string, which need not be copied.
func cutsOnly(p *syntax.Parameter) bool {
	return p.Op != "" && strings.IndexByte("#%:", p.Op[0]) >= 0 && p.All == 0 && !p.Indirect
}

func (sh *shell) cutValue(p *syntax.Parameter) string {
	sh.descend()
	v := sh.lookup(p)
	sh.requireSet(p, &v)
	whole := len(v.text)
	sh.operate(p, &v)
	switch sh.depth--; {
	case v.all != 0:
		return sh.join(v.list, v.all)
	case len(v.text) < whole/2:
		return strings.Clone(v.text) // A small piece must not keep all the rest alive.
	}
	return v.text
}

func (b *builder) parameter(p *syntax.Parameter, quoted bool) {
	sh := b.sh
	if text, ok := sh.quickValue(p); ok {
		b.add(text, quoted)
		return
	}
	if p.Length {
		b.add(strconv.Itoa(sh.lengthOf(p)), quoted)
		return
	}
	var v value
	if p.Indirect {
		v = sh.lookupIndirect(p)
		if p.All == '*' && v.all != 0 && !quoted && sh.separators().text == "" {
			v = value{text: strings.Join(v.list, " "), set: true}
		}
	} else {
		v = sh.lookup(p)
	}
	switch p.Op {
	case "-", "=", "?", "+":
		if b.alternative(p, &v, quoted) {
			return
		}
	default:
		if sh.requireSet(p, &v); p.Op != "" {
			sh.operate(p, &v)
		}
	}
	if v.all != 0 {
		b.addList(v.list, v.all, quoted)
	} else {
		b.add(v.text, quoted)
	}
}

func (sh *shell) requireSet(p *syntax.Parameter, v *value) {
	if !v.set && v.all == 0 && sh.option(optNounset) {
		name := displayName(p)
		if !syntax.IsName(p.Name) && !p.Indirect {
			name = "$" + name
		}
		sh.fatalf("%s: unbound variable", name)
	}
}

func displayName(p *syntax.Parameter) string {
	name := p.Name
	if p.Indirect {
		name = "!" + name
	}
	switch {
	case p.Index != nil:
		return name + "[" + p.Index.Raw + "]"
	case p.All != 0 && syntax.IsName(p.Name):
		return name + "[" + string(p.All) + "]"
	}
	return name
}

// lookup returns the value of a parameter, without regard to its prefix or operator.
func (sh *shell) lookup(p *syntax.Parameter) (v value) {
	if p.Name[0] < 'A' {
		return sh.lookupSpecial(p)
	}
	if p.Index != nil {
		ref, err := sh.elementOfWord(p.Name, p.Index)
		if _, bad := errors.AsType[badSubscript](err); bad {
			sh.errorf("%v", badSubscript(p.Name))
		}
		if err != nil {
			return value{}
		}
		v.ref, v.variable = ref, sh.variable(ref)
	} else if whole := sh.wholeArrayOf(p.Name); whole != nil && p.All != 0 {
		return value{all: p.All}
	} else if whole != nil {
		p = whole
		v.ref, v.variable = sh.follow(p.Name)
	} else {
		v.ref, v.variable = sh.follow(p.Name)
	}
	if v.all = p.All; v.all == 0 {
		v.text, v.set = v.variable.At(v.ref)
	} else if !v.ref.Element {
		v.list = v.variable.Values()
		v.set = len(v.list) > 0
	}
	return v
}

// wholeArrayOf returns the a[@] that a nameref stands for, or nil.
func (sh *shell) wholeArrayOf(name string) *syntax.Parameter {
	if v := sh.vars.Get(name); v.Is(vars.Reference) && (strings.HasSuffix(v.Text, "[@]") || strings.HasSuffix(v.Text, "[*]")) {
		return syntax.ParseParameter(v.Text)
	}
	return nil
}

func (sh *shell) lookupSpecial(p *syntax.Parameter) value {
	number := func(n int) value { return value{text: strconv.Itoa(n), set: true} }
	switch p.Name {
	case "@", "*":
		return value{list: sh.params, all: p.Name[0], set: len(sh.params) > 0}
	case "#":
		return number(len(sh.params))
	case "?":
		return number(sh.status)
	case "$":
		return number(sh.pid)
	case "-":
		return value{text: sh.flags(), set: true}
	case "!":
		if sh.lastJob == nil {
			return value{}
		}
		return number(sh.lastJob.pid)
	}
	switch n, _ := strconv.Atoi(p.Name); {
	case n == 0:
		return value{text: sh.name, set: true}
	case n <= len(sh.params):
		return value{text: sh.params[n-1], set: true}
	}
	return value{}
}

// lookupIndirect is lookup for ${!name}, ${!name[@]} and ${!prefix*}.
func (sh *shell) lookupIndirect(p *syntax.Parameter) value {
	switch named := syntax.IsName(p.Name); {
	case p.Op == "names" && p.All == '*':
		return value{text: sh.join(sh.variableNames(p.Name), '*'), set: true}
	case p.Op == "names":
		return value{list: sh.variableNames(p.Name), all: p.All}
	case named && p.All != 0 && p.Op == "":
		_, v := sh.follow(p.Name)
		return value{list: v.Keys(), all: p.All}
	case named && p.All == 0 && p.Index == nil && sh.vars.Get(p.Name).Is(vars.Reference):
		target, _ := sh.target(p.Name)
		return value{text: target, set: true}
	}
	pointer := sh.lookup(p)
	switch {
	case pointer.all != 0:
		pointer.text = strings.Join(pointer.list, " ")
	case !pointer.set && pointer.variable == nil && syntax.IsName(p.Name):
		sh.abortf("%s: invalid indirect expansion", displayName(p)[1:])
	}
	if !pointer.set {
		return value{}
	}
	target := syntax.ParseParameter(pointer.text)
	if target == nil {
		sh.abortf("%s: invalid variable name", pointer.text)
	}
	sh.descend()
	v := sh.lookup(target)
	sh.depth--
	return v
}

func (sh *shell) variableNames(prefix string) (names []string) {
	for name, v := range sh.vars.All() {
		if strings.HasPrefix(name, prefix) && (v.Assigned || v.Is(vars.Computed)) {
			names = append(names, name)
		}
	}
	return names
}

func (sh *shell) lengthOf(p *syntax.Parameter) int {
	if p.All != 0 && syntax.IsName(p.Name) {
		_, v := sh.follow(p.Name)
		if sh.option(optNounset) && (v == nil || !v.Assigned) {
			sh.abortf("%s: unbound variable", p.Name)
		}
		return v.Len()
	}
	v := sh.lookup(p)
	if v.all != 0 {
		return len(v.list)
	}
	if !v.variable.IsArray() || p.Index == nil {
		sh.requireSet(p, &v)
	}
	return sh.characters(v.text).count()
}

// alternative applies -, =, ? or +, and reports whether it has added the result itself.
func (b *builder) alternative(p *syntax.Parameter, v *value, quoted bool) (added bool) {
	sh, missing := b.sh, !v.set
	switch {
	case missing || !p.Colon:
	case v.all == 0:
		missing = v.text == ""
	case len(v.list) == 1 || v.all == '*' && quoted && sh.separators().text == "":
		missing = !slices.ContainsFunc(v.list, func(element string) bool { return element != "" })
	}
	switch {
	case missing != (p.Op == "+") && (p.Op == "-" || p.Op == "+"):
		b.parts(p.Arg.Parts, quoted, true)
		return true
	case missing && p.Op == "=":
		if v.ref.Name == "" || v.all != 0 {
			sh.abortf("$%s: cannot assign in this way", displayName(p))
		}
		if err := sh.assign(v.ref, sh.expandString(p.Arg), false); err != nil {
			sh.abortf("%v", err)
		}
		v.text, _ = sh.variable(v.ref).At(v.ref)
	case missing && p.Op == "?":
		problem := "parameter not set"
		if p.Colon {
			problem = "parameter null or not set"
		}
		sh.fatalf("%s: %s", displayName(p), cmp.Or(sh.expandString(p.Arg), problem))
	}
	return false
}
