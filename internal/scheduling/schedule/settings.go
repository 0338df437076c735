// Package schedule holds the decisions of the scheduler, for the simulator and for real workers alike.
//
// It reads no clock and keeps no state but what a Learner is told. A moment is a time.Duration since an origin
// that the caller chooses. The policies are those of Żuk and Rzadca, "Scheduling Methods to Reduce Response
// Latency of Function as a Service" (2020), with a bound on starvation added.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Ordering says which queued task goes first.
type Ordering string

// These put first, in turn: the oldest task in the queue, one with a free instance, the quickest, the one with the
// least left of its chain, and the one that became ready first.
const (
	FIFO          Ordering = "fifo"
	ExistingFirst Ordering = "existing_first"
	ShortestJob   Ordering = "shortest_job"
	SmallestWork  Ordering = "smallest_work"
	ReleaseTime   Ordering = "release_time"
)

// Removal says which idle instances give up their room.
type Removal string

// These remove first, in turn: the instance that is longest idle, the quickest to start again, and one of the function
// that has most.
const (
	LRU       Removal = "lru"
	MinTime   Removal = "min_time"
	MinFamily Removal = "min_family"
)

// Prepare says whether a chain's next step gets its instance while this one runs.
type Prepare string

// With PrepareNone, a step joins the queue when the one before it ends. With the others, it joins when that one gets
// an instance.
const (
	PrepareNone  Prepare = "none"
	PrepareStart Prepare = "start"
	// PrepareBreak is "start with break": the queue is ordered afresh as each successor joins it.
	PrepareBreak Prepare = "stbr"
)

// Placement says which machine is tried first.
type Placement string

// Hash tries machines in the order that the function's name gives. Warm first tries those that have an instance.
const (
	Hash Placement = "hash"
	Warm Placement = "warm"
)

// Orderings lists every ordering.
func Orderings() []Ordering {
	return []Ordering{FIFO, ExistingFirst, ShortestJob, SmallestWork, ReleaseTime}
}

// Removals lists every removal.
func Removals() []Removal { return []Removal{LRU, MinTime, MinFamily} }

// Prepares lists every way to prepare.
func Prepares() []Prepare { return []Prepare{PrepareNone, PrepareStart, PrepareBreak} }

// Placements lists every placement.
func Placements() []Placement { return []Placement{Hash, Warm} }

// The range of Settings.OverdueAfter.
const (
	MinOverdueAfter = time.Millisecond
	MaxOverdueAfter = 24 * time.Hour
)

// Settings choose a scheduler. They are stored and sent as JSON, so a field's name and meaning never change.
type Settings struct {
	Ordering Ordering `json:"ordering"`
	Removal  Removal  `json:"removal"`
	// Wait has a task wait for a busy instance when that is no slower than starting one.
	Wait      bool      `json:"wait"`
	Prepare   Prepare   `json:"prepare"`
	Placement Placement `json:"placement"`
	// OverdueAfter bounds starvation. Once a task has waited this long, no task that became ready this much later
	// is placed before it on its machine. In nanoseconds.
	OverdueAfter time.Duration `json:"overdue_after"`
}

// Default returns the settings that apply when none are stated. docs/design/simulations.md has the measurements behind
// them.
func Default() Settings {
	return Settings{
		Ordering:     ExistingFirst,
		Removal:      LRU,
		Wait:         true,
		Prepare:      PrepareNone,
		Placement:    Warm,
		OverdueAfter: 5 * time.Second,
	}
}

// Plain returns the settings that use no knowledge of instances or durations: hash placement, FIFO and LRU.
func Plain() Settings {
	return Settings{Ordering: FIFO, Removal: LRU, Prepare: PrepareNone, Placement: Hash, OverdueAfter: MaxOverdueAfter}
}

// Check names every field whose value is not allowed.
func (s Settings) Check() error {
	var overdue error
	if s.OverdueAfter < MinOverdueAfter || s.OverdueAfter > MaxOverdueAfter {
		overdue = fmt.Errorf("overdue_after takes a duration from 1ms to 24h, found %v", s.OverdueAfter)
	}
	return errors.Join(oneOf("ordering", s.Ordering, Orderings()), oneOf("removal", s.Removal, Removals()),
		oneOf("prepare", s.Prepare, Prepares()), oneOf("placement", s.Placement, Placements()), overdue)
}

func oneOf[T ~string](key string, value T, known []T) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("%s takes one of %v, found %.64q", key, known, value)
}
