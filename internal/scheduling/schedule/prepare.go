package schedule

import "time"

// Successor says how a chain's next step joins the queue.
type Successor struct {
	// Early says that it joins now, to get an instance. Otherwise it joins when the step before it has ended.
	Early bool
	// Release is when it is expected to be ready to run.
	Release time.Duration
	// Reorder says that the queue is ordered afresh, with it, before another task is placed.
	// Otherwise it follows the tasks that are there.
	Reorder bool
}

// Successor is asked when a step has been given an instance, in which it will run from start for duration.
func (s *Settings) Successor(start, duration time.Duration) Successor {
	return Successor{Early: s.Prepare != PrepareNone, Release: start + duration, Reorder: s.Prepare == PrepareBreak}
}
