//go:build !linux

package sdk

import (
	"context"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/stats"
)

// prepareProcess ends the worker with its host, which only Linux's kernel does by itself.
func prepareProcess() []grpc.ServerOption { return []grpc.ServerOption{grpc.StatsHandler(lifeline{})} }

type lifeline struct{}

func (lifeline) HandleConn(_ context.Context, event stats.ConnStats) {
	if _, ended := event.(*stats.ConnEnd); ended {
		os.Exit(0)
	}
}

func (lifeline) HandleRPC(context.Context, stats.RPCStats)                         {}
func (lifeline) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (lifeline) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
