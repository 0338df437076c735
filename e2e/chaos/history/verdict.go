package history

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Promise is one of the four, by its number.
type Promise int

const (
	Permitted Promise = iota + 1
	AtMostOnce
	NoIdleWorker
	NoNeedlessFailure
)

// Breach is one way to break a promise.
type Breach struct {
	Promise Promise
	Name    string
}

// The breaches that the checker tells apart.
var (
	Misplaced     = Breach{Permitted, "ran where it may not"}
	StepMisplaced = Breach{Permitted, "a later step ran outside its chain's tag"}
	OverRule      = Breach{Permitted, "ran against its rule"}
	OldPolicy     = Breach{Permitted, "started by a policy that an apply had replaced"}
	Repeated      = Breach{AtMostOnce, "started too often"}
	LateStart     = Breach{AtMostOnce, "started after its caller got an error"}
	TurnedAway    = Breach{NoIdleWorker, "turned away while a worker had room"}
	IdleWorker    = Breach{NoIdleWorker, "waited while a worker had room"}
	IdleByFreeze  = Breach{NoIdleWorker, "waited while a worker had room and another member had long been frozen"}
	HeldByFreeze  = Breach{NoIdleWorker, "held too long by a frozen member"}
	Failed        = Breach{NoNeedlessFailure, "failed with no excuse"}
)

// Violation is a call that broke a promise.
type Violation struct {
	Breach
	Call int
	Why  string
}

// Verdict is what Check found. Every call is held to the first two promises, whatever the faults.
type Verdict struct {
	Calls, Faults int
	// Strict counts the calls for which no error would have been excused,
	// and StrictInFault those of them that met some fault.
	Strict, StrictInFault int
	// Servable counts the calls that could not have been turned away.
	Servable int
	// Waited counts the calls that took longer than Slack to start or fail. Of those that no fault or cold start
	// explains, Slowed counts the ones that only the machine's load does, and Judged the rest.
	Waited, Slowed, Judged int
	MostSlowed             Time
	// Lasted is the time from the first call to the last, and the others are what the checker's clocks made of it.
	Lasted, TimersRan, CPURan Time
	// Repeated counts the calls that started more than once.
	Repeated   int
	Excused    map[Outcome]int
	Violations []Violation
}

func (v *Verdict) count(c *circumstances) {
	if !c.exposed() {
		v.Strict++
		if len(c.open) > 0 {
			v.StrictInFault++
		}
	}
	if c.servable() {
		v.Servable++
	}
	if len(c.runs) > 1 {
		v.Repeated++
	}
}

func (v *Verdict) countWait(w wait, idleFor Time) {
	if w != noWait {
		v.Waited++
	}
	if w == slowMachine {
		v.Slowed++
		v.MostSlowed = max(v.MostSlowed, idleFor)
	}
	if w == judgedWait {
		v.Judged++
	}
}

func (v Verdict) String() string {
	text := fmt.Sprintf("%d calls, %d faults, %d violations\n"+
		"%d calls had no excuse for any error, %d of them during a fault; %d had none for no_worker\n"+
		"%d waited more than %s, %d of them with no excuse but full workers, and %d with none but the machine's load, up to %s\n"+
		"the calls took %s: %s without hiccups, and %s without waiting for a core either\n"+
		"%d started more than once; failed and excused: %v",
		v.Calls, v.Faults, len(v.Violations), v.Strict, v.StrictInFault, v.Servable,
		v.Waited, Slack, v.Judged, v.Slowed, v.MostSlowed.Round(time.Millisecond),
		v.Lasted.Round(time.Second), v.TimersRan.Round(time.Second), v.CPURan.Round(time.Second),
		v.Repeated, v.Excused)
	counts := map[string]int{}
	for _, violation := range v.Violations {
		counts[fmt.Sprintf("promise %d, %s", violation.Promise, violation.Name)]++
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf("\n%s: %d", name, counts[name])
	}
	return text
}
