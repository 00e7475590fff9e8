package compile

import (
	"bytes"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
)

// lower strips types, and rewrites the syntax that is newer than the engine.
func lower(source Source) (record, error) {
	if measure(source.Text).constructs > maxConstructs {
		return record{}, tooDeep(source.Name, 1, 1)
	}
	options := api.TransformOptions{
		Loader:         api.LoaderJS,
		Charset:        api.CharsetUTF8,
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LogLevel:       api.LogLevelSilent,
		Supported:      map[string]bool{"using": false, "decorators": false, "import-assertions": false},
	}
	text := string(source.Text)
	// TypeScript drops the imports that are not used, which must not happen to what may be JavaScript.
	if source.Language == Either && hasTypeArguments(source.Text) && len(api.Transform(text, options).Errors) == 0 {
		options.TsconfigRaw = `{"compilerOptions": {"verbatimModuleSyntax": true}}`
	}
	if source.Language != JavaScript {
		options.Loader = api.LoaderTS
	}
	result := api.Transform(text, options)
	if len(result.Errors) == 0 {
		return record{lowered: result.Code, sourceMap: result.Map}, nil
	}
	mistake := result.Errors[0]
	line, column := 1, 1
	if at := mistake.Location; at != nil {
		line, column = at.Line, len(utf16.Encode([]rune(at.LineText[:min(at.Column, len(at.LineText))])))+1
	}
	return record{}, syntaxError(mistake.Text, source.Name, line, column)
}

// hasTypeArguments looks for a call such as new Set<string>(names), which the engine would read as two comparisons.
// A false alarm only costs a trip through esbuild.
func hasTypeArguments(text []byte) bool {
	const longest = 300
	for offset, searched := 0, 1; ; offset += 2 {
		found := bytes.Index(text[offset:], []byte(">("))
		if found < 0 {
			return false
		}
		if offset += found; offset > 0 && text[offset-1] == '=' {
			continue
		}
		for searched = max(searched, offset-longest); searched < offset; searched++ {
			if text[searched] == '<' && isWordByte(text[searched-1]) {
				return true
			}
		}
	}
}
