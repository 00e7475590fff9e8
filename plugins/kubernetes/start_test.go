package kubernetes

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestOnlyWhatMayPassIsRetryable(t *testing.T) {
	pods := corev1.Resource("pods")
	for err, want := range map[error]bool{
		errors.New("connection refused"): true,
		apierrors.NewConflict(corev1.Resource("resourcequotas"), "q", errors.New("modified")): true,
		apierrors.NewAlreadyExists(pods, "p"):                                                 true,
		apierrors.NewForbidden(pods, "p", errors.New("exceeded quota: q")):                    true,
		apierrors.NewForbidden(pods, "p", errors.New("violates PodSecurity")):                 false,
	} {
		if got, ok := errors.AsType[*sdk.Refusal](refusal(err)); !ok || got.Retryable != want {
			t.Errorf("%v: got %+v", err, got)
		}
	}
}

func TestTroubleThatTheNodeGotOverIsForgiven(t *testing.T) {
	events := []corev1.Event{{Reason: "Scheduled"}, {Reason: "FailedCreatePodSandBox"}, {Reason: "Pulling"}}
	for count, want := range []bool{false, false, true, false} {
		if err := troubleIn(events[:count]); (err != nil) != want {
			t.Errorf("after %d events: %v", count, err)
		}
	}
}
