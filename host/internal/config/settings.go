package config

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// readSettings evaluates a plugin's config block to JSON, and notes where each part of it was written.
func (r *reader) readSettings(b block) []byte {
	encoded, err := json.Marshal(r.object(b.body, b.path))
	if err != nil {
		r.reportIn(b, "Invalid config", "JSON can't carry one of these values, such as an infinite number.")
	}
	return encoded
}

func (r *reader) object(body hcl.Body, path []string) map[string]any {
	object := map[string]any{}
	native, isNative := body.(*hclsyntax.Body)
	attributes, diagnostics := body.JustAttributes()
	if !isNative { // The native syntax only complains that there are blocks too.
		r.adopt(diagnostics, path)
	}
	for name, a := range attributes {
		path := below(path, name)
		r.notePlaces(a.Expr, a.NameRange, path)
		if value, diagnostics := a.Expr.Value(r.functions); !r.adopt(diagnostics, path) {
			value, _ = value.UnmarkDeep()
			object[name] = ctyjson.SimpleJSONValue{Value: value}
		}
	}
	if isNative {
		r.addBlocks(object, native.Blocks, path)
	}
	return object
}

// addBlocks makes an object of each block, under its type and labels. One that is repeated makes a list.
func (r *reader) addBlocks(object map[string]any, blocks hclsyntax.Blocks, path []string) {
	repeats := map[string]int{}
	for _, b := range blocks {
		repeats[placeKey(append([]string{b.Type}, b.Labels...))]++
	}
	for _, b := range blocks {
		names := append([]string{b.Type}, b.Labels...)
		parent, last := r.descend(object, names[:len(names)-1], b.TypeRange, path), names[len(names)-1]
		list, isList := parent[last].([]any)
		if parent == nil || parent[last] != nil && !isList {
			r.report(b.TypeRange, below(path, names...), fmt.Sprintf("Duplicate setting %q", b.Type), "It is already set in another form.")
			continue
		}
		own := below(path, names...)
		r.places[placeKey(own)] = b.TypeRange
		if repeats[placeKey(names)] == 1 {
			parent[last] = r.object(b.Body, own)
			continue
		}
		own = below(own, strconv.Itoa(len(list)))
		r.places[placeKey(own)] = b.TypeRange
		parent[last] = append(list, r.object(b.Body, own))
	}
}

// descend returns the object under names, making it if need be, or nil if something else is in the way.
func (r *reader) descend(object map[string]any, names []string, at hcl.Range, path []string) map[string]any {
	for i, name := range names {
		if object[name] == nil {
			object[name] = map[string]any{}
			r.places[placeKey(below(path, names[:i+1]...))] = at
		}
		if object, _ = object[name].(map[string]any); object == nil {
			return nil
		}
	}
	return object
}

func (r *reader) notePlaces(expr hcl.Expression, at hcl.Range, path []string) {
	r.places[placeKey(path)] = at
	if items, diagnostics := hcl.ExprList(expr); !diagnostics.HasErrors() {
		for i, item := range items {
			r.notePlaces(item, item.Range(), below(path, strconv.Itoa(i)))
		}
	}
	if pairs, diagnostics := hcl.ExprMap(expr); !diagnostics.HasErrors() {
		for _, pair := range pairs {
			if key, diagnostics := pair.Key.Value(nil); !diagnostics.HasErrors() && key.Type() == cty.String && !key.IsNull() {
				r.notePlaces(pair.Value, pair.Key.Range(), below(path, key.AsString()))
			}
		}
	}
}
