// Package quota limits how many calls one caller has in a gateway at once.
//
// Envoy opens an ext_proc stream for each call and closes it when the call ends, so no count outlives its call, even
// if Envoy dies.
package quota

import (
	"context"
	"sync"

	"tappet/internal/protocol/node"
)

// grace is how long a call over the limit waits for another to end. We hear of an end a moment after its caller does.
const grace = node.QuotaTimeout / 5

// caller has only the first of these that the call shows.
type caller struct{ key, subject, address string }

// Counter is safe for concurrent use. Its zero value is ready.
type Counter struct {
	mu     sync.Mutex
	counts map[caller]*count
}

type count struct {
	calls int
	// fell is closed and replaced when a call ends.
	fell chan struct{}
}

// enter reports whether the caller may have another call. If so, leave must follow.
func (c *Counter) enter(ctx context.Context, who caller, limit int) bool {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for fell := c.tryEnter(who, limit); fell != nil; fell = c.tryEnter(who, limit) {
		select {
		case <-fell:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// tryEnter returns nil if it has counted the call, and otherwise what to wait for.
func (c *Counter) tryEnter(who caller, limit int) (fell <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[caller]*count{}
	}
	switch own := c.counts[who]; {
	case own == nil:
		c.counts[who] = &count{calls: 1, fell: make(chan struct{})}
	case own.calls < limit:
		own.calls++
	default:
		return own.fell
	}
	return nil
}

func (c *Counter) leave(who caller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	own := c.counts[who]
	own.calls--
	close(own.fell)
	own.fell = make(chan struct{})
	if own.calls == 0 {
		delete(c.counts, who)
	}
}
