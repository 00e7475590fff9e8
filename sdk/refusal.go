package sdk

import (
	"fmt"
	"io/fs"
)

// Refusal is an error that promises that nothing ran.
type Refusal struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Retryable says that the same request may succeed later.
	Retryable bool `json:"retryable"`
}

func (r *Refusal) Error() string { return r.Message }

// Is makes the refusals for something missing or in the way match [fs.ErrNotExist] and [fs.ErrExist].
func (r *Refusal) Is(target error) bool {
	return r.Code == CodeNotFound && target == fs.ErrNotExist || r.Code == CodeExists && target == fs.ErrExist
}

// Refuse returns a refusal that is not retryable.
func Refuse(code Code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// RefuseForNow returns a refusal that is retryable.
func RefuseForNow(code Code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...), Retryable: true}
}

// RefusalFor returns a refusal that also matches its cause.
func RefusalFor(refusal *Refusal, cause error) error { return &causedRefusal{refusal, cause} }

type causedRefusal struct {
	*Refusal
	cause error
}

func (r *causedRefusal) Unwrap() []error { return []error{r.Refusal, r.cause} }

// Code is the stable reason for a refusal.
type Code string

// The reasons for a refusal.
const (
	CodeInvalidRequest   Code = "invalid_request"
	CodeInvalidConfig    Code = "invalid_config"
	CodeInvalidWorkspace Code = "invalid_workspace"
	CodeInvalidCwd       Code = "invalid_cwd"
	CodeTooLarge         Code = "too_large"
	CodeTooDeep          Code = "too_deep"
	CodeUnknownBackend   Code = "unknown_backend"
	CodeWrongKind        Code = "wrong_kind"
	CodeNotCallable      Code = "not_callable"
	CodeRequirementUnmet Code = "requirement_unmet"
	CodeLimitNotEnforced Code = "limit_not_enforced"
	CodeNoBackend        Code = "no_backend"
	CodeUnavailable      Code = "unavailable"
	CodeStartFailed      Code = "start_failed"
	CodeStartTimeout     Code = "start_timeout"
	CodeQueueFull        Code = "queue_full"
	CodeBusy             Code = "busy"
	CodeNotFound         Code = "not_found"
	CodeExists           Code = "exists"
	CodeIDConflict       Code = "id_conflict"
	CodeOutputPruned     Code = "output_pruned"
	CodeMismatch         Code = "mismatch"
	CodeInterrupted      Code = "interrupted"
	CodeQuotaExceeded    Code = "quota_exceeded"
	CodeDiskFull         Code = "disk_full"
	CodeStorage          Code = "storage"
	CodeClosed           Code = "closed"
	CodeCancelled        Code = "cancelled"
	CodeUnauthenticated  Code = "unauthenticated"
	CodeForbidden        Code = "forbidden"
	CodeNotApproved      Code = "not_approved"
)
