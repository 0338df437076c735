// Package watch says when a set of files has been saved.
//
// Half a script is often a valid script with another meaning, so a change counts only once it looks finished.
package watch

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"tappet/internal/util/backoff"
)

const (
	// pollEvery catches what notifications miss: network file systems, and links swapped higher up the path.
	pollEvery = 500 * time.Millisecond
	// A file that was moved into place is whole, and only its companions may follow.
	// One that was written in place, or removed, may not be done with.
	quietAfterMove, quietAfterWrite = 10 * time.Millisecond, 200 * time.Millisecond
	// companionWait covers the gap between two files of one edit, which a busy disk stretches.
	companionWait = time.Second
)

// Watcher follows files and folders, which need not exist. It is not safe for concurrent use.
type Watcher struct {
	paths func() []string
	// notify is nil if the system has no notifications to spare.
	notify *fsnotify.Watcher
	seen   look
}

// New starts from how the paths look now. The list may change with their content.
func New(paths func() []string) *Watcher {
	w := &Watcher{paths: paths}
	w.notify, _ = fsnotify.NewWatcher()
	w.seen = w.look()
	return w
}

// Close frees the notifications.
func (w *Watcher) Close() {
	if w.notify != nil {
		_ = w.notify.Close()
	}
}

// look has each path's state, or nil if it is missing.
type look map[string]os.FileInfo

func (w *Watcher) look() look {
	now := look{}
	for _, path := range w.paths() {
		if w.notify != nil {
			_ = w.notify.Add(filepath.Dir(path))
		}
		info, _ := os.Stat(path)
		if info != nil && info.IsDir() {
			// Its files are in the list, and an editor's scratch files in it are of no interest.
			if w.notify != nil {
				_ = w.notify.Add(path)
			}
			continue
		}
		now[path] = info
	}
	return now
}

func (l look) equal(other look) bool {
	return maps.EqualFunc(l, other, func(a, b os.FileInfo) bool {
		return a == nil && b == nil ||
			a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) &&
				a.Mode() == b.Mode()
	})
}

// Changed reports whether the files differ from what Next last saw, so that what was read since may be torn.
func (w *Watcher) Changed() bool { return !w.look().equal(w.seen) }

// AwaitCompanion gives another file of the same edit time to follow. Changed then says whether one has.
func (w *Watcher) AwaitCompanion(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, companionWait)
	defer cancel()
	for !w.Changed() && ctx.Err() == nil {
		backoff.Sleep(ctx, quietAfterMove)
	}
}

// Next returns true once the files have changed and come to rest, and false when ctx ends.
func (w *Watcher) Next(ctx context.Context) bool {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if w.notify != nil {
		events, failures = w.notify.Events, w.notify.Errors
	}
	latest := w.seen
	var changedAt, writtenAt time.Time
	for notified := true; ; {
		if now := w.look(); !now.equal(latest) {
			changedAt = time.Now()
			if !notified || unfinished(latest, now) {
				writtenAt = changedAt
			}
			latest = now
		}
		pause := pollEvery
		if !changedAt.IsZero() {
			pause = max(time.Until(changedAt.Add(quietAfterMove)), time.Until(writtenAt.Add(quietAfterWrite)))
		}
		if pause <= 0 {
			if !slices.ContainsFunc(slices.Collect(maps.Keys(latest)), openForWriting) {
				w.seen = latest
				return true
			}
			pause = quietAfterMove * 2
		}
		for timer, relevant := time.After(pause), false; !relevant; {
			select {
			case event := <-events:
				_, watched := latest[event.Name]
				if watched && event.Has(fsnotify.Write) {
					writtenAt = time.Now()
				}
				// A log file beside the project may be written to all the time.
				relevant, notified = watched || !event.Has(fsnotify.Write), true
			case err := <-failures:
				// Events may have been lost, so look again.
				relevant, notified = err != nil, false
			case <-timer:
				relevant, notified = true, false
			case <-ctx.Done():
				return false
			}
		}
	}
}

// unfinished reports whether some file was changed in place, emptied or removed, rather than replaced by a whole one.
func unfinished(before, after look) bool {
	for path, old := range before {
		info, listed := after[path]
		switch {
		case old == nil:
		case !listed:
			if _, err := os.Stat(path); err != nil {
				return true
			}
		case info == nil || info.Size() == 0 && old.Size() > 0:
			return true
		case os.SameFile(old, info) && (old.Size() != info.Size() || !old.ModTime().Equal(info.ModTime())):
			return true
		}
	}
	return false
}
