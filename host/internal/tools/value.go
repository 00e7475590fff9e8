package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host/internal/jsonscan"
)

// value turns an MCP result into what a guest would want to compute with: its structured content, or else its text, as
// the object or array that it spells or as a string, or else its list of contents.
func (s *Server) value(result *mcp.CallToolResult) (json.RawMessage, error) {
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	text := strings.TrimSpace(strings.Join(texts, "\n"))
	if result.IsError {
		return nil, errors.New(cmp.Or(s.spec.Secrets.Mask(text), "the tool failed"))
	}
	var spelled any
	isJSON := (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Unmarshal([]byte(text), &spelled) == nil
	switch structured, allText := result.StructuredContent, len(texts) == len(result.Content); {
	case isJSON && (structured == nil && allText || reflect.DeepEqual(spelled, structured)):
		// The text has the keys in order and every digit, which the decoded content has lost.
		return s.maskedJSON(json.RawMessage(text)), nil
	case structured != nil:
		return s.maskedJSON(structured), nil
	case len(result.Content) == 0:
		return nil, nil
	case allText:
		return s.maskedJSON(strings.Join(texts, "\n")), nil
	}
	return s.maskedJSON(result.Content), nil
}

// maskedJSON encodes a value that was decoded from JSON, with the secrets gone from its strings however they were escaped.
func (s *Server) maskedJSON(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	if s.spec.Secrets == nil {
		return encoded
	}
	var masked []byte
	for structure, literal := range jsonscan.Parts(encoded) {
		var text string
		if json.Unmarshal(literal, &text) == nil {
			literal, _ = json.Marshal(s.spec.Secrets.Mask(text))
		}
		masked = append(append(masked, structure...), literal...)
	}
	return masked
}
