package queue

import (
	"errors"
	"maps"
	"slices"
	"time"

	"tappet/internal/protocol/queued"
	"tappet/internal/spec"
)

// figures are those of the calls that have not ended.
type figures struct {
	queued, running int
	oldest          time.Duration
	// lag is the same as oldest, by trigger.
	lag map[string]time.Duration
}

func (f *figures) add(e *entry, now time.Time) {
	switch known := e.shared.Value(); known.state {
	case queued.Running:
		f.running++
	case queued.Queued:
		f.queued++
		waited := time.Duration(now.UnixMilli()-e.due) * time.Millisecond
		f.oldest = max(f.oldest, waited)
		if known.trigger != "" {
			f.lag[known.trigger] = max(f.lag[known.trigger], waited)
		}
	default:
	}
}

// describe adds what is not stored: of all the calls that wait for one reason, only the first has been tried.
func (q *Queue) describe(call queued.Call) queued.Call {
	if call.State.IsFinal() && call.Callback != callbackPending {
		call.Due = time.Time{}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.index.lanes[laneKey{call.Function, call.Tag}]
	if l != nil && l.blocked != "" && call.State == queued.Queued && call.Due.Before(time.Now()) {
		call.Message = l.blocked
	}
	return call
}

// Status returns nil until the queue is needed. It fills in the lag of the triggers.
func (q *Queue) Status(triggers []spec.TriggerStatus) *spec.QueueStatus {
	if !q.IsNeeded() {
		return nil
	}
	status := &spec.QueueStatus{Shared: q.options.Store.URL != "", Blocked: map[string]string{}, Triggers: triggers}
	if err := q.space.check(); errors.Is(err, ErrFull) && isClosed(q.ready) {
		status.Problems = append(status.Problems, err.Error())
	}
	q.space.mu.Lock()
	status.Bytes, status.Limit = q.space.bytes, q.space.limit
	q.space.mu.Unlock()

	q.mu.Lock()
	defer q.mu.Unlock()
	status.Queued, status.Running, status.Oldest = q.figures.queued, q.figures.running, q.figures.oldest
	status.Ended = maps.Clone(q.ended)
	for i, trigger := range triggers {
		triggers[i].Lag = q.figures.lag[trigger.Name]
	}
	const mostBlocked = 100
	for _, l := range q.index.lanes {
		if l.blocked != "" && l.calls > 0 && len(status.Blocked) < mostBlocked {
			status.Blocked[l.function] = l.blocked
		}
	}
	if q.trouble != "" && q.trouble != opening {
		status.Problems = append(status.Problems, q.trouble)
	}
	status.Problems = append(status.Problems, q.damage...)
	return status
}

func (q *Queue) reportDamage(problem string) {
	const mostShown = 10
	q.mu.Lock()
	defer q.mu.Unlock()
	if slices.Contains(q.damage, problem) {
		return
	}
	q.options.Log.Error("the queue's store is damaged", "problem", problem)
	if len(q.damage) < mostShown {
		q.damage = append(q.damage, problem)
	}
}
