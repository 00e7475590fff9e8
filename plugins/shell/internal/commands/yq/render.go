package yq

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// attribute is something that an expression sets on a node, such as its style.
type attribute struct{ name, setting string }

// renderer turns a value into fresh nodes, after the pattern of the nodes that were in its place.
type renderer struct {
	*job
	// written holds the source nodes whose anchors are in the output so far.
	written map[*yaml.Node]bool
	depth   int
	err     error
}

func (j *job) formatYAML(v any, place *value.Array, bare bool) (string, error) {
	r := renderer{job: j, written: map[*yaml.Node]bool{}}
	n := r.node(v, j.current.locate(place), pathText(place))
	if r.err != nil {
		return "", r.err
	}
	var text strings.Builder
	if source := j.current; source.node != nil &&
		(place != nil && place.Len() == 0 || originOf(v) == source.node.Content[0]) {
		whole := *source.node
		if !slices.Contains(j.attributes[pathText(place)], attribute{"comments", ""}) {
			text.WriteString(source.preamble)
		} else {
			whole.HeadComment, whole.FootComment = "", ""
		}
		whole.Content = []*yaml.Node{n}
		if !value.IsScalar(v) {
			n = &whole
		}
	}
	if bare && value.IsScalar(v) {
		if n.Value != "" || text.Len() == 0 {
			text.WriteString(n.Value + "\n")
		}
		return text.String(), nil
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(cmp.Or(j.indent, 4))
	err := cmp.Or(encoder.Encode(n), encoder.Close())
	return text.String(), err
}

func pathText(place *value.Array) string {
	if place == nil {
		return "?"
	}
	var text strings.Builder
	for _, key := range place.Values() {
		text.WriteString("\x00" + scalarText(key))
	}
	return text.String()
}

func (r *renderer) below(path, key string) string {
	if r.attributes == nil {
		return ""
	}
	return path + "\x00" + key
}

func originOf(v any) *yaml.Node {
	var origin any
	switch v := v.(type) {
	case *value.Array:
		origin = v.Origin
	case *value.Object:
		origin = v.Origin
	}
	n, _ := origin.(*yaml.Node)
	return n
}

// node renders v, which takes the place of old. old may be nil.
func (r *renderer) node(v any, old *yaml.Node, path string) *yaml.Node {
	n := &yaml.Node{}
	if r.depth++; r.depth > value.MaxDepth {
		r.err = value.ErrTooDeep
	}
	defer func() { r.depth-- }()
	if r.err = cmp.Or(r.err, r.ctx.Err()); r.err != nil {
		return n
	}
	if old = cmp.Or(old, originOf(v)); old != nil {
		n.HeadComment, n.LineComment, n.FootComment = old.HeadComment, old.LineComment, old.FootComment
		if old.Anchor != "" && !r.written[old] && !r.exploded {
			n.Anchor, r.written[old] = old.Anchor, true
		}
	}
	switch {
	case old != nil && old.Kind == yaml.AliasNode && r.written[old.Alias] && r.same(old, v):
		n.Kind, n.Value = yaml.AliasNode, old.Value
	case value.IsScalar(v):
		r.scalar(n, v, old)
	default:
		r.container(n, v, old, path)
	}
	if r.pretty {
		n.Style &= yaml.TaggedStyle | yaml.LiteralStyle
	}
	r.apply(n, path)
	return n
}

func (r *renderer) scalar(n *yaml.Node, v any, old *yaml.Node) {
	n.Kind, n.Value, n.Tag = yaml.ScalarNode, scalarText(v), tagOf(v)
	if number, _ := value.Float(v); number != number {
		n.Value, n.Tag = ".nan", "!!float"
	} else if math.IsInf(number, 0) {
		n.Value = strings.TrimPrefix(strconv.FormatFloat(number, 'f', 0, 64)[:1]+".inf", "+")
		n.Tag = "!!float"
	}
	if old == nil {
		return
	}
	switch source := cmp.Or(old.Alias, old); {
	case r.same(old, v):
		n.Value, n.Tag, n.Style = source.Value, source.Tag, source.Style
	case source.Kind == yaml.ScalarNode && !strings.HasPrefix(source.Tag, "!!"):
		n.Tag, n.Style = source.Tag, source.Style
	case source.Tag == "!!str" && n.Tag == "!!str":
		n.Style = source.Style
	}
}

func tagOf(v any) string {
	if value.KindOf(v) == value.NumberKind {
		return (&yaml.Node{Kind: yaml.ScalarNode, Value: scalarText(v)}).ShortTag()
	}
	return [...]string{"!!null", "!!bool", "", "!!str", "!!seq", "!!map"}[value.KindOf(v)]
}

func (r *renderer) container(n *yaml.Node, v any, old *yaml.Node, path string) {
	o, isObject := v.(*value.Object)
	n.Kind = yaml.SequenceNode
	if isObject {
		n.Kind = yaml.MappingNode
	}
	model := cmp.Or(originOf(v), old)
	if model == nil || model.Kind != n.Kind {
		model = &yaml.Node{}
	}
	n.Tag = model.Tag
	if len(model.Content) > 0 {
		n.Style = model.Style
	}
	if isObject {
		n.Content = r.pairs(o, model, path)
	} else {
		n.Content = r.items(v.(*value.Array).Values(), model.Content, path)
	}
	if n.Style&yaml.FlowStyle == 0 && len(n.Content) > 0 && n.LineComment != "" { // A block has no line of its own.
		n.Content[0].HeadComment, n.LineComment = strings.TrimSpace(n.LineComment+"\n"+n.Content[0].HeadComment), ""
	}
}

// items renders an array. Each item takes over the node that it came from, or else the unclaimed one at its index.
func (r *renderer) items(values []any, old []*yaml.Node, path string) []*yaml.Node {
	candidates := make(map[any][]int, len(old))
	for i, n := range old {
		var identity any = cmp.Or(n.Alias, n)
		if source := cmp.Or(n.Alias, n); source.Kind == yaml.ScalarNode {
			identity = scalarText(scalarOf(source))
		}
		candidates[identity] = append(candidates[identity], i)
	}
	nodes, claimed := make([]*yaml.Node, len(values)), make([]bool, len(old))
	for i, v := range values {
		var identity any = originOf(v)
		if value.IsScalar(v) {
			identity = scalarText(v)
		}
		if found := candidates[identity]; len(found) > 0 {
			nodes[i], claimed[found[0]], candidates[identity] = old[found[0]], true, found[1:]
		}
	}
	for i, v := range values {
		if nodes[i] == nil && i < len(old) && !claimed[i] {
			nodes[i] = old[i]
		}
		nodes[i] = r.node(v, nodes[i], r.below(path, strconv.Itoa(i)))
	}
	return nodes
}

func (r *renderer) pairs(o *value.Object, model *yaml.Node, path string) (content []*yaml.Node) {
	own := make(map[string]int, len(model.Content)/2)
	for i := 0; i < len(model.Content); i += 2 {
		own[keyText(model.Content[i])] = i
	}
	merges, inherited := r.merges(o, model)
	for i, name := range o.Keys() {
		key, old := newKey(name), (*yaml.Node)(nil)
		if at, ok := own[name]; ok {
			key, old = r.oldKey(model.Content[at]), model.Content[at+1]
		} else if v, ok := inherited.Lookup(name); ok && identical(v, o.At(i)) {
			content, merges = append(content, merges...), nil
			continue
		}
		below := r.below(path, name)
		n := r.node(o.At(i), old, below)
		if slices.Contains(r.attributes[below], attribute{"comments", ""}) {
			key.HeadComment, key.LineComment, key.FootComment = "", "", ""
		}
		content = append(content, key, n)
	}
	return append(merges, content...)
}

func newKey(name string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name}
}

func (r *renderer) oldKey(old *yaml.Node) *yaml.Node {
	key := *cmp.Or(old.Alias, old)
	key.Anchor = ""
	if r.pretty {
		key.Style = 0
	}
	return &key
}

// merges returns the model's "<<" entries and what they bring, if the object can still be written with them.
func (r *renderer) merges(o *value.Object, model *yaml.Node) ([]*yaml.Node, *value.Object) {
	var entries []*yaml.Node
	inherited := &value.Object{}
	for pair := range slices.Chunk(model.Content, 2) {
		if !isMerge(pair[0]) {
			continue
		}
		aliases := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			aliases = pair[1].Content
		}
		for _, alias := range aliases {
			if !r.written[alias.Alias] || inherit(inherited, r.anchored[alias.Alias].value) != nil {
				return nil, &value.Object{}
			}
		}
		key := *pair[0]
		key.Tag = ""
		entries = append(entries, &key, pair[1])
	}
	if slices.ContainsFunc(inherited.Keys(), func(key string) bool { _, kept := o.Lookup(key); return !kept }) {
		return nil, &value.Object{}
	}
	return entries, inherited
}

var styleNames = [...]string{"tagged", "double", "single", "literal", "folded", "flow"} // by their bits in yaml.Style

func (r *renderer) apply(n *yaml.Node, path string) {
	for _, a := range r.attributes[path] {
		switch a.name {
		case "style":
			n.Style = 0
			if i := slices.Index(styleNames[:], a.setting); i >= 0 {
				n.Style = 1 << i
			} else if a.setting != "" {
				r.err = fmt.Errorf("unknown style %s", a.setting)
			}
			if n.Kind == yaml.ScalarNode && n.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 {
				n.Tag = "!!str"
			}
		case "comments":
			n.HeadComment, n.LineComment, n.FootComment = a.setting, a.setting, a.setting
		case "tag":
			n.Tag = a.setting
			if a.setting != "!!str" {
				n.Style = 0
			}
		default:
			*textAttribute(n, a.name) = a.setting
		}
	}
}

func textAttribute(n *yaml.Node, name string) *string {
	switch name {
	case "line_comment":
		return &n.LineComment
	case "head_comment":
		return &n.HeadComment
	case "foot_comment":
		return &n.FootComment
	}
	return &n.Anchor
}
