package node

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

// rewordings pairs the engine's commonest messages with V8's, which are the ones that programs and models know. A star
// stands for the same text on both sides, and a dollar sign for the function being called.
var rewordings = [...][2]string{
	{"stack overflow", "Maximum call stack size exceeded"},
	{"not a function", "$ is not a function"},
	{"not a constructor", "$ is not a constructor"},
	{"'*' is not defined", "* is not defined"},
	{"* is not initialized", "Cannot access '*' before initialization"},
	{"cannot read property '*' of undefined", "Cannot read properties of undefined (reading '*')"},
	{"cannot read property '*' of null", "Cannot read properties of null (reading '*')"},
	{"cannot read property of *", "Cannot read properties of *"},
	{"cannot set property '*' of undefined", "Cannot set properties of undefined (setting '*')"},
	{"cannot set property '*' of null", "Cannot set properties of null (setting '*')"},
	{"cannot convert to object", "Cannot convert undefined or null to object"},
	{"cannot convert symbol to *", "Cannot convert a Symbol value to a *"},
	{"cannot convert bigint to number", "Cannot mix BigInt and other types, use explicit conversions"},
	{"BigInt division by zero", "Division by zero"},
	{"invalid repeat count", "Invalid count value"},
	{"cannot convert to BigInt: not an integer", "The number cannot be converted to a BigInt because it is not an integer"},
	{"invalid array length", "Invalid array length"},
	{"string too long", "Invalid string length"},
	{"invalid string length", "Invalid string length"},
	{"Date value is NaN", "Invalid time value"},
	{"circular reference", "Converting circular structure to JSON"},
	{"empty array", "Reduce of empty array with no initial value"},
	{"malformed UTF-8", "URI malformed"},
	{"expecting hex digit", "URI malformed"},
	{"Could not find export *", "The requested module does not provide an export named *"},
}

func (r *Runtime) reword(err engine.Value, frames string) {
	message := r.vm.GetString(err, "message")
	for _, pair := range rewordings {
		prefix, suffix, starred := strings.Cut(pair[0], "*")
		rest, starts := strings.CutPrefix(message, prefix)
		middle, ends := strings.CutSuffix(rest, suffix)
		if !starts || !ends || (!starred && middle != "") {
			continue
		}
		reworded := pair[1]
		if strings.Contains(reworded, "$") {
			callee := r.callee(frames)
			if callee == "" {
				return
			}
			reworded = strings.Replace(reworded, "$", callee, 1)
		}
		r.vm.DefineHidden(err, "message", strings.Replace(reworded, "*", middle, 1))
		return
	}
}

// callee names what the innermost frame is calling, if that frame is the guest's.
func (r *Runtime) callee(frames string) string {
	first, _, _ := strings.Cut(frames, "\n")
	for _, f := range r.parseFrames(first, 1) {
		if r.exec != nil && r.exec.origins[f.file] != nil {
			return r.exec.origins[f.file].Callee(f.line, f.column)
		}
	}
	return ""
}
