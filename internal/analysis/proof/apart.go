package proof

import (
	"fmt"
	"slices"

	"tappet/internal/spec"
	"tappet/policy"
)

// meeting is two calls that come to share a worker.
type meeting struct {
	size   int
	events []Event
}

// apart judges never_together: whether a call of one tag can be admitted where one of the other is running.
func (s *System) apart(a, b string) Result {
	a, refusedA := s.place(a)
	b, refusedB := s.place(b)
	result := Result{Verdict: Holds}
	affinities := s.affinities()
	if refusedA != "" || refusedB != "" {
		return result
	}
	sample := s.sample(1, spec.Places{}, a, b)
	var best *meeting
	for _, pair := range slices.Compact([][2]string{{a, b}, {b, a}}) {
		first, second := pair[0], pair[1]
		suspect, suspected := firstOffer(s.Parsed.Plan(second, sample, ""), func(o policy.Offer) bool {
			return affinities.possible(o, first) && affinities.canRun(o.Worker, first)
		})
		if !suspected || best != nil && best.size == 0 {
			continue
		}
		switch found := affinities.meet(first, second); {
		case found != nil && (best == nil || found.size < best.size):
			best = found
			result = Result{
				Verdict:  Broken,
				Events:   best.events,
				Scenario: s.tell(best.events[0]) + "; while it runs, " + s.tell(best.events[1]),
			}
		case best == nil:
			result = Result{
				Verdict:  Unknown,
				Scenario: fmt.Sprintf("both are offered to %s, and affinity decides whether they can meet there", suspect.Worker),
			}
		}
	}
	result.Smallest = best != nil && best.size <= affinities.smallestMissed
	return result
}

// meet finds the smallest scenario in which a call tagged second is admitted beside a running one tagged first.
func (c *affinities) meet(first, second string) (best *meeting) {
	// A share of one call keeps out the next by the same controller, so such arrivals are told apart.
	key := func(worker, through string) string { return worker + "," + through }
	arrive := search{affinities: c, call: Call{Tag: first}, want: func(o policy.Offer) (string, Load, bool) {
		return key(o.Worker, oneCallBy(o)), Load{}, true
	}}
	arrive.run()
	type way struct{ through, drainedZone string }
	tried := map[way]bool{}
	for _, k := range sortedKeys(arrive.found) {
		offer := arrive.found[k].offer
		ways := []way{{through: oneCallBy(offer)}}
		if offer.Share.OneCall {
			// That share gives way to a part of the memory once the worker's own zone has no controller left.
			ways = append(ways, way{offer.Controller, c.workers[offer.Worker].Zone})
		}
		for _, w := range ways {
			if tried[w] {
				continue
			}
			tried[w] = true
			join := search{
				affinities: c,
				call:       Call{Tag: second},
				drained:    c.controllersIn(w.drainedZone),
				want: func(o policy.Offer) (string, Load, bool) {
					k := key(o.Worker, w.through)
					return k, Load{Through: w.through}.with(first), arrive.found[k] != nil
				},
			}
			join.run()
			for _, k := range sortedKeys(join.found) {
				if size := arrive.found[k].size + join.found[k].size; best == nil || size < best.size {
					best = &meeting{size, []Event{arrive.event(arrive.found[k]), join.event(join.found[k])}}
				}
			}
		}
	}
	return best
}

func oneCallBy(o policy.Offer) string {
	if o.Share.OneCall {
		return o.Controller
	}
	return ""
}

func (s *System) controllersIn(zone string) (labels []string) {
	for _, c := range s.Controllers {
		if zone != "" && c.Zone == zone {
			labels = append(labels, c.Label)
		}
	}
	return labels
}
