package watch

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"

	"tappet/internal/util/backoff"
)

// Folders follows trees that may have too many files to watch one by one. It returns when ctx ends.
//
// Look returns a value that differs whenever the files do, and the folders whose changes should be noticed at once.
// The others are polled. Changed is called after each difference, once the files have come to rest.
func Folders(ctx context.Context, look func() (state string, folders []string), changed func()) {
	// A program's files are checked by starting it, so half an edit costs little, and there is no long wait.
	const quiet, lookShare = 15 * time.Millisecond, 20
	var events <-chan fsnotify.Event
	var failures <-chan error
	notify, err := fsnotify.NewWatcher()
	if err == nil {
		defer notify.Close()
		events, failures = notify.Events, notify.Errors
	}
	// The first look counts as a change, since the files were read before it.
	seen := ""
	for ctx.Err() == nil {
		began := time.Now()
		state, folders := look()
		took := time.Since(began)
		for i := 0; i < len(folders) && notify != nil; i++ {
			_ = notify.Add(folders[i])
		}
		if state != seen {
			seen = state
			changed()
		} else {
			// An ignored log file may be written to all the time.
			backoff.Sleep(ctx, took)
		}
		poll := time.After(max(pollEvery, lookShare*took))
		for rest := (<-chan time.Time)(nil); poll != nil; {
			select {
			case <-events:
				rest = time.After(quiet)
			case err := <-failures:
				// Events may have been lost.
				if err != nil {
					rest = time.After(quiet)
				}
			case <-rest:
				poll = nil
			case <-poll:
				poll = nil
			case <-ctx.Done():
				return
			}
		}
	}
}
