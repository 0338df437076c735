package room

import (
	"slices"
	"time"

	"tappet/internal/protocol/node"
)

// skipDelay is how long a plan's workers must have been full before new calls skip the first round, and how long
// they go on doing so. That bridges the moments with no call waiting, as when many end together.
const skipDelay = 200 * time.Millisecond

// largePlan is how many workers make a first round so long that one in vain is reason enough to skip the next.
// On a busy gateway such rounds outlast the calls, so most end at a slot that has come free meanwhile. The few calls
// that reach the room then leave it too soon to show that the plan is full.
const largePlan = 16

// saturation is a time in which all of a plan's workers were found full again and again.
type saturation struct {
	since, last time.Time
	// unskip is nil unless new calls skip the first round. forAll says that those with other rules do too.
	unskip func()
	forAll bool
	// recordEnd is nil unless the journal has the skip.
	recordEnd func(now time.Time)
	// unskipped is when the last skip ended.
	unskipped time.Time
}

func (s *saturation) skipping() bool { return s.unskip != nil }

// noteArrival is for each call that joins a line.
func (r *Room) noteArrival(q *queue, c *call) {
	// Envoy may take a moment to learn that a skip has ended.
	madeFirstRound := !q.full.skipping() && c.routed.Sub(q.full.unskipped) > skipDelay
	foundAllFull := c.why == "" && c.marks == nil
	if madeFirstRound && foundAllFull && len(q.Places) >= largePlan && !q.Direct {
		q.full.last = c.arrived
		r.skip(q, c.tag, false)
	}
}

// noteFull is for whenever a line finds that the first round would be in vain for every function.
func (r *Room) noteFull(q *queue, tag string, underAnyRule bool, now time.Time) {
	if now.Sub(q.full.last) > skipDelay {
		q.full.since = now
	}
	q.full.last = now
	if q.full.skipping() && q.full.forAll != underAnyRule || !q.full.skipping() && now.Sub(q.full.since) >= skipDelay {
		r.skip(q, tag, underAnyRule)
	}
}

// ownLegs leaves out the legs that some tag uses with other rules, under which their workers may have room.
func (r *Room) ownLegs(q *queue) []string {
	if len(q.Citing) == 0 {
		return q.Legs
	}
	shared := map[string]bool{}
	for _, index := range r.indexes {
		for tag, rules := range index.Rules {
			if !slices.ContainsFunc(rules, func(other string) bool { return other != q.rules }) {
				continue
			}
			for _, room := range index.Rooms[tag] {
				if plan := r.plans[room]; plan != nil {
					for _, leg := range plan.Citing {
						shared[leg] = true
					}
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(q.Legs), func(leg string) bool { return shared[leg] })
}

// skip begins a skip, or changes whom it is for. The tag is any that has the queue's plan.
func (r *Room) skip(q *queue, tag string, forAll bool) {
	// A plan with stand-ins would take a skipped controller for a dead one.
	if slices.ContainsFunc(q.Places, func(place node.Place) bool { return place.StandsInFor != "" }) {
		return
	}
	legs, earlier := q.Legs, q.full.unskip
	if !forAll {
		legs = r.ownLegs(q)
	}
	q.full.unskip = r.options.Skip(legs)
	q.full.forAll = forAll
	if earlier != nil {
		earlier()
		return
	}
	if calls := r.options.Journal; calls != nil {
		q.full.recordEnd = calls.BeginSkip(tag, time.Now())
	}
	r.unskipWhenDue(q)
}

func (r *Room) unskipWhenDue(q *queue) {
	if left := skipDelay - time.Since(q.full.last); left > 0 {
		time.AfterFunc(left, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.unskipWhenDue(q)
		})
		return
	}
	q.full.unskip()
	q.full.unskip = nil
	q.full.unskipped = time.Now()
	if q.full.recordEnd != nil {
		q.full.recordEnd(q.full.unskipped)
	}
}
