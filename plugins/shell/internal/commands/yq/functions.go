package yq

import (
	"cmp"
	_ "embed" // for library.jq
	"errors"
	"fmt"
	"math/bits"
	"os"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/filter"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
)

//go:embed library.jq
var library string

func (j *job) host() filter.Host {
	encoder := func(format, trim string) filter.Function {
		return func(in any, _ []any) (any, error) {
			text, err := j.encode(in, format, 2)
			return strings.TrimSuffix(text, trim), err
		}
	}
	return filter.Host{
		Yq: true, Library: library, Environ: j.call.Environ, Zone: func() *time.Location { return dates.Zone(j.call) },
		Functions: map[string]filter.Function{
			"document_index/0": func(any, []any) (any, error) { return float64(j.current.index), nil },
			"file_index/0":     func(any, []any) (any, error) { return float64(j.current.fileIndex), nil },
			"filename/0":       func(any, []any) (any, error) { return j.current.file, nil },
			"load_str/1": func(_ any, args []any) (any, error) {
				content, err := j.read(scalarText(args[0]))
				return string(content), err
			},
			"envsubst/0": func(in any, _ []any) (any, error) { return j.substitute(scalarText(in)), nil },
			"@yaml/0":    encoder("yaml", ""),
			"@props/0":   encoder("props", ""),
			"@csv/0":     encoder("csv", "\n"),
			"@tsv/0":     encoder("tsv", "\n"),
			"_encode/2": func(in any, args []any) (any, error) {
				indent, _ := value.Float(args[1])
				return j.encode(in, scalarText(args[0]), int(max(0, min(indent, 9))))
			},
			"_decode/1":    j.decode,
			"_get/2":       j.getAttribute,
			"_set/3":       j.setAttribute,
			"_explode/0":   func(in any, _ []any) (any, error) { j.exploded = true; return in, nil },
			"split_doc/0":  func(in any, _ []any) (any, error) { j.separates = true; return in, nil },
			"_recase/1":    recase,
			"_sort_keys/0": sortKeys,
			"_variable/1": func(_ any, args []any) (any, error) {
				if text, ok := j.call.LookupEnv(scalarText(args[0])); ok {
					return text, nil
				}
				return nil, nil
			},
		},
	}
}

func (j *job) encode(v any, format string, indent int) (string, error) {
	if format != "yaml" {
		return encode(v, format, indent)
	}
	plain := &job{ctx: j.ctx, loader: j.loader, current: &document{}, indent: indent}
	return plain.formatYAML(v, nil, true)
}

func (j *job) decode(in any, args []any) (any, error) {
	documents, err := j.load(scalarText(in), scalarText(args[0]))
	if len(documents) == 0 {
		return nil, err
	}
	return documents[0].value, err
}

// substitute expands $NAME, ${NAME} and ${NAME:-default}.
func (j *job) substitute(text string) string {
	return os.Expand(text, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, "-")
		return cmp.Or(j.call.Getenv(strings.TrimSuffix(name, ":")), fallback)
	})
}

func recase(in any, args []any) (any, error) {
	text, ok := in.(string)
	if !ok {
		return nil, fmt.Errorf("cannot change case with %s, can only operate on strings", tagOf(in))
	} else if value.IsTrue(args[0]) {
		return strings.ToUpper(text), nil
	}
	return strings.ToLower(text), nil
}

func sortKeys(in any, _ []any) (any, error) {
	o, ok := in.(*value.Object)
	if !ok {
		return in, nil
	}
	sorted := value.NewObject(o.Len(), nil)
	sorted.Origin = o.Origin
	for _, key := range o.SortedKeys() {
		sorted.Put(key, o.Get(key))
	}
	return sorted, nil
}

func (j *job) getAttribute(in any, args []any) (any, error) {
	place, _ := args[1].(*value.Array)
	n := cmp.Or(originOf(in), j.current.locate(place), &yaml.Node{})
	switch name := scalarText(args[0]); name {
	case "tag":
		if n == originOf(in) || j.same(n, in) {
			return n.ShortTag(), nil
		}
		return tagOf(in), nil
	case "line":
		return float64(n.Line), nil
	case "style":
		if n.Style == 0 {
			return "", nil
		}
		return styleNames[bits.Len32(uint32(n.Style))-1], nil
	default:
		text := *textAttribute(n, name)
		if name == "head_comment" && place != nil && place.Len() == 0 {
			text = strings.TrimSpace(strings.ReplaceAll(j.current.preamble, "---\n", ""))
		}
		return strings.ReplaceAll(strings.TrimPrefix(text, "# "), "\n# ", "\n"), nil
	}
}

func (j *job) setAttribute(in any, args []any) (any, error) {
	place, ok := args[1].(*value.Array)
	if !ok {
		return nil, errors.New("styles, tags and comments can only be set on a place in the document")
	}
	if j.attributes == nil {
		j.attributes = map[string][]attribute{}
	}
	a, path := attribute{scalarText(args[0]), scalarText(args[2])}, pathText(place)
	j.attributes[path] = append(j.attributes[path], a)
	if a.name == "tag" && value.IsScalar(in) {
		return scalarOf(&yaml.Node{Kind: yaml.ScalarNode, Tag: a.setting, Value: scalarText(in)}), nil
	}
	return in, nil
}
