package wire

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"connectrpc.com/connect"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// CodeHeader repeats a failure's code, for callers who don't decode an error's details.
const CodeHeader = "Bulkhead-Code"

// reasons are the causes of a path's error that keep their identity on the wire.
var reasons = [...]struct {
	name string
	err  error
	code sdk.Code
}{
	{"ENOENT", syscall.ENOENT, sdk.CodeNotFound},
	{"ENOTEMPTY", syscall.ENOTEMPTY, sdk.CodeExists},
	{"EEXIST", syscall.EEXIST, sdk.CodeExists},
	{"EACCES", syscall.EACCES, sdk.CodeInvalidRequest},
	{"EPERM", syscall.EPERM, sdk.CodeInvalidRequest},
	{"EROFS", syscall.EROFS, sdk.CodeInvalidRequest},
	{"EISDIR", syscall.EISDIR, sdk.CodeInvalidRequest},
	{"ENOTDIR", syscall.ENOTDIR, sdk.CodeInvalidRequest},
	{"ELOOP", syscall.ELOOP, sdk.CodeInvalidRequest},
	{"ENAMETOOLONG", syscall.ENAMETOOLONG, sdk.CodeInvalidRequest},
	{"EINVAL", syscall.EINVAL, sdk.CodeInvalidRequest},
	{"INVALID_PATH", fs.ErrInvalid, sdk.CodeInvalidRequest},
}

// Error gives any error of the host's its status and its Failure.
func Error(err error) *connect.Error {
	failure := &api.Failure{Code: string(sdk.CodeInvalidRequest)}
	message := err.Error()
	if refusal, ok := errors.AsType[*host.Refusal](err); ok {
		failure.Code, failure.Retryable = string(refusal.Code), refusal.Retryable
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Op, failure.Path, failure.Reason = pathErr.Op, pathErr.Path, pathErr.Err.Error()
		for _, reason := range reasons {
			if errors.Is(pathErr.Err, reason.err) {
				failure.Code, failure.Reason = string(reason.code), reason.name
				break
			}
		}
	} else if connectErr, ok := errors.AsType[*connect.Error](err); ok {
		return connectErr // The stream itself failed.
	} else if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		failure.Code, failure.Retryable = string(sdk.CodeCancelled), true
	}
	if pruned, ok := errors.AsType[*host.PrunedError](err); ok {
		failure.OldestOffset = &pruned.Oldest
	}
	wired := connect.NewError(statusOf(sdk.Code(failure.Code)), errors.New(strings.ToValidUTF8(message, "\uFFFD")))
	if detail, err := connect.NewErrorDetail(failure); err == nil {
		wired.AddDetail(detail)
	}
	wired.Meta().Set(CodeHeader, failure.Code)
	return wired
}

func statusOf(code sdk.Code) connect.Code {
	switch code {
	case sdk.CodeUnauthenticated:
		return connect.CodeUnauthenticated
	case sdk.CodeForbidden, sdk.CodeNotApproved:
		return connect.CodePermissionDenied
	case sdk.CodeNotFound, sdk.CodeUnknownBackend:
		return connect.CodeNotFound
	case sdk.CodeExists, sdk.CodeIDConflict:
		return connect.CodeAlreadyExists
	case sdk.CodeBusy:
		return connect.CodeAborted
	case sdk.CodeQueueFull, sdk.CodeQuotaExceeded, sdk.CodeDiskFull:
		return connect.CodeResourceExhausted
	case sdk.CodeUnavailable, sdk.CodeStartFailed, sdk.CodeStartTimeout, sdk.CodeClosed:
		return connect.CodeUnavailable
	case sdk.CodeOutputPruned:
		return connect.CodeOutOfRange
	case sdk.CodeMismatch, sdk.CodeInterrupted, sdk.CodeNoBackend, sdk.CodeRequirementUnmet, sdk.CodeLimitNotEnforced:
		return connect.CodeFailedPrecondition
	case sdk.CodeStorage, sdk.CodeInvalidConfig:
		return connect.CodeInternal
	case sdk.CodeCancelled:
		return connect.CodeCanceled
	default:
		return connect.CodeInvalidArgument
	}
}

// HostError undoes Error. It returns nil for an error that is not the host's.
func HostError(err error) error {
	wired, ok := errors.AsType[*connect.Error](err)
	if !ok {
		return nil
	}
	for _, detail := range wired.Details() {
		value, _ := detail.Value()
		failure, ok := value.(*api.Failure)
		if !ok {
			continue
		}
		if failure.Reason != "" {
			return &fs.PathError{Op: failure.Op, Path: failure.Path, Err: reasonOf(failure.Reason)}
		}
		refusal := &host.Refusal{Code: sdk.Code(failure.Code), Message: wired.Message(), Retryable: failure.Retryable}
		if failure.OldestOffset != nil {
			return sdk.RefusalFor(refusal, &host.PrunedError{Oldest: *failure.OldestOffset})
		}
		return refusal
	}
	return nil
}

func reasonOf(name string) error {
	for _, reason := range reasons {
		if reason.name == name {
			return reason.err
		}
	}
	return errors.New(name)
}
