package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/bulkhead-run/bulkhead/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func TestAScriptedModelSolvesATask(t *testing.T) {
	t.Setenv("BULKHEAD_DATA", t.TempDir())
	script := []struct{ heard, tool, arguments string }{
		{"Add up", "write_file", `{"path": "orders.csv", "content": "bolt,30\nnut,12\n"}`},
		{"Wrote 15 bytes", "exec", `{"source": `},
		{"must be a JSON object", "exec", `{"source": "awk -F, '{ n += $2 } END { print n }' orders.csv; printf GIF89a > chart"}`},
		{"42", "read_file", `{"path": "chart"}`},
		{"data:image/gif;base64,", "", ""},
	}
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var chat struct{ Messages, Tools []json.RawMessage }
		if err := json.NewDecoder(r.Body).Decode(&chat); err != nil || len(script) == 0 {
			http.Error(w, "off the script", http.StatusBadRequest)
			return
		}
		turn, heard := script[0], string(chat.Messages[len(chat.Messages)-1])
		if script = script[1:]; !strings.Contains(heard, turn.heard) || len(chat.Tools) != 8 {
			t.Errorf("the model has %d tools and heard %s, want %q", len(chat.Tools), heard, turn.heard)
		}
		message := `"content": "42 in all"`
		if turn.tool != "" {
			message = fmt.Sprintf(`"tool_calls": [{"id": "1", "type": "function", "function": {"name": %q, "arguments": %q}}]`, turn.tool, turn.arguments)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", %s}}]}`, message)
	}))
	defer model.Close()

	client := openai.NewClient(option.WithBaseURL(model.URL), option.WithAPIKey("none"), option.WithHTTPClient(model.Client()))
	if answer, err := solve(t.Context(), client, "scripted", "Add up the orders."); answer != "42 in all" || err != nil {
		t.Errorf("the answer is %q, %v", answer, err)
	}
}
