package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// visibility says whether discovery shows a setting, in which case it can't come from a secret.
type visibility bool

const (
	shown   visibility = true
	private visibility = false
)

// typed is a field whose value is converted to T and then handed to use, which returns what is wrong with it, if anything.
func typed[T any](r *reader, wanted string, v visibility, use func(T) string) field {
	return field{attribute: func(a attribute) {
		value, diagnostics := a.Expr.Value(r.functions)
		if r.adopt(diagnostics, a.path) {
			return
		}
		if v == shown && value.ContainsMarked() {
			r.reject(a, "Discovery shows this setting, so it can't come from env() or file(), whose values are secret.")
			return
		}
		value, _ = value.UnmarkDeep()
		if value.IsNull() {
			delete(r.places, placeKey(a.path))
			return
		}
		var converted T
		if !convertTo(value, &converted) {
			r.reject(a, "This must be "+wanted+".")
		} else if fault := use(converted); fault != "" {
			r.reject(a, fault)
		}
	}}
}

func convertTo(value cty.Value, into any) bool {
	wanted, err := gocty.ImpliedType(into)
	if err == nil {
		value, err = convert.Convert(value, wanted)
	}
	return err == nil && gocty.FromCtyValue(value, into) == nil
}

func (r *reader) boolean(into *bool) field {
	return typed(r, "true or false", private, func(b bool) string { *into = b; return "" })
}

func (r *reader) text(into *string, v visibility) field {
	return typed(r, "a string", v, func(s string) string { *into = s; return "" })
}

func oneOf[T ~string](r *reader, into *T, choices ...string) field {
	return typed(r, "a string", shown, func(s string) string {
		if !slices.Contains(choices, s) {
			return fmt.Sprintf("%q is not a choice. %s", s, suggest.Hint(s, choices))
		}
		*into = T(s)
		return ""
	})
}

func count[T int | int64](r *reader, into *T, least T) field {
	const most = 1 << 22
	return typed(r, "a whole number", shown, func(n T) string {
		if n < least || n > most {
			return fmt.Sprintf("This must be from %d to %d.", least, most)
		}
		*into = n
		return ""
	})
}

func (r *reader) duration(into *time.Duration) field {
	return typed(r, `a duration, such as "30s"`, shown, func(s string) string {
		d, err := units.ParseDuration(s)
		switch {
		case err != nil:
			return sentence(err)
		case d == 0:
			return "This must be more than zero."
		}
		*into = d
		return ""
	})
}

func (r *reader) size(into *int64, least int64) field {
	return typed(r, `a size, such as "512MiB"`, shown, func(s string) string {
		n, err := units.ParseSize(s)
		switch {
		case err != nil:
			return sentence(err)
		case n < least:
			return fmt.Sprintf("This must be at least %s. A number with no unit counts bytes.", units.FormatSize(least))
		}
		*into = n
		return ""
	})
}

func (r *reader) variables(into *map[string]string) field {
	return typed(r, `an object of strings, such as { MODE = "fast" }`, private, func(variables map[string]string) string {
		for name, value := range variables {
			if err := CheckVariable(name, value); err != nil {
				return sentence(err)
			}
		}
		*into = variables
		return ""
	})
}

func (r *reader) variableNames(into *[]string) field {
	return typed(r, `a list of names, such as ["HTTPS_PROXY"]`, private, func(names []string) string {
		for _, name := range names {
			if err := CheckVariable(name, ""); err != nil {
				return sentence(err)
			}
		}
		*into = names
		return ""
	})
}

// CheckVariable returns why an environment can't hold the variable.
func CheckVariable(name, value string) error {
	switch before, _, hasEquals := strings.Cut(name, "="); {
	case hasEquals:
		return fmt.Errorf("the name of the variable %q goes on with an equals sign", before)
	case name == "" || strings.ContainsRune(name, 0):
		return fmt.Errorf("%q is not the name of a variable", name)
	case strings.ContainsRune(value, 0):
		return fmt.Errorf("the value of %s holds a NUL byte", name)
	}
	return nil
}
