package toolset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// property is the schema of one argument.
type property = map[string]any

func described(kind, description string) property {
	return property{"type": kind, "description": description}
}

// newTool checks a call's arguments against the properties' names, and decodes them into A.
func newTool[A any](tool Tool, properties map[string]property, required []string, call func(context.Context, A) (Result, error)) Tool {
	schema := map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	tool.Schema, _ = json.Marshal(schema) // It is all plain data.
	tool.Call = func(ctx context.Context, text json.RawMessage) Result {
		var arguments A
		err := decode(text, properties, required, &arguments)
		var result Result
		if err == nil {
			result, err = call(ctx, arguments)
		}
		if err != nil {
			return failure(err)
		}
		return result
	}
	return tool
}

// decode takes null for absent, since some models must fill in every property.
func decode(text json.RawMessage, properties map[string]property, required []string, into any) error {
	if len(bytes.TrimSpace(text)) == 0 {
		text = json.RawMessage("{}")
	}
	var given map[string]json.RawMessage
	if json.Unmarshal(text, &given) != nil {
		return mistake("the arguments must be a JSON object")
	}
	for name := range given {
		if properties[name] == nil {
			return mistake("there is no argument %.80q. %s", name, suggest.Hint(name, slices.Collect(maps.Keys(properties))))
		}
	}
	for _, name := range required {
		if value := given[name]; value == nil || string(value) == "null" {
			return mistake("the argument %q is missing", name)
		}
	}
	err := json.Unmarshal(text, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name, _, _ := strings.Cut(strings.ToLower(wrong.Field), ".")
		schema, _ := json.Marshal(properties[name])
		return mistake("the argument %q must fit %s", name, schema)
	}
	return err
}

// scalar is a string that a model may have written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if strings.ContainsRune(`"{[n`, rune(text[0])) {
		return json.Unmarshal(text, (*string)(s))
	}
	*s = scalar(text)
	return nil
}

func texts(scalars map[string]scalar) map[string]string {
	if len(scalars) == 0 {
		return nil
	}
	converted := make(map[string]string, len(scalars))
	for name, value := range scalars {
		converted[name] = string(value)
	}
	return converted
}

// oneOf leaves a string free if there are no choices, since a schema's enum can't be empty.
func oneOf(choices []string, p property) property {
	if len(choices) > 0 {
		p["enum"] = choices
	}
	return p
}
