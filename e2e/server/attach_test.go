package server_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

func TestAClientThatDropsLosesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci"))
	network := newLink(t, s)
	c := open(t, client.Options{URL: network.url, Token: secret("ci")})

	// This is more than the journal keeps, so the guest must have waited for its caller.
	const size = 80 << 20
	content := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }
	want, got := sha256.New(), sha256.New()
	must(t, second(io.Copy(want, content())))
	must(t, c.Workspace("w").WriteFile(t.Context(), "large", content(), 0o644))
	received, cuts := 0, 0
	result := run(t, c, host.Request{Workspace: "w", Source: "cat large; echo end >&2", Stdout: writer(func(p []byte) {
		got.Write(p)
		if received += len(p); received > cuts*size/4 {
			cuts++
			network.cut(true)
			time.AfterFunc(300*time.Millisecond, func() { network.cut(false) })
		}
	})})
	equal(t, fmt.Sprint(result.Status, result.Truncated, result.Stderr, received), fmt.Sprint("completed", false, "end\n", size))
	equal(t, bytes.Equal(got.Sum(nil), want.Sum(nil)), true)
}

// cutting breaks the link at each of its first reads.
type cutting struct {
	io.Reader
	link *link
	left int
}

func (c *cutting) Read(p []byte) (int, error) {
	if c.left--; c.left >= 0 {
		c.link.cut(false)
	}
	return c.Reader.Read(p[:min(len(p), 1000)])
}

func TestInputAndRequestsArriveOnceAcrossDrops(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci"))
	network := newLink(t, s)
	c := open(t, client.Options{URL: network.url, Token: secret("ci")})
	text := strings.Repeat("0123456789\n", 1000)
	equal(t, output(t, c, host.Request{Workspace: "w", Source: "cat", Stdin: &cutting{strings.NewReader(text), network, 8}}), text)

	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		cut := time.AfterFunc(time.Duration(random.IntN(3000))*time.Microsecond, func() { network.cut(false) })
		equal(t, output(t, c, in("w", "echo x >> runs; echo done")), "done\n")
		cut.Stop()
	}
	equal(t, output(t, s.host, in("w", "wc -l < runs")), "40\n")
}

func TestAnApprovalOutlastsADrop(t *testing.T) {
	t.Parallel()
	s := serve(t, backend("asks", `approve = ["exec"]`)+token("ci", "approve = true"))
	network := newLink(t, s)
	c := open(t, client.Options{URL: network.url, Token: secret("ci")})
	for answer, want := range map[string]string{"yes": "cancelled", "no": "it was declined", "cancel": "nothing run"} {
		ctx, cancel := context.WithCancel(t.Context())
		var asked atomic.Int64
		req := host.Request{Workspace: answer, Source: "echo ran; sleep 600", Stdout: writer(func([]byte) { cancel() })}
		req.Approve = func(ctx context.Context, _ host.Approval) (bool, error) {
			asked.Add(1)
			network.cut(false)
			if time.Sleep(200 * time.Millisecond); answer == "cancel" {
				cancel()
				<-ctx.Done()
			}
			return answer == "yes", nil
		}
		result, err := c.Exec(ctx, req)
		if answer == "yes" {
			must(t, err)
			equal(t, string(result.Status), want)
			equal(t, asked.Load(), 1)
		} else {
			contains(t, fmt.Sprint(err), want)
			refused(t, second(s.host.Workspace(answer).Stat(".")), sdk.CodeNotFound)
		}
		cancel()
	}
}

func TestAQuietExecOutlastsDropsThatAreFarApart(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci"))
	network := newLink(t, s)
	running := hold(t, open(t, client.Options{URL: network.url, Token: secret("ci"), Patience: time.Second}), in("w", "echo on"))
	network.cut(false)
	eventually(t, "it has attached again", func() bool { return network.replied.Load() > 0 })
	time.Sleep(1200 * time.Millisecond)
	network.cut(false)
	equal(t, running.letGo().Stdout, "on\n")
}

func TestAServerThatStaysAwayGivesLostAndNoRefusal(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+`server { lease = "200ms" }`+"\n"+token("ci"))
	network := newLink(t, s)
	c := open(t, client.Options{URL: network.url, Token: secret("ci"), Patience: 100 * time.Millisecond})
	running := hold(t, c, host.Request{Workspace: "w", ID: "job"})
	network.cut(true)
	equal(t, running.Wait().Status, host.Lost)
	eventually(t, "the lease lapses", func() bool { return s.call("ci", "GetExec", `{"id": "job"}`)["status"] == "cancelled" })
	refused(t, second(client.Open(t.Context(), client.Options{URL: network.url})), sdk.CodeUnavailable) // It connects, and is cut.
	s.stop()
	refused(t, second(client.Open(t.Context(), client.Options{URL: s.URL()})), sdk.CodeUnavailable)
}

func TestABackgroundExecLastsAsLongAsItsLeaseIsRenewed(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+`server { max_lease = "2s" }`+"\n"+token("ci"))
	const lease, name = 2 * time.Second, `{"id": "site"}`
	attached := hold(t, s.client("ci"), in("w", "echo still here"))
	started := s.call("ci", "Start", `{"workspace": "w", "id": "site", "background": true, "lease": "1h", "source": "cat; sleep 600"}`)
	equal(t, started["lease_ms"], 2000.0)
	for began := time.Now(); time.Since(began) < lease*3/2; time.Sleep(50 * time.Millisecond) {
		s.call("ci", "Renew", name)
	}
	s.call("ci", "WriteInput", `{"id": "site", "stdin": "é\n", "offset": 0}`)
	s.call("ci", "WriteInput", `{"id": "site", "stdin": "é\nmore\n", "offset": 0, "end": true}`)
	eventually(t, "the lease lapses", func() bool { return s.call("ci", "GetExec", name)["status"] != "running" })
	page := s.call("ci", "ReadOutput", name)
	equal(t, page["stdout"], "é\nmore\n")
	contains(t, fmt.Sprint(page["result"]), "cancelled: its lease lapsed")
	s.post("ci", "Renew", name).wantRefusal(t, 404, sdk.CodeNotFound, "GetExec")
	equal(t, attached.letGo().Stdout, "still here\n")
}

func TestADroppedExecGoesOnOnlyIfItHasAnID(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci"))
	drop := func(body string) {
		ctx, cancel := context.WithCancel(t.Context())
		r, _ := http.NewRequestWithContext(ctx, "POST", s.URL()+api.HostExecProcedure, strings.NewReader(body))
		r.Header.Set("Authorization", "Bearer "+secret("ci"))
		go http.DefaultClient.Do(r) //nolint:errcheck // It is about to be cancelled.
		eventually(t, "it runs", func() bool { return second(s.host.Workspace("w").Stat("began")) == nil })
		must(t, s.host.Workspace("w").RemoveAll(t.Context(), "began"))
		cancel()
	}
	drop(`{"workspace": "w", "source": "sleep 0.2; touch began; sleep 600"}`)
	eventually(t, "it is cancelled", func() bool { return strings.Contains(s.post("ci", "ListExecs", "").body, `"status":"cancelled"`) })

	const again = `{"workspace": "w", "id": "kept", "source": "sleep 0.2; touch began; until [ -e go ]; do sleep 0.02; done; echo once"}`
	drop(again)
	time.Sleep(100 * time.Millisecond)
	output(t, s.host, in("w", "touch go"))
	equal(t, s.call("ci", "Exec", again)["stdout"], "once\n")
}

func TestPagesOfOutputJoinUpAndSplitNoCharacter(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci"))
	s.call("ci", "Start", `{"workspace": "w", "id": "p", "source": "printf x; yes €€€ | head -n 1000000"}`)
	var joined strings.Builder
	pages := 0
	for page := (map[string]any{"next_offset": 0.0}); page["result"] == nil; pages++ {
		page = s.call("ci", "ReadOutput", fmt.Sprintf(`{"id": "p", "offset": %.0f, "wait": "1m"}`, page["next_offset"]))
		joined.WriteString(page["stdout"].(string))
	}
	equal(t, pages >= 3 && joined.String() == "x"+strings.Repeat("€€€\n", 1_000_000), true)
}

// signed adds a token to a generated client's requests.
type signed string

func (token signed) Do(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+secret(string(token)))
	return http.DefaultClient.Do(r)
}

func TestAReaderThatStallsIsDroppedAndCanGoOn(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+`server { stall_timeout = "300ms" }`+"\n"+token("ci"))
	const size = 64 << 20
	raw := api.NewHostClient(signed("ci"), s.URL())
	stream, err := raw.Stream(t.Context(), &api.ExecRequest{Workspace: "w", Id: "flood", Lease: "100ms", Source: fmt.Sprint("head -c ", size, " /dev/zero")})
	must(t, err)
	defer stream.Close()
	eventually(t, "the stream is dropped, and the lease lapses", func() bool {
		return strings.Contains(s.post("ci", "GetExec", `{"id": "flood"}`).body, "its lease lapsed")
	})

	received := 0
	result := run(t, s.client("ci"), host.Request{Workspace: "w", Source: fmt.Sprint("head -c ", size, " /dev/zero"), Stdout: writer(func(p []byte) {
		if received == 0 {
			time.Sleep(time.Second)
		}
		received += len(p)
	})})
	equal(t, fmt.Sprint(result.Status, result.Truncated, received), fmt.Sprint("completed", false, size))
}

func TestCancelDoesNotWaitForAReaderThatHasStalled(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+`server { stall_timeout = "1h" }`+"\n"+token("ci"))
	stream, err := api.NewHostClient(signed("ci"), s.URL()).Stream(t.Context(), &api.ExecRequest{Workspace: "w", Id: "y", Source: "yes", Background: true})
	must(t, err)
	defer stream.Close()
	equal(t, stream.Receive() && stream.Msg().GetStarted().Id == "y", true)
	time.Sleep(500 * time.Millisecond)
	must(t, s.host.Cancel(t.Context(), "ci", "y"))

	var offset int64
	var last *api.Event
	for ; stream.Receive(); offset += int64(len(last.GetOutput().GetData())) {
		if last = stream.Msg(); last.GetOutput() != nil && last.GetOutput().Offset != offset {
			t.Fatalf("output at %d came after %d bytes", last.GetOutput().Offset, offset)
		}
	}
	equal(t, fmt.Sprint(last.GetResult().GetStatus(), stream.Err()), "cancelled<nil>")
}

func TestAnUploadThatStopsShortChangesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+`server { stall_timeout = "300ms" }`+"\n"+token("ci"))
	const path = "/v1/workspaces/w/files/f"
	equal(t, s.request("ci", "PUT", path, "old").status, 204)

	upload, err := api.NewHostClient(signed("ci"), s.URL()).WriteFile(t.Context())
	must(t, err)
	must(t, upload.Send(&api.Upload{Workspace: "w", Path: "f", Data: []byte("part")}))
	equal(t, connect.CodeOf(second(upload.CloseAndReceive())), connect.CodeInvalidArgument)

	body, stalled := io.Pipe()
	defer stalled.Close()
	r, _ := http.NewRequestWithContext(t.Context(), "PUT", s.URL()+path, io.MultiReader(strings.NewReader("part"), body))
	response, err := signed("ci").Do(r)
	must(t, err)
	must(t, response.Body.Close())
	equal(t, response.StatusCode >= 400, true)
	equal(t, s.request("ci", "GET", path, "").body, "old")
}
