package schedule

import (
	"cmp"
	"time"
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

// Overdue reports whether t has waited so long that nothing may overtake it.
//
// Going first is not enough, since small tasks could keep taking the room that a large one is waiting for.
// So when an overdue task cannot start, its machine must admit no other task until it has.
func (s *Settings) Overdue(t *Task, now time.Duration) bool { return now-t.Release >= s.OverdueAfter }

// Compare is negative if a goes before b. Overdue tasks go first, the oldest leading, whatever the ordering.
func (s *Settings) Compare(a, b *Task, now time.Duration) int {
	order := 0
	switch {
	case s.Overdue(a, now) || s.Overdue(b, now), s.Ordering == ReleaseTime:
		order = cmp.Compare(a.Release, b.Release)
	case s.Ordering == ExistingFirst:
		order = trueFirst(a.Warm, b.Warm)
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

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
