package filter

import (
	"encoding/base32"
	"encoding/base64"
	"net/url"
	"strings"
	"unicode"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

func (m *machine) textFunction(signature string) Function {
	switch signature {
	case "tostring/0":
		return func(in any, _ []any) (any, error) { return value.ToText(in) }
	case "tojson/0":
		return func(in any, _ []any) (any, error) { return value.Style{}.Format(in) }
	case "fromjson/0":
		return onText("%s only strings can be parsed", parse)
	case "tonumber/0":
		return toNumber
	case "utf8bytelength/0":
		return onText("%s only strings have UTF-8 byte length", func(s string) (any, error) {
			return float64(len(s)), nil
		})
	case "ascii_downcase/0":
		return mapASCII(unicode.ToLower)
	case "ascii_upcase/0":
		return mapASCII(unicode.ToUpper)
	case "explode/0":
		return onText("explode input must be a string", explode)
	case "implode/0":
		return implode
	case "trim/0":
		return trim(strings.TrimFunc)
	case "ltrim/0":
		return trim(strings.TrimLeftFunc)
	case "rtrim/0":
		return trim(strings.TrimRightFunc)
	case "ltrimstr/1":
		return trimText(strings.TrimPrefix)
	case "rtrimstr/1":
		return trimText(strings.TrimSuffix)
	case "startswith/1":
		return onTexts("startswith() requires string inputs", func(s, t string) (any, error) {
			return strings.HasPrefix(s, t), nil
		})
	case "endswith/1":
		return onTexts("endswith() requires string inputs", func(s, t string) (any, error) {
			return strings.HasSuffix(s, t), nil
		})
	case "split/1":
		return onTexts("split input and separator must be strings", func(s, t string) (any, error) {
			return divide(m, s, t)
		})
	case "join/1":
		return join
	case "format/1":
		return func(in any, args []any) (any, error) {
			name, _ := value.ToText(args[0])
			return applyFormat(name, in)
		}
	}
	return nil
}

// onText returns a function of a string. In the complaint about any other input, %s describes it.
func onText(complaint string, f func(string) (any, error)) Function {
	return func(in any, _ []any) (any, error) {
		if s, ok := in.(string); ok {
			return f(s)
		}
		return nil, &Raised{strings.Replace(complaint, "%s", describe(in), 1)}
	}
}

func onTexts(complaint string, f func(in, argument string) (any, error)) Function {
	return func(in any, args []any) (any, error) {
		if s, t, ok := both[string](in, args[0]); ok {
			return f(s, t)
		}
		return nil, &Raised{complaint}
	}
}

func parse(s string) (any, error) {
	v, err := value.Parse(s)
	if err != nil {
		return nil, &Raised{err.Error()}
	}
	return v, nil
}

func toNumber(in any, _ []any) (v any, err error) {
	if s, ok := in.(string); !ok {
		v = in
	} else if v, ok = value.ParseNumber(s); !ok {
		v, err = parse(s)
	}
	if err == nil && value.KindOf(v) != value.NumberKind {
		return nil, Errorf("%s cannot be parsed as a number", describe(in))
	}
	return v, err
}

func mapASCII(change func(rune) rune) Function {
	return onText("explode input must be a string", func(s string) (any, error) {
		return strings.Map(func(r rune) rune {
			if r > unicode.MaxASCII {
				return r
			}
			return change(r)
		}, s), nil
	})
}

func trim(cut func(string, func(rune) bool) string) Function {
	return onText("trim input must be a string", func(s string) (any, error) { return cut(s, unicode.IsSpace), nil })
}

func trimText(cut func(s, part string) string) Function {
	return func(in any, args []any) (any, error) {
		if s, part, ok := both[string](in, args[0]); ok {
			return cut(s, part), nil
		}
		return in, nil
	}
}

func explode(s string) (any, error) {
	codes := make([]any, 0, len(s))
	for _, r := range s {
		codes = append(codes, float64(r))
	}
	return value.NewArray(codes), nil
}

func implode(in any, _ []any) (any, error) {
	codes, ok := in.(*value.Array)
	if !ok {
		return nil, Errorf("implode input must be an array")
	}
	var text strings.Builder
	for _, code := range codes.Values() {
		n, ok := value.Float(code)
		if !ok || n != n {
			return nil, Errorf("%s can't be imploded, unicode codepoint needs to be numeric", describe(code))
		}
		text.WriteRune(rune(max(-1, min(n, unicode.MaxRune+1))))
	}
	return text.String(), nil
}

func join(in any, args []any) (any, error) {
	values, err := members(in)
	if err != nil {
		return nil, err
	}
	separator := args[0]
	if separator == nil {
		separator = ""
	}
	parts := make([]any, 0, 2*len(values))
	for i, v := range values {
		if i > 0 {
			parts = append(parts, separator)
		}
		if kind := value.KindOf(v); kind == value.BoolKind || kind == value.NumberKind {
			v, _ = value.ToText(v)
		}
		if v != nil {
			parts = append(parts, v)
		}
	}
	return concatenate(nil, parts)
}

func applyFormat(name string, in any) (any, error) {
	switch name {
	case "json":
		return value.Style{}.Format(in)
	case "csv":
		return row(in, name, ",", func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` })
	case "tsv":
		return row(in, name, "\t", func(s string) string { return replace(s, "\\\t\n\r", `\\`, `\t`, `\n`, `\r`) })
	case "sh":
		if value.KindOf(in) != value.ArrayKind {
			in = value.ArrayOf(in)
		}
		return row(in, name, " ", func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" })
	}
	s, err := value.ToText(in)
	if err != nil {
		return nil, err
	}
	switch name {
	case "text":
		return s, nil
	case "html":
		return replace(s, `<>&'"`, "&lt;", "&gt;", "&amp;", "&apos;", "&quot;"), nil
	case "uri":
		return strings.ReplaceAll(url.QueryEscape(s), "+", "%20"), nil
	case "urid":
		decoded, err := url.PathUnescape(s)
		return decodedText([]byte(decoded), err, s, "a valid uri encoding")
	case "base64":
		return base64.StdEncoding.EncodeToString([]byte(s)), nil
	case "base64d":
		unpadded, _, _ := strings.Cut(s, "=")
		decoded, err := base64.RawStdEncoding.DecodeString(unpadded)
		return decodedText(decoded, err, s, "valid base64 data")
	case "base32":
		return base32.StdEncoding.EncodeToString([]byte(s)), nil
	case "base32d":
		decoded, err := base32.StdEncoding.DecodeString(s)
		return decodedText(decoded, err, s, "valid base32 data")
	}
	return nil, Errorf("%s is not a valid format", name)
}

func decodedText(decoded []byte, err error, encoded, what string) (any, error) {
	if err != nil {
		return nil, Errorf("%s is not %s", describe(encoded), what)
	}
	return value.Repair(string(decoded)), nil
}

// replace changes each of the special bytes into the replacement at its position.
func replace(s, special string, replacements ...string) string {
	var out []byte
	for i := strings.IndexAny(s, special); i >= 0; i = strings.IndexAny(s, special) {
		out = append(append(out, s[:i]...), replacements[strings.IndexByte(special, s[i])]...)
		s = s[i+1:]
	}
	return string(out) + s
}

func row(in any, format, separator string, quote func(string) string) (any, error) {
	cells, ok := in.(*value.Array)
	if !ok {
		return nil, Errorf("%s cannot be %s-formatted, only array", describe(in), format)
	}
	var line strings.Builder
	for i, cell := range cells.Values() {
		if i > 0 {
			line.WriteString(separator)
		}
		switch text, isText := cell.(string); {
		case line.Len() > value.MaxText:
			return nil, value.ErrTooLong
		case isText:
			line.WriteString(quote(text))
		case !value.IsScalar(cell) && format == "sh":
			return nil, Errorf("%s can not be escaped for shell", describe(cell))
		case !value.IsScalar(cell):
			return nil, Errorf("%s is not valid in a csv row", describe(cell))
		case cell != nil || format == "sh":
			text, _ = value.ToText(cell)
			line.WriteString(text)
		}
	}
	return line.String(), nil
}
