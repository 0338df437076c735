package schedule

import (
	"cmp"
	"math"
	"time"

	"tappet/internal/util/sorting"
)

// Task is a queued call of one function.
type Task struct {
	// Arrival rises with each task that joins the queue.
	Arrival uint64
	// Release is when the task became ready to run. For a prepared successor it may lie ahead.
	Release time.Duration
	// Duration is the task's expected running time, and Work that of it and the rest of its chain.
	Duration, Work time.Duration
	// Warm says that an instance of its function could take it at once.
	Warm bool
}

// Overdue reports whether t has waited so long that it goes before every task that has not.
func (s *Settings) Overdue(t *Task, now time.Duration) bool { return now-t.Release >= s.OverdueAfter }

// round numbers the span of OverdueAfter in which a task became ready. Overdue tasks are served span by span. A span
// has ended by the time that one of its tasks is overdue, so only a bounded number can overtake it. Within a span the
// ordering still applies: serving strictly by age would throw warm instances away just when the worker is furthest
// behind.
func (s *Settings) round(t *Task, now time.Duration) int64 {
	if !s.Overdue(t, now) {
		return math.MaxInt64
	}
	return int64(t.Release / s.OverdueAfter)
}

// Blocks reports whether waiting, which cannot start yet, keeps t off its machine. Only an overdue task does.
// Going first would not be enough for it, since small tasks could keep taking the room that a large one needs.
func (s *Settings) Blocks(waiting, t *Task, now time.Duration) bool {
	return s.round(waiting, now) < s.round(t, now)
}

// Compare is negative if a goes before b.
func (s *Settings) Compare(a, b *Task, now time.Duration) int {
	order := cmp.Compare(s.round(a, now), s.round(b, now))
	switch {
	case order != 0:
	case s.Ordering == ReleaseTime:
		order = cmp.Compare(a.Release, b.Release)
	case s.Ordering == ExistingFirst:
		order = sorting.TrueFirst(a.Warm, b.Warm)
	case s.Ordering == ShortestJob:
		order = cmp.Compare(a.Duration, b.Duration)
	case s.Ordering == SmallestWork:
		order = cmp.Compare(a.Work, b.Work)
	}
	if order != 0 {
		return order
	}
	return cmp.Compare(a.Arrival, b.Arrival)
}
