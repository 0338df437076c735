package room

import (
	"slices"
	"time"

	"tappet/internal/protocol/node"
)

// skipDelay is how long a plan's workers must have been full before new calls skip the first round, and how long
// they go on doing so. That bridges the moments with no call waiting, as when many end together.
const skipDelay = 200 * time.Millisecond

// saturation is a time in which all of a plan's workers were found full again and again.
type saturation struct {
	since, last time.Time
	skipping    bool
}

// noteFull is for whenever a line finds that the first round would be in vain for every function.
func (r *Room) noteFull(p *plan, now time.Time) {
	if now.Sub(p.full.last) > skipDelay {
		p.full.since = now
	}
	p.full.last = now
	if p.full.skipping || now.Sub(p.full.since) < skipDelay {
		return
	}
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
	unskip()
}
