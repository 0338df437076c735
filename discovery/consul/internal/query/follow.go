// Package query runs Consul's blocking and consistent queries, and logs an outage once.
package query

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"time"

	"github.com/hashicorp/consul/api"
)

const (
	// StartupWait is how long a watch waits for Consul before it publishes the last known state.
	StartupWait = time.Second
	// Timeout bounds a call that does not block.
	Timeout  = 10 * time.Second
	blockFor = 25 * time.Second
	// Gap lets a burst of changes arrive as one answer, since each answer repeats the whole list.
	Gap          = 25 * time.Millisecond
	FirstBackoff = 100 * time.Millisecond
	maxBackoff   = 2 * time.Second
)

// Follow repeats a blocking query until ctx ends. Ask makes the query, acts on the answer and returns its index.
// Any server may answer, so that watches go on while there is no leader.
func Follow(ctx context.Context, log *slog.Logger, datacenter string, ask func(*api.QueryOptions) (uint64, error)) {
	trouble := Outage{Log: log}
	var index uint64
	backoff := FirstBackoff
	for {
		timeout := Timeout
		if index > 0 {
			timeout += blockFor
		}
		call, cancel := context.WithTimeout(ctx, timeout)
		next, err := ask((&api.QueryOptions{
			Datacenter: datacenter, AllowStale: true, WaitIndex: index, WaitTime: blockFor,
		}).WithContext(call))
		cancel()
		if ctx.Err() != nil {
			return
		}
		trouble.Note(err)
		switch {
		case err != nil:
			index = 0
			Pause(ctx, Jitter(backoff))
			backoff = min(2*backoff, maxBackoff)
			continue
		case next < index:
			index = 0
		default:
			index = max(next, 1)
		}
		backoff = FirstBackoff
		Pause(ctx, Gap)
	}
}

// Consistent returns the options for one call that only a confirmed leader may answer.
func Consistent(ctx context.Context, datacenter string) (*api.QueryOptions, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	return (&api.QueryOptions{Datacenter: datacenter, RequireConsistent: true}).WithContext(ctx), cancel
}

func Jitter(limit time.Duration) time.Duration { return limit/2 + rand.N(limit/2) }

// Pause reports whether ctx outlasted it.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Outage logs each kind of failure once, and the recovery.
type Outage struct {
	Log  *slog.Logger
	seen map[int]bool
}

func (o *Outage) Note(err error) {
	switch {
	case err == nil && o.seen != nil:
		o.seen = nil
		o.Log.Info("Consul works again")
	case err != nil && !o.seen[kindOf(err)]:
		if o.seen == nil {
			o.seen = map[int]bool{}
		}
		o.seen[kindOf(err)] = true
		o.Log.Warn("cannot use Consul; still trying", "error", err)
	}
}

// kindOf keeps a refused connection from hiding the refused token that comes after it.
func kindOf(err error) int {
	const unreachable, unusable = -1, 0
	var status api.StatusError
	switch {
	case errors.As(err, &status):
		return status.Code
	case errors.As(err, new(*url.Error)):
		return unreachable
	}
	return unusable
}
