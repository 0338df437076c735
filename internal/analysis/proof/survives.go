package proof

import (
	"fmt"
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// loss is the failure of one thing. The zero loss is none.
type loss struct {
	kind spec.Loss
	name string
}

func (l loss) takes(kind spec.Loss, member discovery.Member) bool {
	return l == loss{kind, member.Label} || l == loss{spec.LoseZone, member.Zone}
}

// survives reports whether a call still finds a worker in an idle system after any one loss. A drained controller and
// a dead one have the same stand-ins, and any share admits a first call, so one of the two is enough to check.
func (s *System) survives(i spec.Invariant) Result {
	calls, refusal := s.subjects(i)
	if refusal != "" {
		return Result{
			Verdict:  Broken,
			Smallest: true,
			Scenario: fmt.Sprintf("%s gets %s", Call{Tag: i.Tag, Function: i.Function}, refusal),
		}
	}
	result := Result{Verdict: Holds}
	for _, call := range distinct(calls) {
		plan := s.Parsed.Plan(call.Tag, s.sample(2, spec.Places{}, call.Tag), "")
		affinities := s.affinities()
		certain := func(o policy.Offer) bool { return o.Rule.MaxLatency == 0 && len(required(o)) == 0 }
		doubtful, doubted := s.fatal(call, plan, i.Survives, certain)
		if !doubted {
			continue
		}
		fatal, broken := s.fatal(call, plan, i.Survives, func(o policy.Offer) bool { return affinities.possible(o) })
		switch {
		case broken && (result.Verdict != Broken || fatal == loss{}):
			result = Result{
				Verdict:  Broken,
				Smallest: true,
				Events:   []Event{{Situation: s.after(fatal), Call: call}},
				Scenario: fmt.Sprintf("%s, %s has no worker", s.tellLoss(fatal), call),
			}
		case result.Verdict == Holds:
			result = Result{
				Verdict:  Unknown,
				Scenario: fmt.Sprintf("%s, %s has only offers that depend on affinity or max_latency", s.tellLoss(doubtful), call),
			}
		}
	}
	return result
}

// fatal looks for a loss that leaves no usable offer. Such a loss must hit whichever offer takes the call without it.
func (s *System) fatal(call Call, plan policy.Plan, kinds []spec.Loss, usable func(policy.Offer) bool) (loss, bool) {
	remaining := func(l loss) []policy.Offer {
		down := map[string]bool{}
		for _, c := range s.Controllers {
			down[c.Label] = topologies.Unavailable(c) || l.takes(spec.LoseController, c)
		}
		return plan.Candidates(policy.State{Down: down, Accepts: func(o policy.Offer) bool {
			return !topologies.Unavailable(*s.workers[o.Worker]) && !l.takes(spec.LoseWorker, *s.workers[o.Worker]) &&
				s.runs(call, o.Worker) &&
				usable(o)
		}})
	}
	offers := remaining(loss{})
	if len(offers) == 0 {
		return loss{}, true
	}
	first := offers[0]
	losses := []loss{
		{spec.LoseWorker, first.Worker}, {
			spec.LoseController, first.Controller,
		}, {spec.LoseZone, s.workers[first.Worker].Zone},
	}
	if first.Controller != "" {
		losses = append(losses, loss{spec.LoseZone, s.controllers[first.Controller].Zone})
	}
	for _, l := range slices.Compact(losses) {
		if l.name != "" && slices.Contains(kinds, l.kind) && len(remaining(l)) == 0 {
			return l, true
		}
	}
	return loss{}, false
}

// after lists the members that are out once the loss has happened.
func (s *System) after(l loss) (at Situation) {
	for _, w := range s.Workers {
		if topologies.Unavailable(w) || l.takes(spec.LoseWorker, w) {
			at.DownWorkers = append(at.DownWorkers, w.Label)
		}
	}
	for _, c := range s.Controllers {
		if topologies.Unavailable(c) || l.takes(spec.LoseController, c) {
			at.DownControllers = append(at.DownControllers, c.Label)
		}
	}
	return at
}

func (s *System) tellLoss(l loss) string {
	now := s.after(loss{})
	var facts []string
	if out := slices.Concat(now.DownWorkers, now.DownControllers); len(out) > 0 {
		facts = append(facts, List(out)+" already out")
	}
	if l.name != "" {
		facts = append(facts, fmt.Sprintf("the %s %s lost", l.kind, l.name))
	}
	return circumstances(facts)
}
