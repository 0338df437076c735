package proof

import (
	"iter"
	"slices"

	"tappet/policy"
)

// The budgets count offers. They bound only the effort to make a scenario smaller, never a verdict.
const (
	searchBudget = 1_000_000
	systemBudget = 10_000_000
	// planningCost is how much dearer it is to plan an offer than to look at it.
	planningCost = 10
)

// search finds the smallest scenario that brings a call to a wanted offer. Its size counts the members that are full,
// loaded, down or drained. Once it is fixed which controllers are down, the workers that must be full are those before
// the offer in the plan. So the search enumerates only sets of controllers, smallest first.
type search struct {
	*affinities
	call    Call
	drained []string
	// want selects the offers to search for. The smallest scenario is kept for each key, and load is what the offer's
	// worker is running beforehand.
	want func(policy.Offer) (key string, load Load, wanted bool)
	// single says that all wanted offers have one key.
	single bool

	found map[string]*finding
	// floor is, by key, the fewest workers that must be full whatever the other controllers do.
	floor map[string]int
	spent int
}

// finding is a scenario that brings the call to a wanted offer.
type finding struct {
	size   int
	offer  policy.Offer
	zone   string
	down   []string
	before *passed
	load   *Load
}

// run fills s.found. If it runs out of budget, smallestMissed records that a smaller scenario may exist.
func (s *search) run() {
	s.found = map[string]*finding{}
	s.floor = map[string]int{}
	if !s.explore() {
		s.smallestMissed = 0
	}
	s.budget -= s.spent
}

// explore reports whether it finished within the budget.
func (s *search) explore() bool {
	topology := s.draining(nil, s.drained)
	plans := map[string]policy.Plan{"": s.Parsed.Plan(s.call.Tag, topology, "")}
	controllers := s.undrainedControllers()
	s.try(traversal{}, plans[""])
	if s.single && len(s.found) > 0 && !s.improvable(0) {
		return true
	}
	// With only one controller up, each of its offers is reached if it ever is.
	for i := range controllers {
		others := slices.Delete(slices.Clone(controllers), i, i+1)
		s.try(traversal{down: others, bounding: true}, plans[""])
		if !s.single || len(s.found) == 0 {
			s.try(traversal{down: others}, plans[""])
		}
	}
	zones, offers := s.gatewayZones(plans[""])
	limit := min(searchBudget, s.budget)
	for size := 0; size <= len(controllers); size++ {
		for _, zone := range zones {
			for down := range subsets(controllers, size) {
				if !s.improvable(size + len(s.drained)) {
					return true
				}
				if s.spent > limit {
					return false
				}
				if _, planned := plans[zone]; !planned {
					plans[zone] = s.Parsed.Plan(s.call.Tag, topology, zone)
					s.spent += planningCost * offers
				}
				s.try(traversal{zone: zone, down: down}, plans[zone])
			}
		}
	}
	return true
}

// improvable reports whether a scenario with so many controllers out could be smaller than one that was found.
func (s *search) improvable(size int) bool {
	for key, f := range s.found {
		if f.size > size+s.floor[key] {
			return true
		}
	}
	return false
}

func (s *search) undrainedControllers() (labels []string) {
	for _, c := range s.Controllers {
		if !slices.Contains(s.drained, c.Label) {
			labels = append(labels, c.Label)
		}
	}
	return labels
}

// gatewayZones lists those that give a plan an order of its own. In any other, a gateway is like one with no zone.
// It also counts the plan's offers.
func (s *search) gatewayZones(plan policy.Plan) (names []string, offers int) {
	zones := map[string]bool{"": true}
	for _, c := range s.Controllers {
		zones[c.Zone] = true
	}
	for o := range offersOf(plan) {
		offers++
		if len(s.Controllers) == 0 {
			zones[s.workers[o.Worker].Zone] = true
		}
	}
	return sortedKeys(zones), offers
}

func subsets(labels []string, size int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		var extend func(chosen, rest []string) bool
		extend = func(chosen, rest []string) bool {
			if len(chosen) == size {
				return yield(slices.Clone(chosen))
			}
			for i := 0; len(rest)-i >= size-len(chosen); i++ {
				if !extend(append(chosen, rest[i]), rest[i+1:]) {
					return false
				}
			}
			return true
		}
		extend(nil, labels)
	}
}

func (s *search) event(f *finding) Event {
	event := Event{Call: s.call, Worker: f.offer.Worker, Controller: f.offer.Controller}
	event.GatewayZone = f.zone
	event.DownControllers = f.down
	event.DrainedControllers = s.drained
	full := map[string]bool{}
	for p := f.before; p != nil; p = p.earlier {
		if p.idleAccepts && p.offer.Worker != f.offer.Worker {
			full[p.offer.Worker] = true
		}
	}
	event.Full = sortedKeys(full)
	if f.load != nil {
		event.Loads = map[string]Load{f.offer.Worker: *f.load}
	}
	return event
}
