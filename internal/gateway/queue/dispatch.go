package queue

import (
	"errors"
	"fmt"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/util/backoff"
)

func (q *Queue) wakeUp() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *Queue) noteChange(change callstore.Change) {
	if change.Err != nil {
		q.reportDamage(fmt.Sprintf("the call %s %v; it is left as it is", change.Key, change.Err))
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.index.apply(change)
	if change.Owes && change.Owner == q.owner {
		q.startChore(q.index.entries[change.Key], time.Now())
	}
	q.wakeUp()
}

func (q *Queue) noteCaughtUp() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.index.caughtUp()
	q.wakeUp()
}

// dispatch returns when the queue is closed.
func (q *Queue) dispatch() {
	timer := time.NewTimer(0)
	for {
		select {
		case <-q.wake:
		case <-timer.C:
		case <-q.ctx.Done():
			return
		}
		timer.Reset(q.startWhatIsDue(time.Now()))
	}
}

// startWhatIsDue returns how long to wait unless something happens.
func (q *Queue) startWhatIsDue(now time.Time) time.Duration {
	r := q.release.Load()
	q.mu.Lock()
	defer q.mu.Unlock()
	wait := time.Hour
	if q.stopping {
		return wait
	}
	if next := q.index.release(now); !next.IsZero() {
		wait = next.Sub(now)
	}
	for _, l := range q.index.lanes {
		for e := q.index.first(l); e != nil; e = q.index.first(l) {
			if !l.hasRoom(now, r.async(l.function).Concurrency) {
				if l.growAt.After(now) {
					wait = min(wait, l.growAt.Sub(now))
				}
				break
			}
			q.startAttempt(e)
		}
	}
	return wait
}

// startAttempt needs mu to be held.
func (q *Queue) startAttempt(e *entry) {
	l := e.lane
	l.running++
	a := &attempt{Queue: q, probes: l.blocked != "", unblock: func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		l.blocked = ""
		q.wakeUp()
	}}
	q.work(e, a.run, func() {
		l.running--
		if a.refusal != "" {
			l.refused(time.Now(), a.refusal)
		} else {
			l.ran()
		}
	})
}

// work gives a call to a goroutine, which reads it and calls do if it is as the index has it.
// It needs mu to be held, and so does then.
func (q *Queue) work(e *entry, do func(*callstore.Record) error, then func()) {
	e.isTaken = true
	e.ticket++
	q.working++
	sequence := e.sequence
	go func() {
		r, err := q.store.Get(q.ctx, e.key)
		isOutdated := err == nil && r.Sequence != sequence
		if err == nil && !isOutdated {
			err = do(r)
		}
		isGone := errors.Is(err, callstore.ErrNotFound) || errors.Is(err, callstore.ErrUnreadable)
		switch {
		case errors.Is(err, callstore.ErrUnreadable):
			q.reportDamage(fmt.Sprintf("the call %s %v; it is left as it is", e.key, err))
		case err != nil && !isGone && !errors.Is(err, callstore.ErrConflict) && q.ctx.Err() == nil:
			q.options.Log.Warn("cannot go on with an asynchronous call; will retry", "key", e.key, "error", err)
			backoff.Sleep(q.ctx, time.Second)
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		e.isTaken = false
		if r != nil {
			e.written = max(e.written, r.Sequence)
		}
		if isGone && e.sequence == sequence {
			q.index.remove(e.key)
			q.index.caughtUp()
		}
		q.index.schedule(e)
		q.working--
		then()
		if err == nil && q.index.entries[e.key] == e && e.state().IsFinal() {
			q.startChore(e, time.Now())
		}
		q.wakeUp()
	}()
}
