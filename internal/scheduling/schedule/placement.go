package schedule

import (
	"cmp"
	"time"

	"tappet/internal/util/sorting"
)

// Machine is how one machine looks to one task. A machine that can admit nothing has Idle, Busy, Room and
// RoomAfterRemoval false.
type Machine struct {
	// Rank is its place in the order that holds when nothing else decides, such as the function's hash order.
	Rank int
	// Idle says that an instance of the task's function could take it at once.
	Idle bool
	// Busy says that it has instances of the function at work, the first of which is expected to be free in FreeIn.
	Busy   bool
	FreeIn time.Duration
	// Room says that a new instance fits, and RoomAfterRemoval that it would at the Loss that Victims gives.
	Room, RoomAfterRemoval bool
	Loss                   int64
}

// Action is what a machine would do for a task. Lower is better.
type Action int

// From best to worst.
const (
	Reuse   Action = iota // run in an idle instance
	Await                 // wait for a busy instance
	Start                 // start an instance
	Replace               // remove idle instances, then start one
	Full                  // nothing yet: the task would have to queue
)

// ShouldWait reports whether to wait for an instance that is free in freeIn, rather than spend setup on a new one.
func (s *Settings) ShouldWait(freeIn, setup time.Duration) bool { return s.Wait && freeIn <= setup }

// Action says what m would do for a task whose function takes setup to start.
func (s *Settings) Action(m *Machine, setup time.Duration) Action {
	switch {
	case m.Idle:
		return Reuse
	case m.Busy && s.ShouldWait(m.FreeIn, setup):
		return Await
	case m.Room:
		return Start
	case m.RoomAfterRemoval:
		return Replace
	}
	return Full
}

// CompareMachines is negative if a is offered the task before b. Full machines come last.
func (s *Settings) CompareMachines(a, b *Machine, setup time.Duration) int {
	action, other := s.Action(a, setup), s.Action(b, setup)
	order := 0
	switch {
	case s.Placement == Hash:
		order = sorting.TrueFirst(action != Full, other != Full)
	case action != other:
		order = cmp.Compare(action, other)
	case action == Await:
		order = cmp.Compare(a.FreeIn, b.FreeIn)
	case action == Replace:
		order = cmp.Compare(a.Loss, b.Loss)
	}
	if order != 0 {
		return order
	}
	return cmp.Compare(a.Rank, b.Rank)
}
