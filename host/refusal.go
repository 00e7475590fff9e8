package host

import (
	"context"
	"errors"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Refusal is the error of a call that ran nothing. Find it with [errors.As].
type Refusal = sdk.Refusal

// AsRefusal gives any error of a host's or a workspace's a code, for a caller that reports them all alike.
func AsRefusal(err error) *Refusal {
	var refusal *Refusal
	var mistakes Diagnostics
	switch {
	case errors.As(err, &refusal):
		return &Refusal{Code: refusal.Code, Message: err.Error(), Retryable: refusal.Retryable}
	case errors.Is(err, fs.ErrNotExist):
		return &Refusal{Code: sdk.CodeNotFound, Message: err.Error()}
	case errors.As(err, &mistakes):
		return &Refusal{Code: sdk.CodeInvalidConfig, Message: err.Error()}
	case errors.Is(err, context.Canceled):
		return &Refusal{Code: sdk.CodeCancelled, Message: "interrupted", Retryable: true}
	default:
		return &Refusal{Code: sdk.CodeInvalidRequest, Message: err.Error()}
	}
}
