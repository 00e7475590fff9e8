package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// served is a `bulkhead serve` in a process of its own.
type served struct {
	url, token string
	stop       func()
}

func startServer(binary, data string) (*served, error) {
	cmd := exec.Command(binary, "--data", data, "serve", "--listen", "127.0.0.1:0")
	said, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	stop := func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), "serving at "); ok {
			token, _ := os.ReadFile(host.TokenFile(data)) // Without it every call fails.
			return &served{url, strings.TrimSpace(string(token)), stop}, nil
		}
	}
	stop()
	return nil, errors.New("the server did not start")
}

// route is one way to a host. Each of its calls writes what it gets.
type route struct {
	name string
	exec func(source string, stdout io.Writer) error
	put  func(name string, content []byte) error
	get  func(name string, to io.Writer) error
}

// benchServe times what the network adds to the embedded host. Both work in one data directory.
func benchServe(scratch string) error {
	binary, err := buildCommand(scratch)
	if err != nil {
		return err
	}
	data := filepath.Join(scratch, "data")
	s, err := startServer(binary, data)
	if err != nil {
		return err
	}
	defer s.stop()
	h, err := bulkhead.Open(host.Options{DataDir: data, Executable: binary})
	if err != nil {
		return err
	}
	defer h.Close()
	c, err := client.Open(context.Background(), client.Options{URL: s.url, Token: s.token})
	if err != nil {
		return err
	}
	defer c.Close()
	conn, err := grpc.NewClient("passthrough:///"+strings.TrimPrefix(s.url, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	return raceRoutes(inGo("embedded", h), s.overGRPC(conn), s.overHTTP(), inGo("the Go client", c))
}

func raceRoutes(routes ...route) error {
	var text bytes.Buffer
	for i := 0; text.Len() < 30<<20; i++ {
		fmt.Fprintf(&text, "%d GET /items/%x \"quoted\" took %d ms\n", i, i*7919, i%997)
	}
	for _, c := range []struct {
		title string
		do    func(route, io.Writer) error
	}{
		{"Shell `echo hi`, warm", func(r route, to io.Writer) error { return r.exec("echo hi", to) }},
		{"Writing a file of 30 MiB", func(r route, _ io.Writer) error { return r.put("log", text.Bytes()) }},
		{"Reading it", func(r route, to io.Writer) error { return r.get("log", to) }},
		{"The same as an exec's output", func(r route, to io.Writer) error { return r.exec("cat log", to) }},
	} {
		var contenders []race.Contender
		for _, r := range routes {
			contenders = append(contenders, race.Contender{Name: r.name, Run: race.Timed(func() (string, error) {
				sum := crc32.NewIEEE()
				err := c.do(r, sum)
				return fmt.Sprint(sum.Sum32()), err
			})})
		}
		if _, err := race.Run(c.title, contenders...); err != nil {
			return err
		}
	}
	return nil
}

func inGo(name string, h host.API) route {
	ctx, w := context.Background(), h.Workspace("bench")
	return route{
		name: name,
		exec: func(source string, stdout io.Writer) error {
			_, err := h.Exec(ctx, host.Request{Workspace: "bench", Source: source, Stdout: stdout})
			return err
		},
		put: func(name string, content []byte) error {
			return w.WriteFile(ctx, name, bytes.NewReader(content), 0o644)
		},
		get: func(name string, to io.Writer) error {
			file, err := w.Open(name)
			if err == nil {
				defer file.Close()
				_, err = io.Copy(to, file)
			}
			return err
		},
	}
}

// overGRPC uses grpc-go, as a program that has only the .proto would.
func (s *served) overGRPC(conn *grpc.ClientConn) route {
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+s.token)
	receive := func(procedure string, request, reply any, take func() error) error {
		stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, procedure)
		if err == nil {
			err = stream.SendMsg(request)
		}
		for err == nil {
			if err = stream.RecvMsg(reply); err == nil {
				err = take()
			}
		}
		if err == io.EOF {
			return nil
		}
		return err
	}
	write := func(to io.Writer, data []byte) error {
		_, err := to.Write(data)
		return err
	}
	return route{
		name: "gRPC, streaming",
		exec: func(source string, stdout io.Writer) error {
			var event api.Event
			return receive(api.HostStreamProcedure, &api.ExecRequest{Workspace: "bench", Source: source}, &event,
				func() error { return write(stdout, event.GetOutput().GetData()) })
		},
		get: func(name string, to io.Writer) error {
			var chunk api.Chunk
			return receive(api.HostReadFileProcedure, &api.ReadFileRequest{Workspace: "bench", Path: name}, &chunk,
				func() error { return write(to, chunk.Data) })
		},
		put: func(name string, content []byte) error {
			stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, api.HostWriteFileProcedure)
			for err == nil && len(content) > 0 {
				n := min(len(content), 256<<10)
				err, content = stream.SendMsg(&api.Upload{Workspace: "bench", Path: name, Data: content[:n], End: n == len(content)}), content[n:]
			}
			if err != nil {
				return err
			}
			return errors.Join(stream.CloseSend(), stream.RecvMsg(&api.Empty{}))
		},
	}
}

// overHTTP makes the requests that curl would.
func (s *served) overHTTP() route {
	const files = "/v1/workspaces/bench/files/"
	do := func(method, path string, body []byte, to io.Writer) error {
		request, err := http.NewRequest(method, s.url+path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+s.token)
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if _, err = io.Copy(to, reply.Body); reply.StatusCode >= http.StatusBadRequest {
			return errors.New(reply.Status)
		}
		return err
	}
	return route{
		name: "JSON and plain HTTP",
		exec: func(source string, stdout io.Writer) error {
			var reply bytes.Buffer
			var result struct{ Stdout string }
			request, _ := json.Marshal(map[string]string{"workspace": "bench", "source": source})
			if err := errors.Join(do(http.MethodPost, api.HostExecProcedure, request, &reply), json.Unmarshal(reply.Bytes(), &result)); err != nil {
				return err
			}
			_, err := io.WriteString(stdout, result.Stdout)
			return err
		},
		put: func(name string, content []byte) error { return do(http.MethodPut, files+name, content, io.Discard) },
		get: func(name string, to io.Writer) error { return do(http.MethodGet, files+name, nil, to) },
	}
}
