// Package extend joins immutable strings so that a loop which keeps adding to one takes linear time.
package extend

import "strings"

// Joiner remembers the last few long strings that it made, each with room to grow. The zero value is ready.
type Joiner struct{ builders [4]*strings.Builder }

// Join returns s + more.
func (j *Joiner) Join(s, more string) string {
	if len(s) < 256 {
		return s + more
	}
	// A builder never changes what it has handed out, and comparing a string with itself takes no time.
	for _, builder := range j.builders {
		if builder != nil && builder.String() == s {
			builder.WriteString(more)
			return builder.String()
		}
	}
	builder := &strings.Builder{}
	builder.Grow(len(s) + len(more) + len(s)/8)
	builder.WriteString(s)
	builder.WriteString(more)
	copy(j.builders[1:], j.builders[:])
	j.builders[0] = builder
	return builder.String()
}
