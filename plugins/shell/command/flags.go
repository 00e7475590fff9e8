package command

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// Flags parses a command line as GNU's programs do. Each flag is declared by a spec, which lists its names and ends
// with its value, if it takes one:
//
//	"-n --number"          no value
//	"-d --delimiter=CHAR"  a value, attached or in the next word
//	"--color[=WHEN]"       a value that is attached or absent
//	"-NUM"                 a run of digits, as in "head -5"
//
// Flags take effect in the order in which they were typed. --help and --version are always there.
type Flags struct {
	// StopAtOperand ends the flags at the first operand, as a command that runs another one needs.
	StopAtOperand bool
	// IsOperand, if set, picks out words that start with a dash and are not flags, such as negative numbers.
	IsOperand func(word string) bool
	// Notes end the text of --help.
	Notes string

	call     *Call
	declared []flag
}

type flag struct {
	spec, help string
	// target is a *bool, *string, *[]string, *int, func() or func(string) error. It is nil for an accepted no-op.
	target any
}

// Flags returns a parser for the call's arguments.
func (c *Call) Flags() *Flags { return &Flags{call: c, declared: make([]flag, 0, 16)} }

func (f *Flags) declare(spec, help string, target any) {
	f.declared = append(f.declared, flag{spec, help, target})
}

// Bool declares a flag that sets *p.
func (f *Flags) Bool(p *bool, spec, help string) { f.declare(spec, help, p) }

// String declares a flag whose last value is kept.
func (f *Flags) String(p *string, spec, help string) { f.declare(spec, help, p) }

// Strings declares a flag whose values are all kept.
func (f *Flags) Strings(p *[]string, spec, help string) { f.declare(spec, help, p) }

// Int declares a flag whose value is a whole number, not below zero.
func (f *Flags) Int(p *int, spec, help string) { f.declare(spec, help, p) }

// Choice declares a flag whose value spells or abbreviates one of choices, which is kept.
func (f *Flags) Choice(p *string, spec, help string, choices ...string) {
	f.Func(spec, help, func(value string) (err error) {
		names, _, _ := strings.Cut(spec, "=")
		*p, err = f.call.Choose(names[strings.LastIndexByte(names, ' ')+1:], value, choices...)
		return err
	})
}

// On declares a flag that calls do.
func (f *Flags) On(spec, help string, do func()) { f.declare(spec, help, do) }

// Func declares a flag that passes its value to do. An optional value that is absent is "".
func (f *Flags) Func(spec, help string, do func(value string) error) { f.declare(spec, help, do) }

// Accept declares a flag that asks for what the command does anyway.
func (f *Flags) Accept(spec, help string) { f.declare(spec, help, nil) }

// Parse applies the flags among the call's arguments and returns the operands. Run should return any error as it is:
// after --help it is Exit(0).
func (f *Flags) Parse() ([]string, error) { return f.ParseArgs(f.call.Args) }

// ParseArgs is Parse for other words, such as those after a subcommand.
func (f *Flags) ParseArgs(args []string) (operands []string, err error) {
	for len(args) > 0 && err == nil {
		word := args[0]
		switch {
		case word == "--":
			return append(operands, args[1:]...), nil
		case len(word) < 2 || word[0] != '-' || f.IsOperand != nil && f.IsOperand(word):
			if f.StopAtOperand {
				return args, nil
			}
			operands, args = append(operands, word), args[1:]
		case word[1] == '-':
			args, err = f.parseLong(word, args[1:])
		default:
			args, err = f.parseCluster(word[1:], args[1:])
		}
	}
	return operands, err
}

// ParseInOrder is ParseArgs for a command whose flags affect the operands after them. It passes each operand to use as
// it is reached.
func (f *Flags) ParseInOrder(args []string, use func(operand string)) error {
	f.StopAtOperand = true
	for literal := false; len(args) > 0; args = args[1:] {
		if !literal {
			rest, err := f.ParseArgs(args)
			if err != nil || len(rest) == 0 {
				return err
			}
			literal = len(rest) < len(args) && args[len(args)-len(rest)-1] == "--"
			args = rest
		}
		use(args[0])
	}
	return nil
}

func (f *Flags) parseLong(word string, rest []string) ([]string, error) {
	typed, value, attached := strings.Cut(word, "=")
	found, name, err := f.findLong(typed, word)
	if err != nil {
		return nil, err
	}
	_, valueName, optional := found.parts()
	switch {
	case attached && valueName == "":
		return nil, f.call.UsageErrorf("option '%s' doesn't allow an argument", name)
	case !attached && valueName != "" && !optional:
		if len(rest) == 0 {
			return nil, f.call.UsageErrorf("option '%s' requires an argument", name)
		}
		value, rest = rest[0], rest[1:]
	}
	return rest, found.apply(name, value)
}

// findLong returns the flag that is named typed, or else the only one with a name that starts so.
func (f *Flags) findLong(typed, word string) (found *flag, foundName string, err error) {
	var candidates []string
	for i := range f.declared {
		candidate := &f.declared[i]
		if !strings.Contains(candidate.spec, typed) {
			continue
		}
		for name := range candidate.names() {
			if name == typed {
				return candidate, name, nil
			}
			if strings.HasPrefix(name, typed) && found != candidate {
				found, foundName, candidates = candidate, name, append(candidates, name)
			}
		}
	}
	switch {
	case typed == "--help":
		return nil, "", f.Help()
	case typed == "--version":
		return nil, "", f.call.Version()
	case len(candidates) == 0:
		return nil, "", f.call.UsageErrorf("unrecognized option '%s'", word)
	case len(candidates) > 1:
		return nil, "", f.call.UsageErrorf("option '%s' is ambiguous; possibilities: '%s'",
			word, strings.Join(candidates, "' '"))
	}
	return found, foundName, nil
}

func (f *Flags) parseCluster(cluster string, rest []string) ([]string, error) {
	for cluster != "" {
		letter := cluster[:1]
		found, value := f.find(letter), ""
		if found != nil {
			cluster = cluster[1:]
		} else if after := strings.TrimLeft(cluster, "0123456789"); after != cluster {
			found, value, cluster = f.find("NUM"), cluster[:len(cluster)-len(after)], after
		}
		if found == nil {
			return nil, f.call.UsageErrorf("invalid option -- '%s'", letter)
		}
		switch _, valueName, optional := found.parts(); {
		case valueName == "":
		case cluster != "" || optional:
			value, cluster = cluster, ""
		case len(rest) == 0:
			return nil, f.call.UsageErrorf("option requires an argument -- '%s'", letter)
		default:
			value, rest = rest[0], rest[1:]
		}
		if err := found.apply("-"+letter, value); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

// find returns the flag that has the given name after one dash.
func (f *Flags) find(short string) *flag {
	for i := range f.declared {
		for name := range f.declared[i].names() {
			if name[1:] == short {
				return &f.declared[i]
			}
		}
	}
	return nil
}

func (fl *flag) parts() (names, valueName string, optional bool) {
	names, valueName, _ = strings.Cut(fl.spec, "=")
	if names, optional = strings.CutSuffix(names, "["); optional {
		valueName = strings.TrimSuffix(valueName, "]")
	}
	return names, valueName, optional
}

func (fl *flag) names() iter.Seq[string] {
	names, _, _ := fl.parts()
	return strings.SplitSeq(names, " ")
}

func (fl *flag) apply(name, value string) error {
	switch target := fl.target.(type) {
	case *bool:
		*target = true
	case *string:
		*target = value
	case *[]string:
		*target = append(*target, value)
	case *int:
		n, err := strconv.Atoi(value)
		if err != nil || n < 0 {
			return fmt.Errorf("invalid number for %s: ‘%s’", name, value)
		}
		*target = n
	case func():
		target()
	case func(string) error:
		return target(value)
	}
	return nil
}

// Choose returns the one of choices that the value of a flag spells or abbreviates.
func (c *Call) Choose(flagName, value string, choices ...string) (string, error) {
	var found []string
	for _, choice := range choices {
		if choice == value {
			return choice, nil
		}
		if strings.HasPrefix(choice, value) {
			found = append(found, choice)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	problem := "invalid"
	if len(found) > 1 {
		problem = "ambiguous"
	}
	return "", c.UsageErrorf("%s argument ‘%s’ for ‘%s’\nValid arguments are:\n  - ‘%s’",
		problem, value, flagName, strings.Join(choices, "’\n  - ‘"))
}
