package ways

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// OverHTTP makes the requests that curl would.
func OverHTTP(url, token string) Way {
	const files = "/v1/workspaces/" + Workspace + "/files/"
	var received bytes.Buffer
	send := func(method, path string, body []byte) error {
		request, err := http.NewRequest(method, url+path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if _, err = received.ReadFrom(reply.Body); reply.StatusCode >= http.StatusBadRequest {
			return fmt.Errorf("%s: %s", reply.Status, &received)
		}
		return err
	}
	do := func(method, path string, body []byte) Run {
		return into(&received, func() error { return send(method, path, body) })
	}
	call := func(procedure string, request any) Run { return do(http.MethodPost, procedure, encode(request)) }
	return Way{
		Name: "JSON and plain HTTP",
		Exec: func(e Exec) Run {
			return decoding(call(api.HostExecProcedure, struct {
				Exec
				Workspace string `json:"workspace"`
			}{e, Workspace}), result.output)
		},
		Write: func(name, content string) Run { return do(http.MethodPut, files+name, []byte(content)) },
		Read:  func(name string) Run { return do(http.MethodGet, files+name, nil) },
		List: func(folder string) Run {
			return decoding(call(api.HostListFilesProcedure, map[string]string{"workspace": Workspace, "path": folder}),
				func(list struct{ Files []any }) (string, error) { return strconv.Itoa(len(list.Files)), nil })
		},
		Snapshot: func() Run { return call(api.HostTakeSnapshotProcedure, map[string]string{"workspace": Workspace}) },
	}
}

// OverGRPC uses grpc-go, as a program that has only the .proto would. Its execs are streams.
func OverGRPC(conn *grpc.ClientConn, token string) Way {
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+token)
	var received bytes.Buffer
	receive := func(procedure string, request, reply any, data func() []byte) Run {
		return into(&received, func() error {
			stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, procedure, grpc.MaxCallRecvMsgSize(1<<30))
			if err == nil {
				err = stream.SendMsg(request)
			}
			for err == nil {
				if err = stream.RecvMsg(reply); err == nil {
					received.Write(data())
				}
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		})
	}
	upload := func(name string, content []byte) error {
		stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, api.HostWriteFileProcedure)
		left := len(content)
		for part := range slices.Chunk(content, wire.ChunkSize) {
			if left -= len(part); err == nil {
				err = stream.SendMsg(&api.Upload{Workspace: Workspace, Path: name, Data: part, End: left == 0})
			}
		}
		if err != nil {
			return err
		}
		return errors.Join(stream.CloseSend(), stream.RecvMsg(&api.Empty{}))
	}
	return Way{
		Name: "gRPC",
		Exec: func(e Exec) Run {
			var event api.Event
			request := &api.ExecRequest{
				Workspace: Workspace, Backend: e.Backend, Source: e.Source, Stdin: e.Stdin, InputJson: string(e.Input),
			}
			return receive(api.HostStreamProcedure, request, &event,
				func() []byte { return append(event.GetOutput().GetData(), event.GetResult().GetValueJson()...) })
		},
		Write: func(name, content string) Run {
			data := []byte(content)
			return silent(func() error { return upload(name, data) })
		},
		Read: func(name string) Run {
			var chunk api.Chunk
			return receive(api.HostReadFileProcedure, &api.ReadFileRequest{Workspace: Workspace, Path: name}, &chunk, chunk.GetData)
		},
		List: func(folder string) Run {
			return race.Timed(func() (string, error) {
				var list api.FileList
				err := conn.Invoke(ctx, api.HostListFilesProcedure, &api.PathRequest{Workspace: Workspace, Path: folder}, &list)
				return strconv.Itoa(len(list.Files)), err
			})
		},
		Snapshot: func() Run {
			return silent(func() error {
				return conn.Invoke(ctx, api.HostTakeSnapshotProcedure, &api.WorkspaceName{Workspace: Workspace}, &api.Snapshot{})
			})
		},
	}
}
