package admin

import (
	"context"
	"errors"
	"time"

	"tappet/internal/util/backoff"
)

// PendingError is for a request whose work goes on. Nothing has been stored. Its text says how far the work has come.
type PendingError string

func (e PendingError) Error() string { return string(e) }

// PendingCode is the error code of PendingError.
const PendingCode = "pending"

// UntilDone repeats a request while it is pending, and tells progress of each change in what it waits for.
func UntilDone[T any](ctx context.Context, progress func(string), request func() (T, error)) (T, error) {
	var last PendingError
	for {
		result, err := request()
		pending, isPending := errors.AsType[PendingError](err)
		if !isPending || !backoff.Sleep(ctx, 10*time.Millisecond) {
			return result, err
		}
		if pending != last {
			last = pending
			progress(string(pending))
		}
	}
}
