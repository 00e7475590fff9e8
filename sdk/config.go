package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// decodeConfig fills in all that it can and reports the rest, where json.Unmarshal would stop at the first mistake.
func decodeConfig(data []byte, config any) Diagnostics {
	if len(data) == 0 {
		return nil
	}
	return decodeValue(data, reflect.ValueOf(config).Elem(), nil)
}

func decodeValue(data json.RawMessage, into reflect.Value, path []string) Diagnostics {
	if string(data) == "null" {
		return nil
	}
	if decodesItself(into) {
		if err := json.Unmarshal(data, into.Addr().Interface()); err != nil {
			return Diagnostics{{Path: path, Summary: "Invalid value", Detail: err.Error()}}
		}
		return nil
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return decodeValue(data, into.Elem(), path)
	case reflect.Struct:
		return decodeStruct(data, into, path)
	case reflect.Map:
		return decodeMap(data, into, path)
	case reflect.Slice:
		return decodeSlice(data, into, path)
	default:
		if json.Unmarshal(data, into.Addr().Interface()) != nil {
			return wrongType(into, path)
		}
		return nil
	}
}

func decodesItself(value reflect.Value) bool {
	switch value.Addr().Interface().(type) {
	case json.Unmarshaler, interface{ UnmarshalText([]byte) error }:
		return true
	default:
		return false
	}
}

func decodeStruct(data json.RawMessage, into reflect.Value, path []string) (mistakes Diagnostics) {
	var settings map[string]json.RawMessage
	if json.Unmarshal(data, &settings) != nil {
		return wrongType(into, path)
	}
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			name = strings.ToLower(field.Name)
		}
		if field.IsExported() && !field.Anonymous && name != "-" {
			fields[name] = field.Index
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if index, ok := fields[name]; ok {
			mistakes = append(mistakes, decodeValue(settings[name], into.FieldByIndex(index), below(path, name))...)
			continue
		}
		mistakes = append(mistakes, Diagnostic{
			Path: below(path, name), Summary: fmt.Sprintf("Unknown setting %q", name),
			Detail: suggest.Hint(name, slices.Collect(maps.Keys(fields))),
		})
	}
	return mistakes
}

func decodeMap(data json.RawMessage, into reflect.Value, path []string) (mistakes Diagnostics) {
	var entries map[string]json.RawMessage
	if into.Type().Key().Kind() != reflect.String || json.Unmarshal(data, &entries) != nil {
		return wrongType(into, path)
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		value := reflect.New(into.Type().Elem()).Elem()
		mistakes = append(mistakes, decodeValue(entries[key], value, below(path, key))...)
		into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), value)
	}
	return mistakes
}

func decodeSlice(data json.RawMessage, into reflect.Value, path []string) (mistakes Diagnostics) {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		// A repeatable block that is written once arrives as an object.
		if into.Type().Elem().Kind() != reflect.Struct || data[0] != '{' {
			return wrongType(into, path)
		}
		into.Set(reflect.MakeSlice(into.Type(), 1, 1))
		return decodeValue(data, into.Index(0), path)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		mistakes = append(mistakes, decodeValue(item, into.Index(i), below(path, strconv.Itoa(i)))...)
	}
	return mistakes
}

func below(path []string, name string) []string { return append(slices.Clip(path), name) }

func wrongType(value reflect.Value, path []string) Diagnostics {
	wanted := "a whole number in range"
	switch value.Kind() {
	case reflect.Bool:
		wanted = "true or false"
	case reflect.String:
		wanted = "a string"
	case reflect.Float32, reflect.Float64:
		wanted = "a number"
	case reflect.Slice, reflect.Array:
		wanted = "a list"
	case reflect.Map, reflect.Struct:
		wanted = "an object"
	}
	return Diagnostics{{Path: path, Summary: "Wrong type", Detail: "This must be " + wanted + "."}}
}

// mergeDiagnostics adds what open returned, less its complaints about settings that could not be decoded.
func mergeDiagnostics(mistakes Diagnostics, err error) Diagnostics {
	var more Diagnostics
	if err != nil && (!errors.As(err, &more) || len(more) == 0) {
		more = Diagnostics{{Summary: "Invalid config", Detail: err.Error()}}
	}
	decoded := len(mistakes)
	for _, d := range more {
		if !slices.ContainsFunc(mistakes[:decoded], func(m Diagnostic) bool { return slices.Equal(m.Path, d.Path) }) {
			mistakes = append(mistakes, d)
		}
	}
	return mistakes
}
