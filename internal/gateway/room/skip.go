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
	skipping    bool
	// unskipped is when the last skip ended.
	unskipped time.Time
}

// noteArrival is for each call that joins a line.
func (r *Room) noteArrival(p *plan, c *call) {
	// Envoy may take a moment to learn that a skip has ended.
	madeFirstRound := !p.full.skipping && c.routed.Sub(p.full.unskipped) > skipDelay
	foundAllFull := c.why == "" && c.marks == nil
	if madeFirstRound && foundAllFull && len(p.Places) >= largePlan && !p.Direct {
		p.full.last = c.arrived
		r.skip(p)
	}
}

// noteFull is for whenever a line finds that the first round would be in vain for every function.
func (r *Room) noteFull(p *plan, now time.Time) {
	if now.Sub(p.full.last) > skipDelay {
		p.full.since = now
	}
	p.full.last = now
	if !p.full.skipping && now.Sub(p.full.since) >= skipDelay {
		r.skip(p)
	}
}

func (r *Room) skip(p *plan) {
	// A plan with stand-ins would take a skipped controller for a dead one.
	if !slices.ContainsFunc(p.Places, func(place node.Place) bool { return place.StandsInFor != "" }) {
		p.full.skipping = true
		r.unskipWhenDue(p, r.options.Skip(p.Legs))
	}
}

func (r *Room) unskipWhenDue(p *plan, unskip func()) {
	if left := skipDelay - time.Since(p.full.last); left > 0 {
		time.AfterFunc(left, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.unskipWhenDue(p, unskip)
		})
		return
	}
	p.full.skipping = false
	p.full.unskipped = time.Now()
	unskip()
}
