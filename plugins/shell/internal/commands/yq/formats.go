package yq

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// encode writes a value in any format but YAML.
func encode(v any, format string, indent int) (string, error) {
	out := &value.Text{Limit: value.MaxText}
	var err error
	switch format {
	case "json":
		encoder := value.Encoder{Style: value.Style{Indent: strings.Repeat(" ", indent)}, To: out}
		if err = encoder.Encode(v); err == nil {
			out.WriteByte('\n')
		}
	case "csv", "tsv":
		err = writeTable(out, v, format)
	case "props":
		err = eachLeaf(v, nil, func(path []string, text string) error {
			_, err := fmt.Fprintf(out, "%s = %s\n", strings.Join(path, "."), strings.ReplaceAll(text, "\n", `\n`))
			return err
		})
	case "shell":
		err = eachLeaf(v, nil, func(path []string, text string) error {
			if strings.Map(wordOnly, text) != text {
				text = "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
			}
			_, err := fmt.Fprintf(out, "%s=%s\n", variableName(path), text)
			return err
		})
	default:
		err = fmt.Errorf("output format '%s' is not supported", format)
	}
	return out.String(), err
}

func wordOnly(r rune) rune {
	if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}

func variableName(path []string) string {
	name := strings.Map(wordOnly, strings.Join(path, "_"))
	if name == "" {
		return "value"
	} else if name[0] <= '9' {
		return "_" + name
	}
	return name
}

func eachLeaf(v any, path []string, use func(path []string, text string) error) (err error) {
	if len(path) > value.MaxDepth {
		return value.ErrTooDeep
	}
	switch v := v.(type) {
	case *value.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = eachLeaf(v.At(i), append(path, strconv.Itoa(i)), use)
		}
	case *value.Object:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = eachLeaf(v.At(i), append(path, v.Keys()[i]), use)
		}
	default:
		err = use(path, scalarText(v))
	}
	return err
}

func separatorOf(format string) rune {
	if format == "tsv" {
		return '\t'
	}
	return ','
}

func writeTable(out *value.Text, v any, format string) error {
	rows := []any{v}
	if list, ok := v.(*value.Array); ok && list.Len() > 0 && !value.IsScalar(list.At(0)) {
		rows = list.Values()
	}
	var header []string
	w := csv.NewWriter(out)
	w.Comma = separatorOf(format)
	for _, row := range rows {
		cells := []any{row}
		switch row := row.(type) {
		case *value.Array:
			cells = row.Values()
		case *value.Object:
			if header == nil {
				header = row.Keys()
				_ = w.Write(header) // The writer keeps its error.
			}
			cells = make([]any, len(header))
			for i, name := range header {
				if cell, ok := row.Lookup(name); ok {
					cells[i] = cell
				} else {
					cells[i] = ""
				}
			}
		}
		record := make([]string, len(cells))
		for i, cell := range cells {
			record[i] = scalarText(cell)
			if !value.IsScalar(cell) {
				return fmt.Errorf("%s encoding only works for rows of scalars, not %s", format, tagOf(cell))
			}
		}
		_ = w.Write(record)
	}
	w.Flush()
	return w.Error()
}

func loadTable(text, format string) (any, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = separatorOf(format)
	records, err := r.ReadAll()
	var rows []any
	for i := 1; i < len(records); i++ {
		row := &value.Object{}
		for column, cell := range records[i] {
			row.Put(records[0][column], scalarOf(&yaml.Node{Kind: yaml.ScalarNode, Value: cell}))
		}
		rows = append(rows, row)
	}
	return value.NewArray(rows), err
}
