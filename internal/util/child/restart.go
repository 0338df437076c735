package child

import (
	"context"
	"time"

	"tappet/internal/util/backoff"
)

// Restarts is the backoff for a program that keeps dying: from about 1 s to about 15 s. The zero value is ready to use.
type Restarts struct {
	backoff   backoff.Backoff
	lastStart time.Time
}

// Wait returns when the program may start again, or false when ctx ends.
func (r *Restarts) Wait(ctx context.Context) bool {
	// A program that has run this long starts again from the shortest delay.
	const stable = 5 * time.Second
	if time.Since(r.lastStart) > stable {
		r.backoff = backoff.New(time.Second, 15*time.Second)
	}
	ok := r.backoff.Wait(ctx)
	r.lastStart = time.Now()
	return ok
}
