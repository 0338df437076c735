package queue

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
	"tappet/internal/util/backoff"
)

// keepHouse returns when the queue is closed.
func (q *Queue) keepHouse() {
	const refuseAfter, collectEvery = 20 * time.Second, 10 * time.Minute
	answered, collected := time.Now(), time.Now()
	var burst burst
	for {
		q.sweep(time.Now())
		if !backoff.Sleep(q.ctx, time.Second) {
			return
		}
		if usage, err := q.measure(); err == nil {
			answered = time.Now()
			burst.note(usage.LastSequence, answered)
		} else if time.Since(answered) > refuseAfter {
			q.space.refuseCalls()
		}
		if time.Since(collected) > collectEvery {
			collected = time.Now()
			ctx, cancel := context.WithTimeout(q.ctx, 5*time.Second)
			q.store.CollectBodies(ctx)
			cancel()
		}
	}
}

// burst gives back the memory that many writes have left behind. An idle process would keep it for minutes.
type burst struct {
	began, sequence uint64
	lastWrite       time.Time
}

func (b *burst) note(sequence uint64, now time.Time) {
	// NATS drops its cached blocks after 10 s.
	const manyWrites, quiet = 1000, 11 * time.Second
	if sequence != b.sequence {
		b.sequence = sequence
		b.lastWrite = now
	} else if sequence >= b.began+manyWrites && now.Sub(b.lastWrite) >= quiet {
		b.began = sequence
		// The first collection only empties the pools.
		runtime.GC()
		debug.FreeOSMemory()
	}
}

// sweep goes through every call: it finds the chores, and takes the figures for the status.
func (q *Queue) sweep(now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.figures = figures{lag: map[string]time.Duration{}}
	q.overdue = q.overdue[:0]
	for _, e := range q.index.entries {
		q.figures.add(e, now)
		if q.choreFor(e, now) != nil {
			q.overdue = append(q.overdue, e)
		}
	}
	q.startOverdue()
	q.index.later.tidy(len(q.index.entries))
	for key, l := range q.index.lanes {
		l.ready.tidy(l.calls)
		if l.calls+l.running == 0 {
			delete(q.index.lanes, key)
		}
	}
}

// choreFor returns what must be done for a call other than running it, or nil. It needs mu to be held.
func (q *Queue) choreFor(e *entry, now time.Time) func(*callstore.Record) error {
	known := e.shared.Value()
	switch {
	case !e.isFree() || q.index.entries[e.key] != e:
	case known.state == queued.Queued && e.expires <= now.UnixMilli():
		return q.expire
	case known.state == queued.Queued || known.owner != q.owner && !q.isDead(known.owner):
	case known.state != queued.Running && e.due <= now.UnixMilli():
		return q.payDebt
	case known.state == queued.Running && (q.release.Load().catalog != nil || now.UnixMilli() >= e.expires):
		// Only the catalog says whether it may run again, and who is to be told.
		return func(r *callstore.Record) error { return q.lost(r, "its gateway ended before it learned the outcome") }
	}
	return nil
}

const mostChores = 64

// startChore needs mu to be held. The entry may be nil.
func (q *Queue) startChore(e *entry, now time.Time) {
	if e == nil || q.stopping || q.chores >= mostChores || !isClosed(q.ready) {
		return
	}
	if chore := q.choreFor(e, now); chore != nil {
		q.chores++
		q.work(e, chore, func() {
			q.chores--
			q.startOverdue()
		})
	}
}

func (q *Queue) startOverdue() {
	for len(q.overdue) > 0 && q.chores < mostChores && !q.stopping && q.ctx.Err() == nil {
		e := q.overdue[0]
		q.overdue = q.overdue[1:]
		q.startChore(e, time.Now())
	}
}
