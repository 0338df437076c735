package rollout

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/spec"
)

const (
	// lostGatewayRetention is the least time for which a gateway that vanished is taken to be serving still.
	lostGatewayRetention = 11 * time.Minute
	// A gateway that lags is where it stuck, or is catching up. So only this many generations count at each end.
	heldAtEachEnd = 2
)

// holding is what one gateway may be serving.
type holding struct {
	// generations begins with the last that it acked, and goes on with those that it may have been sent since.
	generations []*Generation
	acked       string
	seen        time.Time
}

// trackGateways sets Reachable to the generations whose walks some gateway may ask a controller for.
func (r *Rollout) trackGateways(view roster.View, now time.Time) {
	p := &r.progress
	// Another control plane may give its gateways a generation as soon as the controllers have it.
	offered := slices.DeleteFunc(
		[]*Generation{p.ForGateways, p.ForControllers},
		func(g *Generation) bool { return g == nil },
	)
	if r.holdings == nil {
		r.holdings = map[roster.Key]*holding{}
	}
	for key, streams := range view.Proxies {
		if key.Role != spec.RoleGateway {
			continue
		}
		if r.holdings[key] == nil {
			r.holdings[key] = &holding{}
		}
		r.holdings[key].update(streams, offered, now)
	}
	reachable := map[string]*Generation{}
	add := func(generations []*Generation) {
		for _, g := range generations {
			reachable[g.ID] = cmp.Or(reachable[g.ID], g)
		}
	}
	add(offered)
	for key, h := range r.holdings {
		member := view.Members[key]
		left := member.Report != nil && member.Leaving && !member.Linked
		forgotten := member.Report == nil && now.Sub(h.seen) > lostGatewayRetention
		if view.Proxies[key] == nil && (left || forgotten) {
			delete(r.holdings, key)
		} else {
			add(h.generations)
		}
	}
	next := slices.SortedFunc(maps.Values(reachable), func(a, b *Generation) int { return cmp.Compare(a.ID, b.ID) })
	if !slices.EqualFunc(next, p.Reachable, func(a, b *Generation) bool { return a.ID == b.ID }) {
		p.Reachable = next
	}
}

func (h *holding) update(streams []roster.ProxySighting, offered []*Generation, now time.Time) {
	h.seen = now
	for _, g := range offered {
		isIt := func(held *Generation) bool { return held.ID == g.ID }
		if !slices.ContainsFunc(h.generations[max(0, len(h.generations)-len(offered)):], isIt) {
			h.generations = append(h.generations, g)
		}
	}
	// Only a fresh ack counts. An old one may name the newest generation too, after a change has been undone.
	if acked := streams[0].Generation; len(streams) == 1 && acked != h.acked {
		h.acked = acked
		if i := slices.IndexFunc(h.generations, func(g *Generation) bool { return g.ID == acked }); i > 0 {
			h.generations = slices.Delete(h.generations, 0, i)
		}
	}
	if n := len(h.generations); n > 2*heldAtEachEnd {
		h.generations = slices.Delete(h.generations, heldAtEachEnd, n-heldAtEachEnd)
	}
}
