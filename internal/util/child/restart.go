package child

import (
	"context"
	"time"
)

// Restarts spaces out the restarts of a program that keeps dying. The zero value is ready to use.
type Restarts struct {
	delay time.Duration
	last  time.Time
}

// Wait returns when the program may start again, or false when ctx ends.
func (r *Restarts) Wait(ctx context.Context) bool {
	const first, longest, stable = time.Second, 15 * time.Second, 5 * time.Second
	if time.Since(r.last) > stable {
		r.delay = 0
	}
	r.delay = min(max(first, 2*r.delay), longest)
	select {
	case <-time.After(r.delay):
		r.last = time.Now()
		return true
	case <-ctx.Done():
		return false
	}
}
