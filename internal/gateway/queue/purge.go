package queue

import (
	"context"
	"errors"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
)

const (
	// purgeFor bounds one request, so that its answer comes in time. The operator's client asks again.
	purgeFor = 3 * time.Second
	// repeatsFor is how long a trigger's call is spared. Its record is what keeps its event from making a second call.
	repeatsFor = 2 * time.Minute
)

// purge removes calls for which nothing is left to do, and returns how many.
func (q *Queue) purge(ctx context.Context, query queued.Query) (purged int, err error) {
	const batch = 5000
	var keys []string
	err = q.scan(ctx, func(change callstore.Change) bool {
		if mayPurge(change.Summary, query) {
			keys = append(keys, change.Key)
		}
		return len(keys) < batch
	})
	for began := time.Now(); err == nil && len(keys) > 0 && time.Since(began) < purgeFor; keys = keys[1:] {
		var r *callstore.Record
		if r, err = q.store.Get(ctx, keys[0]); err == nil && mayPurge(r.Summary, query) {
			if err = q.store.Remove(ctx, r); err == nil {
				purged++
			}
		}
		if errors.Is(err, callstore.ErrNotFound) {
			err = nil
		}
	}
	_, _ = q.measure()
	return purged, err
}

func mayPurge(call callstore.Summary, query queued.Query) bool {
	return call.IsSettled() && query.Matches(call.Call) && (call.Trigger == "" || time.Since(call.Accepted) > repeatsFor)
}
