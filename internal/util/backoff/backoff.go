// Package backoff spaces out retries, with jitter so that processes which failed together do not retry together.
package backoff

import (
	"context"
	"time"

	exponential "github.com/cenkalti/backoff/v5"
)

// Backoff doubles its delay after each use. It is not safe for concurrent use.
type Backoff struct {
	*exponential.ExponentialBackOff
}

// New returns a backoff that grows from first to longest. Each delay is up to a third shorter or longer than that.
func New(first, longest time.Duration) Backoff {
	return Backoff{&exponential.ExponentialBackOff{
		InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 1.0 / 3,
	}}
}

// Wait sleeps for the next delay. It returns false if ctx ends first.
func (b Backoff) Wait(ctx context.Context) bool { return Sleep(ctx, b.NextBackOff()) }

// Sleep returns false if ctx ends before the delay has passed.
func Sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
