package proof

import (
	"cmp"
	"fmt"
	"slices"

	"tappet/internal/spec"
	"tappet/policy"
)

// fence reports whether an offer is one that an invariant forbids.
type fence func(policy.Offer) bool

// onlyIn holds workers to the places unless only controllers are listed, and controllers if zones or controllers are.
func (s *System) onlyIn(p spec.Places) fence {
	workers, controllers := len(p.Zones)+len(p.Sets)+len(p.Workers) > 0, len(p.Zones)+len(p.Controllers) > 0
	return func(o policy.Offer) bool {
		return workers && !p.HasWorker(*s.workers[o.Worker]) || controllers && o.Controller != "" && !p.HasController(*s.controllers[o.Controller])
	}
}

func (s *System) neverOn(p spec.Places) fence {
	return func(o policy.Offer) bool {
		return p.HasWorker(*s.workers[o.Worker]) || o.Controller != "" && p.HasController(*s.controllers[o.Controller])
	}
}

// confined judges only_in and never_on. A request that the gateway refuses runs nowhere, so it breaks neither.
func (s *System) confined(i spec.Invariant) Result {
	places := *cmp.Or(i.OnlyIn, i.NeverOn)
	forbidden := s.neverOn(places)
	if i.OnlyIn != nil {
		forbidden = s.onlyIn(places)
	}
	calls, _ := s.subjects(i)
	if i.Function == "" && len(calls) > 0 && (len(places.Zones) > 0 || i.LaterSteps) {
		calls = append(calls, s.carried(calls[0].Tag, i.LaterSteps)...)
	}
	result, company, exact := Result{Verdict: Holds}, s.company(), true
	var best *finding
	for _, call := range distinct(calls) {
		offers := offersOf(s.Parsed.Plan(call.Tag, s.sample(1, places, call.Tag), ""))
		suspect := slices.IndexFunc(offers, func(o policy.Offer) bool { return forbidden(o) && s.runs(call, o.Worker) && company.possible(o) })
		if suspect < 0 || best != nil && best.size == 0 {
			continue
		}
		search := search{company: company, call: call, single: true, want: func(o policy.Offer) (string, Load, bool) { return "", Load{}, forbidden(o) }}
		exact = search.run() && exact
		switch f := search.found[""]; {
		case f != nil && (best == nil || f.size < best.size):
			step := search.step(f)
			best, result = f, Result{Verdict: Broken, Steps: []Step{step}, Scenario: s.tell(step)}
		case best == nil:
			result = Result{Verdict: Unknown, Scenario: fmt.Sprintf("%s is offered to %s, and affinity decides whether it can ever run there", call, s.destination(offers[suspect].Worker, offers[suspect].Controller))}
		}
	}
	result.Smallest = best != nil && exact
	return result
}
