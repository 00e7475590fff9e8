package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/toolset"
)

// rawClient writes lines that no SDK would.
type rawClient struct {
	t       *testing.T
	to      io.Writer
	replies *bufio.Reader
}

func connectRaw(t *testing.T, h host.API) rawClient {
	pipes := overPipes(t, h, toolset.Options{Workspace: "w"}).(*mcp.IOTransport)
	return rawClient{t, pipes.Writer, bufio.NewReader(pipes.Reader)}
}

func (c rawClient) send(line string) {
	_, err := io.WriteString(c.to, line+"\n")
	must(c.t, err)
}

// exchange wants the next reply to have the parts.
func (c rawClient) exchange(line string, parts ...string) string {
	c.t.Helper()
	c.send(line)
	reply, err := c.replies.ReadString('\n')
	must(c.t, err)
	want(c.t, reply, parts...)
	return reply
}

// toolCall is in the version without sessions, from a client that can be asked.
func toolCall(id int, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{%s,"_meta":{"io.modelcontextprotocol/protocolVersion":%q,`+
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}}}`, id, params, sessionless)
}

func TestABadMessageGetsAnErrorAndTheSessionGoesOn(t *testing.T) {
	c := connectRaw(t, hosttest.Open(t, shell))
	deep := strings.Repeat("[", 1000) + strings.Repeat("]", 1000)
	c.exchange("not JSON", `"code":-32700`)
	c.exchange("[]", `"code":-32600`)
	c.exchange(`{"id":1,"method":"ping"}`, `"id":1,`, `"code":-32600`)
	c.exchange(toolCall(2, `"name":"exec","arguments":{"source":"","input":`+deep+`}`), `"id":2,`, "depth")
	c.exchange(strings.Repeat("x", 65<<20), "at most 64MiB")
	c.exchange("\r\n"+toolCall(3, `"name":"exec","arguments":{"source":"echo hi"}`)+" \r", `"id":3,`, `"text":"hi\n"`)
}

func TestABatchIsAnsweredAsOne(t *testing.T) {
	c := connectRaw(t, hosttest.Open(t, shell))
	c.exchange(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}`, `"2025-03-26"`)
	reply := c.exchange(`[{"jsonrpc":"2.0","method":"notifications/initialized"},` +
		`{"jsonrpc":"2.0","id":2,"method":"ping"},{"jsonrpc":"2.0","id":3,"method":"tools/list"}]`)
	var replies []struct{ ID int }
	if must(t, json.Unmarshal([]byte(reply), &replies)); len(replies) != 2 || replies[0].ID+replies[1].ID != 5 {
		t.Errorf("the reply is %.300s", reply)
	}
}

func TestACancelledCallGetsNoReply(t *testing.T) {
	h := hosttest.Open(t, shell)
	c := connectRaw(t, h)
	c.send(toolCall(1, `"name":"exec","arguments":{"source":"sleep 50","id":"slow"}`))
	eventually(t, "it runs", func() bool { return statusOf(t, h, "slow") == host.Running })
	c.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	eventually(t, "it is cancelled", func() bool { return statusOf(t, h, "slow") == host.Cancelled })
	c.exchange(toolCall(2, `"name":"exec","arguments":{"source":"echo next"}`), `"id":2,`)
}

func TestAnAnswerCountsOnceAndOnlyForItsOwnCall(t *testing.T) {
	c := connectRaw(t, hosttest.Open(t, "backend \"shell\" {\nplugin = \"shell\"\napprove = [\"exec\"]\n}"))
	const exec = `"name":"exec","arguments":{"source":"echo ran"}`
	const yes = `,"inputResponses":{"approval":{"action":"accept","content":{"approve":true}}}`
	asked := func(call string) (state string) {
		var reply struct{ Result struct{ RequestState string } }
		must(t, json.Unmarshal([]byte(c.exchange(call, `"input_required"`)), &reply))
		return fmt.Sprintf(`,"requestState":%q`, reply.Result.RequestState)
	}
	state := asked(toolCall(1, exec))
	c.exchange(toolCall(2, `"name":"backends"`+state+yes), "No call of this tool waits")
	state = asked(toolCall(3, exec+state)) // It came back with no answer.
	c.exchange(toolCall(4, exec+state+yes), `"text":"ran\n"`)
	c.exchange(toolCall(5, exec+state+yes), "No call of this tool waits")
}

func TestTheStatusesOfHTTP(t *testing.T) {
	url := listen(t, hosttest.Open(t, shell+tokenBlock("me", ""))) + "/mcp/w"
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	try := func(status int, token bearer, method, body string, header http.Header) http.Header {
		t.Helper()
		r, _ := http.NewRequest(method, url, strings.NewReader(body))
		r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		maps.Copy(r.Header, header)
		response, err := token.RoundTrip(r)
		must(t, err)
		defer response.Body.Close()
		if said, _ := io.ReadAll(response.Body); response.StatusCode != status {
			t.Errorf("%s %s with %v got %s: %s", method, body, header, response.Status, said)
		}
		return response.Header
	}
	want(t, try(401, "stranger", "POST", ping, nil).Get("WWW-Authenticate"), `Bearer error="invalid_token"`)
	try(403, "me", "POST", ping, http.Header{"Origin": {"https://page.example.com"}})
	try(400, "me", "POST", ping, nil)
	try(400, "me", "GET", "", nil)
	begun := try(200, "me", "POST", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`, nil)
	want(t, begun.Get("X-Accel-Buffering"), "no")
	session := begun["Mcp-Session-Id"]
	for _, unknown := range []string{"1999-01-01", "2999-01-01"} {
		try(400, "me", "POST", ping, http.Header{"Mcp-Session-Id": session, "Mcp-Protocol-Version": {unknown}})
	}
	try(200, "me", "POST", ping, http.Header{"Mcp-Session-Id": session})
	try(204, "me", "DELETE", "", http.Header{"Mcp-Session-Id": session})
	try(404, "me", "POST", ping, http.Header{"Mcp-Session-Id": session})
}
