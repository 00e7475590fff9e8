package sdk

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

func (s *server) Dial(stream protocol.Backend_DialServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if s.files.Load() == nil {
		return errOutOfOrder
	}
	dialer, ok := s.opened.Load().backend.(Dialer)
	if !ok {
		return status.Error(codes.Unimplemented, "its guests have no ports")
	}
	conn, err := dialer.Dial(stream.Context(), first.GetExec(), int(first.GetPort()))
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := stream.Send(&protocol.DialResponse{}); err != nil {
		return err
	}
	inbound := make(chan error, 1)
	go func() { inbound <- copyToConn(conn, stream) }()
	if err := copyFromConn(stream, conn); err != nil {
		return err
	}
	return <-inbound
}

func copyToConn(conn Conn, stream protocol.Backend_DialServer) error {
	for {
		message, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return conn.CloseWrite()
		}
		if err != nil {
			return err
		}
		if _, err := conn.Write(message.GetData()); err != nil {
			return err
		}
	}
}

func copyFromConn(stream protocol.Backend_DialServer, conn Conn) error {
	stop := context.AfterFunc(stream.Context(), func() { _ = conn.Close() })
	defer stop()
	buf := make([]byte, batchSize)
	for {
		n, err := conn.Read(buf)
		end := errors.Is(err, io.EOF)
		if n > 0 || end {
			if err := stream.Send(&protocol.DialResponse{Data: buf[:n], End: end}); err != nil {
				return err
			}
		}
		if end {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
