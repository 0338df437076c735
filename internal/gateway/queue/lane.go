package queue

import (
	"container/heap"
	"time"
)

type laneKey struct{ function, tag string }

// lane has the calls that the same workers can take, so that those which must wait hold up no others.
//
// Nothing tells a gateway how much room there is, and each refused attempt costs two writes. So a lane learns how many
// calls to run at once as TCP does: it doubles that while none is refused, and after a refusal tries one more at a
// time.
type lane struct {
	laneKey
	// calls counts its entries, and ready has those that may run now, oldest first.
	calls int
	ready waiting

	running, window int
	// growAt is when the window may next widen, and pause how long that is put off by a refusal.
	growAt time.Time
	pause  time.Duration
	// wasRefused makes the next widening one call only.
	wasRefused bool
	// blocked says why its last attempt was refused while no other was running. It is then probed before a call is
	// claimed.
	blocked string
}

const (
	firstWindow = 8
	// shortestPause is longer than a refusal takes.
	shortestPause, longestPause = 50 * time.Millisecond, time.Second
)

func (x *index) lane(function, tag string) *lane {
	key := laneKey{function, tag}
	if x.lanes[key] == nil {
		x.lanes[key] = &lane{laneKey: key, window: firstWindow}
	}
	return x.lanes[key]
}

// retryAll is for a new release, under which any lane may have room.
func (x *index) retryAll() {
	for _, l := range x.lanes {
		l.growAt = time.Time{}
	}
}

// first returns the oldest call that may run, or nil.
func (x *index) first(l *lane) *entry {
	for len(l.ready) > 0 {
		if p := l.ready[0]; p.isCurrent() && x.mayRun(p.entry) {
			return p.entry
		}
		heap.Pop(&l.ready)
	}
	return nil
}

// hasRoom is for a lane that has a call to run. It widens the window if that is due.
func (l *lane) hasRoom(now time.Time, most int) bool {
	if l.running >= l.window && l.window < most && !now.Before(l.growAt) && (l.blocked == "" || l.running == 0) {
		if l.wasRefused {
			l.window++
		} else {
			l.window *= 2
		}
		l.wasRefused = false
		l.growAt = now.Add(shortestPause)
	}
	return l.running < min(l.window, most)
}

// refused is for an attempt that has ended, and of which nothing ran.
func (l *lane) refused(now time.Time, why string) {
	l.window = l.running
	l.wasRefused = true
	l.pause = min(max(2*l.pause, shortestPause), longestPause)
	l.growAt = now.Add(l.pause)
	if l.running == 0 {
		l.blocked = why
	}
}

// ran is for an attempt that has ended, and so has left room for another.
func (l *lane) ran() {
	l.pause = 0
	l.window = max(l.window, 1)
	if soon := time.Now().Add(shortestPause); l.growAt.After(soon) {
		l.growAt = soon
	}
}
