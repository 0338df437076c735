package link

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tappet/internal/spec"
)

func TestASlowHeartbeatHoldsBackOnlyLoad(t *testing.T) {
	for slow, want := range map[bool][]int{false: {0, 1, 2, 3, 4, 5, 6, 6}, true: {0, 2, 3, 5, 6}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			second := func() int { return int(time.Since(began) / Heartbeat) }
			var failed atomic.Bool
			m := &Member{last: DesiredState{SlowHeartbeat: slow}}
			m.Describe = func() Report { return Report{Ready: !failed.Load(), Load: &spec.Load{Running: second()}} }
			ctx, stop := context.WithCancel(t.Context())
			var sentAt []int
			go m.report(ctx, func(*Report) error {
				sentAt = append(sentAt, second())
				return nil
			})
			time.Sleep(5 * Heartbeat / 2)
			failed.Store(true)
			time.Sleep(4 * Heartbeat)
			m.ReportNow()
			synctest.Wait()
			stop()
			if !slices.Equal(sentAt, want) {
				t.Errorf("with a slow heartbeat %t, reports were sent at %v s", slow, sentAt)
			}
		})
	}
}

func TestEachNewCauseOfAFailureIsLoggedOnce(t *testing.T) {
	causes := []string{"refused", "refused", "reset from :4001", "reset from :4002", "revoked", "revoked"}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var attempts atomic.Int64
	ctx = WithDialer(ctx, func(context.Context, string, string) (net.Conn, error) {
		if n := int(attempts.Add(1)); n <= len(causes) {
			return nil, errors.New(causes[n-1])
		}
		stop()
		return nil, ctx.Err()
	})
	var log strings.Builder
	m := &Member{
		ControlPlanes: func() []string { return []string{"127.0.0.1:1"} },
		Log:           slog.New(slog.NewTextHandler(&log, nil)),
	}
	m.Run(ctx)
	for _, cause := range []string{"refused", "reset", "revoked"} {
		if n := strings.Count(log.String(), cause); n != 1 {
			t.Errorf("%q was logged %d times:\n%s", cause, n, log.String())
		}
	}
}
