package tools

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestSchemasBecomeTypes(t *testing.T) {
	for schema, want := range map[string]string{
		`true`:                                 "unknown",
		`{"type":["null","integer","number"]}`: "null | number",
		`{"enum":["a\"",1,null]}`:              `"a\"" | 1 | null`,
		`{"type":"array","items":{"anyOf":[{"const":1},{"type":"string"}]}}`:              "(1 | string)[]",
		`{"type":"object","additionalProperties":{"type":"boolean"}}`:                     "Record<string, boolean>",
		`{"properties":{"a-b":{"type":"string"},"c":false},"required":["a-b",{}]}`:        `{ "a-b": string; c?: never; }`,
		`{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"}}}}}`: "{ next?: unknown; }",
	} {
		if got, _ := typeOf(json.RawMessage(schema)); strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("%s became %s, want %s", schema, got, want)
		}
	}
}

func TestDeclarationsParseAndStaySmallWhateverAServerSays(t *testing.T) {
	var definitions []string
	for i := range 40 {
		definitions = append(definitions, fmt.Sprintf(`"%d":{"properties":{"a":{"$ref":"#/$defs/%d"},"b":{"$ref":"#/$defs/%[2]d"}}}`, i, i+1))
	}
	text := Declarations([]sdk.Tool{
		{Name: "a.delete", Description: "*/ oops (\n/*"},
		{Name: "a.get-\"item\"", InputSchema: json.RawMessage(`{"properties":{"x\n}":{"description":"*/"}}}`)},
		{Name: "b.huge", InputSchema: json.RawMessage(`{"$ref":"#/$defs/0","$defs":{` + strings.Join(definitions, ",") + `}}`)},
	})
	result := api.Transform(text, api.TransformOptions{Loader: api.LoaderTS})
	if len(result.Errors) > 0 || len(result.Code) > 0 || len(text) > 1<<20 || !strings.Contains(text, `export { $0 as "delete" };`) {
		t.Errorf("%d bytes gave %v and the code %q:\n%.600s", len(text), result.Errors, result.Code, text)
	}
}
