// Package query runs Consul's blocking and consistent queries, and logs an outage once.
package query

import (
	"context"
	"log/slog"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/internal/util/backoff"
)

const (
	// StartupWait is how long a watch waits for Consul before it publishes the last known state.
	StartupWait = time.Second
	// Timeout bounds a call that does not block.
	Timeout  = 10 * time.Second
	blockFor = 25 * time.Second
	// debounce lets a burst of changes arrive as one answer, since each answer repeats the whole list.
	debounce     = 25 * time.Millisecond
	firstBackoff = 75 * time.Millisecond
	maxBackoff   = 1500 * time.Millisecond
)

// Follow repeats a blocking query until ctx ends. Ask makes the query, acts on the answer and returns its index.
// Any server may answer, so that watches go on while there is no leader.
func Follow(ctx context.Context, log *slog.Logger, datacenter string, ask func(*api.QueryOptions) (uint64, error)) {
	outage := Outage{Log: log}
	var index uint64
	retry := backoff.New(firstBackoff, maxBackoff)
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
		outage.Note(err)
		switch {
		case err != nil:
			index = 0
			retry.Wait(ctx)
			continue
		case next < index:
			index = 0
		default:
			index = max(next, 1)
		}
		retry.Reset()
		backoff.Sleep(ctx, debounce)
	}
}

// Consistent returns the options for one call that only a confirmed leader may answer.
func Consistent(ctx context.Context, datacenter string) (*api.QueryOptions, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	return (&api.QueryOptions{Datacenter: datacenter, RequireConsistent: true}).WithContext(ctx), cancel
}
