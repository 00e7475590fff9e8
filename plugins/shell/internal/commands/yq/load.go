package yq

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// maxExpansion bounds how many values the aliases of one document may add.
const maxExpansion = 2_000_000

type document struct {
	value any
	// node is the YAML document, and preamble the comments and marker before the first one of a file.
	node     *yaml.Node
	preamble string

	file             string
	fileIndex, index int
}

// loader turns nodes into values. An array or an object has its node as its Origin.
type loader struct {
	anchored map[*yaml.Node]*anchor
	// size counts the values loaded so far, and expansion those of them that came through aliases.
	size, expansion int
}

type anchor struct {
	value any
	size  int // 0 until the value is complete
}

func newLoader() *loader { return &loader{anchored: map[*yaml.Node]*anchor{}} }

// load returns the documents of a text. After an error they are those before it.
func (l *loader) load(text, format string) ([]*document, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	switch format {
	case "yaml":
		return l.loadYAML(text)
	case "json":
		return loadJSON(text)
	case "csv", "tsv":
		table, err := loadTable(text, format)
		if err != nil {
			return nil, err
		}
		return []*document{{value: table}}, nil
	}
	return nil, fmt.Errorf("input format '%s' is not supported", format)
}

func loadJSON(text string) (documents []*document, err error) {
	for decoder := value.NewDecoder(strings.NewReader(text)); ; {
		v, err := decoder.Next()
		if err == io.EOF {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		documents = append(documents, &document{value: v})
	}
}

func (l *loader) loadYAML(text string) (documents []*document, err error) {
	preamble := preambleOf(text)
	blanked := strings.Repeat("\n", strings.Count(preamble, "\n")) + text[len(preamble):] // Lines keep their numbers.
	for decoder := yaml.NewDecoder(strings.NewReader(blanked)); ; {
		d := &document{node: &yaml.Node{}}
		if err = decoder.Decode(d.node); err == nil {
			l.expansion = 0
			d.value, err = l.value(d.node.Content[0], 0)
		}
		if err != nil {
			break
		}
		documents = append(documents, d)
	}
	if errors.Is(err, io.EOF) {
		err = nil
		if documents == nil {
			empty := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
			documents = []*document{{node: &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{empty}}}}
		}
	}
	if documents != nil {
		documents[0].preamble = strings.ReplaceAll(preamble, "\r\n", "\n")
	}
	return documents, err
}

func preambleOf(text string) string {
	length := 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed != "" && trimmed != "---" && trimmed[0] != '#' && !strings.HasPrefix(line, "%YAML") {
			break
		}
		length += len(line)
	}
	return text[:length]
}

func (l *loader) value(n *yaml.Node, depth int) (v any, err error) {
	if n.Kind == yaml.AliasNode {
		target := l.anchored[n.Alias]
		if target == nil || target.size == 0 {
			return nil, fmt.Errorf("anchor '%s' contains itself", n.Value)
		}
		l.size += target.size
		if l.expansion += target.size; l.expansion > maxExpansion {
			return nil, fmt.Errorf("aliases expand to more than %d values", maxExpansion)
		}
		return target.value, nil
	}
	before := l.size
	l.size++
	switch {
	case depth > value.MaxDepth:
		err = value.ErrTooDeep
	case n.Kind == yaml.MappingNode:
		v, err = l.object(n, depth+1)
	case n.Kind == yaml.SequenceNode:
		v, err = l.array(n, depth+1)
	default:
		v = scalarOf(n)
	}
	if n.Anchor != "" {
		l.anchored[n] = &anchor{v, l.size - before}
	}
	return v, err
}

func (l *loader) array(n *yaml.Node, depth int) (_ any, err error) {
	items := make([]any, len(n.Content))
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = l.value(n.Content[i], depth)
	}
	a := value.NewArray(items)
	a.Origin = n
	return a, err
}

func (l *loader) object(n *yaml.Node, depth int) (any, error) {
	o := value.NewObject(len(n.Content)/2, nil)
	o.Origin = n
	for i := 0; i < len(n.Content); i += 2 {
		key, err := l.value(n.Content[i], depth)
		v, valueErr := l.value(n.Content[i+1], depth)
		switch {
		case err != nil || valueErr != nil:
			return nil, cmp.Or(err, valueErr)
		case isMerge(n.Content[i]):
			if err := inherit(o, v); err != nil {
				return nil, err
			}
		case value.IsScalar(key):
			o.Put(keyText(n.Content[i]), v)
		default:
			return nil, fmt.Errorf("line %d: a key that is a map or a sequence is not supported", n.Content[i].Line)
		}
	}
	return o, nil
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

func keyText(key *yaml.Node) string { return cmp.Or(key.Alias, key).Value }

// inherit adds the keys that an object lacks from the value of its "<<".
func inherit(o *value.Object, merged any) error {
	parents := []any{merged}
	if list, ok := merged.(*value.Array); ok {
		parents = list.Values()
	}
	for _, parent := range parents {
		parent, ok := parent.(*value.Object)
		if !ok {
			return errors.New("only maps can be merged with <<")
		}
		for i, key := range parent.Keys() {
			if _, present := o.Lookup(key); !present {
				o.Put(key, parent.At(i))
			}
		}
	}
	return nil
}

func scalarOf(n *yaml.Node) any {
	switch n.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true")
	case "!!int", "!!float":
		number, ok := value.ParseNumber(n.Value)
		if decoded := 0.0; !ok && n.Decode(&decoded) == nil {
			number, ok = decoded, true
		}
		if text := scalarText(number); ok && text != n.Value {
			float, _ := value.Float(number)
			return &value.Literal{Float: float, Text: text, Spelling: n.Value}
		} else if ok {
			return number
		}
	}
	return n.Value
}

func scalarText(v any) string {
	text, _ := value.ToText(v) // A scalar has no limit to pass.
	return text
}

// same reports whether a node stands for v, unchanged.
func (l *loader) same(n *yaml.Node, v any) bool {
	if n.Kind == yaml.AliasNode && !value.IsScalar(v) {
		return l.anchored[n.Alias].value == v
	}
	if n = cmp.Or(n.Alias, n); n.Kind != yaml.ScalarNode {
		return false
	}
	return identical(scalarOf(n), v)
}

func identical(a, b any) bool {
	if value.KindOf(a) == value.NumberKind && value.KindOf(b) == value.NumberKind {
		return scalarText(a) == scalarText(b)
	}
	return a == b
}

// locate returns the node at a place in the document, or nil.
func (d *document) locate(place *value.Array) *yaml.Node {
	if d.node == nil || place == nil {
		return nil
	}
	n := d.node.Content[0]
	for i := 0; i < place.Len() && n != nil; i++ {
		_, n = member(cmp.Or(n.Alias, n), scalarText(place.At(i)))
	}
	return n
}

// member returns the nodes of a key and its value in a container, or nils.
func member(n *yaml.Node, name string) (key, v *yaml.Node) {
	if i, err := strconv.Atoi(name); err == nil && n.Kind == yaml.SequenceNode && i >= 0 && i < len(n.Content) {
		return nil, n.Content[i]
	}
	for i := len(n.Content) - 2; i >= 0 && n.Kind == yaml.MappingNode; i -= 2 {
		if keyText(n.Content[i]) == name {
			return n.Content[i], n.Content[i+1]
		}
	}
	return nil, nil
}
