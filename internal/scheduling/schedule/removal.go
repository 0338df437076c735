package schedule

import (
	"cmp"
	"time"

	"tappet/internal/util/sorting"
)

// Idle is an instance that may be removed.
type Idle struct {
	// ID is the caller's own, to find the instance again.
	ID       int
	Function string
	Size     int64
	// Since is when its last call ended.
	Since time.Duration
	// Setup is how long it would take to start again.
	Setup time.Duration
	// Family counts the instances of its function that the caller knows of, this one included.
	Family int
}

// CompareIdle is negative if a is removed before b.
func (s *Settings) CompareIdle(a, b *Idle) int {
	order := 0
	switch s.Removal {
	case MinTime:
		order = cmp.Compare(a.Setup, b.Setup)
	case MinFamily:
		order = cmp.Compare(b.Family, a.Family)
	}
	return cmp.Or(order, cmp.Compare(a.Since, b.Since), cmp.Compare(a.ID, b.ID))
}

// Victims chooses, among one machine's idle instances, those to remove so as to free need. It overwrites idle.
//
// The loss compares machines, and less is better: the setup time thrown away under min_time, the functions left
// with no instance under min_family, and zero under lru. If all of idle is too little, ok is false.
func (s *Settings) Victims(idle []Idle, need int64) (victims []Idle, loss int64, ok bool) {
	n := 0
	for ; need > 0; n++ {
		if n == len(idle) {
			return nil, 0, false
		}
		rest := idle[n:]
		for i := range rest {
			// An instance of no size frees nothing, so it goes last.
			if cmp.Or(sorting.TrueFirst(rest[i].Size > 0, rest[0].Size > 0), s.CompareIdle(&rest[i], &rest[0])) < 0 {
				rest[0], rest[i] = rest[i], rest[0]
			}
		}
		need -= rest[0].Size
		loss += s.loss(&rest[0])
		for i := 1; i < len(rest); i++ {
			if rest[i].Function == rest[0].Function {
				rest[i].Family--
			}
		}
	}
	return idle[:n], loss, true
}

func (s *Settings) loss(victim *Idle) int64 {
	switch {
	case s.Removal == MinTime:
		return int64(victim.Setup)
	case s.Removal == MinFamily && victim.Family <= 1:
		return 1
	}
	return 0
}
