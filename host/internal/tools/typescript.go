package tools

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// maxTypeParts bounds one type, since references can make a small schema stand for a huge one.
const maxTypeParts = 2000

// Declarations returns TypeScript for the modules that the tools are imported from. They must be in the order of their names.
func Declarations(tools []sdk.Tool) string {
	var out strings.Builder
	for i, tool := range tools {
		group, name, _ := strings.Cut(tool.Name, ".")
		if i == 0 || GroupOf(tools[i-1].Name) != group {
			fmt.Fprintf(&out, "declare module %s {\n", literal("tools:"+group))
		}
		parameter := "args"
		input, required := typeOf(tool.InputSchema)
		if !required {
			parameter += "?"
		}
		output, _ := typeOf(tool.OutputSchema)
		signature := fmt.Sprintf("(%s: %s): Promise<%s>;", parameter, input, output)
		out.WriteString(comment(tool.Description, "  "))
		if isIdentifier(name) && !isReserved(name) {
			fmt.Fprintf(&out, "  export function %s%s\n", name, signature)
		} else {
			fmt.Fprintf(&out, "  function $%d%s\n  export { $%d as %s };\n", i, signature, i, literal(name))
		}
		if i == len(tools)-1 || GroupOf(tools[i+1].Name) != group {
			out.WriteString("}\n")
		}
	}
	return out.String()
}

func typeOf(schema json.RawMessage) (text string, hasRequired bool) {
	w := &typeWriter{}
	_ = json.Unmarshal(schema, &w.root) // What is not a schema is unknown.
	return w.write(w.root, "  "), len(list(object(w.root)["required"])) > 0
}

type typeWriter struct {
	root  any
	parts int
	// inside holds the references that are being written, which a recursive type meets again.
	inside []string
}

func (w *typeWriter) write(value any, indent string) string {
	if value == false {
		return "never"
	}
	schema := object(value)
	if w.parts++; w.parts > maxTypeParts {
		return "unknown"
	}
	each := func(key, separator string, write func(any) string) string {
		var parts []string
		for _, item := range list(schema[key]) {
			if part := write(item); !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
		return strings.Join(parts, separator)
	}
	nested := func(item any) string { return w.write(item, indent) }
	reference, isReference := schema["$ref"].(string)
	constant, isConstant := schema["const"]
	switch {
	case isReference:
		return w.follow(reference, indent)
	case isConstant:
		return literal(constant)
	case len(list(schema["enum"])) > 0:
		return each("enum", " | ", literal)
	case schema["properties"] != nil && schema["type"] == nil:
		return w.writeObject(schema, indent)
	case len(list(schema["type"])) > 0:
		return each("type", " | ", func(kind any) string { return w.writeKind(kind, schema, indent) })
	case schema["type"] != nil:
		return w.writeKind(schema["type"], schema, indent)
	case len(list(schema["anyOf"])) > 0:
		return each("anyOf", " | ", nested)
	case len(list(schema["oneOf"])) > 0:
		return each("oneOf", " | ", nested)
	case len(list(schema["allOf"])) > 0:
		return each("allOf", " & ", func(item any) string { return grouped(nested(item)) })
	}
	return "unknown"
}

func (w *typeWriter) follow(reference, indent string) string {
	path, local := strings.CutPrefix(reference, "#/")
	if !local || slices.Contains(w.inside, reference) {
		return "unknown"
	}
	target := w.root
	for key := range strings.SplitSeq(path, "/") {
		target = object(target)[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
	}
	w.inside = append(w.inside, reference)
	defer func() { w.inside = w.inside[:len(w.inside)-1] }()
	return w.write(target, indent)
}

func (w *typeWriter) writeKind(kind any, schema map[string]any, indent string) string {
	switch name, _ := kind.(string); name {
	case "string", "number", "boolean", "null":
		return name
	case "integer":
		return "number"
	case "array":
		if schema["prefixItems"] != nil {
			return "unknown[]"
		}
		return grouped(w.write(schema["items"], indent)) + "[]"
	case "object":
		return w.writeObject(schema, indent)
	}
	return "unknown"
}

func (w *typeWriter) writeObject(schema map[string]any, indent string) string {
	properties := object(schema["properties"])
	if len(properties) == 0 {
		return "Record<string, " + w.write(schema["additionalProperties"], indent) + ">"
	}
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		key := name
		if !isIdentifier(name) {
			key = literal(name)
		}
		if !slices.Contains(list(schema["required"]), any(name)) {
			key += "?"
		}
		description, _ := object(properties[name])["description"].(string)
		fmt.Fprintf(&out, "%s%s  %s: %s;\n", comment(description, indent+"  "), indent, key, w.write(properties[name], indent+"  "))
	}
	return "{\n" + out.String() + indent + "}"
}

func object(value any) map[string]any { m, _ := value.(map[string]any); return m }

func list(value any) []any { l, _ := value.([]any); return l }

func literal(value any) string { text, _ := json.Marshal(value); return string(text) }

func grouped(text string) string {
	if strings.Contains(text, " | ") || strings.Contains(text, " & ") {
		return "(" + text + ")"
	}
	return text
}

// comment keeps a description from ending its comment.
func comment(text, indent string) string {
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return ""
	}
	return indent + "/** " + strings.ReplaceAll(text, "*/", `*\/`) + " */\n"
}

func isIdentifier(name string) bool {
	for i, c := range name {
		if c > unicode.MaxASCII || c != '_' && !unicode.IsLetter(c) && (i == 0 || !unicode.IsDigit(c)) {
			return false
		}
	}
	return name != ""
}

func isReserved(name string) bool {
	return slices.Contains(strings.Fields(`arguments await break case catch class const continue debugger default delete do else enum
		eval export extends false finally for function if implements import in instanceof interface let new null package private
		protected public return static super switch this throw true try typeof var void while with yield`), name)
}
