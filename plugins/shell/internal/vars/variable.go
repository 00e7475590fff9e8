// Package vars stores a shell's variables: their values, attributes and dynamic scopes, shared cheaply with subshells.
package vars

import (
	"slices"
	"strings"
)

// Attribute is a set of the properties that `declare` gives.
type Attribute uint16

// The attributes, in the order of [Letters].
const (
	Indexed Attribute = 1 << iota
	Associative
	Integer
	Reference
	ReadOnly
	Traced
	Exported
	Capitalized
	Lower
	Upper
	// Computed marks a variable such as RANDOM, whose value the shell works out at each use.
	Computed
	// Temporary marks the binding of an assignment in front of a command.
	Temporary
)

// Letters are the options of `declare` that stand for the attributes.
const Letters = "aAinrtxclu"

// String returns the letters of the attributes.
func (a Attribute) String() string {
	var letters []byte
	for i := range len(Letters) {
		if a&(1<<i) != 0 {
			letters = append(letters, Letters[i])
		}
	}
	return string(letters)
}

// Ref names a variable, or one element of it.
type Ref struct {
	Name    string
	Element bool
	// Key selects an element of an associative array, and Index one of any other variable.
	Key   string
	Index int64
	// Global passes over the local variables of the name.
	Global bool
}

// Variable is a string or an array. Its reading methods accept nil, which is unset.
type Variable struct {
	Attributes Attribute
	// Assigned is false for a variable that has been declared and no more.
	Assigned bool
	// Scope is the depth of the function call or command that the variable belongs to. Zero is global.
	Scope int

	Text string
	List List
	Map  Map

	// grown has room after Text, so that appending in a loop takes linear time.
	grown    *strings.Builder
	shadowed *Variable
}

// Is reports whether the variable has any of the attributes.
func (v *Variable) Is(attributes Attribute) bool { return v != nil && v.Attributes&attributes != 0 }

// IsArray reports whether the variable is an array of either kind.
func (v *Variable) IsArray() bool { return v.Is(Indexed | Associative) }

// Value returns what $name gives, which for an array is element 0.
func (v *Variable) Value() (value string, set bool) {
	switch {
	case v == nil:
		return "", false
	case v.Is(Indexed):
		return v.List.Get(0)
	case v.Is(Associative):
		return v.Map.Get("0")
	}
	return v.Text, v.Assigned
}

// At returns what ref selects of the variable. A string is an array of one element.
func (v *Variable) At(ref Ref) (value string, set bool) {
	switch {
	case ref.Element && v.Is(Associative):
		return v.Map.Get(ref.Key)
	case ref.Element && v.Is(Indexed):
		return v.List.Get(ref.Index)
	case ref.Element && ref.Index != 0:
		return "", false
	}
	return v.Value()
}

// Values returns what ${name[@]} gives. The caller must not change or keep it.
func (v *Variable) Values() []string {
	switch {
	case v.Is(Indexed):
		return v.List.values
	case v.Is(Associative):
		values := v.Map.Keys()
		for i, key := range values {
			values[i], _ = v.Map.Get(key)
		}
		return values
	case v != nil && v.Assigned:
		return []string{v.Text}
	}
	return nil
}

// Keys returns what ${!name[@]} gives.
func (v *Variable) Keys() []string {
	switch {
	case v.Is(Indexed):
		return v.List.keys()
	case v.Is(Associative):
		return v.Map.Keys()
	case v != nil && v.Assigned:
		return []string{"0"}
	}
	return nil
}

// Len returns what ${#name[@]} gives.
func (v *Variable) Len() int {
	if v.Is(Associative) {
		return len(v.Map.entries)
	}
	return len(v.Values())
}

// End returns the index after the last one in use.
func (v *Variable) End() int64 {
	if v.Is(Indexed) {
		return v.List.End()
	}
	return int64(v.Len())
}

// Set stores a value at what ref selects. Selecting an element makes a string an indexed array.
func (v *Variable) Set(ref Ref, value string) {
	switch {
	case v.Is(Associative) && ref.Element:
		v.Map.Set(ref.Key, value)
	case v.Is(Associative):
		v.Map.Set("0", value)
	case v.Is(Indexed) || ref.Element:
		v.MakeArray(Indexed)
		v.List.Set(ref.Index, value)
	default:
		v.Text, v.grown = value, nil
	}
	v.Assigned = true
}

// Append adds text to the end of a string.
func (v *Variable) Append(text string) {
	if v.grown == nil || v.grown.Len() != len(v.Text) {
		v.grown = &strings.Builder{}
		v.grown.WriteString(v.Text)
	}
	v.grown.WriteString(text)
	v.Text, v.Assigned = v.grown.String(), true
}

// MakeArray turns a string into an array of the given kind, with the string as element 0.
func (v *Variable) MakeArray(kind Attribute) {
	if v.IsArray() {
		return
	}
	text := v.Text
	v.Attributes, v.Text, v.grown = v.Attributes|kind, "", nil
	if v.Assigned {
		v.Set(Ref{}, text)
	}
}

// Clear removes the value, and keeps the attributes.
func (v *Variable) Clear() { v.Text, v.List, v.Map, v.grown = "", List{}, Map{}, nil }

// CopyFrom gives the variable the value and attributes of another.
func (v *Variable) CopyFrom(other *Variable) {
	v.Attributes, v.Assigned, v.Text, v.grown = other.Attributes, other.Assigned, other.Text, nil
	v.List = List{values: slices.Clone(other.List.values), indexes: slices.Clone(other.List.indexes)}
	v.Map = other.Map.clone()
}

// clone copies the variable and those that it shadows.
func (v *Variable) clone() (head *Variable) {
	for link := &head; v != nil; v = v.shadowed {
		*link = &Variable{Scope: v.Scope}
		(*link).CopyFrom(v)
		link = &(*link).shadowed
	}
	return head
}
