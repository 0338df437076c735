package consul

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
	callTimeout = 10 * time.Second
	blockFor    = 25 * time.Second
	// queryGap lets a burst of changes arrive as one answer, since each answer repeats the whole list.
	queryGap     = 25 * time.Millisecond
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 2 * time.Second
)

// follow repeats a blocking query until ctx ends. Ask makes the query, acts on the answer and returns its index.
// Any server may answer, so that watches go on while there is no leader.
func follow(ctx context.Context, log *slog.Logger, datacenter string, ask func(*api.QueryOptions) (uint64, error)) {
	trouble := outage{log: log}
	var index uint64
	backoff := firstBackoff
	for {
		timeout := callTimeout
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
		trouble.note(err)
		switch {
		case err != nil:
			index = 0
			pause(ctx, jitter(backoff))
			backoff = min(2*backoff, maxBackoff)
			continue
		case next < index:
			index = 0
		default:
			index = max(next, 1)
		}
		backoff = firstBackoff
		pause(ctx, queryGap)
	}
}

// consistently returns the options for one call that only a confirmed leader may answer.
func consistently(ctx context.Context, datacenter string) (*api.QueryOptions, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	return (&api.QueryOptions{Datacenter: datacenter, RequireConsistent: true}).WithContext(ctx), cancel
}

func jitter(limit time.Duration) time.Duration { return limit/2 + rand.N(limit/2) }

// pause reports whether ctx outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// outage logs each kind of failure once, and the recovery.
type outage struct {
	log  *slog.Logger
	seen map[int]bool
}

func (o *outage) note(err error) {
	switch {
	case err == nil && o.seen != nil:
		o.seen = nil
		o.log.Info("Consul works again")
	case err != nil && !o.seen[kindOf(err)]:
		if o.seen == nil {
			o.seen = map[int]bool{}
		}
		o.seen[kindOf(err)] = true
		o.log.Warn("cannot use Consul; still trying", "error", err)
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
