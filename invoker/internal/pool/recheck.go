package pool

import (
	"context"
	"time"

	"tappet/invoker/internal/forward"
)

// recheckAfter is how long a problem is left to calls. Then the pool tries by itself, so that the status does not go
// on showing what has been mended.
const recheckAfter, longestRecheck = 10 * time.Second, 10 * time.Minute

// startRecheckDue asks for one instance of a function that failed to start, and that no call has tried since.
func (f *function) startRecheckDue() bool {
	if f.startErr == nil {
		return false
	}
	// A start may ask a registry, so a lasting failure is tried ever more rarely.
	pause := min(max(recheckAfter, f.retryAt.Sub(f.failingSince)/4), longestRecheck)
	return time.Since(f.retryAt) > pause
}

// unreachable is a server that we do not run, and why it was last out of reach.
type unreachable struct {
	err    error
	target *forward.Target
	tried  time.Time
}

// redial connects to such a server, and sends nothing.
func (f *function) redial(now time.Time) {
	lost := f.unreachable
	if lost == nil || now.Sub(lost.tried) < recheckAfter || !f.wanted() {
		return
	}
	lost.tried = now
	f.pool.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(f.pool.ctx, recheckAfter)
		defer cancel()
		conn, err := lost.target.Dial(ctx)
		if err != nil {
			return
		}
		_ = conn.Close()
		f.pool.mu.Lock()
		defer f.pool.mu.Unlock()
		if f.unreachable == lost {
			f.unreachable = nil
		}
	})
}
