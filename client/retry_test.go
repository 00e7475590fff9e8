package client

import (
	"net"
	"syscall"
	"testing"
	"time"
)

func TestAConnectionThatIsResetAsItIsMadeIsTriedAgain(t *testing.T) {
	c := &Client{options: Options{Patience: time.Minute}}
	for failure, wantTries := range map[error]int{syscall.ECONNRESET: 2, syscall.ECONNREFUSED: 1} {
		tries := 0
		err := c.persist(t.Context(), func() error {
			if tries++; tries == 1 {
				return &net.OpError{Op: "dial", Err: failure}
			}
			return nil
		})
		if tries != wantTries || (err == nil) != (wantTries == 2) {
			t.Errorf("%v gave %v after %d tries", failure, err, tries)
		}
	}
}
