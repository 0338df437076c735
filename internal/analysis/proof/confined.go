package proof

import (
	"cmp"
	"fmt"
	"slices"

	"tappet/internal/spec"
	"tappet/policy"
)

// fence is the members that only_in or never_on forbids. Excused members are left out, so that Guard can tell whether
// a change makes a broken invariant worse.
type fence struct {
	*System
	places  spec.Places
	inside  bool
	excused spec.Places
}

func (s *System) fence(i spec.Invariant, excused spec.Places) fence {
	return fence{s, *cmp.Or(i.OnlyIn, i.NeverOn), i.OnlyIn != nil, excused}
}

// barsWorker reports whether calls must stay off the worker. A list of only controllers bars no worker.
func (f fence) barsWorker(label string) bool {
	p := f.places
	w := *f.workers[label]
	return len(p.Zones)+len(p.Sets)+len(p.Workers) > 0 && p.HasWorker(w.Profile) != f.inside &&
		!f.excused.HasWorker(w.Profile)
}

// barsController reports whether calls must stay off the controller. Only lists of zones or controllers bar one.
func (f fence) barsController(label string) bool {
	p := f.places
	c := f.controllers[label]
	return c != nil && len(p.Zones)+len(p.Controllers) > 0 && p.HasController(c.Profile) != f.inside &&
		!f.excused.HasController(c.Profile)
}

func (f fence) bars(o policy.Offer) bool {
	return f.barsWorker(o.Worker) || f.barsController(o.Controller)
}

// fenced returns the calls that the invariant confines.
// A request that the gateway refuses runs nowhere, so it is not among them.
func (s *System) fenced(i spec.Invariant) []Call {
	calls, _ := s.subjects(i)
	if i.Function == "" && len(calls) > 0 && (len(cmp.Or(i.OnlyIn, i.NeverOn).Zones) > 0 || i.LaterSteps) {
		calls = append(calls, s.carried(calls[0].Tag, i.LaterSteps)...)
	}
	if i.Function != "" {
		for _, tag := range s.Parsed.Tags() {
			if i.Tag == "" || i.Tag == tag {
				calls = append(calls, slices.Concat(s.followUps(i.Function, tag, maxFollowUps)...)...)
			}
		}
	}
	return distinct(calls)
}

// barredReached returns the members that the invariant bars, and that its calls may get to.
func (s *System) barredReached(i spec.Invariant) spec.Places {
	fence := s.fence(i, spec.Places{})
	affinities := s.affinities()
	workers, controllers := map[string]bool{}, map[string]bool{}
	for _, call := range s.fenced(i) {
		for o := range offersOf(s.Parsed.Plan(call.Tag, &s.Topology, "")) {
			if !fence.bars(o) || !s.runs(call, o.Worker) || !affinities.possible(o) {
				continue
			}
			if fence.barsWorker(o.Worker) {
				workers[o.Worker] = true
			}
			if fence.barsController(o.Controller) {
				controllers[o.Controller] = true
			}
		}
	}
	return spec.Places{Workers: sortedKeys(workers), Controllers: sortedKeys(controllers)}
}

// confined judges only_in and never_on.
func (s *System) confined(i spec.Invariant, excused spec.Places) Result {
	fence := s.fence(i, excused)
	named := spec.Places{Sets: fence.places.Sets, Workers: slices.Concat(fence.places.Workers, excused.Workers)}
	result := Result{Verdict: Holds}
	affinities := s.affinities()
	var best *finding
	for _, call := range s.fenced(i) {
		plan := s.Parsed.Plan(call.Tag, s.sample(1, named, call.Tag), "")
		suspect, suspected := firstOffer(plan, func(o policy.Offer) bool {
			return fence.bars(o) && s.runs(call, o.Worker) && affinities.possible(o)
		})
		if !suspected || best != nil && best.size == 0 {
			continue
		}
		search := search{
			affinities: affinities,
			call:       call,
			single:     true,
			want:       func(o policy.Offer) (string, Load, bool) { return "", Load{}, fence.bars(o) },
		}
		search.run()
		switch f := search.found[""]; {
		case f != nil && (best == nil || f.size < best.size):
			event := search.event(f)
			best = f
			result = Result{Verdict: Broken, Events: []Event{event}, Scenario: s.tell(event)}
		case best == nil:
			result = Result{
				Verdict: Unknown,
				Scenario: fmt.Sprintf(
					"%s is offered to %s, and affinity decides whether it can ever run there",
					call,
					s.destination(suspect.Worker, suspect.Controller),
				),
			}
		}
	}
	result.Smallest = best != nil && best.size <= affinities.smallestMissed
	return result
}
